import * as z from 'zod';
import { HeadraceError } from '../../shared/contract/errors.ts';
import { validate } from '../../shared/contract/validate.ts';
import { listener } from '../failure.ts';
import type { Connection } from '../http/connection.ts';
import type { Abortable } from '../options.ts';
import { type Publishing, tracePublish } from '../tracing.ts';
import { SendValidator } from '../typed/send-validator.ts';
import type { Topic } from '../typed/topic.ts';
import { warnOfUnknownOptions } from '../unknown-options.ts';
import { Changes, sleep } from '../waiting.ts';
import type { BufferContext, MessageBuffer } from './buffer.ts';
import {
  type BufferedProducerOptions,
  bufferedOptions,
  type ResolvedBufferOptions,
  type SpoolSettings,
} from './buffered-options.ts';
import { type Encoded, encodeMessage, type OutgoingMessage, type Sendable } from './encode.ts';
import { MemoryBuffer } from './memory-buffer.ts';
import { producerClosed } from './producer.ts';
import { type ProducerStats, Sender } from './sender.ts';

export type OpenSpool = (settings: SpoolSettings, context: BufferContext) => Promise<MessageBuffer>;

interface Blocked {
  readonly message: Encoded;
  resolve(committed: Promise<void> | undefined): void;
  reject(error: unknown): void;
}

const closeOptions = z.strictObject({ timeoutSeconds: z.number().min(0).max(86_400).default(30) });
/** A loop that only awaits `enqueue` would never let timers and sockets run, so now and then it is made to. */
const CALLS_BETWEEN_YIELDS = 4096;

/** Takes messages at once, whether or not the queue can be reached, and sends them until they are stored. */
export class BufferedProducer<Message extends Sendable = Sendable> {
  readonly #options: ResolvedBufferOptions;
  readonly #sender: Sender;
  readonly #buffer: MessageBuffer;
  /** Callers waiting for room, in the order in which they came. */
  readonly #blocked = new Set<Blocked>();
  readonly #admissions = new Changes();
  readonly #publishing: Publishing;
  readonly #validator: SendValidator | undefined;
  #calls = 0;
  #closed = false;
  #closing: Promise<void> | undefined;

  static async open(
    connection: Connection,
    given: BufferedProducerOptions<Topic>,
    openSpool: OpenSpool,
  ): Promise<BufferedProducer> {
    const options = validate(bufferedOptions, given, 'options');
    const { spool, maxMessages, maxBytes } = options;
    let producer: BufferedProducer | undefined;
    const context: BufferContext = {
      sending: options,
      sender: new Sender(connection, options),
      report: listener(options.onReport, (report) => report.detail),
      onRoom: () => {
        if (producer) producer.#admit();
      },
    };
    const buffer = spool
      ? await openSpool({ ...spool, maxMessages, maxBytes }, context)
      : new MemoryBuffer(context, options);
    producer = new BufferedProducer(options, context.sender, buffer, connection.host, SendValidator.of(given.topic));
    return producer;
  }

  private constructor(
    options: ResolvedBufferOptions,
    sender: Sender,
    buffer: MessageBuffer,
    host: string,
    validator: SendValidator | undefined,
  ) {
    this.#validator = validator;
    this.#publishing = { name: 'enqueue', host, defaultTopic: options.topic };
    this.#options = options;
    this.#sender = sender;
    this.#buffer = buffer;
  }

  /**
   * Resolves once the buffer has the message, which is before the queue has it. It rejects, and the message is not
   * sent, if the message is invalid, the buffer is full, or the spool cannot be written. The one exception is a failed
   * flush under `fsync: 'always'`, after which it may still be sent.
   *
   * @example
   * await producer.enqueue({ key: 'till-3', json: { sale: 1250 } });
   */
  enqueue(message: Message): Promise<void>;
  enqueue(given: Sendable, options?: unknown): Promise<void> {
    warnOfUnknownOptions('bufferedProducer.enqueue()', options);
    return tracePublish(this.#publishing, given, (traceHeaders) => this.#add(given, traceHeaders));
  }

  /**
   * Resolves once every earlier message is stored, or refused and reported. That lasts as long as an outage does,
   * unless `signal` aborts, which rejects with its reason and leaves the messages in the buffer.
   */
  async flush(options: Abortable = {}): Promise<void> {
    warnOfUnknownOptions('bufferedProducer.flush()', options, ['signal']);
    const { signal } = options;
    if (this.#validator?.pending) await this.#validator.settled(signal);
    const last = [...this.#blocked].at(-1);
    if (last) await this.#admissions.until(() => !this.#blocked.has(last), { signal });
    const flushed = await this.#buffer.flush(signal);
    if (!flushed || (last && this.#blocked.has(last))) signal?.throwIfAborted();
    if (!flushed) throw producerClosed();
  }

  /**
   * Flushes for at most `timeoutSeconds` (30 by default), then stops. A spool keeps what is left for its next owner.
   * What is left in memory is reported as `unsent`, and the call rejects.
   */
  async close(options: { readonly timeoutSeconds?: number } = {}): Promise<void> {
    this.#closing ??= this.#close(validate(closeOptions, options, 'options').timeoutSeconds);
    return this.#closing;
  }

  stats(): ProducerStats {
    return { pending: (this.#validator?.pending ?? 0) + this.#buffer.pending, ...this.#sender.counts };
  }

  async #add(
    given: OutgoingMessage | string | Uint8Array,
    traceHeaders: OutgoingMessage['headers'],
  ): Promise<undefined> {
    if (this.#closing) throw producerClosed();
    const message = encodeMessage(given, this.#options, 'whole', traceHeaders);
    return this.#validator ? this.#validator.pass(message, () => this.#offer(message)) : this.#offer(message);
  }

  async #offer(message: Encoded): Promise<undefined> {
    // Its validator may have outlasted the time that `close` waits.
    if (this.#closed) throw producerClosed();
    const { maxBytes, whenFull } = this.#options;
    if (message.bytes > maxBytes) {
      throw new HeadraceError('message_too_large', `The message is larger than the buffer's ${maxBytes} bytes`);
    }
    try {
      if (this.#blocked.size === 0 && this.#buffer.offer(message)) {
        const committed = this.#buffer.committed();
        if (committed) await committed;
      } else if (whenFull === 'wait') {
        await new Promise<void>((resolve, reject) => this.#blocked.add({ message, resolve, reject }));
      } else {
        throw new HeadraceError('limit_reached', `The buffer is full, with ${this.#buffer.pending} messages unsent`);
      }
    } finally {
      if (++this.#calls % CALLS_BETWEEN_YIELDS === 0) await sleep(0);
    }
  }

  async #close(timeoutSeconds: number): Promise<void> {
    // Running out of time is no failure in itself: the buffer's own `close` knows whether anything is lost.
    await this.flush({ signal: AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000)) }).catch(() => undefined);
    this.#closed = true;
    for (const { reject } of this.#blocked) reject(producerClosed());
    this.#blocked.clear();
    this.#sender.stop(producerClosed());
    this.#admissions.notify();
    await this.#buffer.close();
  }

  #admit(): void {
    for (const caller of this.#blocked) {
      try {
        if (!this.#buffer.offer(caller.message)) break;
        caller.resolve(this.#buffer.committed());
      } catch (error) {
        caller.reject(error);
      }
      this.#blocked.delete(caller);
    }
    this.#admissions.notify();
  }
}
