import * as z from 'zod';
import { flag, name, nextPageToken, time, topicParams, userTopicName } from './fields.ts';
import { defaults, limits } from './limits.ts';
import { catalogQuery, declared, ownership } from './ownership.ts';
import type { Routes } from './route.ts';
import { DEPLOYMENT_DEFAULT, defaultsOf, schemaOf, setting } from './settings.ts';

export const retentionSeconds = z.int().min(limits.minRetentionSeconds).max(limits.retentionSeconds);
export const rateLimit = z.number().min(limits.minMessagesPerSecond).max(limits.maxMessagesPerSecond).nullable();
const partitionCount = z.int().min(1).max(limits.partitions);

const declarations = {
  expectedDailyMessages: setting(
    z.int().min(0).max(1e12),
    0,
    "Sets a new topic's number of partitions, and the most that autoGrow adds.",
  ),
  retentionSeconds: setting(
    retentionSeconds,
    defaults.retentionSeconds,
    'How long messages are kept. Default: 7 days, unless the deployment sets another.',
    DEPLOYMENT_DEFAULT,
  ),
  keepUnconsumed: setting(
    z.boolean(),
    true,
    'Keep messages that a subscription has not finished, even past the age and size limits.',
  ),
  maxPartitionBytes: setting(
    z.int().min(1),
    defaults.maxPartitionBytes,
    'Each partition is trimmed to this many stored bytes. Default: 10 GB, unless the deployment sets another.',
    DEPLOYMENT_DEFAULT,
  ),
  maxMessageBytes: setting(
    z.int().min(1).max(limits.messageBytes),
    limits.messageBytes,
    'The largest message, with its key, tag and headers.',
  ),
  quotaBytes: setting(z.int().min(1).nullable(), null, 'Publishes are refused while the topic stores more than this.'),
  deduplicationWindowSeconds: setting(
    z.int().min(1).max(limits.deduplicationWindowSeconds),
    defaults.deduplicationWindowSeconds,
    'How long after a message is published another with its deduplicationId is not stored.',
  ),
  maxMessagesPerSecond: setting(
    rateLimit,
    null,
    'Publishes beyond this rate, over all producers, get a 429. null means no limit.',
  ),
  autoGrow: setting(
    z.boolean(),
    false,
    'Add partitions as traffic needs them, up to the number for expectedDailyMessages.',
  ),
  open: setting(z.boolean(), false, 'Any group may subscribe, not only `allowedGroups`.'),
  lagAlertMessages: setting(
    z.int().min(1),
    defaults.lagAlertMessages,
    'Alert when a subscription has this many unfinished messages.',
  ),
  ...ownership,
};
export const topicSettings = schemaOf(declarations);
export const topicDefaults = defaultsOf(declarations);
export type TopicSettings = z.infer<typeof topicSettings>;

const changeable = topicSettings
  .extend({
    partitions: partitionCount.describe('If omitted, one for each million expectedDailyMessages. Raise it to grow.'),
    store: name.describe('The store that new partitions go on.'),
    allowedGroups: z.array(name).max(limits.subscriptionsPerTopic).describe('The groups that may subscribe.'),
  })
  .partial();

export const createTopicBody = changeable.extend({ name: userTopicName });
export type TopicChanges = z.infer<typeof changeable>;
export type NewTopic = z.infer<typeof createTopicBody>;

export const topic = z
  .object({
    name: z.string(),
    partitions: z.int().describe('How many there are, read-only ones included and removed ones not.'),
    ...topicSettings.shape,
    allowedGroups: z.array(z.string()),
    subscribers: z.array(z.string()).describe('The groups that subscribe to it.'),
    failTopicOf: z.object({ group: z.string(), topic: z.string() }).optional(),
    declared,
    createdAt: time,
  })
  .meta({ id: 'Topic' });
export type Topic = z.infer<typeof topic>;

export const topicRoutes = {
  createTopic: {
    method: 'POST',
    path: '/v1/topics',
    summary: 'Create a topic',
    access: 'user',
    body: createTopicBody,
    status: 201,
    response: topic,
  },
  listTopics: {
    method: 'GET',
    path: '/v1/topics',
    summary: 'List topics by name',
    access: 'view',
    query: z.strictObject({ ...catalogQuery, includeFailTopics: flag.optional() }),
    response: z.object({ topics: z.array(topic), nextPageToken }),
  },
  getTopic: {
    method: 'GET',
    path: '/v1/topics/{topic}',
    summary: 'Describe a topic',
    access: 'viewTopic',
    params: topicParams,
    response: topic,
  },
  updateTopic: {
    method: 'PATCH',
    path: '/v1/topics/{topic}',
    summary: "Change a topic's settings, or grow it",
    access: 'ownTopic',
    params: topicParams,
    body: changeable,
    response: topic,
  },
  deleteTopic: {
    method: 'DELETE',
    path: '/v1/topics/{topic}',
    summary: 'Delete a topic that nobody subscribes to, with its messages',
    access: 'ownTopic',
    params: topicParams,
  },
} as const satisfies Routes;
