import middy from '@middy/core';
import type { Context as LambdaContext } from 'aws-lambda';
import { bestEffort, type Context } from '../../shared/context/context.ts';
import { runCrons } from '../../shared/crons/run-crons.ts';
import { runJob } from '../../shared/jobs/job-runner.ts';
import type { GroupFigures } from '../../shared/monitoring/statistics/group-figures.ts';
import { sampleStatistics } from '../../shared/monitoring/statistics/job.ts';
import type { JobRun } from '../../shared/storage/jobs.ts';
import { advanceStorageVersion } from '../../shared/storage/storage-version.ts';
import { activityReporting } from '../activity-reporting.ts';
import { emitMetrics } from '../metrics.ts';
import { scheduledJobs } from './scheduled-jobs.ts';
import * as work from './work.ts';

export type JobsHandler = (event: { job: string }, lambdaContext: LambdaContext) => Promise<void>;

/** A failed run fails the invocation, so that it shows in the function's errors. */
export function jobsHandler(context: Context): JobsHandler {
  return middy<{ job: string }, void>()
    .use(activityReporting(context))
    .handler(async ({ job: name }, lambdaContext) => {
      const job = scheduledJobs.find((each) => each.name === name);
      if (!job) throw new Error(`There is no job "${name}".`);
      if (name === 'cleaner') await bestEffort(context, 'recording an upgrade', () => advanceStorageVersion(context));
      // biome-ignore lint/performance/noDynamicNamespaceImportAccess: this bundle needs every job
      const perform = work[job.run];
      const running = name === 'statistics' ? runStatistics(context, lambdaContext) : runJob(context, name, perform);
      const crons = cronsWith(context, name, running);
      await Promise.allSettled([running, crons]);
      const [run] = await Promise.all([running, crons]);
      if (run?.error) throw new Error(`The job "${name}" failed: ${run.error}`);
    });
}

/** Two jobs run the crons, so a tick is on time even if one of them crashes. */
async function cronsWith(context: Context, job: string, running: Promise<unknown>): Promise<void> {
  // Beside the job, so that neither a backlog of timers nor the lease of a run that died delays a tick.
  if (job === 'timers') return runCrons(context);
  if (job !== 'member-expiry') return;
  // After this short job and from the other end, so that two runs that start together seldom work on the same tick.
  await Promise.allSettled([running]);
  await runCrons(context, { latestFirst: true });
}

async function runStatistics(context: Context, lambdaContext: LambdaContext): Promise<JobRun | undefined> {
  const groups: GroupFigures[] = [];
  const run = await runJob(context, 'statistics', (_, job) =>
    sampleStatistics(context, job, (each) => groups.push(each)),
  );
  if (run) emitMetrics(context, lambdaContext, run, groups);
  return run;
}
