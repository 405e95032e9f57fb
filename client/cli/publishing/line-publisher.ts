import type { HeadraceError } from '../../../shared/contract/errors.ts';
import type { PublishResult } from '../../../shared/contract/messages.ts';
import { randomHex } from '../../bytes.ts';
import { unavailable } from '../../failure.ts';
import type { Connection } from '../../http/connection.ts';
import { encodeMessage, type OutgoingMessage } from '../../producer/encode.ts';
import { hasRoom, type ResolvedSendingOptions } from '../../producer/options.ts';
import { Sender, type Shipped } from '../../producer/sender.ts';
import { Changes } from '../../waiting.ts';
import { reworded } from '../exit-status.ts';
import { type Line, placeOf } from './lines.ts';

interface Numbered extends Shipped {
  readonly line: number;
  readonly startLine: Line['startLine'];
}

const RETRIES = 5;

/**
 * Publishes lines in order, one request at a time while the next is collected, and stops at the first line that fails.
 * Unlike a producer, which continues after a refused message, it leaves a point to resume from: every line before
 * `failure.line` is stored, and no later line is, unless the failure is `retryable`.
 */
export class LinePublisher {
  /** Duplicates count too. */
  stored = 0;
  duplicates = 0;
  last: PublishResult | undefined;
  failure: { readonly line: number; readonly error: HeadraceError } | undefined;
  readonly #sending: ResolvedSendingOptions & { readonly topic: string };
  readonly #sender: Sender;
  readonly #onAnswer: () => void;
  readonly #changes = new Changes();
  #gathered: Numbered[] = [];
  #gatheredBytes = 0;
  #busy = false;

  constructor(
    connection: Connection,
    sending: ResolvedSendingOptions & { readonly topic: string },
    onAnswer: () => void,
  ) {
    this.#sending = sending;
    this.#sender = new Sender(connection, sending);
    this.#onAnswer = onAnswer;
  }

  /** Waits while a whole request is already gathered. Throws if the message is not valid. */
  async add({ number: line, startLine }: Line, message: OutgoingMessage): Promise<void> {
    const { json, text, bytes } = encodeMessage(message, this.#sending, 'framed');
    const count = this.#gathered.length;
    if (count > 0 && !hasRoom({ count, bytes: this.#gatheredBytes }, bytes, this.#sending)) {
      this.send();
      await this.#changes.until(() => this.#gathered.length === 0 || this.failure !== undefined);
    }
    this.#gathered.push({ line, startLine, json, text });
    this.#gatheredBytes += bytes;
  }

  /** Sends what is gathered, as soon as the request before it has been answered. */
  send(): void {
    if (this.#busy || this.failure || this.#gathered.length === 0) return;
    const batch = this.#gathered;
    [this.#gathered, this.#gatheredBytes, this.#busy] = [[], 0, true];
    void this.#sendBatch(batch).then(() => {
      this.#busy = false;
      this.#onAnswer();
      this.send();
      this.#changes.notify();
    });
  }

  async flush(): Promise<void> {
    this.send();
    await this.#changes.until(() => !this.#busy);
  }

  async #sendBatch(batch: readonly Numbered[]): Promise<void> {
    let refused: Numbered | undefined;
    let stored = 0;
    try {
      await this.#sender.sendBatch({
        topic: this.#sending.topic,
        messages: batch,
        idempotencyKey: () => randomHex(16),
        shouldRetry: (error, failures) =>
          error.retryAfterSeconds !== undefined || (error.retryable && failures <= RETRIES),
        onRefused: (message, error) => {
          refused = message;
          throw reworded(error, `${placeOf({ number: message.line, startLine: message.startLine })}: ${error.message}`);
        },
        onStored: (_, results) => {
          stored += results.length;
          this.stored += results.length;
          this.duplicates += results.filter(({ duplicate }) => duplicate).length;
          this.last = results.at(-1);
        },
      });
    } catch (thrown) {
      // A request is refused whole, so the lines before the bad one are sent again by themselves.
      if (refused) await this.#sendBatch(batch.slice(stored, batch.indexOf(refused)));
      this.failure ??= {
        line: (refused ?? batch[stored])?.line ?? 1,
        error: unavailable('The publish failed', thrown),
      };
    }
  }
}
