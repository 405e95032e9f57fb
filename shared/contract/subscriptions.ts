import * as z from 'zod';
import { groupParams, partitionNumber, subscriptionParams, text, time, userTopicName } from './fields.ts';
import { filterPattern } from './filter-pattern.ts';
import { defaults, limits } from './limits.ts';
import { contacts, declared } from './ownership.ts';
import type { Routes } from './route.ts';
import { DEPLOYMENT_DEFAULT, defaultsOf, schemaOf, setting } from './settings.ts';
import { rateLimit, retentionSeconds } from './topics.ts';

/** What the server hands to SDK consumers, and what push follows. */
const consumerDeclarations = {
  concurrency: setting(z.int().min(1).max(50), 10, 'Handlers that one consumer runs at once.'),
  pullBatchSize: setting(
    z.int().min(1).max(limits.batchMessages),
    defaults.pullMessages,
    'Messages in one pull. At least handlerBatchSize times concurrency.',
  ),
  handlerBatchSize: setting(z.int().min(1).max(limits.batchMessages), 1, 'Messages in one call of a batch handler.'),
  batchWindowSeconds: setting(
    z.int().min(0).max(limits.batchWindowSeconds),
    0,
    'How long a message may wait for a full batch, in SDK consumers and in push. 0 means no wait.',
  ),
  idleWaitSeconds: setting(z.int().min(1).max(30), 5, 'The longest that an idle consumer waits between pulls.'),
  handlerTimeoutSeconds: setting(
    z.int().min(0).max(limits.leaseSeconds),
    0,
    'How long a handler may run before its messages are nacked. 0 means no limit.',
  ),
};
export const consumerSettings = schemaOf(consumerDeclarations);
export type ConsumerSettings = z.infer<typeof consumerSettings>;

const declarations = {
  tags: setting(
    z.array(text(limits.tagCharacters).min(1)).max(limits.tagsPerSubscription),
    [],
    'Deliver only messages with one of these tags. If empty, deliver all.',
  ),
  filter: setting(
    filterPattern.nullable(),
    null,
    'Deliver only messages that match this EventBridge event pattern over key, tag, headers and the JSON body. null delivers all.',
  ),
  partitions: setting(
    z.array(partitionNumber).min(1).max(limits.partitions).nullable(),
    null,
    'Consume only these partitions. null means all.',
  ),
  maxAttempts: setting(
    z.int().min(1).max(limits.attempts),
    3,
    'Deliveries before a message becomes a dead letter, including the first.',
  ),
  retryDelaySeconds: setting(
    z.int().min(0).max(limits.retryDelaySeconds),
    10,
    'The wait before the first retry. It doubles with each attempt.',
  ),
  delaySeconds: setting(
    z.int().min(0).max(limits.retentionSeconds),
    0,
    'Hold each message this long after its publish.',
  ),
  blockOnDeadLetter: setting(
    z.boolean(),
    false,
    "Block a dead letter's key until it is redriven or discarded. For ordered subscriptions only.",
  ),
  fair: setting(
    z.boolean(),
    false,
    "Keys take turns, those with the fewest messages in flight first, so one key's backlog does not delay the others.",
  ),
  maxInFlightPerKey: setting(
    z.int().min(1).max(limits.inFlightPerKey).nullable(),
    null,
    'The most messages of one key that all consumers together may hold. null means no limit.',
  ),
  priority: setting(
    z.int().min(0).max(limits.priority),
    0,
    'A group takes from its higher subscriptions first, from 9 down to 0. The lower ones keep a small share.',
  ),
  maxMessagesPerSecond: setting(
    rateLimit,
    null,
    "Deliveries a second, with retries, over all of the group's consumers; in a broadcast group, to each member. null means no limit.",
  ),
  deadLetterRetentionSeconds: setting(
    retentionSeconds,
    defaults.deadLetterRetentionSeconds,
    'How long dead letters are kept. Default: 14 days, unless the deployment sets another.',
    DEPLOYMENT_DEFAULT,
  ),
  paused: setting(z.boolean(), false, 'Deliver nothing.'),
  pausedPartitions: setting(
    z.array(partitionNumber).max(limits.partitions),
    [],
    'Deliver nothing from these partitions.',
  ),
  lagAlertMessages: setting(
    z.int().min(1).nullable(),
    null,
    "Alert at this many unfinished messages. null uses the topic's setting.",
  ),
  contacts: setting(contacts, {}, "Receive this subscription's alerts, besides the group's contacts."),
  ...consumerDeclarations,
};
export const subscriptionSettings = schemaOf(declarations);
export const subscriptionDefaults = defaultsOf(declarations);
export type SubscriptionSettings = z.infer<typeof subscriptionSettings>;

const from = z.union([z.enum(['latest', 'earliest']), time], 'give "latest", "earliest" or an ISO 8601 time');

export const subscribeBody = subscriptionSettings.partial().extend({
  topic: userTopicName,
  from: from.default('latest').describe('Where it starts reading. Cannot be changed later.'),
  ordered: z.boolean().default(false).describe("Deliver each key's messages in order. Cannot be changed later."),
});
export type NewSubscription = z.infer<typeof subscribeBody>;

export const subscription = z
  .object({
    group: z.string(),
    topic: z.string(),
    from: z.string(),
    ordered: z.boolean(),
    ...subscriptionSettings.shape,
    startOffsets: z.array(z.int()).describe('Where it began, by partition. Partitions added later begin at 0.'),
    failTopic: z.string(),
    declared,
    createdAt: time,
  })
  .meta({ id: 'Subscription' });
export type Subscription = z.infer<typeof subscription>;

export const subscriptionRoutes = {
  subscribe: {
    method: 'POST',
    path: '/v1/groups/{group}/subscriptions',
    summary: 'Subscribe a group to a topic',
    access: 'ownGroup',
    params: groupParams,
    body: subscribeBody,
    status: 201,
    response: subscription,
  },
  listSubscriptions: {
    method: 'GET',
    path: '/v1/groups/{group}/subscriptions',
    summary: "List a group's subscriptions",
    access: 'viewGroup',
    params: groupParams,
    response: z.object({ subscriptions: z.array(subscription) }),
  },
  getSubscription: {
    method: 'GET',
    path: '/v1/groups/{group}/subscriptions/{topic}',
    summary: 'Describe a subscription',
    access: 'viewGroup',
    params: subscriptionParams,
    response: subscription,
  },
  updateSubscription: {
    method: 'PATCH',
    path: '/v1/groups/{group}/subscriptions/{topic}',
    summary: "Change a subscription's settings",
    access: 'ownGroup',
    params: subscriptionParams,
    body: subscriptionSettings.partial(),
    response: subscription,
  },
  unsubscribe: {
    method: 'DELETE',
    path: '/v1/groups/{group}/subscriptions/{topic}',
    summary: 'Delete a subscription, with its position, fail topic and dead letters',
    access: 'ownGroup',
    params: subscriptionParams,
  },
} as const satisfies Routes;
