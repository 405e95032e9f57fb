import { isUtf8 } from 'node:buffer';
import { newMessage } from '../../../shared/contract/messages.ts';
import { validate } from '../../../shared/contract/validate.ts';
import { parseJson } from '../../json.ts';
import type { OutgoingMessage } from '../../producer/encode.ts';
import { badInput } from '../exit-status.ts';
import { itemText } from './array.ts';

export type Envelope = Omit<OutgoingMessage, 'body' | 'json' | 'topic'>;

export interface InputFormat {
  /** `records` are messages in JSON. In the other forms a line is the body. */
  readonly form: 'text' | 'bytes' | 'exact' | 'records';
  /** What every message gets, unless its record says otherwise. */
  readonly envelope: Envelope;
  readonly keyField?: string;
  readonly deduplicationField?: string;
  /** Whether the input is a JSON array, whose items take the place of lines. */
  readonly isArray?: boolean;
}

/** What the queue adds to a message. It says where the message was, not where it goes. */
const ADDED_BY_QUEUE = [
  'id',
  'topic',
  'offset',
  'publishedAt',
  'attempt',
  'receipt',
  'leaseExpiresAt',
  'isolated',
  'reason',
  'attempts',
  'deadAt',
  'messageExpiresAt',
  'member',
  'error',
  'consumer',
];
const BLANK = /^\s*$/;

/** Whether each line must be a JSON object, from which a flag takes a field. */
export function readsFields({ keyField, deduplicationField }: InputFormat): boolean {
  return (keyField ?? deduplicationField) !== undefined;
}

/** The message for a line, or undefined for a blank line. */
export function messageOf(line: Buffer, format: InputFormat): OutgoingMessage | undefined {
  const { form, envelope, keyField, deduplicationField, isArray } = format;
  if (form === 'exact') return { ...envelope, body: isUtf8(line) ? line.toString() : line };
  if (form === 'bytes') return line.length === 0 ? undefined : { ...envelope, body: line };
  if (!isUtf8(line) || line.includes(0))
    throw badInput('it is not UTF-8 text; save the input as UTF-8, or add --binary to publish lines as bytes');
  // Files that were joined have a byte order mark at the start of each.
  const written = line.toString().replace(/^\uFEFF/, '');
  if (!isArray && BLANK.test(written)) return undefined;
  const text = isArray ? itemText(written) : written;
  if (isArray && form === 'text' && !readsFields(format) && text.startsWith('"'))
    return { ...envelope, body: JSON.parse(text) };
  if (form === 'records') return recordOf(text, envelope, isArray);
  if (!readsFields(format)) return { ...envelope, body: text };
  const object = objectOf(text, parseJson);
  return {
    ...envelope,
    ...(keyField && { key: fieldOf(object, keyField, '--key-field') }),
    ...(deduplicationField && { deduplicationId: fieldOf(object, deduplicationField, '--deduplication-field') }),
    body: text,
  };
}

function recordOf(text: string, envelope: Envelope, isArray?: boolean): OutgoingMessage {
  const record = objectOf(text, JSON.parse);
  if (typeof (record.body ?? record.bodyBase64) !== 'string') {
    const otherwise = isArray
      ? 'use --array in place of --json to publish each item'
      : 'leave out --json to publish each line';
    throw badInput(`give "body" or "bodyBase64" as a string, or ${otherwise} as it stands`);
  }
  // A dead letter's `expiresAt` is its own, and not its message's.
  if ('deadAt' in record) delete record.expiresAt;
  if ('offset' in record) for (const field of [...ADDED_BY_QUEUE, 'partition']) delete record[field];
  // Other programs write null for what is absent.
  const given = Object.fromEntries(Object.entries(record).filter(([, value]) => value !== null));
  const { body, bodyBase64 = '', ...own } = validate(newMessage, given, 'record');
  const { key, partition, delaySeconds, deliverAt, expiresInSeconds, expiresAt, tag, deduplicationId } = envelope;
  return {
    ...((own.key ?? own.partition) === undefined && { key, partition }),
    ...((own.delaySeconds ?? own.deliverAt) === undefined && { delaySeconds, deliverAt }),
    ...((own.expiresInSeconds ?? own.expiresAt) === undefined && { expiresInSeconds, expiresAt }),
    ...{ tag, deduplicationId, ...own },
    headers: envelope.headers ? { ...envelope.headers, ...own.headers } : own.headers,
    body: body ?? Buffer.from(bodyBase64, 'base64'),
  };
}

function fieldOf(object: Record<string, unknown>, path: string, flag: string): string {
  const value = path
    .split('.')
    .reduce<unknown>((part, step) => (part as Record<string, unknown> | undefined)?.[step], object);
  if (['string', 'number', 'bigint'].includes(typeof value)) return String(value);
  throw badInput(`it has no text or number at "${path}", which ${flag} names`);
}

function objectOf(text: string, parse: (text: string) => unknown): Record<string, unknown> {
  let value: unknown;
  try {
    value = parse(text);
  } catch (error) {
    throw badInput(
      `it is not JSON (${(((error as Error).cause ?? error) as Error).message}); give one whole object on each line, or a JSON array of objects`,
    );
  }
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value as Record<string, unknown>;
  throw badInput('it is not a JSON object; give one on each line, or a JSON array of objects');
}
