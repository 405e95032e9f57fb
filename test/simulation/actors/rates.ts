/** A group with two priorities and a backlog in each, and a topic that is limited both in publishing and in delivery. */
import { createGroup } from '../../../shared/admin/groups/commands.ts';
import { subscribe } from '../../../shared/admin/subscriptions/subscribe.ts';
import { createTopic } from '../../../shared/admin/topics/commands.ts';
import { requireGroup } from '../../../shared/catalog/lookup.ts';
import type { Context } from '../../../shared/context/context.ts';
import { pullRoutes } from '../../../shared/contract/delivery.ts';
import { subscribeBody } from '../../../shared/contract/subscriptions.ts';
import { pull } from '../../../shared/delivery/pull/pull.ts';
import { system } from '../../../shared/model/principal.ts';
import { publish } from '../../../shared/publish/publish.ts';
import { SeededRandom } from '../../support/memory/random.ts';
import type { Plan } from '../plan.ts';
import type { Actor, Stage } from './actor.ts';

export const RANKED = { group: 'ranked', high: 'urgent', low: 'routine', pullSize: 20 };
export const METERED = { name: 'metered', publishesPerSecond: 2, deliveriesPerSecond: 1, pullSize: 4 };
const RANKED_PULLS = 12;
/** Many times the longest wait for a limit. */
const RECOVERY_MS = 60_000;

/** Gives some runs one of the stories here, and some others priorities and limits on their ordinary subscriptions. */
export function withRates(plan: Plan, seed: number): Plan {
  const random = new SeededRandom(seed ^ 0x7a7e5);
  const share = random.fraction();
  if (share < 0.05) return { ...plan, rates: 'ranked' };
  if (share < 0.1) return { ...plan, rates: random.pick(['metered', 'metered in order']) };
  const settings = () => ({ priority: random.integer(0, 9), maxMessagesPerSecond: random.pick([null, 20]) });
  if (share >= (plan.topics.length > 1 ? 0.35 : 0.15)) return plan;
  const groups = plan.groups.map((group) => ({
    ...group,
    subscriptions: group.subscriptions.map((subscription) => ({ ...subscription, ...settings() })),
  }));
  return { ...plan, groups };
}

const jobs = (count: number) => Array.from({ length: count }, (_, n) => ({ body: 'job', key: `k${n % 3}` }));

export async function setUpRates(context: Context, { rates }: Plan): Promise<void> {
  const add = async (group: string, topic: object & { name: string }, settings: object, backlog: number) => {
    await createTopic(context, system, { partitions: 2, ...topic });
    await subscribe(context, system, group, subscribeBody.parse({ topic: topic.name, maxAttempts: 100, ...settings }));
    await publish(context, topic.name, jobs(backlog));
  };
  await createGroup(context, system, { name: rates === 'ranked' ? RANKED.group : METERED.name, mode: 'cluster' });
  if (rates === 'ranked') {
    // Even with every lease lost, neither backlog runs out.
    await add(RANKED.group, { name: RANKED.high }, { priority: 9 }, 1000);
    return add(RANKED.group, { name: RANKED.low }, {}, 100);
  }
  const topic = { name: METERED.name, maxMessagesPerSecond: METERED.publishesPerSecond };
  const settings = { maxMessagesPerSecond: METERED.deliveriesPerSecond, ordered: rates === 'metered in order' };
  return add(METERED.name, topic, settings, 200);
}

export const rateOperations = {
  pullJobs: async (context: Context, request: { from: string; consumer: string; max: number; ack: string[] }) => {
    const { from, ...body } = request;
    const group = await requireGroup(context, from, 'cached');
    const answer = await pull(context, group, pullRoutes.pull.body.parse({ ...body, leaseSeconds: 3 }));
    return {
      topics: answer.messages.map(({ topic }) => topic),
      receipts: answer.messages.map(({ receipt }) => receipt),
      retryAfterSeconds: answer.retryAfterSeconds,
    };
  },
  publishJobs: async (context: Context, { count }: { count: number }) => ({
    stored: (await publish(context, METERED.name, jobs(count), { rateLimited: true })).length,
  }),
};

async function pullRanked({ call, pause }: Stage, consumer: string): Promise<void> {
  for (let [pulls, ack] = [0, [] as string[]]; pulls < RANKED_PULLS / 2; pulls++) {
    ack =
      (await call(consumer, 'pullJobs', { from: RANKED.group, consumer, max: RANKED.pullSize, ack }))?.receipts ?? [];
    await pause(1500);
  }
}

/** It often ignores when it is told to come back, and lets some leases run out. Once it is calm, it ends with a message. */
async function pullMetered({ call, calm, now, sleep, random }: Stage, consumer: string): Promise<void> {
  let giveUpAt = Infinity;
  for (let ack: string[] = []; now() < giveUpAt; ) {
    const isCalm = calm();
    if (isCalm) giveUpAt = Math.min(giveUpAt, now() + RECOVERY_MS);
    const pulled = await call(consumer, 'pullJobs', { from: METERED.name, consumer, max: METERED.pullSize, ack });
    if (isCalm && pulled?.receipts.length) return;
    ack = random.chance(0.8) ? (pulled?.receipts ?? []) : [];
    await sleep(isCalm || random.chance(0.2) ? (pulled?.retryAfterSeconds ?? 1) * 1000 : random.integer(1, 800));
  }
}

async function publishMetered({ call, calm, pause, random }: Stage): Promise<void> {
  while (!calm()) {
    await call('metered-publisher', 'publishJobs', { count: random.pick([2, 5]) });
    await pause(800);
  }
}

export const rates: Actor = {
  ends: true,
  async run(stage) {
    const consumers = ['job-worker-0', 'job-worker-1'];
    if (stage.plan.rates === 'ranked') await Promise.all(consumers.map((name) => pullRanked(stage, name)));
    else if (stage.plan.rates)
      await Promise.all([publishMetered(stage), ...consumers.map((name) => pullMetered(stage, name))]);
  },
};
