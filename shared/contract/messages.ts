import * as z from 'zod';
import { anyTopicName, partitionNumber, text, time, unicode, userTopicName, wholeNumber } from './fields.ts';
import { defaults, limits } from './limits.ts';
import type { Routes } from './route.ts';

const NOT_BASE64 = /[^A-Za-z0-9+/]/;

function isBase64(value: string): boolean {
  const padding = value.endsWith('==') ? 2 : value.endsWith('=') ? 1 : 0;
  return value.length % 4 === 0 && !NOT_BASE64.test(value.slice(0, value.length - padding));
}

/** Checked by hand because `z.record` would silently drop a header named `__proto__`. */
function headersFault(value: unknown): string | undefined {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return 'give an object of strings';
  const entries = Object.entries(value);
  if (entries.length > limits.headers) return `give at most ${limits.headers}`;
  for (const [name, content] of entries) {
    if (!name || name.length > limits.headerNameCharacters) {
      return `a name has 1 to ${limits.headerNameCharacters} characters`;
    }
    if (typeof content !== 'string') return `the value of ${JSON.stringify(name)} must be a string`;
  }
  return undefined;
}

const headers = z
  .custom<Record<string, string>>((value) => !headersFault(value), { error: (issue) => headersFault(issue.input) })
  .meta({ type: 'object', additionalProperties: { type: 'string' }, maxProperties: limits.headers });

export const messageKey = text(limits.keyCharacters).min(1);
export const messageTag = text(limits.tagCharacters).min(1);

export const newMessage = z
  .strictObject({
    body: unicode.optional(),
    bodyBase64: z.string().refine(isBase64, 'is not padded standard base64').optional(),
    key: messageKey.optional().describe('Messages with one key go to one partition.'),
    partition: partitionNumber.optional(),
    tag: messageTag.optional(),
    headers: headers.optional(),
    delaySeconds: z.int().min(0).max(limits.delaySeconds).optional(),
    deliverAt: time.optional(),
    expiresInSeconds: z
      .int()
      .min(1)
      .max(limits.expiresInSeconds)
      .optional()
      .describe('Not delivered once this long has passed since the publish, any delay included.'),
    expiresAt: time.optional().describe('Not delivered after this time.'),
    queuedAt: time
      .optional()
      .describe(
        "When the producer took the message. Its wait until the request's `sentAt` counts towards `expiresInSeconds`.",
      ),
    deduplicationId: text(limits.deduplicationIdCharacters)
      .min(1)
      .optional()
      .describe("Within the topic's deduplicationWindowSeconds, another message with this id is not stored."),
  })
  .refine((m) => (m.body === undefined) !== (m.bodyBase64 === undefined), 'give exactly one of body and bodyBase64')
  .refine((m) => m.key === undefined || m.partition === undefined, 'give key or partition, not both')
  .refine((m) => m.delaySeconds === undefined || m.deliverAt === undefined, 'give delaySeconds or deliverAt, not both')
  .refine(
    (m) => m.expiresInSeconds === undefined || m.expiresAt === undefined,
    'give expiresInSeconds or expiresAt, not both',
  )
  .meta({ id: 'NewMessage' });
export type NewMessage = z.infer<typeof newMessage>;

export const publishResult = z.object({
  id: z.string(),
  partition: z.int().optional().describe('Absent for a scheduled message, as is offset.'),
  offset: z.int().optional(),
  deliverAt: time.optional(),
  duplicate: z
    .boolean()
    .optional()
    .describe('True if the message was not stored. The rest then describes the first with its deduplicationId.'),
});
export type PublishResult = z.infer<typeof publishResult>;

export const messageContent = {
  key: z.string().optional(),
  tag: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  body: z.string().optional(),
  bodyBase64: z
    .string()
    .optional()
    .describe('Replaces `body` if the message was published as bytes, or would not fit as text.'),
  expiresAt: time.optional().describe('It is not delivered after this time.'),
};

export const message = z
  .object({
    id: z.string(),
    topic: z.string(),
    partition: z.int(),
    offset: z.int(),
    publishedAt: time,
    ...messageContent,
  })
  .meta({ id: 'Message' });
export type Message = z.infer<typeof message>;

/** A message as it is read from a topic, without a group. */
export const storedMessage = message
  .extend({
    original: message
      .pick({ topic: true, partition: true, offset: true })
      .optional()
      .describe('In a fail topic: where the message was published. `id` and `publishedAt` belong to that place.'),
  })
  .meta({ id: 'StoredMessage' });
export type StoredMessage = z.infer<typeof storedMessage>;

const LABEL_CHARACTERS = 200;
const label = z
  .string()
  .overwrite((value) => value.slice(0, LABEL_CHARACTERS))
  .describe(`Cut to ${LABEL_CHARACTERS} characters.`)
  .optional();

/** How a caller describes itself. The admin API shows it beside producers and members. */
export const clientHeaders = {
  'headrace-application': label,
  'headrace-application-version': label.describe("Shown on a consumer's dead letters."),
  'headrace-client': label.describe('`<language>/<version>`'),
};

export const idempotencyHeader = {
  'idempotency-key': z.string().min(1).max(limits.idempotencyKeyCharacters).optional(),
};

export const publishRoutes = {
  publish: {
    method: 'POST',
    path: '/v1/topics/{topic}/messages',
    summary: 'Publish a batch of messages',
    access: 'publish',
    function: 'publish',
    framed: 'body',
    params: z.object({ topic: userTopicName }),
    headers: z.object({
      ...idempotencyHeader,
      ...clientHeaders,
    }),
    body: z.strictObject({
      messages: z.array(newMessage).min(1).max(limits.batchMessages),
      sentAt: time
        .optional()
        .describe("Now, by the clock that gave the messages' `queuedAt`. Default: the queue's clock."),
    }),
    response: z.object({ results: z.array(publishResult) }),
  },
} as const satisfies Routes;

export const readRoutes = {
  readPartition: {
    method: 'GET',
    path: '/v1/topics/{topic}/partitions/{partition}/messages',
    summary: 'Read a partition from an offset or a time, without a group',
    access: 'readTopic',
    function: 'pull',
    framed: 'response',
    params: z.object({ topic: anyTopicName, partition: wholeNumber(0) }),
    query: z
      .strictObject({
        offset: wholeNumber(0).optional().describe('By default, the oldest one kept.'),
        time: time.optional(),
        limit: wholeNumber(1, limits.batchMessages).default(defaults.pullMessages),
      })
      .refine((query) => query.offset === undefined || query.time === undefined, 'give offset or time, not both'),
    response: z.object({
      messages: z.array(storedMessage),
      nextOffset: z.int().describe('The offset to read next.'),
      endOffset: z.int().describe('The offset that the next published message will get.'),
    }),
  },
} as const satisfies Routes;
