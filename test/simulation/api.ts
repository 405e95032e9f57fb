/** The API as the actors call it: the routes' requests, checked by the contract and handed straight to `shared/`. */

import type * as z from 'zod';
import { createGroup } from '../../shared/admin/groups/commands.ts';
import { setPaused } from '../../shared/admin/subscriptions/pause.ts';
import { updateSubscription } from '../../shared/admin/subscriptions/settings.ts';
import { subscribe } from '../../shared/admin/subscriptions/subscribe.ts';
import { createTopic, updateTopic } from '../../shared/admin/topics/commands.ts';
import { requireGroup } from '../../shared/catalog/lookup.ts';
import type { Context } from '../../shared/context/context.ts';
import type { NewMessage } from '../../shared/contract/messages.ts';
import { routes } from '../../shared/contract/routes.ts';
import type { NewSubscription, SubscriptionSettings } from '../../shared/contract/subscriptions.ts';
import { measureLag } from '../../shared/delivery/cursor/lag.ts';
import { seek } from '../../shared/delivery/cursor/seek.ts';
import { pull } from '../../shared/delivery/pull/pull.ts';
import { ack } from '../../shared/delivery/settle/ack.ts';
import { extend } from '../../shared/delivery/settle/extend.ts';
import { leave } from '../../shared/delivery/settle/leave-group.ts';
import { start } from '../../shared/delivery/settle/report-start.ts';
import { type Disposition, returnMessages } from '../../shared/delivery/settle/return-messages.ts';
import { runJob } from '../../shared/jobs/job-runner.ts';
import { readPartition } from '../../shared/log/read-partition.ts';
import { memberExpiryJob, rebalancerJob } from '../../shared/maintenance/member-jobs.ts';
import { timersJob } from '../../shared/maintenance/timers-job.ts';
import { system } from '../../shared/model/principal.ts';
import { publish } from '../../shared/publish/publish.ts';
import { pushJob } from '../../shared/push/job.ts';
import type { MemberRequests } from '../../shared/push/member-requests.ts';
import { runPush } from '../../shared/push/runner.ts';
import { accessOperations } from './access-api.ts';
import { busyKeyOperations, setUpBusyKey } from './actors/busy-key.ts';
import { cronOperations } from './actors/crons.ts';
import { expiryOperations } from './actors/expiry.ts';
import { rateOperations, setUpRates } from './actors/rates.ts';
import { letterOperations, setUpLetters } from './actors/redriver.ts';
import { setUpSleepers, sleeperOperations } from './actors/sleepers.ts';
import { setUpSqs, sqsOperations } from './actors/sqs.ts';
import { operatorOperations } from './operator-api.ts';
import type { Plan } from './plan.ts';

type Body<Name extends 'pull' | 'nack' | 'extend' | 'start' | 'leave' | 'seek' | 'pause'> = z.input<
  (typeof routes)[Name]['body']
>;
type InGroup<Fields> = Fields & { group: string };
type InTopic<Fields> = Fields & { topic: string };

const jobs = { timers: timersJob, 'member-expiry': memberExpiryJob, rebalancer: rebalancerJob, push: pushJob };
export const jobNames = Object.keys(jobs) as (keyof typeof jobs)[];

const cached = (context: Context, group: string) => requireGroup(context, group, 'cached');

function givingBack(outcome: Disposition['outcome']) {
  return async (context: Context, { group, receipts, delaySeconds }: InGroup<Body<'nack'>>) => ({
    stale: await returnMessages(context, await cached(context, group), receipts, { outcome, delaySeconds }),
  });
}

export const operations = {
  ...accessOperations,
  ...expiryOperations,
  ...letterOperations,
  ...rateOperations,
  ...busyKeyOperations,
  ...sqsOperations,
  ...sleeperOperations,
  ...cronOperations,
  ...operatorOperations,
  publish: async (context: Context, request: InTopic<{ messages: NewMessage[]; idempotencyKey?: string }>) => ({
    results: await publish(context, request.topic, request.messages, { idempotencyKey: request.idempotencyKey }),
  }),
  read: (context: Context, request: InTopic<{ partition: number; offset: number; limit: number }>) =>
    readPartition(context, request.topic, request.partition, request),
  pull: async (context: Context, { group, ...body }: InGroup<Body<'pull'>>) =>
    pull(context, await cached(context, group), routes.pull.body.parse(body)),
  ack: async (context: Context, { group, receipts }: InGroup<{ receipts: string[] }>) => ({
    stale: await ack(context, await cached(context, group), receipts),
  }),
  nack: givingBack('nacked'),
  reject: givingBack('rejected'),
  release: givingBack('released'),
  extend: async (context: Context, { group, ...body }: InGroup<Body<'extend'>>) => ({
    stale: await extend(context, await cached(context, group), body),
  }),
  start: async (context: Context, { group, ...body }: InGroup<Body<'start'>>) => ({
    stale: await start(context, await cached(context, group), routes.start.body.parse(body)),
  }),
  leave: async (context: Context, { group, consumer, session }: InGroup<Body<'leave'>>) => ({
    released: await leave(context, await cached(context, group), consumer, session),
  }),
  lag: async (context: Context, { group, topic }: InGroup<{ topic: string }>) =>
    measureLag(context, await requireGroup(context, group), { topic }),
  seek: (context: Context, { group, topic, ...body }: InGroup<InTopic<Body<'seek'>>>) =>
    seek(context, { group, topic }, routes.seek.body.parse(body)),
  subscribe: async (context: Context, { group, ...subscription }: InGroup<NewSubscription>) => ({
    topics: (await subscribe(context, system, group, subscription)).subscriptions.map(({ topic }) => topic),
  }),
  push: async (
    context: Context,
    { group, remainingMs, quietMs }: InGroup<{ remainingMs: number; quietMs?: number | undefined }>,
    requests?: MemberRequests,
  ) => {
    await runPush(context, group, remainingMs, { quietMs, requests });
    return {};
  },
  grow: async (context: Context, { topic, partitions }: InTopic<{ partitions: number }>) => ({
    partitions: (await updateTopic(context, system, topic, { partitions })).partitions.length,
  }),
  configure: async (
    context: Context,
    { group, topic, ...changes }: InGroup<InTopic<Partial<SubscriptionSettings>>>,
  ) => {
    await updateSubscription(context, system, { group, topic }, changes);
    return changes;
  },
  setPaused: async (context: Context, { group, paused, ...target }: InGroup<Body<'pause'> & { paused: boolean }>) => {
    await setPaused(context, group, target, paused);
    return { paused };
  },
  job: (context: Context, { job }: { job: keyof typeof jobs }) => runJob(context, job, jobs[job]),
};

export type Operation = keyof typeof operations;
export type Request<Name extends Operation> = Parameters<(typeof operations)[Name]>[1];
export type Response<Name extends Operation> = Awaited<ReturnType<(typeof operations)[Name]>>;

export function invoke<Name extends Operation>(context: Context, operation: Name, request: Request<Name>) {
  return Promise.resolve().then<unknown>(() => operations[operation](context, request as never)) as Promise<
    Response<Name>
  >;
}

export async function setUp(context: Context, plan: Plan): Promise<{ topicId: string }> {
  if (plan.aside === 'letters') await setUpLetters(context);
  if (plan.rates) await setUpRates(context, plan);
  if (plan.busyKey) await setUpBusyKey(context, plan);
  if (plan.wakeups) await setUpSleepers(context);
  if (plan.aside === 'sqs') await setUpSqs(context);
  const [{ name, partitions }, ...others] = plan.topics;
  const { id } = await createTopic(context, system, { name, partitions, ...plan.upkeep.retention });
  for (const { name, partitions } of others) await createTopic(context, system, { name, partitions });
  for (const { name, mode, push, subscriptions, late } of plan.groups) {
    await createGroup(context, system, { name, mode, ...(push && { push }) });
    for (const subscription of subscriptions)
      if (!late.includes(subscription.topic)) await subscribe(context, system, name, subscription);
  }
  return { topicId: id };
}
