import * as z from 'zod';
import { limits } from '../../shared/contract/limits.ts';
import { functionOption } from '../options.ts';
import { type Topic, topicOption } from '../typed/topic.ts';

/** How messages are batched and sent, by either kind of producer. */
export interface SendingOptions<To extends Topic = string> {
  /** Where a message goes unless it names a topic itself. With one from `defineTopic`, every message is validated. */
  readonly topic?: To;
  /**
   * The most messages in a request, up to 1,000.
   * @default 1000
   */
  readonly batchSize?: number;
  /**
   * The most bytes in a request before compression, up to 4 MiB. A larger message goes alone.
   * @default 2 MiB
   */
  readonly batchBytes?: number;
  /**
   * How long a message waits for others to share its request.
   * @default 5
   */
  readonly lingerMs?: number;
  /**
   * Whether to gzip requests. One that would not otherwise fit in a Lambda event is always compressed.
   * @default true, unless the queue is on this machine
   */
  readonly compress?: boolean;
  /**
   * Requests under way at once, up to 64. Two that share a key or a named partition never overlap.
   * @default 4
   */
  readonly maxInFlight?: number;
  /** By default there is no limit. */
  readonly maxMessagesPerSecond?: number;
  /** Asked for the current W3C trace context at each message, which carries it as its `traceparent` header. */
  readonly traceparent?: () => string | undefined;
}

export const sendingOptions = z.strictObject({
  topic: topicOption.optional(),
  batchSize: z.int().min(1).max(limits.batchMessages).default(limits.batchMessages),
  batchBytes: z
    .int()
    .min(1)
    .max(limits.messageBytes)
    .default(limits.messageBytes / 2),
  lingerMs: z.number().min(0).max(3_600_000).default(5),
  compress: z.boolean().optional(),
  maxInFlight: z.int().min(1).max(64).default(4),
  maxMessagesPerSecond: z.number().min(0.001).optional(),
  traceparent: functionOption<() => string | undefined>().optional(),
});
export type ResolvedSendingOptions = z.output<typeof sendingOptions>;

const BATCHES_PER_LIMITED_SECOND = 10;

/** Whether a batch can take one more message. Under a rate limit batches are small, so that the rate is even. */
export function hasRoom(
  batch: { count: number; bytes: number },
  bytes: number,
  sending: ResolvedSendingOptions,
): boolean {
  const paced = (sending.maxMessagesPerSecond ?? Number.POSITIVE_INFINITY) / BATCHES_PER_LIMITED_SECOND;
  return batch.count + 1 <= Math.min(sending.batchSize, paced) && batch.bytes + bytes <= sending.batchBytes;
}
