import { isoTime } from '../contract/fields.ts';
import type { FramedMessage } from '../contract/frame.ts';
import { limits } from '../contract/limits.ts';
import type { Message, messageContent, StoredMessage } from '../contract/messages.ts';
import type { Envelope, LogMessage } from './message.ts';

/** What the messages of one response may take of Lambda's 6 MiB, leaving room for the rest of it. */
export const RESPONSE_BYTES = 5_950_000;

/** More than a message's id, topic, times, receipt and field names take. */
const FIXED_BYTES = 640;
const EXPIRY_BYTES = 56;

/** A result is JSON inside JSON, so a quote costs four bytes there and a control character up to seven. */
const WIDEST_ESCAPE = 7;
const QUOTES_BYTES = JSON.stringify(JSON.stringify('')).length;
/** How much less than the widest escape each byte takes. */
const SPARE_BYTES = Uint8Array.from(
  { length: 256 },
  (_, byte) => WIDEST_ESCAPE - (JSON.stringify(JSON.stringify(String.fromCharCode(byte))).length - QUOTES_BYTES),
);

/** A whole batch of messages of this size fits a response, so there is no need to know their size more exactly. */
const ALWAYS_FITS_BYTES = RESPONSE_BYTES / limits.batchMessages;

/** The escaped size of `text`, or an upper bound on it as soon as there is one within `enough`. */
function escapedBytes(text: Buffer, enough: number): number {
  const { length } = text;
  // Read once: in a bundle it is a variable, which the loop would check at every byte.
  const spare = SPARE_BYTES;
  let bytes = length * WIDEST_ESCAPE;
  let index = 0;
  // Four bytes a turn take half the time.
  for (; index + 4 <= length && bytes > enough; index += 4) {
    bytes -= (spare[text[index] as number] as number) + (spare[text[index + 1] as number] as number);
    bytes -= (spare[text[index + 2] as number] as number) + (spare[text[index + 3] as number] as number);
  }
  for (; index < length && bytes > enough; index++) bytes -= spare[text[index] as number] as number;
  return bytes;
}

function metadataBytes({ key, tag, headers, expiresAt }: Envelope): number {
  const fixed = expiresAt === undefined ? FIXED_BYTES : FIXED_BYTES + EXPIRY_BYTES;
  if ((key ?? tag ?? headers) === undefined) return fixed;
  return fixed + Buffer.byteLength(JSON.stringify(JSON.stringify([key, tag, headers])));
}

function base64Bytes({ body }: Envelope): number {
  return 4 * Math.ceil(body.length / 3);
}

/** An upper bound on what the message adds to a Lambda result. */
export function responseBytes(envelope: Envelope): number {
  const metadata = metadataBytes(envelope);
  const asText = envelope.binary
    ? Number.POSITIVE_INFINITY
    : metadata + escapedBytes(envelope.body, ALWAYS_FITS_BYTES - metadata);
  return asText <= RESPONSE_BYTES ? asText : metadata + base64Bytes(envelope);
}

function showsAsText(envelope: Envelope): boolean {
  if (envelope.binary) return false;
  const room = RESPONSE_BYTES - metadataBytes(envelope);
  return escapedBytes(envelope.body, room) <= room;
}

type Content = Pick<Message, keyof typeof messageContent> & Pick<FramedMessage, 'utf8Body'>;

/** With `forFrame`, text is left undecoded, as `utf8Body`. */
export function renderContent(envelope: Envelope, forFrame = false): Content {
  const { key, tag, headers, body } = envelope;
  const expiresAt = envelope.expiresAt === undefined ? undefined : isoTime(envelope.expiresAt);
  if (!showsAsText(envelope)) return { key, tag, headers, bodyBase64: body.toString('base64'), expiresAt };
  return forFrame
    ? { key, tag, headers, utf8Body: body, expiresAt }
    : { key, tag, headers, body: body.toString(), expiresAt };
}

/** The messages of a batch share a time, and formatting it is a good part of rendering one. */
let formatted = { time: 0, text: isoTime(0) };

export function renderMessage(
  { envelope, origin }: Pick<LogMessage, 'envelope' | 'origin'>,
  forFrame = false,
): Message & Content {
  const { id, topic, partition, offset, publishedAt: time } = origin;
  if (formatted.time !== time) formatted = { time, text: isoTime(time) };
  const { key, tag, headers, body, utf8Body, bodyBase64, expiresAt } = renderContent(envelope, forFrame);
  const publishedAt = formatted.text;
  return { id, topic, partition, offset, publishedAt, key, tag, headers, body, utf8Body, bodyBase64, expiresAt };
}

/** Shows a message under the place that it was read from, which for a retry is not where it was published. */
export function renderStoredMessage(stored: LogMessage, topic: string, partition: number): StoredMessage {
  const message = renderMessage(stored);
  if (!stored.envelope.origin) return message;
  const original = { topic: message.topic, partition: message.partition, offset: message.offset };
  return { ...message, topic, partition, offset: stored.offset, original };
}
