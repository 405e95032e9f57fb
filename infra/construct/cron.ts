import { Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { cronDefaults, type NewCron } from '../../shared/contract/crons.ts';
import { requireSchedule } from '../../shared/model/cron-schedule.ts';
import { refuse } from './validate-props.ts';

/** As in `POST /v1/topics/{topic}/crons`. Pausing is left to operators. */
export type CronProps = Readonly<Omit<NewCron, 'name' | 'paused'>>;

/** Refuses a bad schedule at synthesis, rather than in the middle of a deployment. */
export function checkSchedule(scope: Construct, name: string, props: CronProps): void {
  const { cron, timeZone = cronDefaults.timeZone } = props;
  if (Token.isUnresolved(cron) || Token.isUnresolved(timeZone)) return;
  try {
    requireSchedule({ cron, timeZone }, Date.now());
  } catch (error) {
    refuse(scope, [`cron "${name}": ${(error as Error).message}`]);
  }
}
