import * as z from 'zod';
import { HeadraceError } from '../../shared/contract/errors.ts';
import type { PublishResult } from '../../shared/contract/messages.ts';
import { validate } from '../../shared/contract/validate.ts';
import { randomHex } from '../bytes.ts';
import { unavailable } from '../failure.ts';
import type { Connection } from '../http/connection.ts';
import { type Publishing, tracePublish } from '../tracing.ts';
import { SendValidator } from '../typed/send-validator.ts';
import type { Topic } from '../typed/topic.ts';
import { warnOfUnknownOptions } from '../unknown-options.ts';
import { type Batch, Batcher } from './batcher.ts';
import { type Encoded, encodeMessage, type OutgoingMessage, type Sendable } from './encode.ts';
import { type SendingOptions, sendingOptions } from './options.ts';
import { type ProducerStats, Sender } from './sender.ts';

export interface ProducerOptions<To extends Topic = string> extends SendingOptions<To> {
  /**
   * How many times a request is retried, with the same idempotency key, after a retryable failure. Waiting for a
   * topic's rate limit uses none of them, but with 0 it does not wait.
   * @default 5
   */
  readonly retries?: number;
}

const producerOptions = sendingOptions.extend({ retries: z.int().min(0).max(1000).default(5) });

interface Promised extends Encoded {
  resolve(result: PublishResult): void;
  reject(error: HeadraceError): void;
}

export function producerClosed(): HeadraceError {
  return new HeadraceError('conflict', 'The producer is closed; make another');
}

/** Publishes messages and tells each caller where its message was stored. */
export class Producer<Message extends Sendable = Sendable> {
  readonly #options: z.output<typeof producerOptions>;
  readonly #sender: Sender;
  readonly #batcher: Batcher<Promised>;
  readonly #publishing: Publishing;
  readonly #validator: SendValidator | undefined;
  #taken = 0;
  #closed = false;

  constructor(connection: Connection, options: ProducerOptions<Topic>) {
    this.#options = validate(producerOptions, options, 'options');
    this.#validator = SendValidator.of(options.topic);
    this.#sender = new Sender(connection, this.#options);
    this.#publishing = { name: 'publish', host: connection.host, defaultTopic: this.#options.topic };
    this.#batcher = new Batcher(this.#options, (batch, holdUp) => this.#send(batch, holdUp));
  }

  /**
   * Resolves once the message is stored. Calls that are under way together share requests.
   * After a `retryable` error the message may or may not be stored.
   *
   * @example
   * const { partition, offset } = await producer.send({ key: 'customer-7', json: { total: 42 } });
   */
  send(message: Message): Promise<PublishResult>;
  send(message: Sendable, options?: unknown): Promise<PublishResult> {
    warnOfUnknownOptions('producer.send()', options);
    return tracePublish(this.#publishing, message, (traceHeaders) => this.#add(message, traceHeaders));
  }

  /** Sends what is lingering, and resolves once every earlier `send` has succeeded or failed. */
  flush(): Promise<void>;
  async flush(options?: unknown): Promise<void> {
    warnOfUnknownOptions('producer.flush()', options);
    if (this.#validator?.pending) await this.#validator.settled();
    await this.#batcher.flush();
  }

  /** Flushes, and refuses further messages. */
  close(): Promise<void>;
  async close(options?: unknown): Promise<void> {
    warnOfUnknownOptions('producer.close()', options);
    this.#closed = true;
    await this.flush();
  }

  stats(): ProducerStats {
    const { counts } = this.#sender;
    return { pending: (this.#validator?.pending ?? 0) + this.#taken - counts.stored - counts.failed, ...counts };
  }

  #add(
    message: OutgoingMessage | string | Uint8Array,
    traceHeaders: OutgoingMessage['headers'],
  ): Promise<PublishResult> {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw producerClosed();
      const { topic, orderingKey, json, text, bytes } = encodeMessage(message, this.#options, 'framed', traceHeaders);
      const promised = { topic, orderingKey, json, text, bytes, resolve, reject };
      if (this.#validator) this.#validator.pass(promised, () => this.#take(promised)).catch(reject);
      else this.#take(promised);
    });
  }

  #take(message: Promised): void {
    this.#taken++;
    this.#batcher.add(message);
  }

  async #send({ topic, messages, orderingKeys }: Batch<Promised>, holdUp: () => void): Promise<void> {
    const settled = new Set<Promised>();
    try {
      await this.#sender.sendBatch({
        topic,
        messages,
        idempotencyKey: () => randomHex(16),
        shouldRetry: (error, failures) => {
          if (error.retryAfterSeconds === undefined) return error.retryable && failures <= this.#options.retries;
          holdUp();
          return this.#options.retries > 0;
        },
        onRefused: (message, error) => {
          settled.add(message);
          message.reject(error);
        },
        onStored: (stored, results) => {
          if (stored.length < messages.length) for (const message of stored) settled.add(message);
          for (const [index, result] of results.entries()) stored[index]?.resolve(result);
        },
      });
    } catch (thrown) {
      const error = unavailable('The publish failed', thrown);
      const failed = messages.filter((message) => !settled.has(message));
      // Later messages of these keys fail too. Stored, they would overtake the ones that the caller sends again.
      const overtaking = this.#batcher.withdraw(topic, orderingKeys);
      const detail = `Not sent, because an earlier message of its key or partition failed: ${error.message}`;
      const skipped = new HeadraceError(error.code, detail, { status: error.status, cause: error });
      this.#sender.counts.failed += failed.length + overtaking.length;
      for (const message of failed) message.reject(error);
      for (const message of overtaking) message.reject(skipped);
    }
  }
}
