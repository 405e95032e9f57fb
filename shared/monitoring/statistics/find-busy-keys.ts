import type { Context } from '../../context/context.ts';
import { limits } from '../../contract/limits.ts';
import type { PartitionLag } from '../../contract/positions.ts';
import { diagnoseLag } from '../../delivery/pull/diagnose-lookahead.ts';
import { activeSubscriptions, type GroupRecord } from '../../model/records.ts';
import { type GroupHealth, groupSamples } from '../../storage/statistics.ts';
import { groupColumns } from './group-sample.ts';
import { unpackSeries, valuesAt } from './series.ts';
import { TREND_MS, trendOf } from './trend.ts';

/** A report covers many groups. If this is too short, the process's next call goes on from there. */
const READING_MS = 3000;
/** Messages wait for a limit per key all the time. It is no cause until one is this old. */
const KEY_LIMIT_GRACE_SECONDS = 15;

/**
 * The topic in which busy keys fill a lookahead or are at their limit, if the group's lag is not falling. It looks only
 * at the subscription that is furthest behind, and reads nothing unless one is behind by enough for either.
 */
export async function findBusyKeys(
  context: Context,
  group: GroupRecord,
  { lag, partitions = [] }: { lag: number; partitions?: readonly PartitionLag[] },
): Promise<Pick<GroupHealth, 'lookaheadFullIn' | 'keyLimitIn'> | undefined> {
  const byTopic = new Map(activeSubscriptions(group).map((subscription) => [subscription.topic, subscription]));
  const mayBeHeldBack = (row: PartitionLag): boolean => {
    const { ordered, settings } = byTopic.get(row.topic) ?? {};
    if (
      settings?.maxInFlightPerKey &&
      row.lagSeconds >= KEY_LIMIT_GRACE_SECONDS &&
      row.lag > row.inFlight + row.retrying
    )
      return true;
    return ordered === true && (row.lag > limits.orderedLookaheadMessages || row.leasesFull);
  };
  const [worst] = partitions.filter(mayBeHeldBack).sort((a, b) => b.lag - a.lag);
  if (!worst) return undefined;
  const series = unpackSeries((await groupSamples.get(context, group.id))?.recent);
  const now = context.clock.now();
  const lagsBefore = [now - TREND_MS, now].map((at) => valuesAt(series, at)[groupColumns.lag] ?? 0);
  if (trendOf(lag, Math.max(...lagsBefore)) === 'falling') return undefined;
  const diagnosed = await diagnoseLag(context, group, { topic: worst.topic, member: worst.member }, READING_MS);
  return {
    lookaheadFullIn: diagnosed.partitions.find(({ lookaheadFull }) => lookaheadFull)?.topic,
    keyLimitIn: diagnosed.partitions.find(({ atKeyLimit }) => atKeyLimit)?.topic,
  };
}
