import { FRAME_TYPE } from '../../shared/contract/frame.ts';
import { limits } from '../../shared/contract/limits.ts';
import { routes } from '../../shared/contract/routes.ts';
import type { Bytes } from '../../shared/contract/utf8.ts';
import { joinUtf8 } from '../bytes.ts';
import type { Call } from '../http/connection.ts';
import type { Transport } from '../http/transport.ts';
import { type Encoded, hasQueuedAt, unframed } from './encode.ts';

export type Shipped = Pick<Encoded, 'json' | 'text'>;

export interface PublishRequest {
  readonly topic: string;
  readonly messages: readonly Shipped[];
  readonly idempotencyKey: string;
}

export type PublishCall = Call & { readonly body: Bytes; readonly isPlainJson: boolean };

/** The server takes the same messages under the same key as one request, whichever of these they travel in. */
export interface Encoding {
  readonly frames: boolean;
  readonly gzip: boolean;
}
export const PLAIN_JSON: Encoding = { frames: false, gzip: false };

const WORTH_COMPRESSING_BYTES = 1024;
/** API Gateway passes a body on as bytes only if its type is not a textual one. */
const GZIP_HEADERS = { 'content-encoding': 'gzip', 'content-type': 'application/octet-stream' };
/** Leaves room for the headers and the rest of the event. */
const EVENT_BODY_BYTES = limits.lambdaPayloadBytes - 64 * 1024;

/** A body that would not otherwise fit in a Lambda event is compressed, whatever the encoding. */
export async function publishCall(
  { topic, messages, idempotencyKey }: PublishRequest,
  encoding: Encoding,
  transport: Transport,
): Promise<PublishCall> {
  // The server compares only these two times of this machine, so its clock need not be right.
  const sentAt = messages.some(hasQueuedAt) ? `"sentAt":"${new Date().toJSON()}",` : '';
  const line = `{${sentAt}"messages":[${messages.map((message) => (encoding.frames ? message.json : unframed(message))).join(',')}]}`;
  const texts = encoding.frames ? messages.map(({ text }) => text).filter((text) => text !== undefined) : [];
  const framed = texts.length > 0;
  const plain = joinUtf8(framed ? [line, '\n', ...texts] : [line]);
  const compress = encoding.gzip ? plain.length >= WORTH_COMPRESSING_BYTES : !fitsEvent(plain, framed);
  return {
    method: routes.publish.method,
    path: routes.publish.path.replace('{topic}', topic),
    headers: {
      'idempotency-key': idempotencyKey,
      ...(compress && GZIP_HEADERS),
      ...(framed && { 'content-type': FRAME_TYPE }),
    },
    body: compress ? await transport.gzip(plain) : plain,
    expected: routes.publish,
    isPlainJson: !compress && !framed,
  };
}

/** Whether a body still fits the event: a frame as base64, and JSON as a string in which all but ASCII is escaped. */
function fitsEvent(body: Bytes, framed: boolean): boolean {
  if (framed) return (body.length * 4) / 3 <= EVENT_BODY_BYTES;
  if (body.length * 3 <= EVENT_BODY_BYTES) return true;
  return (
    body.reduce((sum, byte) => sum + (byte > 0x7e ? 3 : byte === 0x22 || byte === 0x5c ? 2 : 1), 0) <= EVENT_BODY_BYTES
  );
}
