import type { PulledMessage } from '../contract/delivery.ts';
import type { PushTarget } from '../contract/groups.ts';
import { limits } from '../contract/limits.ts';
import type { PushEventMessage } from '../contract/push.ts';
import type { GroupRecord } from '../model/records.ts';
import { isOrdered, maxAttemptsOf } from './settle-batch.ts';
import { sqsRecord } from './sqs-record.ts';

/** Room for the JSON around the records. */
const WRAPPER_BYTES = 64;

/** What the target is sent, in its format. */
export function requestBody(group: GroupRecord, target: PushTarget, batch: readonly PulledMessage[]): string {
  if (target.format === 'sqs')
    return JSON.stringify({ Records: batch.map((message) => sqsRecord(group, target, message)) });
  const messages = batch.map((pulled): PushEventMessage => {
    const { receipt, leaseExpiresAt, ...message } = pulled;
    return { ...message, maxAttempts: maxAttemptsOf(group, pulled), ordered: isOrdered(group, pulled) || undefined };
  });
  return JSON.stringify({ messages });
}

/**
 * How many of a pull's messages, from the first, fit one Lambda event. A pull always fits in Headrace's own format, but
 * an SQS record is larger, by about 100 bytes for each header.
 */
export function countThatFit(group: GroupRecord, target: PushTarget, messages: readonly PulledMessage[]): number {
  if (target.format !== 'sqs') return messages.length;
  let bytes = WRAPPER_BYTES;
  const firstLeft = messages.findIndex((message) => {
    bytes += Buffer.byteLength(JSON.stringify(sqsRecord(group, target, message))) + 1;
    return bytes > limits.lambdaPayloadBytes;
  });
  return firstLeft < 0 ? messages.length : Math.max(1, firstLeft);
}
