import { interpose, type Seams } from '../support/memory/calls.ts';
import { VIRTUAL_START } from '../support/memory/clock.ts';
import { SeededRandom } from '../support/memory/random.ts';
import { createWorld, type World } from '../support/world.ts';
import type { Stage } from './actors/actor.ts';
import { withRates } from './actors/rates.ts';
import { setUp } from './api.ts';
import { Archive } from './archive.ts';
import { Cluster } from './cluster.ts';
import { runCronStory } from './cron-story.ts';
import { collectAudiences } from './evidence/audience.ts';
import { collectSent } from './evidence/messages.ts';
import { Network } from './faults.ts';
import { withFilters } from './filters.ts';
import { History, settledAt } from './history.ts';
import { withKeyPolicies } from './key-policies.ts';
import { makePlan, type Plan } from './plan.ts';
import type { PlantedBug } from './planted-bugs.ts';
import { PushFunction } from './push/function.ts';
import { actors, checks } from './scenario.ts';
import { type Snapshot, takeSnapshot } from './snapshot.ts';
import { WebSockets } from './web-sockets.ts';

const FIRST_SNAPSHOT_GAP_MS = 4000;
/** Many times the longest lease, delay and backoff that the actors ask for. */
const DRAIN_LIMIT_MS = 600_000;

export interface RunOptions extends Pick<PlantedBug, 'bug' | 'outbound' | 'endpoint'> {
  /** Keep the story of the run, storage calls included. It changes nothing that happens. */
  readonly narrated?: boolean;
}

export interface Run {
  readonly seed: number;
  readonly plan: Plan;
  readonly history: History;
  readonly violations: string[];
}

/** Runs the actors under faults, stops the faults, lets everything drain, and checks what happened. */
export async function runSeed(
  seed: number,
  { narrated = false, bug, outbound, endpoint }: RunOptions = {},
): Promise<Run> {
  const random = new SeededRandom(seed);
  const plan = withFilters(withKeyPolicies(withRates(makePlan(random), seed), seed), seed);
  const world = createWorld({
    seed,
    webSockets: plan.wakeups !== undefined,
    stores: [{ name: 'spare', kind: 'normal' }],
  });
  const { clock } = world;
  const history = new History(() => clock.now() - VIRTUAL_START, narrated);
  const archive = new Archive(world, (await setUp(world.process(), plan)).topicId);

  const calmAt = clock.now() + plan.faultsMs * plan.slowness;
  const pushCalmAt = calmAt + plan.pushFaults.longerMs;
  const calm = () => clock.now() >= calmAt;
  const network = new Network(plan, clock, random.fork());
  const watched = interpose(countingBlobReads(world, history), archive.watch);
  const storage = bug ? interpose(watched, bug) : watched;
  const webSockets: WebSockets = new WebSockets(() => gatewayStage);
  const cluster = new Cluster({
    world,
    storage,
    network,
    history,
    plan,
    random: random.fork(),
    calm,
    endpoint,
    wake: (wakeup) => push.wake(wakeup),
    postToConnection: webSockets.post,
  });
  const stageWith = (own: SeededRandom): Stage => ({
    plan,
    random: own,
    webSockets,
    send: (...args) => cluster.send(...args),
    call: async (...args) => (await cluster.send(...args)).response,
    logEvent: (event) => history.logEvent(event),
    now: clock.now,
    sleep: clock.sleep,
    calm,
    pause: (maxMs) => clock.sleep(own.integer(1, maxMs) * (calm() ? 1 : plan.slowness)),
  });
  const pushStage = { ...stageWith(random.fork()), calm: () => clock.now() >= pushCalmAt };
  const push: PushFunction = new PushFunction(pushStage, cluster, history, outbound);
  const running = actors.map((actor) => ({ ...actor, done: actor.run(stageWith(random.fork())) }));
  const gatewayStage = stageWith(random.fork());

  try {
    await clock.sleep(calmAt - clock.now());
    history.tell(() => 'the faults stop');
    await clock.sleep(pushCalmAt - clock.now());
    if (pushCalmAt > calmAt) history.tell(() => "push's faults stop");
    if (!(await endsInTime(world, Promise.all(running.map(({ ends, done }) => ends && done)))))
      return { seed, plan, history, violations: ['stuck: an actor could not finish its work'] };
    const snapshots = await drain(world, plan, history, archive);
    const violations = [...new Set(snapshots.flatMap((each) => judge(plan, history, each)))];
    cluster.freeze();
    return { seed, plan, history, violations: [...violations, ...(await runCronStory(seed, plan, history, bug))] };
  } finally {
    cluster.freeze();
    history.close();
  }
}

function countingBlobReads({ dynamodb, blobs }: Seams, history: History): Seams {
  const get: Seams['blobs']['get'] = (key, range) => {
    history.count(range ? 'shared blob read in part' : 'blob read');
    return blobs.get(key, range);
  };
  return { dynamodb, blobs: { ...blobs, get } };
}

async function endsInTime({ clock }: World, work: Promise<unknown>): Promise<boolean> {
  const ended = new AbortController();
  const late = clock.sleep(DRAIN_LIMIT_MS, ended.signal).then(() => false);
  return Promise.race([work.then(() => true), late]).finally(() => ended.abort());
}

/** Waits until no topic has anything left to do, or for too long, and answers what each holds then. */
async function drain(world: World, plan: Plan, history: History, archive: Archive): Promise<Snapshot[]> {
  const { clock } = world;
  // A write that timed out may still be on its way, and would give a drained queue more to do.
  const ended = history.calls.filter(({ end }) => end < Infinity);
  await clock.sleep(Math.max(...ended.map(settledAt)) - clock.now());
  const giveUpAt = clock.now() + DRAIN_LIMIT_MS;
  for (let gapMs = FIRST_SNAPSHOT_GAP_MS; ; gapMs *= 1.5) {
    const snapshots = await Promise.all(
      plan.topics.map(({ name }) => takeSnapshot(world.process(), name, plan, history, archive)),
    );
    const drained = snapshots.every((snapshot) => snapshot.drained);
    if (drained || clock.now() >= giveUpAt) {
      history.tell(() => (drained ? 'everything has drained' : 'it does not drain'));
      return snapshots;
    }
    await clock.sleep(gapMs);
  }
}

function judge(plan: Plan, whole: History, snapshot: Snapshot): string[] {
  const history = whole.about(snapshot.topic);
  const evidence = {
    plan,
    history,
    snapshot,
    sent: collectSent(history, snapshot.log),
    audiences: collectAudiences(plan, history, snapshot),
    disagreementMs: 2 * plan.skewMs,
  };
  return checks.flatMap((check) => [...check(evidence)]);
}
