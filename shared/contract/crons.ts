import * as z from 'zod';
import { name, nextPageToken, pageQuery, text, time, userTopicName, wholeNumber } from './fields.ts';
import { idempotencyHeader, newMessage, publishResult } from './messages.ts';
import { declared } from './ownership.ts';
import type { Routes } from './route.ts';

export const cronLimits = {
  perTopic: 1000,
  expressionCharacters: 256,
  /** As JSON. */
  messageBytes: 16 * 1024,
  /** A late tick is published for this long, or until the cron's next tick if that is later. */
  catchUpSeconds: 3600,
  previewRuns: 100,
} as const;

/** The headers that Headrace adds to a cron's message. */
export const cronHeaders = {
  name: 'headrace-cron',
  /** The tick, as an ISO time. */
  time: 'headrace-cron-time',
  /** `true` if someone asked for this run. */
  manual: 'headrace-cron-manual',
} as const;

export const NEXT_RUNS = 5;

const { body, bodyBase64, key, tag, headers, expiresInSeconds } = newMessage.shape;

const cronMessage = z
  .strictObject({ body, bodyBase64, key, tag, headers, expiresInSeconds })
  .refine((m) => (m.body === undefined) !== (m.bodyBase64 === undefined), 'give exactly one of body and bodyBase64')
  .refine(
    (m) => new TextEncoder().encode(JSON.stringify(m)).length <= cronLimits.messageBytes,
    `give at most ${cronLimits.messageBytes} bytes, as JSON`,
  )
  .refine((m) => !Object.values(cronHeaders).some((each) => Object.hasOwn(m.headers ?? {}, each)), {
    path: ['headers'],
    error: `Headrace sets ${Object.values(cronHeaders).join(', ')}; use other names`,
  })
  .meta({ id: 'CronMessage' });
export type CronMessage = z.infer<typeof cronMessage>;

const cronSettings = z.strictObject({
  cron: text(cronLimits.expressionCharacters).describe(
    'Minute, hour, day of the month, month and day of the week, such as "30 9 * * MON-FRI"; or a name such as @daily.',
  ),
  timeZone: text(64).describe('An IANA name, such as Europe/Berlin. Default: UTC.'),
  message: cronMessage,
  paused: z.boolean().describe('Ticks that pass while it is paused are never published.'),
});
export type CronSettings = z.infer<typeof cronSettings>;

export const cronDefaults = { timeZone: 'UTC', paused: false } as const;

export const newCron = cronSettings.partial({ timeZone: true, paused: true }).extend({ name });
export type NewCron = z.infer<typeof newCron>;

const cronChanges = cronSettings.partial();
export type CronChanges = z.infer<typeof cronChanges>;

const cron = z
  .object({
    name: z.string(),
    topic: z.string(),
    ...cronSettings.shape,
    message: cronMessage.optional().describe('Absent in a list for a caller who may not read the topic.'),
    nextRuns: z.array(time).describe(`The next ${NEXT_RUNS} ticks. None while it is paused.`),
    lastRun: z
      .object({ tick: time, publishedAt: time, messageId: z.string() })
      .optional()
      .describe('The last tick that was published.'),
    failure: z
      .object({ since: time, code: z.string(), detail: z.string() })
      .optional()
      .describe('Why a due tick is not published yet. It is tried again every minute.'),
    lastSkipped: z
      .object({ from: time, before: time })
      .optional()
      .describe('The latest period whose ticks were too late to publish, after an outage or a failure.'),
    declared,
    createdAt: time,
  })
  .meta({ id: 'Cron' });
export type Cron = z.infer<typeof cron>;

const topicParams = z.object({ topic: userTopicName });
const cronParams = topicParams.extend({ name });

export const cronRoutes = {
  createCron: {
    method: 'POST',
    path: '/v1/topics/{topic}/crons',
    summary: 'Publish a message on a schedule',
    access: 'ownTopic',
    params: topicParams,
    body: newCron,
    status: 201,
    response: cron,
  },
  listCrons: {
    method: 'GET',
    path: '/v1/topics/{topic}/crons',
    summary: "List a topic's crons by name, with their next runs",
    access: 'viewTopic',
    params: topicParams,
    query: z.strictObject(pageQuery),
    response: z.object({ crons: z.array(cron), nextPageToken }),
  },
  getCron: {
    method: 'GET',
    path: '/v1/topics/{topic}/crons/{name}',
    summary: 'Describe a cron, with its message',
    access: 'readTopic',
    params: cronParams,
    response: cron,
  },
  updateCron: {
    method: 'PATCH',
    path: '/v1/topics/{topic}/crons/{name}',
    summary: 'Change, pause or resume a cron',
    access: 'ownTopic',
    params: cronParams,
    body: cronChanges,
    response: cron,
  },
  deleteCron: {
    method: 'DELETE',
    path: '/v1/topics/{topic}/crons/{name}',
    summary: 'Delete a cron',
    access: 'ownTopic',
    params: cronParams,
  },
  runCron: {
    method: 'POST',
    path: '/v1/topics/{topic}/crons/{name}/run',
    summary: "Publish a cron's message now, besides its schedule",
    access: 'ownTopic',
    params: cronParams,
    headers: z.object(idempotencyHeader),
    response: publishResult,
  },
  previewCron: {
    method: 'GET',
    path: '/v1/crons/preview',
    summary: 'Show when a cron expression would run',
    access: 'view',
    query: newCron.pick({ cron: true, timeZone: true }).extend({
      from: time.optional().describe('List the runs after this time. Default: now.'),
      count: wholeNumber(1, cronLimits.previewRuns).default(NEXT_RUNS),
    }),
    response: z.object({ nextRuns: z.array(time) }),
  },
} as const satisfies Routes;
