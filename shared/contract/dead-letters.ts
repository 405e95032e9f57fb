import * as z from 'zod';
import { errorDetails, failedConsumer } from './error-details.ts';
import { anyTopicName, groupParams, nextPageToken, pageQuery, text, time } from './fields.ts';
import { limits } from './limits.ts';
import { consumerName } from './members.ts';
import { idempotencyHeader, message } from './messages.ts';
import type { Routes } from './route.ts';
import { messageId } from './search.ts';
import { task } from './tasks.ts';

export const deadLetterLimits = {
  ids: 1000,
  /** A run of more dead letters or more bytes than these is a task. */
  requestLetters: 1000,
  requestBytes: 16 * 1024 * 1024,
  ratePerSecond: 10_000,
  /** How long one request looks through dead letters. */
  scanSeconds: 12,
  reasons: 1000,
} as const;

export const deadLetter = message
  .extend({
    reason: z.string(),
    attempts: z.int(),
    deadAt: time,
    expiresAt: time.describe('When the dead letter is removed.'),
    messageExpiresAt: time.optional().describe('A redrive after this time delivers nothing, and counts it as expired.'),
    member: z.string().optional().describe('In a broadcast group, the member that failed it.'),
    error: errorDetails.optional().describe('What its last attempt threw, if the consumer said.'),
    consumer: failedConsumer.optional().describe('Who made its last attempt.'),
  })
  .meta({ id: 'DeadLetter' });
export type DeadLetter = z.infer<typeof deadLetter>;

// A stored reason is cut by code points, each of which may count twice here.
const reasonText = text(2 * limits.reasonCharacters)
  .min(1)
  .optional();

export const deadLetterFilter = z.strictObject({
  topic: anyTopicName.optional(),
  reason: reasonText.describe('The exact reason.'),
  pattern: reasonText.describe(
    'A pattern from the counts, or one reason: all that differ from it only in ids and numbers.',
  ),
  search: reasonText.describe('A part of the reason, in any case.'),
  member: consumerName.optional(),
  from: time.optional().describe('Dead-lettered at this time or later.'),
  to: time.optional().describe('Dead-lettered before this time.'),
});
export type DeadLetterFilter = z.infer<typeof deadLetterFilter>;

const listQuery = deadLetterFilter.extend({ id: messageId.optional(), ...pageQuery });
export type DeadLetterQuery = z.infer<typeof listQuery>;

const complete = z.boolean().describe('False if there were too many to count in one request: there are more.');

const deadLetterCounts = z.object({
  total: z.int(),
  complete,
  reasons: z
    .array(z.object({ reason: z.string(), count: z.int() }))
    .describe('The 1,000 most common reasons, most common first.'),
  patterns: z
    .array(
      z.object({
        pattern: z.string().describe('A reason with `*` for each id, number and time.'),
        count: z.int(),
        reasons: z.int().describe('How many different reasons have this pattern.'),
        example: z.string().describe('The most common of them.'),
      }),
    )
    .describe('The same, with reasons that differ only in ids and numbers counted together.'),
});
export type DeadLetterCounts = z.infer<typeof deadLetterCounts>;

const runBody = deadLetterFilter
  .extend({
    ids: z.array(messageId).min(1).max(deadLetterLimits.ids).optional(),
    all: z.literal(true).optional(),
    dryRun: z.boolean().default(false),
    ratePerSecond: z.int().min(1).max(deadLetterLimits.ratePerSecond).optional(),
  })
  .refine(({ ids, all }) => !(ids && all), 'give ids or all, not both')
  .refine(
    ({ dryRun: _dryRun, ratePerSecond: _rate, ...which }) => Object.values(which).some((given) => given !== undefined),
    'say which dead letters: give ids, a filter (topic, reason, pattern, search, member, from, to), or all: true',
  );
export type DeadLetterRun = z.infer<typeof runBody>;

const runResult = z.object({
  dryRun: z.boolean(),
  matched: z.int(),
  complete,
  notFound: z.array(z.string()).optional().describe('Those of `ids` that matched no dead letter.'),
  task: task.optional().describe('With status 202: the task that does the work.'),
});
export type DeadLetterRunResult = z.infer<typeof runResult>;

const run = {
  method: 'POST',
  access: 'operate',
  params: groupParams,
  headers: z.object(idempotencyHeader),
  body: runBody,
  mayStartTask: true,
} as const;

export const deadLetterRoutes = {
  listDeadLetters: {
    method: 'GET',
    path: '/v1/groups/{group}/dead-letters',
    summary: "List a group's dead letters, topic by topic in the order of publishing",
    access: 'operate',
    params: groupParams,
    query: listQuery,
    response: z.object({ messages: z.array(deadLetter), nextPageToken }),
  },
  countDeadLetters: {
    method: 'GET',
    path: '/v1/groups/{group}/dead-letters/counts',
    summary: "Count a group's dead letters by reason",
    access: 'operate',
    params: groupParams,
    query: deadLetterFilter,
    response: deadLetterCounts,
  },
  redrive: {
    ...run,
    path: '/v1/groups/{group}/redrive',
    summary: 'Deliver dead letters to their group again, with fresh attempts',
    response: runResult.extend({
      redriven: z.int().describe('The number handled by this request, without those left to a task.'),
    }),
  },
  discard: {
    ...run,
    path: '/v1/groups/{group}/discard',
    summary: 'Delete dead letters permanently',
    response: runResult.extend({
      discarded: z.int().describe('The number handled by this request, without those left to a task.'),
    }),
  },
} as const satisfies Routes;
