import { createHash } from 'node:crypto';
import type { Context } from '../context/context.ts';
import { HeadraceError } from '../contract/errors.ts';
import type { NewMessage } from '../contract/messages.ts';
import type { PlanStore } from '../log/append.ts';
import type { Envelope } from '../model/message.ts';
import {
  type AppendPlan,
  getPublishRecord,
  type PublishRecord,
  swapPublishRecord,
} from '../storage/publish-records.ts';
import { CONFLICT, retryOnConflict } from '../storage/retry-on-conflict.ts';

export interface Idempotency {
  readonly topicId: string;
  readonly idempotencyKey: string;
  readonly fingerprint: string;
  readonly windowSeconds: number;
}

/**
 * Opens the record of an idempotency key. Returns it as a plan store, with the plan of an earlier attempt if there was
 * one.
 */
export async function openIdempotencyRecord(
  context: Context,
  key: Idempotency,
): Promise<{ planStore: PlanStore; recorded: AppendPlan | undefined }> {
  const { fingerprint } = key;
  const startedAt = context.clock.now();
  let expiresAt = startedAt + key.windowSeconds * 1000;
  let stored = await getPublishRecord(context, key);

  const follow = (record: PublishRecord | undefined): AppendPlan | undefined => {
    if (!record || record.expiresAt <= startedAt) return undefined;
    if (record.fingerprint !== fingerprint) {
      const detail =
        'Idempotency-Key: this key was used for other messages. Send the same ones again, or use a new key.';
      throw new HeadraceError('idempotency_conflict', detail, { field: 'Idempotency-Key' });
    }
    expiresAt = record.expiresAt;
    return record.plan;
  };

  const recorded = follow(stored);
  const swap = (_read: AppendPlan, plan: AppendPlan): Promise<AppendPlan> =>
    retryOnConflict(context, 'this idempotency key', async () => {
      const record = { fingerprint, expiresAt, plan };
      const won = await swapPublishRecord(context, key, stored?.plan.revision, record);
      stored = won ? record : await getPublishRecord(context, key);
      return follow(stored) ?? CONFLICT;
    });
  return { planStore: { claimedUntil: expiresAt, swap }, recorded };
}

/** The same for two requests exactly when they mean the same, however their JSON was laid out. */
export function fingerprintOf(messages: readonly NewMessage[], envelopes: readonly Envelope[]): string {
  const metadata = envelopes.map(({ index, body, binary, key, tag, headers, partition }) => {
    const { delaySeconds, deliverAt, expiresInSeconds, expiresAt } = messages[index] as NewMessage;
    const sortedHeaders = headers ? Object.entries(headers).sort(([a], [b]) => (a < b ? -1 : 1)) : [];
    const row = [
      body.length,
      binary,
      key,
      tag,
      sortedHeaders,
      partition,
      delaySeconds ?? 0,
      deliverAt && Date.parse(deliverAt),
    ];
    // Stored fingerprints of messages without an expiry must keep their value.
    if ((expiresInSeconds ?? expiresAt) !== undefined) row.push(expiresInSeconds, expiresAt && Date.parse(expiresAt));
    return row;
  });
  const hash = createHash('sha256').update(JSON.stringify(metadata));
  const ids = messages.map(({ deduplicationId }) => deduplicationId);
  if (ids.some((id) => id !== undefined)) hash.update(JSON.stringify(ids));
  for (const { body } of envelopes) hash.update(body);
  return hash.digest('base64url');
}
