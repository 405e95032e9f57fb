/**
 * A subscription of its own, in which one key has a backlog. It is either fair, with other keys' only jobs behind that
 * backlog, or has a limit per key, with the backlog spread over its partitions so that pulls race in different cursors.
 */
import { createGroup } from '../../../shared/admin/groups/commands.ts';
import { subscribe } from '../../../shared/admin/subscriptions/subscribe.ts';
import { createTopic } from '../../../shared/admin/topics/commands.ts';
import type { Context } from '../../../shared/context/context.ts';
import type { PulledMessage } from '../../../shared/contract/delivery.ts';
import { system } from '../../../shared/model/principal.ts';
import { publish } from '../../../shared/publish/publish.ts';
import { counter, numbered } from '../../support/shop.ts';
import type { Plan } from '../plan.ts';
import type { Actor, Stage } from './actor.ts';

const NAME = 'tenants-jobs';
export const BUSY_KEY = 'busy';
export const BUSY_KEY_LIMIT = 1;
const LONE_KEYS = ['x', 'y', 'z'];
const BACKLOG = 24;
/** How much of the backlog the workers of a limited subscription handle. */
const LIMITED_JOBS = 4;

export async function setUpBusyKey(context: Context, { busyKey }: Plan): Promise<void> {
  const fair = busyKey === 'fair';
  const partitions = fair ? 1 + Math.floor(context.random.fraction() * 3) : 3;
  const policy = fair ? { fair } : { maxInFlightPerKey: BUSY_KEY_LIMIT };
  await createTopic(context, system, { name: NAME, partitions });
  await createGroup(context, system, { name: NAME, mode: 'cluster' });
  await subscribe(context, system, NAME, {
    topic: NAME,
    from: 'earliest',
    ordered: false,
    maxAttempts: 100,
    ...policy,
  });
  const backlog = numbered(BACKLOG, (n) => ({ key: BUSY_KEY, ...(!fair && { partition: n % partitions }) }));
  await publish(context, NAME, [...backlog, ...(fair ? LONE_KEYS : []).map((key) => ({ key, body: key }))]);
}

export const busyKeyOperations = {
  takeJobs: async (context: Context, request: { consumer: string; max: number; ack: string[] }) => ({
    taken: (await counter(context, NAME).pull({ ...request, leaseSeconds: 8 })) as PulledMessage[],
  }),
};

async function work({ plan, call, pause }: Stage, consumer: string, max: number, seen: (string | undefined)[]) {
  const isDone = () =>
    plan.busyKey === 'fair' ? LONE_KEYS.every((key) => seen.includes(key)) : seen.length >= LIMITED_JOBS;
  for (let ack: string[] = []; !isDone(); await pause(ack.length > 0 ? 200 : 4000)) {
    const taken = (await call(consumer, 'takeJobs', { consumer, max, ack }))?.taken ?? [];
    ack = taken.map(({ receipt }) => receipt);
    seen.push(...taken.map(({ key }) => key));
  }
}

/** They start together, and ack with their next pull, so that often nothing is in flight. */
export const busyKeyWorkers: Actor = {
  ends: true,
  async run(stage) {
    const { plan, random } = stage;
    if (!plan.busyKey) return;
    const [workers, max] = [plan.busyKey === 'fair' ? random.pick([1, 1, 3]) : 3, random.pick([1, 1, 2])];
    const seen: (string | undefined)[] = [];
    await Promise.all(Array.from({ length: workers }, (_, n) => work(stage, `job-worker-${n}`, max, seen)));
    if (plan.busyKey === 'fair') stage.logEvent('lone jobs took their turns');
  },
};
