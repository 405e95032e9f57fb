import { bestEffort, type Context } from '../../context/context.ts';
import { activeSubscriptions, type GroupRecord } from '../../model/records.ts';
import { listWaiters } from '../../wakeups/waiters.ts';
import { wakeOneMember } from '../../wakeups/wake.ts';
import { pendingWorkTimes } from '../cursor/pending-work.ts';

/**
 * After messages were finished outside a pull: wakes a member, if `maxInFlightPerKey` may have kept messages from it.
 * A pull that carries acks takes what they free, and a push runner pulls after each call. It never throws.
 */
export async function wakeForFreedKeys(context: Context, group: GroupRecord): Promise<void> {
  const limited = activeSubscriptions(group).filter(({ settings }) => settings.maxInFlightPerKey !== null);
  if (limited.length === 0 || group.mode !== 'cluster' || (await listWaiters(context, group.id)).length === 0) return;
  await bestEffort(context, 'waking for a freed key', async () => {
    const times = await pendingWorkTimes(context, group, 'cached', {
      topics: limited.map(({ topic }) => topic),
      eventual: true,
    });
    if (times.some((at) => at <= context.clock.now())) await wakeOneMember(context, group);
  });
}
