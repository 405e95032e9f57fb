import type { StoredMessage } from '../shared/contract/messages.ts';
import { fromUtf8, toUtf8 } from '../shared/contract/utf8.ts';
import { fromBase64, toBase64 } from './bytes.ts';
import { parseJson } from './json.ts';
import { warnOfUnknownOptions } from './unknown-options.ts';

/** A message that came from the queue. */
export class ReceivedMessage {
  /** The same in every delivery of this message, so it can be used to detect a repeat. */
  readonly id: string;
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  /** Only when read from a fail topic: where the message was published. */
  declare readonly original?: StoredMessage['original'];
  readonly key: string | undefined;
  readonly tag: string | undefined;
  readonly headers: Readonly<Record<string, string>>;
  /** In ISO 8601. */
  readonly publishedAt: string;
  /** Only if it was published with an expiry. In ISO 8601. */
  declare readonly expiresAt?: string;
  /** Bytes if it was published as bytes or is too large to travel as text. `text()` and `bytes()` take either. */
  readonly body: string | Uint8Array;

  constructor(wire: StoredMessage) {
    this.id = wire.id;
    this.topic = wire.topic;
    this.partition = wire.partition;
    this.offset = wire.offset;
    if (wire.original) this.original = wire.original;
    this.key = wire.key;
    this.tag = wire.tag;
    this.headers = wire.headers ?? {};
    this.publishedAt = wire.publishedAt;
    if (wire.expiresAt) this.expiresAt = wire.expiresAt;
    this.body = wire.body ?? fromBase64(wire.bodyBase64 ?? '');
  }

  /** The W3C trace context that the message was published in. */
  get traceparent(): string | undefined {
    return this.headers.traceparent;
  }

  text(): string;
  text(options?: unknown): string {
    warnOfUnknownOptions('message.text()', options);
    return typeof this.body === 'string' ? this.body : fromUtf8(this.body);
  }

  bytes(): Uint8Array;
  bytes(options?: unknown): Uint8Array {
    warnOfUnknownOptions('message.bytes()', options);
    return typeof this.body === 'string' ? toUtf8(this.body) : this.body;
  }

  /** The body as JSON, in which an integer too large for a `number` is a `bigint`. */
  json<T = unknown>(): T;
  json<T>(options?: unknown): T {
    warnOfUnknownOptions('message.json()', options);
    return parseJson<T>(this.text());
  }

  /** The message as the HTTP API gives it, so that `JSON.stringify` loses nothing. */
  toJSON(): StoredMessage {
    const { id, topic, partition, offset, original, publishedAt, expiresAt, key, tag, body } = this;
    const headers = Object.keys(this.headers).length > 0 ? this.headers : undefined;
    const content = typeof body === 'string' ? { body } : { bodyBase64: toBase64(body) };
    const place = { id, topic, partition, offset, ...(original && { original }) };
    return { ...place, publishedAt, key, tag, headers, ...content, ...(expiresAt && { expiresAt }) };
  }
}
