import { bestEffort, type Context } from '../context/context.ts';
import type { GroupRecord } from '../model/records.ts';
import { quietAfterWakeup } from './pacing.ts';

/** A quiet second costs as much of the function's time as several wake-ups, so messages that are close by chance start none. */
const BURST = 4;

/**
 * Tells a push group that it may have work. If the call is lost, the push job wakes the group within a minute.
 *
 * Wake-ups are paced by `id`, so that one for a deleted group never suppresses one for a new group of its name.
 * The wake-up itself has no id: a runner reads the group again, and then keeps to that group's id.
 */
export async function wakePush(
  context: Context,
  { id, name, mode }: Pick<GroupRecord, 'id' | 'name' | 'mode'>,
): Promise<void> {
  if (mode !== 'push' || !context.wakesPush) return;
  const quietMs = quietAfterWakeup(context, id, BURST);
  if (quietMs === undefined) return;
  await bestEffort(context, 'waking push', () => context.wake({ function: 'push', group: name, quietMs }));
}
