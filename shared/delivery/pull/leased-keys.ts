import type { Context } from '../../context/context.ts';
import { type Cursor, isAvailable, type LeasePart, PENDING_LEASE_ID } from '../../model/cursor.ts';
import { ALL_LEASES } from '../../model/lease-tree-search.ts';
import type { MessageMetadata } from '../../model/message.ts';
import { withSpilled } from '../cursor/load-spilled.ts';
import { Lookahead } from '../cursor/lookahead.ts';
import type { PartitionSnapshot } from '../cursor/partition-snapshot.ts';
import type { PullBudget } from './message-selector.ts';

/** The messages of one cursor that consumers have receipts for. */
export interface LeasedMessages {
  readonly inFlight: readonly MessageMetadata[];
  /** Their leases have expired, but their receipts are still accepted. */
  readonly expired: readonly MessageMetadata[];
}

/** A partition with all its leases loaded. */
export interface LeasedPartition extends LeasedMessages {
  readonly snapshot: PartitionSnapshot;
}

/** The parts that consumers hold, among the cursor's loaded leases. */
export function heldParts({ leases }: Cursor, now: number): Record<keyof LeasedMessages, LeasePart[]> {
  const held = leases
    .flatMap(({ id, parts }) => (id === PENDING_LEASE_ID ? [] : parts))
    .filter(({ state }) => state === 'held');
  return {
    inFlight: held.filter((part) => !isAvailable(part, now)),
    expired: held.filter((part) => isAvailable(part, now)),
  };
}

/** Undefined if the time ran out first. */
export async function readLeased(
  context: Context,
  read: PartitionSnapshot,
  isOutOfTime: () => boolean,
): Promise<LeasedPartition | undefined> {
  const snapshot = await withSpilled(context, read, ALL_LEASES);
  const parts = heldParts(snapshot.cursor, context.clock.now());
  if (parts.inFlight.length + parts.expired.length === 0) return { snapshot, inFlight: [], expired: [] };
  const lookahead = new Lookahead(context, snapshot);
  const inFlight = await lookahead.metadataIn(parts.inFlight, isOutOfTime);
  const expired = inFlight && (await lookahead.metadataIn(parts.expired, isOutOfTime));
  return inFlight && expired && { snapshot, inFlight, expired };
}

/**
 * The messages that count towards `maxInFlightPerKey`; see `KeyLimit`. An SQS FIFO receive leaves a key's later expired
 * leases alone until it has delivered the earlier messages, so there they must not keep those out.
 */
export function countedForLimit(
  { inFlight, expired }: LeasedMessages,
  { sqsFifo }: Pick<PullBudget, 'sqsFifo'> = {},
): readonly MessageMetadata[] {
  return sqsFifo ? inFlight : [...inFlight, ...expired];
}
