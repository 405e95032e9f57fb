import * as z from 'zod';
import { HeadraceError, invalidField } from '../../shared/contract/errors.ts';
import { userTopicName } from '../../shared/contract/fields.ts';
import { limits } from '../../shared/contract/limits.ts';
import { type NewMessage, newMessage } from '../../shared/contract/messages.ts';
import { toUtf8, utf8Length } from '../../shared/contract/utf8.ts';
import { validate } from '../../shared/contract/validate.ts';
import { toBase64 } from '../bytes.ts';
import { stringifyJson } from '../json.ts';
import type { Topic, TypedTopic } from '../typed/topic.ts';
import type { ResolvedSendingOptions } from './options.ts';

interface Envelope {
  /** By default, the producer's. */
  readonly topic?: string;
  /** Messages with one key go to one partition, in the order in which they were given. */
  readonly key?: string;
  /** Not together with `key`. */
  readonly partition?: number;
  /** Subscriptions can filter by it. */
  readonly tag?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly delaySeconds?: number;
  /** Not together with `delaySeconds`. */
  readonly deliverAt?: Date | string;
  /** It is not delivered once this long has passed since this call. A delay, and time in a batch or a spool, count. */
  readonly expiresInSeconds?: number;
  /** It is not delivered after this time. Not together with `expiresInSeconds`. */
  readonly expiresAt?: Date | string;
  /** Within the topic's window, another message with this id is not stored. It gets this one's result, as a `duplicate`. */
  readonly deduplicationId?: string;
}

/** A message to publish: text or bytes as `body`, or as `json` any value, which may hold `bigint`s. */
export type OutgoingMessage = Envelope &
  ({ readonly body: string | Uint8Array; readonly json?: never } | { readonly json: unknown; readonly body?: never });

/** What a producer with no schema takes. */
export type Sendable = OutgoingMessage | string | Uint8Array;

/** What a producer of this topic takes. Names are tested first, since a name of type `any` would pass either test. */
export type OutgoingTo<To extends Topic> = [To] extends [string]
  ? Sendable
  : [To] extends [TypedTopic<string, infer Input>]
    ? Omit<Envelope, 'topic'> & { readonly json: Input; readonly body?: never }
    : Sendable;

/** A message as it will appear in a request. Later changes to the caller's objects cannot alter it. */
export interface Encoded {
  readonly topic: string;
  /** The key or partition as JSON, if it has one. Messages with the same topic and ordering key are stored in order. */
  readonly orderingKey: string;
  readonly json: string;
  /** Its text, where it is to travel in a frame. `json` then has only the length of it. */
  readonly text?: string | undefined;
  readonly bytes: number;
}

/** Text that JSON's escapes swell beyond the base64 of the largest message is sent as bytes. */
const LARGEST_TEXT_JSON_BYTES = Math.ceil((limits.messageBytes * 4) / 3);
const LARGEST_JSON_BYTES = limits.inflatedBodyBytes - 1024;
const FREE_OF_CONTROLS = /^[ -\uffff]*$/;
const withTopic = z.object({ topic: userTopicName });
const envelope = newMessage.shape;
let lastValidTopic: string | undefined;

/**
 * Checks a message as the server will, so that a bad one fails its own caller and never a batch.
 * A message that may be spooled or reported needs the `whole` form, which can be read by itself.
 */
export function encodeMessage(
  given: OutgoingMessage | string | Uint8Array,
  sending: ResolvedSendingOptions,
  form: 'whole' | 'framed' = 'whole',
  traceHeaders?: Envelope['headers'],
): Encoded {
  const message = typeof given === 'string' || isBytes(given) ? { body: given } : given;
  if (typeof message !== 'object' || message === null) throw invalidField('message', 'give text, bytes or an object');
  const { topic = sending.topic, body: plain, json: value } = message as OutgoingMessage;
  if (topic === undefined) throw invalidField('topic', 'name one in the message or in the options of the producer');
  if (topic !== lastValidTopic) lastValidTopic = validate(withTopic, { topic }).topic;
  if ((plain === undefined) === (value === undefined)) throw invalidField('body', 'give exactly one of body and json');
  const body = plain === undefined ? stringifyJson(value) : plain;
  if (typeof body === 'string') {
    if (!body.isWellFormed()) throw invalidField('body', 'has half of a surrogate pair');
  } else if (!isBytes(body)) {
    throw invalidField('body', 'give a string or a Uint8Array, or pass the value as json');
  }
  const checked = checkEnvelope(message as Envelope, sending.traceparent?.());
  const fields = traceHeaders ? withTraceHeaders(checked, traceHeaders, body) : checked;
  const head = fields ? JSON.stringify(fields).slice(1, -1) : '';
  // No character takes more than three bytes, so small messages need no counting.
  if ((body.length + head.length) * 3 > limits.messageBytes) checkSize(body, fields);
  const { json, text, bytes } = form === 'framed' && typeof body === 'string' ? framed(head, body) : whole(head, body);
  if (bytes > LARGEST_JSON_BYTES) throw tooLarge(`its headers take ${bytes} bytes as JSON; move them to the body`);
  const orderingKey = fields?.key ?? fields?.partition;
  return { topic, orderingKey: orderingKey === undefined ? '' : JSON.stringify(orderingKey), json, text, bytes };
}

/** `instanceof` would miss an array from another realm, such as a test runner's sandbox. */
function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && (value as Uint8Array)[Symbol.toStringTag] === 'Uint8Array';
}

type Form = Pick<Encoded, 'json' | 'text' | 'bytes'>;

function whole(head: string, body: string | Uint8Array): Form {
  const isText = typeof body === 'string';
  const json = braced(head, isText ? `"body":${quote(body)}` : `"bodyBase64":"${toBase64(body)}"`);
  const bytes = utf8Length(json);
  return isText && bytes > LARGEST_TEXT_JSON_BYTES ? whole(head, toUtf8(body)) : { json, bytes };
}

function framed(head: string, text: string): Form {
  const textBytes = utf8Length(text);
  const json = braced(head, `"body":${textBytes}`);
  return { json, text, bytes: utf8Length(json) + textBytes };
}

/** The message's JSON with its text in place, whichever form it was encoded in. */
export function unframed({ json, text }: Pick<Encoded, 'json' | 'text'>): string {
  return text === undefined ? json : `${json.slice(0, json.lastIndexOf(':') + 1)}${quote(text)}}`;
}

/** Whether the message's lifetime runs while it waits to be sent. `queuedAt` is always the first field. */
export function hasQueuedAt({ json }: Pick<Encoded, 'json'>): boolean {
  return json.startsWith('{"queuedAt":');
}

function braced(head: string, content: string): string {
  return head ? `{${head},${content}}` : `{${content}}`;
}

/** These three searches take a sixth of the time of `JSON.stringify`, and half that of one pattern for them all. */
function quote(text: string): string {
  const plain = !text.includes('"') && !text.includes('\\') && FREE_OF_CONTROLS.test(text);
  return plain ? `"${text}"` : JSON.stringify(text);
}

/** Validates only the fields that are there, which costs a message with none nothing. */
function checkEnvelope(given: Envelope, traceparent: string | undefined): NewMessage | undefined {
  let fields: Record<string, unknown> | undefined;
  for (const name in given) {
    if (name === 'body' || name === 'json' || name === 'topic') continue;
    let value = given[name as keyof Envelope];
    if (value === undefined) continue;
    if (!Object.hasOwn(envelope, name) || name === 'bodyBase64') {
      throw invalidField(name, 'unknown field; remove it or check its spelling');
    }
    if ((name === 'deliverAt' || name === 'expiresAt') && typeof value === 'object')
      value = (value as Date | null)?.toJSON?.() ?? '';
    const checked = envelope[name as keyof typeof envelope].safeParse(value);
    if (!checked.success) throw invalidField(name, checked.error.issues[0]?.message ?? 'is not valid');
    fields ??= {};
    fields[name] = value;
  }
  if (given.key !== undefined && given.partition !== undefined) throw invalidField('key', 'give it or a partition');
  if (given.delaySeconds !== undefined && given.deliverAt !== undefined) {
    throw invalidField('deliverAt', 'give it or delaySeconds');
  }
  if (given.expiresInSeconds !== undefined) {
    if (given.expiresAt !== undefined) throw invalidField('expiresAt', 'give it or expiresInSeconds');
    fields = { queuedAt: new Date().toJSON(), ...fields };
  }
  if (!traceparent || Object.keys(given.headers ?? {}).length >= limits.headers) return fields;
  return { ...fields, headers: { traceparent, ...given.headers } };
}

/** Tracing must not make a message invalid, so its headers are left out where they do not fit. */
function withTraceHeaders(
  fields: NewMessage | undefined,
  traceHeaders: Envelope['headers'],
  body: string | Uint8Array,
): NewMessage | undefined {
  if (fields?.headers?.traceparent) return fields;
  const traced = { ...fields, headers: { ...traceHeaders, ...fields?.headers } };
  const count = Object.keys(traced.headers).length;
  return count > 0 && count <= limits.headers && sizeOf(body, traced) <= limits.messageBytes ? traced : fields;
}

function sizeOf(body: string | Uint8Array, { key = '', tag = '', headers = {} }: NewMessage = {}): number {
  const bodyBytes = typeof body === 'string' ? utf8Length(body) : body.length;
  return bodyBytes + utf8Length(key + tag + Object.entries(headers).flat().join(''));
}

function checkSize(body: string | Uint8Array, fields: NewMessage | undefined): void {
  const bytes = sizeOf(body, fields);
  if (bytes > limits.messageBytes) throw tooLarge(`it has ${bytes} bytes, and the most is ${limits.messageBytes}`);
}

function tooLarge(why: string): HeadraceError {
  return new HeadraceError('message_too_large', `The message is too large: ${why}`, { field: 'body' });
}
