import type { GroupMode, PushTarget } from '../../shared/contract/groups.ts';
import type { NewSubscription } from '../../shared/contract/subscriptions.ts';
import { SPILL_SIZES, type SpillSizes } from '../../shared/model/lease-tree.ts';
import type { SeededRandom } from '../support/memory/random.ts';

/** Admins and operators reshape this topic. The other, where a run has it, is only published to and consumed. */
export const TOPIC = 'orders';
const SIDE_TOPIC = 'refunds';
export const STORES = ['main', 'spare'];
export const TAGS = ['red', 'green', 'blue'];

/** Each is the chance that one storage call meets it. */
export interface FaultRates {
  readonly stall: number;
  readonly throttle: number;
  readonly failBefore: number;
  readonly loseReply: number;
  readonly applyLate: number;
  /** One request's next calls all fail, for longer than it retries. */
  readonly outage: number;
  readonly crash: number;
  readonly partialRead: number;
}

export interface PushFaults {
  /** The chance that a wake-up goes astray. */
  readonly wake: number;
  /** The chance that a call to a target goes wrong. */
  readonly target: number;
  /** A group has one runner at a time, which gets through little, so its faults last this much longer than the others'. */
  readonly longerMs: number;
}

export interface TopicPlan {
  readonly name: string;
  readonly partitions: number;
  readonly publishers: number;
}

export type SubscriptionPlan = NewSubscription & { tags: string[]; maxAttempts: number; delaySeconds: number };

export interface GroupPlan {
  readonly name: string;
  readonly mode: GroupMode;
  /** A push group has none. */
  readonly consumers: string[];
  /** The consumers that pull with `reportsStarts`: none, one or all. */
  readonly reporters: string[];
  readonly push: PushTarget | undefined;
  readonly subscriptions: SubscriptionPlan[];
  /** The topics that it subscribes to only once the run is under way. */
  readonly late: string[];
  readonly seeks: boolean;
  /** Whether it is paused and its settings change while its consumers run. */
  readonly tuned: boolean;
}

/** What the operator does. */
export interface Upkeep {
  readonly shrinks: boolean;
  readonly drains: boolean;
  readonly purges: boolean;
  readonly checks: boolean;
  /** The cleaner runs where this is set. It is shorter than the API allows, to fit in a run. */
  readonly retention: { retentionSeconds: number; maxPartitionBytes: number; keepUnconsumed: boolean } | undefined;
  readonly deletes: boolean;
}

/** What one seed's run looks like. Each leaves some features and faults out, so that the others go deeper. */
export interface Plan {
  readonly faultsMs: number;
  /** `faultsMs` and the actors' pauses are stretched by this, so that long leases and caches run out among faults. */
  readonly slowness: number;
  readonly faults: FaultRates;
  readonly pushFaults: PushFaults;
  /** Calls whose `<operation> <table> <key>` has this in it meet faults far more often. */
  readonly weakSpot: string;
  readonly latencyMs: number;
  /** No clock is further than this from the true time. */
  readonly skewMs: number;
  readonly processes: number;
  /** `TOPIC` is the first. */
  readonly topics: [TopicPlan, ...TopicPlan[]];
  readonly grows: boolean;
  /** Whether the subscriptions have filters; see filters.ts. */
  readonly filtered?: boolean;
  readonly keys: string[];
  readonly groups: GroupPlan[];
  readonly upkeep: Upkeep;
  /** Whether a further group's consumers wait for wake-ups, and whether those go astray. */
  readonly wakeups: 'sound' | 'faulty' | undefined;
  /** What else goes on, with a topic and a group of its own. */
  readonly aside: 'letters' | 'sqs' | undefined;
  /** A further group, with priorities or with rate limits. */
  readonly rates?: 'ranked' | 'metered' | 'metered in order';
  /** Whether a further group and topic are deleted and made again, while old and new keys are used on them. */
  readonly reusesNames: boolean;
  /** In half of the runs they are so small that a few leases spill, and fill a tree of several levels. */
  readonly spillSizes: SpillSizes;
  /** Whether consumers mostly take one message at a time, and pull again while they hold it. */
  readonly longJobs: boolean;
  /** The setting of a further subscription, in which one key has a backlog. */
  readonly busyKey?: 'fair' | 'limited' | undefined;
  /** Whether the writes of spills are a weak spot too. */
  readonly weakSpills: boolean;
  /** Whether messages expire, and releases have delays. */
  readonly expiry: boolean;
}

const KINDS = [
  { name: 'unordered', mode: 'cluster', ordered: false, tagged: false },
  { name: 'ordered', mode: 'cluster', ordered: true, tagged: false },
  { name: 'tagged', mode: 'cluster', tagged: true },
  { name: 'broadcast', mode: 'broadcast' },
  { name: 'push', mode: 'push' },
  { name: 'ordered-push', mode: 'push', ordered: true },
] as const;

const WEAK_SPOTS = [
  'putItem main',
  'putItem main',
  'updateItem state cursor',
  'updateItem state head',
  'state publish',
  'state timer',
  'putItem catalog',
  'blobs',
];

type Kind = (typeof KINDS)[number];

function planSubscription(random: SeededRandom, topic: string, kind: Partial<Kind>): SubscriptionPlan {
  const { ordered, tagged } = { ordered: random.chance(0.5), tagged: random.chance(0.3), ...kind };
  return {
    topic,
    from: random.pick(['earliest', 'latest']),
    ordered,
    tags: tagged ? TAGS.slice(0, random.integer(1, 2)) : [],
    maxAttempts: random.pick([1, 2, 2, 3, 3, 6, 6, 20, 20]),
    retryDelaySeconds: random.pick([0, 0, 1]),
    delaySeconds: random.pick([0, 0, 0, 3]),
    batchWindowSeconds: random.pick([0, 0, 0, 2]),
  };
}

function planPush(random: SeededRandom, group: string): PushTarget {
  return {
    ...(random.chance(0.7)
      ? { url: `https://target.example/${group}` }
      : { functionArn: `arn:aws:lambda:us-east-1:123456789012:function:${group}` }),
    concurrency: random.pick([1, 2, 4]),
    batchSize: random.pick([1, 3, 10]),
    timeoutSeconds: random.pick([1, 2]),
    ...(random.chance(0.15) && { maxMessagesPerSecond: 20 }),
  };
}

function planGroup(random: SeededRandom, kind: Kind, topics: TopicPlan[]): GroupPlan {
  const { name, mode } = kind;
  const consumers = { cluster: random.integer(2, 4), broadcast: 2, push: 0 }[mode];
  const subscriptions = topics
    .filter((topic) => topic.name === TOPIC || random.chance(0.75))
    .map((topic) => planSubscription(random, topic.name, topic.name === TOPIC ? kind : {}));
  const names = Array.from({ length: consumers }, (_, n) => `${name}-${n}`);
  return {
    name,
    mode,
    consumers: names,
    reporters: names.slice(0, random.pick([0, 1, consumers, consumers])),
    push: mode === 'push' ? planPush(random, name) : undefined,
    subscriptions,
    late: subscriptions.filter(() => random.chance(0.2)).map(({ topic }) => topic),
    seeks: random.chance(0.35),
    tuned: random.chance(0.35),
  };
}

/** In half of the runs the operator does nothing. */
function planUpkeep(random: SeededRandom): Upkeep {
  const active = random.chance(0.5);
  const does = (chance: number) => random.chance(chance) && active;
  const retention = {
    retentionSeconds: random.pick([4, 60]),
    maxPartitionBytes: random.pick([300, 3000]),
    keepUnconsumed: random.chance(0.5),
  };
  return {
    shrinks: does(0.5),
    drains: does(0.35),
    purges: does(0.25),
    checks: does(0.4),
    retention: does(0.7) ? retention : undefined,
    deletes: does(0.5),
  };
}

function planSpills(random: SeededRandom): Pick<Plan, 'spillSizes' | 'longJobs' | 'weakSpills'> {
  if (random.chance(0.5)) return { spillSizes: SPILL_SIZES, longJobs: false, weakSpills: false };
  const spillBytes = random.pick([1, 60, 150]);
  const node = { bufferBytes: random.pick([50, 100, 200]), children: random.pick([2, 3]) };
  return {
    spillSizes: { firstSpillBytes: spillBytes, spillBytes, spillEntries: random.pick([1, 2]), ...node },
    longJobs: random.chance(0.6),
    weakSpills: random.chance(0.4),
  };
}

export function makePlan(random: SeededRandom): Plan {
  const rate = (usual: number) => usual * random.pick([0, 1, 1, 3]);
  const kinds = new Set([random.pick(KINDS.slice(0, 2)), random.pick(KINDS)]);
  const publishers = random.integer(2, 4);
  const side = random.chance(0.3) ? [{ name: SIDE_TOPIC, partitions: random.integer(1, 2), publishers: 1 }] : [];
  const topics: Plan['topics'] = [
    { name: TOPIC, partitions: random.integer(1, 3), publishers: publishers - side.length },
    ...side,
  ];
  const groups = [...kinds].map((kind) => planGroup(random, kind, topics));
  const pushes = groups.some(({ push }) => push);
  const faultsMs = random.integer(6000, 14_000);
  return {
    faultsMs,
    // A fifth of the runs, chosen without a draw of its own, which would change the story of every seed.
    expiry: faultsMs % 5 === 0,
    slowness: pushes ? random.pick([1, 2, 3]) : 1,
    faults: {
      stall: rate(pushes ? 0.004 : 0.01),
      throttle: rate(0.02),
      failBefore: rate(0.01),
      loseReply: rate(0.02),
      applyLate: rate(0.01),
      outage: rate(0.005),
      crash: rate(0.003),
      partialRead: rate(0.1),
    },
    pushFaults: { wake: random.pick([0.1, 0.5]), target: random.pick([0.1, 0.3, 0.6]), longerMs: pushes ? 80_000 : 0 },
    weakSpot: random.pick(WEAK_SPOTS),
    latencyMs: random.pick(pushes ? [5, 5, 30] : [5, 30, 80]),
    skewMs: random.pick([0, 0, 200, 3000]),
    processes: random.integer(2, 5),
    topics,
    grows: random.chance(0.5),
    keys: ['a', 'b', 'c', 'd', 'e', 'f'].slice(0, random.integer(2, 6)),
    groups,
    upkeep: planUpkeep(random),
    aside: random.pick(['letters', 'letters', 'letters', 'sqs', undefined]),
    reusesNames: random.chance(0.25),
    ...planSpills(random),
    wakeups: random.chance(0.12) ? random.pick(['sound', 'faulty']) : undefined,
  };
}
