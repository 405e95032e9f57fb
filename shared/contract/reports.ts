import * as z from 'zod';
import { anyTopicName, flag, groupParams, name, nextPageToken, pageQuery, time, topicParams } from './fields.ts';
import { group } from './groups.ts';
import { catalogQuery } from './ownership.ts';
import { age } from './positions.ts';
import type { Routes } from './route.ts';

export const reportLimits = {
  /** How many steps of each length the traffic of a topic or a group goes back. */
  steps: { minute: 360, hour: 168, day: 90 },
  /** A backlog of at most so many groups and subscriptions is measured for the request. */
  liveGroups: 50,
  liveSubscriptions: 100,
  /** Likewise a report on at most so many partitions. */
  livePartitions: 500,
  /** The producers of one topic that are looked at. */
  producers: 5000,
} as const;

const freshness = {
  live: z.boolean().describe('Measured for this request. Otherwise as the statistics job last found it.'),
  asOf: time.optional().describe('Absent if nothing has been measured yet.'),
};

const ranked = { total: z.int().describe('How many there are on all pages.'), nextPageToken };

const trafficQuery = z.strictObject({
  step: z.enum(['minute', 'hour', 'day']).default('minute').describe('For 6 hours, 7 days or 90 days. Days are UTC.'),
});
export type TrafficStep = z.infer<typeof trafficQuery>['step'];

const flow = {
  time: time.describe('When the step begins. The last step is still under way.'),
  published: z.int(),
  consumed: z.int().describe('Messages acknowledged or filtered out.'),
  publishedPerSecond: z.number(),
  consumedPerSecond: z.number(),
};

const topicTraffic = z.object({
  stepSeconds: z.int(),
  points: z.array(z.object({ ...flow, bytes: z.int().describe('Published, as stored: compressed.') })),
});
export type TopicTraffic = z.infer<typeof topicTraffic>;

const groupTraffic = z.object({
  stepSeconds: z.int(),
  points: z.array(
    z.object({
      ...flow,
      failed: z.int().describe('Failed deliveries.'),
      lag: z.int().describe('At the end of the step.'),
    }),
  ),
});
export type GroupTraffic = z.infer<typeof groupTraffic>;

const stall = z
  .object({
    cause: z.enum(['accessRevoked', 'paused', 'noConsumer', 'noTarget', 'blockedKey', 'failing', 'limit']),
    topic: z.string().optional().describe('The subscription that it applies to.'),
    limit: z.enum(['leases', 'rate', 'key']).optional().describe('With `limit`, which. `key` is `maxInFlightPerKey`.'),
    reason: z
      .string()
      .optional()
      .describe('With `failing`, the commonest reason. Only for callers who may operate the group.'),
  })
  .meta({ id: 'Stall' });
export type Stall = z.infer<typeof stall>;

const groupBacklog = z
  .object({
    group: z.string(),
    mode: group.shape.mode,
    team: z.string(),
    topics: z.array(z.string()),
    paused: z.boolean().describe('The group, or any subscription or partition of it.'),
    lag: z.int(),
    ...age,
    inFlight: z.int(),
    retrying: z.int().describe('Messages waiting out a retry delay. They are part of the lag.'),
    failed: z.int().describe('Failed deliveries, since its subscriptions were made.'),
    expired: z.int().describe('Messages that reached their own expiry, or that retention removed, unfinished.'),
    deadLetters: z.int().describe("Counted among the first 1 MB of each subscription's."),
    moreDeadLetters: z.boolean().optional().describe('The count stopped there, so there may be more.'),
    stall: stall.optional().describe('Why it is not draining, where a cause is known.'),
    publishedPerSecond: z
      .number()
      .describe('To the topics that it subscribes to. This and the next four cover the last 2 minutes.'),
    consumedPerSecond: z.number(),
    failedPerSecond: z.number(),
    trend: z.enum(['rising', 'falling', 'steady']),
    drainSeconds: z.int().nullable().describe('Until the lag is 0 at this pace; null if it is not falling.'),
    recentLag: z.array(z.int()).describe('The lag at each of the last 15 minutes, oldest first, and then now.'),
    unattendedSince: time
      .optional()
      .describe('Since when the member check has found it subscribed, with no live member.'),
    sampled: z
      .boolean()
      .optional()
      .describe('It is too large to measure for a request: these are its last sampled figures.'),
  })
  .meta({ id: 'GroupBacklog' });
export type GroupBacklog = z.infer<typeof groupBacklog>;

const backlog = z.object({
  groups: z.array(groupBacklog),
  lag: z.int().describe('Summed over all pages.'),
  ...ranked,
  ...freshness,
});
export type Backlog = z.infer<typeof backlog>;

const volume = z.object({
  totalMessages: z.int().describe('Ever published.'),
  totalBytes: z.int().describe('Bytes are as stored: compressed.'),
  dailyMessages: z.int().describe('Published in the last 24 hours.'),
  dailyBytes: z.int(),
  dailyBatches: z.int(),
  storedMessages: z.int(),
  storedBytes: z.int(),
  estimatedMonthlyUsd: z.number().describe('An estimate; `GET /v1/reports/cost` states the method.'),
});
export type Volume = z.infer<typeof volume>;

export const partitionReport = z
  .object({ topic: z.string(), partition: z.int(), store: z.string(), writable: z.boolean(), ...volume.shape })
  .meta({ id: 'PartitionReport' });
export type PartitionReport = z.infer<typeof partitionReport>;

const sizingAdvice = z.object({
  action: z.enum(['grow', 'shrink', 'keep']),
  change: z.int().describe('`ceil(daily / 1,000,000) - partitions`; negative only below 500,000 a day each.'),
  partitions: z.int().describe('The writable partitions that it should have.'),
});
export type SizingAdvice = z.infer<typeof sizingAdvice>;

export const topicReport = z
  .object({
    topic: z.string(),
    team: z.string(),
    partitions: z.int().describe('Writable ones.'),
    subscriptions: z.int(),
    ...volume.shape,
    fullDay: z.boolean().describe('False while the topic is under a day old, when its daily volume may yet rise.'),
    advice: sizingAdvice,
  })
  .meta({ id: 'TopicReport' });
export type TopicReport = z.infer<typeof topicReport>;

export const storeReport = z
  .object({
    store: z.string(),
    kind: z.enum(['normal', 'fail']),
    topics: z.int(),
    partitions: z.int(),
    ...volume.shape,
  })
  .meta({ id: 'StoreReport' });

const costReport = z.object({
  estimatedMonthlyUsd: z.number(),
  transferMonthlyUsd: z.number().describe('What responses would add to that if every caller were outside AWS.'),
  meteredHours: z.number().describe('The month is projected from this many hours, from 1 to 24.'),
  items: z.array(
    z.object({
      item: z.enum([
        'requests',
        'compute',
        'writes',
        'reads',
        'blobs',
        'storage',
        'polling',
        'push',
        'sqs',
        'ingest',
        'wakeups',
        'upkeep',
      ]),
      description: z.string(),
      estimatedMonthlyUsd: z.number(),
    }),
  ),
  teams: z
    .array(z.object({ team: z.string(), estimatedMonthlyUsd: z.number() }))
    .describe("By the topics' team, most expensive first; modelled, without waiting, the time of push, and upkeep."),
  method: z.string(),
  ...freshness,
});
export type CostReport = z.infer<typeof costReport>;

const producer = z
  .object({
    application: z.string().optional(),
    address: z.string(),
    language: z.string().optional(),
    version: z.string().optional(),
    caller: z.string().describe('The key or user that it published as.'),
    lastSeenAt: time.describe('To within a minute.'),
  })
  .meta({ id: 'RecentProducer' });
export type RecentProducer = z.infer<typeof producer>;

const volumeQuery = {
  ...catalogQuery,
  topic: anyTopicName.optional().describe('Only this one.'),
  includeFailTopics: flag.optional(),
  sort: z
    .enum(['dailyMessages', 'totalMessages', 'storedBytes', 'estimatedMonthlyUsd', 'name'])
    .default('dailyMessages')
    .describe('Figures sort largest first.'),
};

const reading = { method: 'GET', access: 'view' } as const;

export const reportRoutes = {
  getBacklog: {
    ...reading,
    path: '/v1/backlog',
    summary: "List every group's lag, trend and time to drain, worst first",
    query: z.strictObject({
      ...catalogQuery,
      sort: z.enum(['lag', 'lagSeconds', 'name']).default('lag'),
      unattended: flag.optional().describe('Only groups whose subscriptions have no live member.'),
    }),
    response: backlog,
  },
  getGroupBacklog: {
    method: 'GET',
    path: '/v1/groups/{group}/backlog',
    summary: "Show a group's lag, failures and dead letters, and why it is not draining",
    access: 'viewGroup',
    params: groupParams,
    response: groupBacklog,
  },
  getTopicTraffic: {
    method: 'GET',
    path: '/v1/topics/{topic}/traffic',
    summary: "Chart a topic's publish rate, and its subscribers' consume rate",
    access: 'viewTopic',
    params: topicParams,
    query: trafficQuery,
    response: topicTraffic,
  },
  getGroupTraffic: {
    method: 'GET',
    path: '/v1/groups/{group}/traffic',
    summary: "Chart a group's lag and consume rate, and the publish rate of what it subscribes to",
    access: 'viewGroup',
    params: groupParams,
    query: trafficQuery,
    response: groupTraffic,
  },
  listProducers: {
    method: 'GET',
    path: '/v1/topics/{topic}/producers',
    summary: 'List who published to a topic in the last week, latest first',
    access: 'viewTopic',
    params: topicParams,
    query: z.strictObject(pageQuery),
    response: z.object({ producers: z.array(producer), ...ranked }),
  },
  getTopicReport: {
    ...reading,
    path: '/v1/reports/topics',
    summary: 'Report volume, estimated cost and sizing advice by topic',
    query: z.strictObject({ ...volumeQuery, advice: sizingAdvice.shape.action.optional() }),
    response: z.object({ topics: z.array(topicReport), ...ranked, ...freshness }),
  },
  getPartitionReport: {
    ...reading,
    path: '/v1/reports/partitions',
    summary: 'Report volume and estimated cost by partition',
    query: z.strictObject({ ...volumeQuery, store: name.optional() }),
    response: z.object({ partitions: z.array(partitionReport), ...ranked, ...freshness }),
  },
  getStoreReport: {
    ...reading,
    path: '/v1/reports/stores',
    summary: 'Report volume and estimated cost by store',
    response: z.object({ stores: z.array(storeReport), ...freshness }),
  },
  getCostReport: {
    ...reading,
    path: '/v1/reports/cost',
    summary: "Estimate the deployment's monthly cost",
    response: costReport,
  },
} as const satisfies Routes;
