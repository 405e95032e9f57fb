import * as z from 'zod';
import { errorDetails } from './error-details.ts';
import { groupParams, text, time } from './fields.ts';
import { defaults, limits } from './limits.ts';
import { consumerName, memberReport, session } from './members.ts';
import { clientHeaders, message } from './messages.ts';
import type { Routes } from './route.ts';
import { consumerSettings } from './subscriptions.ts';

const receipts = z.array(z.string().max(256)).max(limits.batchMessages);
const someReceipts = receipts.min(1);
const leaseSeconds = z.int().min(1).max(limits.leaseSeconds);
const reason = z
  .string()
  .describe(`Any length. Kept on a dead letter, cut to ${limits.reasonCharacters} characters.`)
  .optional();
const error = errorDetails.optional().describe('Kept only if the message becomes a dead letter.');
const stale = z.array(z.string()).describe('The receipts that were refused.');

export const pulledMessage = message
  .extend({
    attempt: z.int(),
    receipt: z.string(),
    leaseExpiresAt: time,
    isolated: z
      .literal(true)
      .optional()
      .describe('A last attempt after an expired lease: it may kill its worker, so run nothing beside it.'),
    needsStart: z
      .literal(true)
      .optional()
      .describe('A last attempt, pulled with `reportsStarts`. Send its receipt to `start` when a handler takes it.'),
  })
  .meta({ id: 'PulledMessage' });
export type PulledMessage = z.infer<typeof pulledMessage>;

const pullBody = z.strictObject({
  consumer: consumerName,
  max: z.int().min(1).max(limits.batchMessages).default(defaults.pullMessages),
  waitSeconds: z.int().min(0).max(limits.waitSeconds).default(0),
  leaseSeconds: leaseSeconds.default(defaults.leaseSeconds),
  ack: receipts.optional().describe('Receipts to acknowledge first.'),
  topics: z.array(text(80)).min(1).max(limits.subscriptionsPerGroup).optional().describe('Only these subscriptions.'),
  reportsStarts: z
    .boolean()
    .optional()
    .describe('A last attempt whose lease expires becomes a dead letter only if its receipt was sent to `start`.'),
  batchWindow: z
    .strictObject({
      messages: z
        .int()
        .min(1)
        .max(limits.batchMessages)
        .optional()
        .describe("Default: the subscription's `handlerBatchSize`."),
      seconds: z
        .int()
        .min(0)
        .max(limits.batchWindowSeconds)
        .optional()
        .describe("Default: the subscription's `batchWindowSeconds`."),
    })
    .optional()
    .describe(
      "Take a subscription's messages only in whole batches of `messages`, until one has waited for `seconds`.",
    ),
  wakeups: z
    .enum(['woken', 'waiting', 'idle'])
    .optional()
    .describe(
      'For a consumer with a wake-up connection. `woken`: it has just had a wake-up. `waiting`: it will wait for one, ' +
        'and asks for `pullAgainInSeconds`. `idle`: the same after a whole pause with none, by half-price reads.',
    ),
  session: session.optional(),
  report: memberReport.optional(),
});
export type PullRequest = z.infer<typeof pullBody>;

const heldBack = z.object({
  limit: z
    .enum(['leases', 'lookahead', 'keyLimit', 'resize', 'rate', 'time', 'contention'])
    .describe(
      '`leases`: too many leases are open. `lookahead`: too many messages wait behind busy keys. ' +
        '`keyLimit`: the waiting keys are at `maxInFlightPerKey`. `resize`: messages ' +
        'from before a resize are unfinished. `rate`: the subscription is at its `maxMessagesPerSecond`. ' +
        '`time`: the pull ran out of time while it read the log. ' +
        '`contention`: other consumers kept writing first. After those two, pull again.',
    ),
  topic: z.string(),
  partition: z.int(),
});
export type HeldBack = z.infer<typeof heldBack>;

/** Whether an empty pull gave up before it knew that nothing is available. */
export function gaveUp(held: HeldBack | undefined): boolean {
  return held?.limit === 'time' || held?.limit === 'contention' || held?.limit === 'rate';
}

const servedSettings = z.object({
  subscriptions: z.array(
    z.object({
      topic: z.string(),
      ordered: z.boolean(),
      fair: z
        .literal(true)
        .optional()
        .describe('What a consumer pulls ahead cannot be overtaken, so pull only for idle handlers.'),
      maxInFlightPerKey: z.int().optional().describe('An ack may free a key, so send it at once and pull again.'),
      priority: z.int().optional().describe('Absent if it is 0.'),
      ...consumerSettings.shape,
    }),
  ),
  refreshedAt: time.optional().describe('When an owner last asked consumers to drop what they prefetched.'),
});
export type ServedSettings = z.infer<typeof servedSettings>;

const pullResponse = z.object({
  messages: z.array(pulledMessage),
  stale,
  standby: z
    .literal(true)
    .optional()
    .describe('The group already has `maxActiveMembers` active members, so this one gets no messages.'),
  heldBack: heldBack.optional().describe('On an empty pull: a limit that kept it from messages, and where.'),
  batchReadyInSeconds: z
    .number()
    .optional()
    .describe('On an empty pull with `batchWindow`: a batch is filling, and this is when to pull again.'),
  retryAfterSeconds: z
    .number()
    .optional()
    .describe("A subscription's `maxMessagesPerSecond` held messages back, and this is when to pull again for them."),
  pullAgainInSeconds: z
    .number()
    .optional()
    .describe('Only a wake-up can bring work sooner. It is absent if messages are waiting that cannot be had yet.'),
  ...servedSettings.shape,
});
export type PullResponse = z.infer<typeof pullResponse>;

export const pullRoutes = {
  pull: {
    method: 'POST',
    path: '/v1/groups/{group}/pull',
    summary: 'Lease messages, waiting for some if asked to',
    access: 'consume',
    function: 'pull',
    framed: 'response',
    params: groupParams,
    headers: z.object(clientHeaders),
    body: pullBody,
    response: pullResponse,
  },
} as const satisfies Routes;

const settling = {
  method: 'POST',
  access: 'consume',
  function: 'ack',
  params: groupParams,
  response: z.object({ stale }),
} as const;

export const settleRoutes = {
  ack: {
    ...settling,
    path: '/v1/groups/{group}/ack',
    summary: 'Finish messages',
    body: z.strictObject({ receipts: someReceipts }),
  },
  nack: {
    ...settling,
    path: '/v1/groups/{group}/nack',
    summary: 'Fail messages: each is retried after a delay, or becomes a dead letter if it is out of attempts',
    body: z.strictObject({
      receipts: someReceipts,
      reason,
      error,
      delaySeconds: z.int().min(0).max(limits.retryDelaySeconds).optional().describe('Replaces the backoff.'),
    }),
  },
  reject: {
    ...settling,
    path: '/v1/groups/{group}/reject',
    summary: 'Dead-letter messages now, even if they have attempts left',
    body: z.strictObject({ receipts: someReceipts, reason, error }),
  },
  release: {
    ...settling,
    path: '/v1/groups/{group}/release',
    summary: 'Give messages back without using an attempt',
    body: z.strictObject({
      receipts: someReceipts,
      delaySeconds: z.int().min(0).max(limits.retryDelaySeconds).optional().describe('They come back after this long.'),
    }),
  },
  extend: {
    ...settling,
    path: '/v1/groups/{group}/extend',
    summary: 'Set the leases of messages to end `leaseSeconds` from now',
    body: z.strictObject({ receipts: someReceipts, leaseSeconds, report: memberReport.optional() }),
    response: z
      .object({ stale, ...servedSettings.partial().shape })
      .describe('A request with a `report` also gets the settings, for a consumer that is too busy to pull.'),
  },
  start: {
    ...settling,
    path: '/v1/groups/{group}/start',
    summary: 'Report that a handler is starting on messages marked `needsStart`',
    body: z.strictObject({
      receipts: someReceipts,
      ack: receipts.optional().describe('Receipts to acknowledge first.'),
    }),
  },
  leave: {
    ...settling,
    path: '/v1/groups/{group}/leave',
    summary: "Leave a group, releasing the consumer's leases and ending its long polls",
    body: z.strictObject({ consumer: consumerName, session: session.optional() }),
    response: z.object({ released: z.int().describe('How many messages were given back.') }),
  },
} as const satisfies Routes;
