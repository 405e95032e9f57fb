import type { Context } from '../context/context.ts';
import { HeadraceError } from '../contract/errors.ts';
import { inParallel } from '../lib/concurrency.ts';
import { type DueCron, queryDueCrons } from '../storage/crons.ts';
import { fireCron } from './fire-cron.ts';

const CRONS_AT_ONCE = 32;
/** What a run may need before it has published everything: this much to start, and this much for each cron. */
const START_MS = 5000;
const EACH_MS = 40;
const LONGEST_WAIT_MS = 50_000;
const WORK_MS = 55_000;
const RETRY_AFTER_MS = [1000, 4000];

/**
 * Publishes the ticks that are due. A job calls it once a minute, at any second of it, and needs no lease.
 *
 * A tick that comes just after this run would be most of a minute old at the next, and could pass the minute before its
 * turn. So this run waits for such a tick, but no longer than publishing may take, since waiting is billed.
 */
export async function runCrons(context: Context, { latestFirst = false } = {}): Promise<void> {
  const { clock, stopping } = context;
  const fire = (some: DueCron[]): Promise<unknown[]> => fireAll(context, latestFirst ? some.toReversed() : some);
  const startedAt = clock.now();
  const horizon = startedAt + LONGEST_WAIT_MS;
  let entries = await queryDueCrons(context, horizon, { eventual: true });
  const due = entries.filter(({ at }) => at <= startedAt);
  const faults = await fire(due);
  // Some of those may be due again at the coming minute.
  if (due.length > 0) entries = await queryDueCrons(context, horizon);
  const coming = entries.filter(({ at }) => at > startedAt);
  const tickAt = coming.at(-1)?.at ?? Infinity;
  if (tickAt - startedAt <= START_MS + EACH_MS * coming.length) {
    while (clock.now() < tickAt && !stopping.aborted) await clock.sleep(tickAt - clock.now(), stopping);
    faults.push(...(await fire(coming)));
  }
  if (faults.length > 0) throw faults[0];
}

/** Publishes the ticks that are due, and waits for none. Failures are logged and recorded, and not thrown. */
export async function fireDueCrons(context: Context): Promise<void> {
  await fireAll(context, await queryDueCrons(context, context.clock.now()));
}

/** Returns the errors that are not a topic's refusals. One cron's failure does not hold up another. */
async function fireAll(context: Context, entries: readonly DueCron[]): Promise<unknown[]> {
  const { clock, stopping } = context;
  const stopAt = clock.now() + WORK_MS;
  const failures = new Map<DueCron, unknown>();
  const fire = async (entry: DueCron): Promise<void> => {
    if (clock.now() >= stopAt || stopping.aborted) return;
    try {
      await fireCron(context, entry);
      failures.delete(entry);
    } catch (error) {
      context.logEvent('a cron failed', error);
      failures.set(entry, error);
    }
  };
  await inParallel(entries, fire, CRONS_AT_ONCE);
  for (const ms of RETRY_AFTER_MS) {
    const passing = [...failures].filter(([, error]) => !(error instanceof HeadraceError) || error.retryable);
    if (passing.length === 0) break;
    await clock.sleep(ms, stopping);
    await inParallel(passing, ([entry]) => fire(entry), CRONS_AT_ONCE);
  }
  return [...failures.values()].filter((error) => !(error instanceof HeadraceError && error.status < 500));
}
