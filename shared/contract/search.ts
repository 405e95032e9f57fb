import * as z from 'zod';
import {
  anyTopicName,
  flag,
  name,
  nextPageToken,
  pageQuery,
  text,
  time,
  userTopicName,
  wholeNumber,
} from './fields.ts';
import { limits } from './limits.ts';
import { idempotencyHeader, messageKey, messageTag, newMessage, publishResult, storedMessage } from './messages.ts';
import type { Routes } from './route.ts';

export const searchLimits = {
  textCharacters: 1024,
  /** One page of a search ends at whichever of these it meets first. */
  pageSegments: 5000,
  pageBytes: 64 * 1024 * 1024,
  pageSeconds: 5,
  /** How much of a fail topic, and how many of its timers, one page of states looks through for each subscription. */
  retrySegments: 2000,
  retryTimers: 1000,
  traceDeliveries: 1000,
  testMessages: 100,
} as const;

/** A page token of states may hold a slot for every partition of a fail topic. */
export const STATES_TOKEN_CHARACTERS = 6000;

export const messageId = z.string().regex(/^[0-9a-z-]{1,64}$/, 'give the id of a message');
const messageParams = z.object({ topic: anyTopicName, id: messageId });

export const foundMessage = storedMessage
  .partial({ partition: true, offset: true, publishedAt: true })
  .extend({
    deliverAt: time.optional().describe('Replaces partition, offset and publishedAt until the message is due.'),
  })
  .meta({ id: 'FoundMessage' });
export type FoundMessage = z.infer<typeof foundMessage>;

const searchQuery = z
  .strictObject({
    from: time.optional().describe('Published at this time or later.'),
    to: time.optional().describe('Published before this time.'),
    partition: wholeNumber(0, limits.partitions - 1).optional(),
    key: messageKey.optional(),
    tag: messageTag.optional(),
    header: text(limits.headerNameCharacters).min(1).optional().describe('The name of a header that it has.'),
    headerValue: text(searchLimits.textCharacters).optional().describe("That header's exact value."),
    text: text(searchLimits.textCharacters).min(1).optional().describe('Text that the body contains.'),
    ignoreCase: flag.optional().describe('Match `text` in any letter case.'),
    ...pageQuery,
  })
  .refine((query) => query.headerValue === undefined || query.header !== undefined, {
    error: 'a headerValue needs its header',
    path: ['header'],
  });
export type SearchQuery = z.infer<typeof searchQuery>;

const searchResult = z.object({
  messages: z.array(storedMessage).describe('Partition by partition, in the order of offsets.'),
  progress: z.object({
    fraction: z.number().describe('How much of the whole search is done, from 0 to 1.'),
    scannedMessages: z.int().describe('Messages that this page looked at.'),
    skippedMessages: z.int().describe('Messages that this page ruled out without reading them.'),
  }),
  nextPageToken,
});
export type SearchResult = z.infer<typeof searchResult>;

export const messageState = z
  .object({
    group: z.string(),
    member: z.string().optional().describe('In a broadcast group.'),
    state: z
      .enum(['waiting', 'leased', 'done', 'filtered', 'retrying', 'dead', 'expired'])
      .describe('`done` also covers skipped and discarded.'),
    discarded: z.literal(true).optional().describe('With `done`: it was a dead letter, and was discarded.'),
    attempts: z.int().optional().describe('Deliveries so far, unless it is done.'),
    consumer: z.string().optional().describe('Who has it leased.'),
    until: time.optional().describe('When its lease ends, or it is due.'),
    reason: z.string().optional().describe("Why it is dead. Only for admins and the group's owners."),
  })
  .meta({ id: 'MessageState' });
export type MessageState = z.infer<typeof messageState>;

export const tracedDelivery = z
  .object({
    consumer: z.string(),
    attempt: z.int(),
    deliveredAt: time,
    outcome: z.enum(['leased', 'acked', 'nacked', 'rejected', 'released', 'expired', 'recalled']),
    endedAt: time.optional(),
    durationMs: z.int().optional(),
    reason: z.string().optional(),
  })
  .meta({ id: 'TracedDelivery' });
export type TracedDelivery = z.infer<typeof tracedDelivery>;

export const searchRoutes = {
  searchMessages: {
    method: 'GET',
    path: '/v1/topics/{topic}/messages',
    summary: 'Search a topic by time, key, tag, header or text',
    access: 'readTopic',
    params: z.object({ topic: anyTopicName }),
    query: searchQuery,
    response: searchResult,
  },
  getMessage: {
    method: 'GET',
    path: '/v1/topics/{topic}/messages/{id}',
    summary: 'Find a message by its id',
    access: 'readTopic',
    params: messageParams,
    response: foundMessage,
  },
  getMessageAt: {
    method: 'GET',
    path: '/v1/topics/{topic}/partitions/{partition}/messages/{offset}',
    summary: 'Find a message by its offset',
    access: 'readTopic',
    params: z.object({ topic: anyTopicName, partition: wholeNumber(0), offset: wholeNumber(0) }),
    response: storedMessage,
  },
  listMessageStates: {
    method: 'GET',
    path: '/v1/topics/{topic}/messages/{id}/states',
    summary: "Show a message's state in each subscription",
    access: 'readTopic',
    params: messageParams,
    query: z.strictObject({
      group: name.optional(),
      ...pageQuery,
      pageToken: z.string().max(STATES_TOKEN_CHARACTERS).optional(),
    }),
    response: z.object({ states: z.array(messageState), nextPageToken }),
  },
  getMessageTrace: {
    method: 'GET',
    path: '/v1/groups/{group}/subscriptions/{topic}/messages/{id}/trace',
    summary: "Show a message's deliveries to a group that has tracing on",
    access: 'operate',
    params: messageParams.extend({ group: name }),
    response: z.object({
      tracing: z.boolean().describe('Whether the group records deliveries now.'),
      deliveries: z.array(tracedDelivery).describe('Oldest first.'),
    }),
  },
  sendTestMessages: {
    method: 'POST',
    path: '/v1/topics/{topic}/test-messages',
    summary: 'Publish as an owner, where the deployment has the send tool on',
    access: 'ownTopic',
    params: z.object({ topic: userTopicName }),
    headers: z.object(idempotencyHeader),
    body: z.strictObject({ messages: z.array(newMessage).min(1).max(searchLimits.testMessages) }),
    response: z.object({ results: z.array(publishResult) }),
  },
} as const satisfies Routes;
