import type { Context } from '../../shared/context/context.ts';
import { cronLimits } from '../../shared/contract/crons.ts';
import { fireDueCrons } from '../../shared/crons/run-crons.ts';
import { queryDueCrons } from '../../shared/storage/crons.ts';
import type { MovableClock } from './movable-clock.ts';

/** A step this long misses no tick. */
const STEP_MS = (cronLimits.catchUpSeconds * 1000) / 2;
/** Two days of a cron that runs every minute. The rest of a longer move counts as an outage. */
const MOST_STEPS = 100;

/** Moves the clock on, and publishes the cron ticks on the way, which one long jump would skip as too late. */
export async function advanceClock(
  context: Context,
  clock: MovableClock,
  ms: number,
  quiet: () => Promise<void>,
): Promise<void> {
  for (let left = ms, steps = 1; ; steps++) {
    // Otherwise a push that is being acked would lose its lease, and come again.
    await quiet();
    const [first] = await queryDueCrons(context, clock.now() + left);
    const untilFirst = first && steps < MOST_STEPS ? Math.max(0, first.at - clock.now()) : left;
    const stepMs = Math.min(left, untilFirst + STEP_MS);
    clock.advance(stepMs);
    left -= stepMs;
    if (first) await fireDueCrons(context);
    if (left === 0) return;
  }
}
