import { HeadraceError, invalidField } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { NewMessage } from '../contract/messages.ts';
import type { Envelope } from '../model/message.ts';
import { RESPONSE_BYTES, responseBytes } from '../model/render-message.ts';

/** With less metadata than this, any message fits in a response as base64. */
const SAFE_METADATA_BYTES = 32 * 1024;

export function toEnvelope(
  { body, bodyBase64, key, tag, headers, partition, deduplicationId }: NewMessage,
  index: number,
  expiresAt?: number,
  utf8Body?: Buffer,
): Envelope {
  const binary = body === undefined;
  return {
    index,
    body: binary ? Buffer.from(bodyBase64 ?? '', 'base64') : (utf8Body ?? Buffer.from(body)),
    binary,
    key,
    tag,
    headers,
    partition,
    expiresAt,
    deduplicationId,
  };
}

/** Refuses a message that is over the topic's size, or that no response could carry. */
export function requireSize(envelope: Envelope, maxMessageBytes: number): void {
  const { index, body, key = '', tag = '', headers } = envelope;
  const metadataBytes = Buffer.byteLength(key + tag + (headers ? Object.entries(headers).flat().join('') : ''));
  const field = `messages[${index}]`;
  if (body.length + metadataBytes > maxMessageBytes) {
    const detail = `${field}: ${body.length + metadataBytes} bytes with its key, tag and headers; this topic takes ${maxMessageBytes}`;
    throw new HeadraceError('message_too_large', detail, { field });
  }
  if (metadataBytes > SAFE_METADATA_BYTES && responseBytes(envelope) > RESPONSE_BYTES) {
    const detail = `${field}: once its headers are escaped it would not fit a response; move them into the body`;
    throw new HeadraceError('message_too_large', detail, { field });
  }
}

/** When a message that was published at `time` is due; no later than `time` if it is not scheduled. */
export function dueTime({ delaySeconds = 0, deliverAt }: NewMessage, time: number): number {
  return deliverAt === undefined ? time + delaySeconds * 1000 : Date.parse(deliverAt);
}

export function requireDelayWithinLimit(message: NewMessage, index: number, now: number): void {
  if (dueTime(message, now) > now + limits.delaySeconds * 1000) {
    throw invalidField(`messages[${index}].deliverAt`, 'give a time at most 365 days ahead');
  }
}
