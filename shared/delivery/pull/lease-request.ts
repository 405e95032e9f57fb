import type { LeasePart, Turn } from '../../model/cursor.ts';
import { OffsetSet } from '../../model/offset-set.ts';
import type { LeaseRef } from '../../model/receipt.ts';
import type { CursorWrite } from '../../storage/cursors.ts';
import type { PartitionSnapshot } from '../cursor/partition-snapshot.ts';
import type { ScanResult } from '../cursor/scan-messages.ts';
import type { KeyCounts } from './key-policy.ts';
import type { PullBudget } from './message-selector.ts';

/** What a pull has found and decided over all of a subscription's cursors; see lease-across-partitions.ts. */
export interface KeyChoice {
  /** The messages that count towards each key's limit in the other cursors. */
  readonly elsewhere: KeyCounts;
  /** The only messages to take from this cursor, and the turn to record with them. */
  readonly fair?: { readonly offsets: ReadonlySet<number>; readonly turn: Turn } | undefined;
}

/** What a pull asks of one cursor. */
export interface LeaseRequest {
  readonly leaseId: string;
  readonly member: string;
  readonly now: number;
  /** Counted from the write, so that the time spent on reading the log is not taken from the consumer. */
  readonly leaseMs: number;
  readonly budget: PullBudget;
  /** Another consumer's write has already beaten one of this pull's. */
  readonly hadConflict: boolean;
  /** An ack to write together with a new lease. */
  readonly piggybackedAck: LeaseRef | undefined;
  readonly choice: KeyChoice | undefined;
}

/** A new lease's `started` set: empty if starts are to be reported. In a fail topic, any attempt may be the last. */
export function initialStarts(
  { ref, resolved }: PartitionSnapshot,
  { budget }: LeaseRequest,
  parts: readonly LeasePart[],
): OffsetSet | undefined {
  const mayBeLast = ref.retries || parts.some(({ attempt }) => attempt >= resolved.subscription.settings.maxAttempts);
  return budget.reportsStarts && mayBeLast ? OffsetSet.empty : undefined;
}

/** The result of one attempt to lease from a cursor. */
export type LeaseResult =
  | { readonly outcome: 'nothing' }
  | { readonly outcome: 'hole'; readonly slot: number }
  | {
      readonly outcome: 'wrote';
      readonly write: CursorWrite;
      readonly isolated: boolean;
      readonly carried?: boolean;
      /** The slots of the lease's messages, if they may lie far apart. */
      readonly slotOf?: ScanResult['slotOf'];
    };

/** The result of a scan that found nothing to write. */
export function nothingFound({ segments }: ScanResult): LeaseResult {
  return segments?.stoppedAt === 'hole' ? { outcome: 'hole', slot: segments.slot } : { outcome: 'nothing' };
}
