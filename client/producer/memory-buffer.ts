import { HeadraceError } from '../../shared/contract/errors.ts';
import { randomHex } from '../bytes.ts';
import { type Batch, Batcher } from './batcher.ts';
import {
  type BufferContext,
  concernsTopic,
  isStall,
  type MessageBuffer,
  possibleDuplicates,
  refused,
  stalled,
  watchWindow,
} from './buffer.ts';
import type { Encoded } from './encode.ts';

export class MemoryBuffer implements MessageBuffer {
  pending = 0;
  readonly #context: BufferContext;
  readonly #capacity: { maxMessages: number; maxBytes: number };
  readonly #batcher: Batcher<Encoded>;
  #bytes = 0;
  #unsent = 0;

  constructor(context: BufferContext, capacity: { maxMessages: number; maxBytes: number }) {
    this.#context = context;
    this.#capacity = capacity;
    this.#batcher = new Batcher(context.sending, (batch, holdUp) => this.#send(batch, holdUp));
  }

  offer(message: Encoded): boolean {
    if (this.pending >= this.#capacity.maxMessages || this.#bytes + message.bytes > this.#capacity.maxBytes)
      return false;
    this.pending++;
    this.#bytes += message.bytes;
    this.#batcher.add(message);
    return true;
  }

  committed(): undefined {
    return undefined;
  }

  flush(signal?: AbortSignal): Promise<boolean> {
    return this.#batcher.flush(signal);
  }

  async close(): Promise<void> {
    await this.#batcher.flush();
    if (this.#unsent === 0) return;
    throw new HeadraceError('unavailable', `The producer closed with ${this.#unsent} messages not known to be stored`);
  }

  async #send({ topic, messages, count, bytes }: Batch<Encoded>, holdUp: () => void): Promise<void> {
    const { sender, report, onRoom } = this.#context;
    const checkWindow = watchWindow(this.#context, topic, count, Date.now());
    const left = new Set(messages);
    try {
      await sender.sendBatch({
        topic,
        messages,
        idempotencyKey: () => randomHex(16),
        shouldRetry: (error) => {
          if (isStall(error)) report(stalled(error));
          checkWindow();
          if (concernsTopic(error)) holdUp();
          return true;
        },
        onRefused: (message, error) => {
          left.delete(message);
          report(refused(topic, message.json, error));
        },
        onStored: (stored) => {
          for (const message of stored) left.delete(message);
        },
        onPossibleDuplicates: (count, why) => report(possibleDuplicates(topic, count, why)),
      });
    } catch {
      this.#unsent += left.size;
      sender.counts.failed += left.size;
      const detail = `${left.size} messages for ${topic} were still in memory when the producer closed`;
      report({ type: 'unsent', topic, messages: [...left].map(({ json }) => JSON.parse(json)), detail });
    }
    this.pending -= count;
    this.#bytes -= bytes;
    onRoom();
  }
}
