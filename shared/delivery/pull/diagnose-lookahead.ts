import { bestEffort, type Context } from '../../context/context.ts';
import { limits } from '../../contract/limits.ts';
import { type GroupLag, LAG_ROWS, type LookaheadFull } from '../../contract/positions.ts';
import { groupBy, sumOf } from '../../lib/collections.ts';
import {
  isAvailable,
  isFull,
  type LeasePart,
  type LeaseState,
  offsetsOf,
  partsOf,
  unfinishedBelow,
} from '../../model/cursor.ts';
import { ALL_LEASES } from '../../model/lease-tree-search.ts';
import type { GroupRecord } from '../../model/records.ts';
import { measureLag } from '../cursor/lag.ts';
import { withSpilled } from '../cursor/load-spilled.ts';
import type { PartitionSnapshot } from '../cursor/partition-snapshot.ts';
import { KeyLimitDiagnosis } from './diagnose-key-limit.ts';
import { rateLimitedRows } from './diagnose-rate.ts';
import type { KeyChoice } from './lease-request.ts';
import type { PullBudget } from './message-selector.ts';
import { selectByKey } from './select-messages.ts';

/** How long one report may read lookaheads. */
const DIAGNOSIS_MS = 10_000;

const CAUSES: Record<LeaseState, LookaheadFull['cause']> = {
  held: 'inFlight',
  returned: 'retrying',
  retrying: 'retrying',
  dying: 'deadLetter',
  blocking: 'deadLetter',
  blocked: 'deadLetter',
};

/** Like `measureLag`, and also reports each partition that a full lookahead, a key's limit or a rate limit holds back. */
export async function diagnoseLag(
  context: Context,
  group: GroupRecord,
  only?: Parameters<typeof measureLag>[2],
  readingMs = DIAGNOSIS_MS,
): Promise<GroupLag> {
  const until = context.clock.now() + readingMs;
  const budget = { messages: 1, bytes: 0, empty: true, defersIsolated: false, fillUntil: until, searchUntil: until };
  const keyLimits = new KeyLimitDiagnosis(context, budget);
  const lag = await measureLag(context, group, only, (snapshot) =>
    bestEffort(context, 'reading a lookahead', async () => {
      const { choice, atKeyLimit } = (await keyLimits.of(snapshot)) ?? {};
      return { atKeyLimit, lookaheadFull: await diagnoseLookahead(context, snapshot, { budget, choice }) };
    }),
  );
  const listed = withinResponse(lag);
  for (const row of await rateLimitedRows(context, group, [...listed.partitions, ...listed.failPartitions]))
    row.rateLimited = true;
  return listed;
}

/** Of more rows than a response holds, keeps those with the most lag. */
function withinResponse(lag: GroupLag): GroupLag {
  const rows = [...lag.partitions, ...lag.failPartitions];
  if (rows.length <= LAG_ROWS) return lag;
  const behind = rows.filter((row) => row.lag > 0).sort((a, b) => b.lag - a.lag);
  const kept = new Set(behind.slice(0, LAG_ROWS));
  const [partitions = [], failPartitions = []] = [lag.partitions, lag.failPartitions].map((all) =>
    all.filter((row) => kept.has(row)),
  );
  return { ...lag, partitions, failPartitions, truncated: true };
}

/**
 * If a pull would get nothing because its lookahead is full, names the key that fills most of it. It selects as a pull
 * does, and writes nothing. It gives up when the budget's time is over, and the process's next call goes on from there.
 */
async function diagnoseLookahead(
  context: Context,
  read: PartitionSnapshot,
  { budget, choice }: { budget: PullBudget; choice: KeyChoice | undefined },
): Promise<LookaheadFull | undefined> {
  const now = context.clock.now();
  if (!(read.resolved.subscription.ordered || choice) || now >= budget.searchUntil) return undefined;
  const spilled = sumOf(read.cursor.unloaded, ({ messages }) => messages);
  const unfinished = spilled + unfinishedBelow(read.cursor, read.log.head.nextOffset).size;
  if (unfinished <= limits.orderedLookaheadMessages && !isFull(read.cursor)) return undefined;
  const snapshot = await withSpilled(context, read, ALL_LEASES);
  const blockers = partsOf(snapshot.cursor).filter((part) => !isAvailable(part, now));
  if (blockers.length === 0) return undefined;
  const selection = await selectByKey(context, snapshot, { now, budget, choice });
  if (selection?.limit !== 'lookahead' || selection.selector.hasMessages) return undefined;
  const byKey = [...groupBy(selection.selector.passed, ({ orderingKey }) => orderingKey)];
  const blocked = offsetsOf(blockers);
  for (const [key, waiting] of byKey.sort((a, b) => b[1].length - a[1].length)) {
    const offset = waiting.find((message) => blocked.has(message.offset))?.offset;
    if (offset === undefined) continue;
    const { state } = blockers.find(({ offsets }) => offsets.has(offset)) as LeasePart;
    return { key: key || undefined, offset, cause: CAUSES[state], waiting: waiting.length };
  }
  return undefined;
}
