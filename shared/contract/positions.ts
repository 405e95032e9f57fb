import * as z from 'zod';
import { anyTopicName, groupParams, messagePlace, partitionNumber, subscriptionParams, time } from './fields.ts';
import { groupSettings } from './groups.ts';
import { consumerName } from './members.ts';
import type { Routes } from './route.ts';

export type MessagePlace = z.infer<typeof messagePlace>;

export const age = {
  lagSeconds: z
    .number()
    .describe('The age of the oldest unfinished message: from when it was first due, through retries.'),
  oldest: messagePlace.optional().describe('Where that message was published.'),
};

const lookaheadFull = z.object({
  key: z
    .string()
    .optional()
    .describe('The key with the most waiting messages. Absent if they have none, or the caller may only monitor.'),
  offset: z.int().describe('The message that they wait for.'),
  cause: z
    .enum(['inFlight', 'retrying', 'deadLetter'])
    .describe('That message is with a consumer, waits for a retry, or is a dead letter that blocks its key.'),
  waiting: z.int().describe("The key's unfinished messages within the lookahead."),
});
export type LookaheadFull = z.infer<typeof lookaheadFull>;

const atKeyLimit = z.object({
  key: z.string().optional().describe('The key with the most waiting messages. Absent if the caller may only monitor.'),
  keys: z.int().describe('How many keys have such messages.'),
  waiting: z.int().describe('Those messages, within the lookahead.'),
});

export const partitionLag = z
  .object({
    topic: z.string(),
    partition: z.int(),
    member: z.string().optional().describe('In a broadcast group, whose position this is.'),
    startOffset: z.int().describe('Where the subscription began.'),
    position: z.int().describe('The oldest unfinished offset.'),
    endOffset: z.int(),
    lag: z
      .int()
      .describe(
        'Unfinished messages, with `retrying`. Those that a tag filter will skip count until a pull passes them.',
      ),
    ...age,
    inFlight: z.int(),
    retrying: z.int().describe('Its messages that are waiting out a retry delay.'),
    blocked: z.int().describe('Dead letters that block their keys.'),
    expired: z
      .int()
      .describe(
        'Messages that reached their own expiry, or that retention or a purge removed, before they were finished.',
      ),
    hasExpiry: z
      .literal(true)
      .optional()
      .describe('Messages with an expiry have been published here, so `lag` may include expired ones.'),
    skipped: z.int().describe('Messages that a seek skipped.'),
    assignee: z.string().optional(),
    paused: z.boolean(),
    leasesFull: z.boolean().describe('So many leases are open that no new one is given until some are finished.'),
    rateLimited: z.literal(true).optional().describe("Messages wait for the subscription's `maxMessagesPerSecond`."),
    lookaheadFull: lookaheadFull
      .optional()
      .describe('Every message in the lookahead waits for its key, so later messages wait too.'),
    atKeyLimit: atKeyLimit.optional().describe('Messages wait because their keys are at `maxInFlightPerKey`.'),
  })
  .meta({ id: 'PartitionLag' });
export type PartitionLag = z.infer<typeof partitionLag>;

/** The rows that a lag report lists. */
export const LAG_ROWS = 10_000;

export const groupLag = z.object({
  lag: z.int().describe('Unfinished messages, retries included. In a broadcast group, summed over its members.'),
  ...age,
  inFlight: z.int(),
  retrying: z.int().describe('Messages waiting out a retry delay, counted up to 10,000 batches a subscription.'),
  partitions: z.array(partitionLag).describe("The subscribed topics' partitions."),
  failPartitions: z.array(partitionLag).describe("The fail topics' partitions."),
  members: z
    .array(z.object({ name: z.string(), lag: z.int() }))
    .optional()
    .describe('In a broadcast group.'),
  truncated: z
    .literal(true)
    .optional()
    .describe(
      `The group has over ${LAG_ROWS} rows, so only those with the most lag are listed, and none without lag. The totals are whole. Ask for one \`topic\` or \`member\` to see its rows.`,
    ),
});
export type GroupLag = z.infer<typeof groupLag>;

const seekBody = z
  .strictObject({
    to: z.enum(['earliest', 'latest']).optional(),
    time: time.optional(),
    offset: z.int().min(0).optional(),
    partition: partitionNumber.optional().describe('By default, every partition.'),
    member: consumerName.optional().describe('In a broadcast group; by default, every member.'),
    dryRun: z.boolean().default(false),
  })
  .refine((seek) => [seek.to, seek.time, seek.offset].filter((target) => target !== undefined).length === 1, {
    error: 'give exactly one of to, time and offset',
  })
  .refine((seek) => seek.offset === undefined || seek.partition !== undefined, {
    error: 'an offset needs its partition',
    path: ['partition'],
  });
export type SeekRequest = z.infer<typeof seekBody>;

const seekCounts = {
  replayed: z.int().describe('Finished messages that are offered to the subscription again.'),
  matching: z
    .int()
    .optional()
    .describe(
      "Those of `replayed` that pass the subscription's tags and filter. Absent if it could not count them all.",
    ),
  skipped: z.int().describe('Unfinished messages that are skipped.'),
};

const seekResponse = z.object({
  dryRun: z.boolean(),
  ...seekCounts,
  deadLetters: z
    .int()
    .describe('Dead letters whose messages are among those replayed, counted among the first 10,000.'),
  partitions: z.array(
    z.object({ partition: z.int(), member: z.string().optional(), from: z.int(), to: z.int(), ...seekCounts }),
  ),
});
export type SeekResult = z.infer<typeof seekResponse>;

const pausing = {
  method: 'POST',
  access: 'operate',
  params: groupParams,
  body: z
    .strictObject({ topic: anyTopicName.optional(), partition: partitionNumber.optional() })
    .refine((target) => target.partition === undefined || target.topic !== undefined, {
      error: 'a partition needs its topic',
      path: ['topic'],
    }),
  response: z.object({ paused: groupSettings.shape.paused }),
} as const;

export const positionRoutes = {
  getLag: {
    method: 'GET',
    path: '/v1/groups/{group}/lag',
    summary: 'Measure how far behind a group is',
    access: 'viewGroup',
    params: groupParams,
    query: z.strictObject({ topic: anyTopicName.optional(), member: consumerName.optional() }),
    response: groupLag,
  },
  seek: {
    method: 'POST',
    path: '/v1/groups/{group}/subscriptions/{topic}/seek',
    summary: 'Move a subscription, or one of its partitions, to an offset, a time, the start or the end',
    access: 'operate',
    params: subscriptionParams,
    body: seekBody,
    response: seekResponse,
  },
  pause: { ...pausing, path: '/v1/groups/{group}/pause', summary: 'Pause a group, a subscription or a partition' },
  resume: { ...pausing, path: '/v1/groups/{group}/resume', summary: 'Resume a group, a subscription or a partition' },
} as const satisfies Routes;
