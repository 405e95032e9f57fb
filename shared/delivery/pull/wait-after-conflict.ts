import type { Context } from '../../context/context.ts';
import type { PullBatch } from './pull-batch.ts';

/** Each conflict multiplies the wait by this, so that a few tries spread even hundreds of workers. */
const WAIT_GROWTH = 4;
const LONGEST_WAIT_MS = 3000;
const LONGEST_WAIT_WITH_MESSAGES_MS = 300;

/**
 * For pulls that count keys. Of those whose tries overlap, only one can write to a cursor, and the others' writes are billed
 * too. So the wait is a multiple of what a try took. Returns false, without waiting, if the pull has no time for another.
 */
export async function waitAfterConflict(
  { clock, random, stopping }: Context,
  { budget }: PullBatch,
  earlierConflicts: number,
  tryMs: number,
): Promise<boolean> {
  const waitMs = Math.min(LONGEST_WAIT_MS, Math.max(1, tryMs) * WAIT_GROWTH ** earlierConflicts) * random.fraction();
  const hasTime = budget.empty ? clock.now() + waitMs < budget.searchUntil : waitMs < LONGEST_WAIT_WITH_MESSAGES_MS;
  if (hasTime) await clock.sleep(waitMs, stopping);
  // Slow storage alone must not leave a pull empty.
  return hasTime || earlierConflicts === 0;
}
