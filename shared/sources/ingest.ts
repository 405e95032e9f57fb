import { requireTopic } from '../catalog/lookup.ts';
import type { Context } from '../context/context.ts';
import { limits } from '../contract/limits.ts';
import type { NewMessage } from '../contract/messages.ts';
import type { SourceSettings } from '../contract/sources.ts';
import { chunks } from '../lib/collections.ts';
import { digest } from '../lib/digest.ts';
import { recordProducer } from '../monitoring/producers.ts';
import { publish } from '../publish/publish.ts';
import { requirePublishRate } from '../publish/rate-limit.ts';
import { sourceKey, sources } from '../storage/sources.ts';
import type { SourceRecord } from './formats.ts';
import { toMessages } from './to-messages.ts';

/** A batch waits this long for the topic's rate limit, since Lambda may take minutes to deliver it again. */
const RATE_LIMIT_WAIT_MS = 12_000;

export interface RejectedRecord {
  readonly record: SourceRecord;
  readonly reason: string;
}

/**
 * Publishes a batch's records in their order, and returns those that no retry could publish.
 *
 * If it throws, the source must deliver the whole batch again, and some of it may have been stored. What was stored
 * for a key is a prefix of that key's messages, since each publish puts them in one slot and waits for the one before.
 * So the first copies of a key's messages are always in order.
 */
export async function ingest(
  context: Context,
  arn: string,
  records: readonly SourceRecord[],
): Promise<{ source: SourceSettings; rejected: RejectedRecord[] }> {
  const source = await sources.cached(context, sourceKey(arn));
  if (!source) throw new Error(`No source is declared for "${arn}". Deploy the app that declares it.`);
  const topic = await requireTopic(context, source.topic, 'cached');
  const { maxMessageBytes } = topic.settings;
  const messages: NewMessage[] = [];
  const rejected: RejectedRecord[] = [];
  for (const record of records) {
    try {
      messages.push(...toMessages(source, record, maxMessageBytes));
    } catch (error) {
      // The parser's own message quotes the body, and reasons are logged.
      rejected.push({ record, reason: error instanceof SyntaxError ? 'body: is not JSON' : (error as Error).message });
    }
  }
  // All are admitted together. If a later part could be refused, each redelivery would store the first part again.
  await requirePublishRate(context, topic, messages.length, RATE_LIMIT_WAIT_MS);
  const isOrdered = arn.endsWith('.fifo') || arn.includes(':dynamodb:');
  for (const batch of chunks(messages, limits.batchMessages)) {
    // An ordered source usually retries the same batch. A standard queue regroups it, so there a key would only cost.
    const idempotencyKey = isOrdered && !source.deduplicate ? `source:${digest(JSON.stringify(batch), 48)}` : undefined;
    await publish(context, source.topic, batch, { idempotencyKey });
  }
  const producer = { application: source.name, address: source.arn, client: undefined, caller: 'cdk' };
  if (messages.length > 0) await recordProducer(context, source.topic, producer);
  return { source, rejected };
}
