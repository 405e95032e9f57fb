import { createGroup } from '../../shared/admin/groups/commands.ts';
import { subscribe } from '../../shared/admin/subscriptions/subscribe.ts';
import { createTopic } from '../../shared/admin/topics/commands.ts';
import { system } from '../../shared/model/principal.ts';
import { type Around, interpose } from '../support/memory/calls.ts';
import { VIRTUAL_START } from '../support/memory/clock.ts';
import { SeededRandom } from '../support/memory/random.ts';
import { createWorld } from '../support/world.ts';
import type { Stage } from './actors/actor.ts';
import { CRON_GROUP, CRON_TOPIC, cronConsumer, cronOwner, cronSchedule, MINUTE } from './actors/crons.ts';
import { oneMessageForEachTick } from './checks/crons.ts';
import { Cluster, never } from './cluster.ts';
import { Network } from './faults.ts';
import { History } from './history.ts';
import type { Plan } from './plan.ts';

const ONE_SEED_IN = 20;
const FAULTS_MS = 7 * MINUTE;

/**
 * Crons under the plan's faults, in one seed of 20. Ticks are minutes apart, and the other actors would be busy all
 * that time, so crons get a deployment of their own. Returns the violations, and adds the story and counts to `whole`.
 */
export async function runCronStory(seed: number, basePlan: Plan, whole: History, bug?: Around): Promise<string[]> {
  if (seed % ONE_SEED_IN !== 1) return [];
  const random = new SeededRandom(-seed);
  const plan = { ...basePlan, weakSpot: random.pick(['catalog cron', 'publish#', 'putItem main']) };
  const world = createWorld({ seed });
  const { clock } = world;
  const admin = world.process();
  await createTopic(admin, system, { name: CRON_TOPIC, partitions: 2 });
  await createGroup(admin, system, { name: CRON_GROUP, mode: 'cluster' });
  await subscribe(admin, system, CRON_GROUP, { topic: CRON_TOPIC, from: 'earliest', ordered: false, maxAttempts: 100 });

  const history = new History(() => clock.now() - VIRTUAL_START, whole.lines !== undefined);
  const calmAt = clock.now() + FAULTS_MS;
  const endAt = calmAt + 4 * MINUTE;
  const calm = () => clock.now() >= calmAt;
  const cluster = new Cluster({
    ...{ world, history, plan, calm },
    storage: bug ? interpose(world, bug) : world,
    network: new Network(plan, clock, random.fork()),
    random: random.fork(),
    endpoint: undefined,
    wake: async () => {},
    postToConnection: async () => false,
  });
  const stage = () =>
    ({
      random: random.fork(),
      send: (...args) => cluster.send(...args),
      call: async (...args) => (await cluster.send(...args)).response,
      now: clock.now,
      sleep: (ms) => clock.sleep(ms).then(() => (clock.now() < endAt ? undefined : never())),
      calm,
    }) as Stage;
  void Promise.all([cronOwner(stage(), 'a'), cronOwner(stage(), 'b'), cronSchedule(stage()), cronConsumer(stage())]);
  await clock.sleep(endAt - clock.now());
  cluster.freeze();
  history.close();

  whole.tell(() => 'crons, in a deployment of their own');
  whole.lines?.push(...history.lines);
  for (const [event, count] of history.counts) whole.counts.set(`cron: ${event}`, count);
  return [
    ...oneMessageForEachTick({
      history,
      skewMs: plan.skewMs,
      quietFrom: calmAt + MINUTE,
      until: calmAt + 2.5 * MINUTE,
    }),
  ];
}
