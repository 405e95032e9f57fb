import * as z from 'zod';
import { groupParams, name, nextPageToken, time } from './fields.ts';
import { limits } from './limits.ts';
import { catalogQuery, declared, ownership } from './ownership.ts';
import type { Routes } from './route.ts';
import { defaultsOf, schemaOf, setting } from './settings.ts';
import { subscription } from './subscriptions.ts';

const FUNCTION_ARN = /^arn:aws[a-z-]*:lambda:[a-z0-9-]+:\d{12}:function:[\w-]{1,64}(:[\w$-]{1,128})?$/;

export const pushTarget = z
  .strictObject({
    url: z
      .url({ protocol: /^https?$/ })
      .max(2048)
      .optional()
      .describe('The HTTPS address to deliver to.'),
    functionArn: z
      .string()
      .regex(FUNCTION_ARN, "give a Lambda function's ARN")
      .optional()
      .describe('The Lambda function to deliver to. Only an admin or the CDK app may set it.'),
    format: z
      .enum(['headrace', 'sqs'])
      .default('headrace')
      .describe("What the target is sent. With sqs, the event of Lambda's SQS trigger."),
    concurrency: z.int().min(1).max(50).default(4).describe('Batches in flight at once.'),
    batchSize: z.int().min(1).max(limits.batchMessages).default(10).describe('The most messages in one call.'),
    timeoutSeconds: z.int().min(1).max(120).default(15).describe('How long one call may take.'),
    maxMessagesPerSecond: z.number().min(0.1).max(100_000).optional().describe('A rate limit for the whole group.'),
  })
  .refine((target) => (target.url === undefined) !== (target.functionArn === undefined), 'give url or functionArn');
export type PushTarget = z.infer<typeof pushTarget>;

/** A push target is always given whole, so its schema declares its defaults. */
export const pushDefaults: Partial<PushTarget> = Object.fromEntries(
  Object.entries(pushTarget.shape)
    .map(([name, field]) => [name, field.safeParse(undefined).data])
    .filter(([, value]) => value !== undefined),
);

const addresses = z
  .array(z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], 'give an IP address or a CIDR range'))
  .max(200);

const declarations = {
  paused: setting(z.boolean(), false, 'Deliver nothing, from any subscription.'),
  maxActiveMembers: setting(
    z.int().min(1).max(limits.membersPerGroup).nullable(),
    null,
    'The most members that get messages. Others stand by. null means no limit.',
  ),
  allowAddresses: setting(
    addresses,
    [],
    'Only these IP addresses or ranges may consume. Cannot be used with denyAddresses.',
  ),
  denyAddresses: setting(addresses, [], 'These IP addresses or ranges may not consume.'),
  push: setting(pushTarget.nullable(), null, 'Where a push group delivers. With null it waits.'),
  tracing: setting(z.boolean(), false, 'Record each delivery and its outcome.'),
  cloudWatchMetrics: setting(
    z.boolean(),
    false,
    'Send its lag, age, messages in flight and dead letters to CloudWatch, at $1.20 a month.',
  ),
  alerts: setting(z.boolean(), true, 'Raise alerts for this group.'),
  expectedMembers: setting(
    z.int().min(0).max(limits.membersPerGroup),
    0,
    'Alert when fewer members than this are live.',
  ),
  ageAlertSeconds: setting(z.int().min(1).nullable(), null, 'Alert when a message has waited longer than this.'),
  ...ownership,
};
export const groupSettings = schemaOf(declarations);
export const groupDefaults = defaultsOf(declarations);
export type GroupSettings = z.infer<typeof groupSettings>;

const mode = z.enum(['cluster', 'broadcast', 'push']);
export type GroupMode = z.infer<typeof mode>;

export const createGroupBody = groupSettings.partial().extend({
  name,
  mode: mode
    .default('cluster')
    .describe('Members share the messages, each member gets all, or a target is called. Cannot be changed later.'),
});
export type NewGroup = z.infer<typeof createGroupBody>;

export const group = z
  .object({
    name: z.string(),
    mode,
    ...groupSettings.shape,
    subscriptions: z.array(subscription),
    declared,
    createdAt: time,
  })
  .meta({ id: 'Group' });
export type Group = z.infer<typeof group>;

export const groupRoutes = {
  createGroup: {
    method: 'POST',
    path: '/v1/groups',
    summary: 'Create a group',
    access: 'user',
    body: createGroupBody,
    status: 201,
    response: group.extend({ signingSecret: z.string().optional().describe("A push group's; shown once.") }),
  },
  listGroups: {
    method: 'GET',
    path: '/v1/groups',
    summary: 'List groups by name',
    access: 'view',
    query: z.strictObject(catalogQuery),
    response: z.object({ groups: z.array(group), nextPageToken }),
  },
  getGroup: {
    method: 'GET',
    path: '/v1/groups/{group}',
    summary: 'Describe a group',
    access: 'viewGroup',
    params: groupParams,
    response: group,
  },
  updateGroup: {
    method: 'PATCH',
    path: '/v1/groups/{group}',
    summary: "Change a group's settings",
    access: 'ownGroup',
    params: groupParams,
    body: groupSettings.partial(),
    response: group,
  },
  deleteGroup: {
    method: 'DELETE',
    path: '/v1/groups/{group}',
    summary: 'Delete a group, with its subscriptions',
    access: 'ownGroup',
    params: groupParams,
  },
} as const satisfies Routes;
