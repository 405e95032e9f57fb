import * as z from 'zod';
import { groupParams, time } from './fields.ts';
import type { Message } from './messages.ts';
import type { Routes } from './route.ts';

export const pushLimits = {
  /** Of a URL's reply, both before and after it is decompressed. A longer one fails the call. */
  replyBytes: 2 * 1024 * 1024,
  /** The longest that a failing target is left alone, unless its `Retry-After` asks for more. */
  backoffSeconds: 300,
  retryAfterSeconds: 3600,
  secretOverlapSeconds: 7 * 86_400,
  /** Secrets that sign at once. One more rotation drops the oldest. */
  signingSecrets: 4,
} as const;

export interface PushEventMessage extends Message {
  /** 1 at the first delivery. */
  readonly attempt: number;
  /** The subscription's. A message that fails at this attempt becomes a dead letter. */
  readonly maxAttempts?: number | undefined;
  /** From an ordered subscription: if it fails, do not handle the later messages of its key. */
  readonly ordered?: true | undefined;
}

/** What a push target is sent, in the format `headrace`. */
export interface PushEvent {
  readonly messages: readonly PushEventMessage[];
}

export const rotateSecretBody = z.strictObject({
  overlapSeconds: z
    .int()
    .min(0)
    .max(pushLimits.secretOverlapSeconds)
    .default(86_400)
    .describe('How long requests are also signed with the earlier secrets.'),
});

export const rotatedSecret = z
  .object({
    signingSecret: z.string().describe('Shown once.'),
    previousExpiresAt: time.describe('Until then requests carry a signature by the previous secret too.'),
  })
  .meta({ id: 'RotatedSecret' });
export type RotatedSecret = z.infer<typeof rotatedSecret>;

export const pushStatus = z
  .object({
    state: z.enum(['noTarget', 'paused', 'backedOff', 'running', 'idle']),
    lastSuccessAt: time.optional(),
    lastError: z.object({ at: time, detail: z.string() }).optional(),
    consecutiveFailures: z.int().describe('Calls that failed since the last successful one.'),
    backedOffUntil: time.optional().describe('The target is not called before then.'),
  })
  .meta({ id: 'PushStatus' });
export type PushStatus = z.infer<typeof pushStatus>;

export const pushRoutes = {
  getPushStatus: {
    method: 'GET',
    path: '/v1/groups/{group}/push',
    summary: "Show how a push group's target is doing",
    access: 'viewGroup',
    params: groupParams,
    response: pushStatus,
  },
  rotatePushSecret: {
    method: 'POST',
    path: '/v1/groups/{group}/push/rotate-secret',
    summary: "Replace the secret that signs a push group's requests",
    access: 'ownGroup',
    params: groupParams,
    body: rotateSecretBody,
    response: rotatedSecret,
  },
} as const satisfies Routes;
