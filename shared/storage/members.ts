import type { MemberReport, Rebalance } from '../contract/members.ts';
import { groupBy } from '../lib/collections.ts';
import { inParallel } from '../lib/concurrency.ts';
import { sortable } from '../lib/sortable.ts';
import { Collection } from './collection.ts';
import type { StorageContext } from './context.ts';
import { compare } from './expression.ts';

export interface MemberRecord {
  readonly name: string;
  /** The id that a broadcast member's cursors are keyed by. */
  readonly id: string;
  readonly joinedAt: number;
  readonly lastSeenAt: number;
  /** The consumer's most recent session. */
  readonly session?: string | undefined;
  /** Set from when it leaves until it comes back. */
  readonly leftAt?: number | undefined;
  /** The last session that left. It is kept when another session joins. */
  readonly leftSession?: string | undefined;
  /** Set while it has a connection for wake-ups. */
  readonly connectionId?: string | undefined;
  readonly address?: string | undefined;
  readonly application?: string | undefined;
  /** The application's. */
  readonly version?: string | undefined;
  readonly caller?: string | undefined;
  readonly client?: string | undefined;
  readonly report?: MemberReport | undefined;
  readonly reportedAt?: number | undefined;
}

export interface Assignment {
  readonly generation: number;
  readonly active: readonly string[];
  readonly standby: readonly string[];
  /** By subscription id and partition, an index into `active`, or -1. */
  readonly owners: Readonly<Record<string, readonly number[]>>;
  /** A digest of the settings that it was made for. */
  readonly basis: string;
}

export type RebalanceRecord = Rebalance & { readonly expiresAt: number };

/** By name. */
export function membersOf(groupId: string): Collection<MemberRecord> {
  return new Collection(`member#${groupId}`);
}

/** By group id. */
export const assignments = new Collection<Assignment>('assignment');

/** By time: one group's, or, without an id, every group's. */
export function rebalancesOf(groupId?: string): Collection<RebalanceRecord> {
  return new Collection(groupId === undefined ? 'rebalance' : `rebalance#${groupId}`, ({ expiresAt }) => expiresAt);
}

/**
 * The list of all groups is written first and removed from last, so that the cleaner can find each group's copy through
 * it.
 */
export async function putRebalance(
  context: StorageContext,
  groupId: string,
  time: number,
  record: RebalanceRecord,
): Promise<void> {
  const name = `${sortable(time)}-${groupId}-${sortable(record.generation)}`;
  for (const history of [rebalancesOf(), rebalancesOf(groupId)]) await history.put(context, name, record);
}

/** Removes up to `limit` of the records from before `time`. */
export async function removeRebalancesBefore(
  context: StorageContext,
  time: number,
  limit: number,
): Promise<{ removed: number; more: boolean }> {
  const { documents, more } = await rebalancesOf().stored(
    context,
    compare('sk', '<', sortable(Math.max(0, time))),
    limit,
  );
  const names = [...documents.keys()];
  const byGroup = groupBy(names, (name) => name.split('-')[1]);
  await inParallel([...byGroup], ([groupId, own]) => rebalancesOf(groupId).removeExpired(context, own));
  await rebalancesOf().removeExpired(context, names);
  return { removed: names.length, more };
}
