import * as z from 'zod';
import { newCron } from './crons.ts';
import { name, text } from './fields.ts';
import { createGroupBody, pushTarget } from './groups.ts';
import { limits } from './limits.ts';
import type { Routes } from './route.ts';
import { subscribeBody } from './subscriptions.ts';
import { createTopicBody } from './topics.ts';

export const syncLimits = {
  /** Topics in a document, and groups likewise. */
  entries: 10_000,
  /** A document as compact JSON: what fits a request or a response. */
  documentBytes: 4 * 1024 * 1024,
  /** A file, with its comments and indentation. */
  fileBytes: 16 * 1024 * 1024,
  /** One call starts no change after this long. */
  applySeconds: 15,
  /** How long an apply with a `planId` can be continued or repeated, once it has made a change. */
  startedPlanSeconds: 24 * 3600,
  /** The changes that one response spells out. */
  listedChangeBytes: 4 * 1024 * 1024,
} as const;

/** The fields that belong to an environment, by the word that tells apply to set them too. */
export const environmentFields = {
  push: ['push'],
  addresses: ['allowAddresses', 'denyAddresses'],
  contacts: ['contacts'],
  owners: ['owners'],
  stores: ['store'],
  partitions: ['partitions'],
  pauses: ['paused', 'pausedPartitions'],
} as const;
export type EnvironmentPart = keyof typeof environmentFields;
export const environmentParts = Object.keys(environmentFields) as EnvironmentPart[];

const documentTopic = createTopicBody.extend({
  crons: z.array(newCron).optional().describe('Without this list, the topic keeps its crons, even in a prune.'),
});
export type DocumentTopic = z.infer<typeof documentTopic>;

const documentSubscription = subscribeBody.extend({
  from: subscribeBody.shape.from.unwrap().optional().describe('Used only when the subscription is created.'),
  ordered: z.boolean().optional(),
});
export type DocumentSubscription = z.infer<typeof documentSubscription>;

const documentPush = z
  .strictObject(pushTarget.shape)
  .refine(({ url, functionArn }) => url === undefined || functionArn === undefined, 'give url or functionArn, not both')
  .describe('Without url and functionArn, as in an export, the group keeps the one that it has.');

const documentGroup = createGroupBody.extend({
  mode: createGroupBody.shape.mode.unwrap().optional(),
  push: documentPush.nullable().optional(),
  subscriptions: z.array(documentSubscription).max(limits.subscriptionsPerGroup).optional(),
});
export type DocumentGroup = z.infer<typeof documentGroup>;

/** Topics, groups and subscriptions. A field that is left out stays as it is, or takes its default in what is new. */
export const syncDocument = z
  .strictObject({
    version: z.literal(1, 'give 1, the only version that this Headrace reads'),
    topics: z.array(documentTopic).max(syncLimits.entries).default([]),
    groups: z.array(documentGroup).max(syncLimits.entries).default([]),
    externalGroups: z
      .array(name)
      .max(syncLimits.entries)
      .optional()
      .describe('Groups that `allowedGroups` may name though they are not listed. Each is granted only if it exists.'),
  })
  .superRefine(({ topics, groups }, context) => {
    const requireDistinct = (names: string[], path: (string | number)[], field: string): void => {
      const seen = new Set<string>();
      for (const [index, name] of names.entries()) {
        if (seen.has(name)) {
          context.addIssue({ code: 'custom', path: [...path, index, field], message: `"${name}" is listed twice` });
        }
        seen.add(name);
      }
    };
    requireDistinct(
      topics.map(({ name }) => name),
      ['topics'],
      'name',
    );
    requireDistinct(
      groups.map(({ name }) => name),
      ['groups'],
      'name',
    );
    for (const [index, { crons = [] }] of topics.entries()) {
      requireDistinct(
        crons.map(({ name }) => name),
        ['topics', index, 'crons'],
        'name',
      );
    }
    for (const [index, { subscriptions = [] }] of groups.entries()) {
      requireDistinct(
        subscriptions.map(({ topic }) => topic),
        ['groups', index, 'subscriptions'],
        'topic',
      );
    }
  });
export type SyncDocument = z.infer<typeof syncDocument>;
/** A document as it is written, before defaults are filled in. */
export type SyncDocumentInput = z.input<typeof syncDocument>;

const applyBody = z.strictObject({
  document: syncDocument,
  dryRun: z.boolean().default(false),
  prune: z.boolean().default(false).describe('Delete what the document does not list, with its messages.'),
  include: z
    .array(z.enum(environmentParts))
    .max(environmentParts.length)
    .default([])
    .describe("The environment's own fields to set too."),
  includeOnCreate: z
    .boolean()
    .optional()
    .describe("Set all of the environment's own fields in what this apply creates."),
  planId: z
    .string()
    .regex(/^[\w-]{1,64}$/, 'give the planId of a dry run')
    .optional()
    .describe("A dry run's planId. The apply is refused with 409 if its changes would differ from that dry run's."),
});
export type ApplyRequest = z.infer<typeof applyBody>;

const syncChange = z
  .object({
    action: z.enum(['create', 'update', 'delete']),
    kind: z.enum(['topic', 'group', 'subscription', 'cron']),
    name: z.string().describe("A subscription's is `<group>/<topic>`, and a cron's `<topic>/<name>`."),
    fields: z.array(z.object({ field: z.string(), before: z.unknown().optional(), after: z.unknown() })),
  })
  .meta({ id: 'SyncChange' });
export type SyncChange = z.infer<typeof syncChange>;

const applyResult = z.object({
  dryRun: z.boolean(),
  changes: z.array(syncChange).describe('Those that this call made, or in a dry run those that are needed.'),
  remaining: z.int().describe('Changes besides these. Unless this was a dry run, send the same request until it is 0.'),
  notes: z.array(z.string()).describe('Differences that are left alone, and why.'),
  planId: z.string().optional().describe("Identifies a dry run's changes, unlisted ones too. Send it with the apply."),
});
export type ApplyResult = z.infer<typeof applyResult>;

export const syncRoutes = {
  exportDocument: {
    method: 'GET',
    path: '/v1/sync/export',
    summary: 'Export topics, groups and subscriptions as one document, without secrets',
    access: 'admin',
    query: z.strictObject({ team: text(100).optional().describe("Only this team's topics and groups.") }),
    response: syncDocument,
  },
  applyDocument: {
    method: 'POST',
    path: '/v1/sync/apply',
    summary: 'Make topics, groups and subscriptions match a document, or show what that would change',
    access: 'admin',
    body: applyBody,
    response: applyResult,
  },
} as const satisfies Routes;
