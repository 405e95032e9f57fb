import { scheduledJobs } from '../../functions/jobs/scheduled-jobs.ts';
import { bestEffort, type Context } from '../../shared/context/context.ts';
import { runCrons } from '../../shared/crons/run-crons.ts';
import type { Invoker } from './invoker.ts';

const MINUTE_MS = 60_000;

/** Runs the jobs that the stack gives to EventBridge, until the queue stops. */
export function runSchedules(context: Context, invoker: Invoker): Promise<void>[] {
  const jobs = scheduledJobs.map(({ name: job, everyMinutes }) =>
    repeat(context, job, everyMinutes, () => invoker.invoke('jobs', { job })),
  );
  // The first jobs are a minute away, which is too late for a tick that fell due during a restart.
  return [...jobs, bestEffort(context, 'running crons', () => runCrons(context))];
}

/** The first run is after a minute whatever the period, since a local queue may never be up for an hour. */
export async function repeat(
  context: Context,
  what: string,
  minutes: number,
  work: () => Promise<unknown>,
): Promise<void> {
  const { clock, stopping } = context;
  await clock.sleep(MINUTE_MS, stopping);
  while (!stopping.aborted) {
    const dueAt = clock.now() + minutes * MINUTE_MS;
    await bestEffort(context, what, work);
    await clock.sleep(Math.max(0, dueAt - clock.now()), stopping);
  }
}
