import type { HeadraceError } from '../../shared/contract/errors.ts';
import type { PublishResult } from '../../shared/contract/messages.ts';
import { unavailable } from '../failure.ts';
import type { Connection } from '../http/connection.ts';
import { backoffMs, rateLimitWaitMs, sleep } from '../waiting.ts';
import type { ResolvedSendingOptions } from './options.ts';
import type { Shipped } from './publish-call.ts';
import { Publisher, type Retrying } from './publisher.ts';
import { publishPrefix, remainingParts } from './split.ts';

export type { Shipped };

export interface ProducerStats {
  /** Messages taken and not yet stored or failed. */
  readonly pending: number;
  /** Duplicates count too. */
  readonly stored: number;
  /** Messages that were refused, or given up on. */
  readonly failed: number;
  /** Requests made, retries included. */
  readonly requests: number;
  readonly retries: number;
  /** Bytes of request bodies, after compression. */
  readonly sentBytes: number;
}

/** Messages for one topic, with the callbacks that decide their retries and receive their results. */
export interface SendRequest<M extends Shipped> {
  readonly topic: string;
  readonly messages: readonly M[];
  /** Must differ for different messages: the server refuses a reused key with a 409. */
  idempotencyKey(messages: readonly M[]): string;
  /** Whether to try again after this many failures in a row. Waiting for a topic's rate limit adds none. */
  shouldRetry(error: HeadraceError, failures: number): boolean;
  /** The rest are sent only once this has succeeded. */
  onRefused(message: M, error: HeadraceError): void | Promise<void>;
  /** Called for each part of a batch that had to be split, in order. */
  onStored(messages: readonly M[], results: readonly PublishResult[]): void;
  /** Lets a batch that may be stored already, and has become too large, be sent in parts. Without it, that fails. */
  onPossibleDuplicates?(count: number, why: string): void;
}

/** Publishes batches: paced, retried, split if they are too large, and without the messages that the server refuses. */
export class Sender {
  readonly counts = { stored: 0, failed: 0, requests: 0, retries: 0, sentBytes: 0 };
  readonly #publisher: Publisher;
  readonly #sending: ResolvedSendingOptions;
  readonly #underWay = new Set<AbortController>();
  #stopped: HeadraceError | undefined;
  #nextTurnMs = 0;

  constructor(connection: Connection, sending: ResolvedSendingOptions) {
    this.#publisher = new Publisher(connection, sending.compress, this.counts);
    this.#sending = sending;
  }

  get stopped(): boolean {
    return this.#stopped !== undefined;
  }

  /** Makes every current and future send fail with `reason`. */
  stop(reason: HeadraceError): void {
    this.#stopped = reason;
    for (const controller of this.#underWay) controller.abort(reason);
  }

  /** Resolves once every message is stored or refused. If it throws, the rest may or may not be stored. */
  async sendBatch<M extends Shipped>(sendRequest: SendRequest<M>): Promise<void> {
    if (this.#stopped) throw this.#stopped;
    const controller = new AbortController();
    this.#underWay.add(controller);
    try {
      await this.#waitForTurn(sendRequest.messages.length, controller.signal);
      let messages = sendRequest.messages;
      while (messages.length > 0) messages = await this.#publish(sendRequest, messages, controller.signal);
    } finally {
      this.#underWay.delete(controller);
    }
  }

  /** Returns the messages that are still to be sent. After a refusal, they start again as a batch of their own. */
  async #publish<M extends Shipped>(
    sendRequest: SendRequest<M>,
    messages: readonly M[],
    signal: AbortSignal,
  ): Promise<readonly M[]> {
    let refusals = 0;
    const retrying: Retrying = {
      signal,
      backOff: async (error, failures) => {
        if (!sendRequest.shouldRetry(error, failures)) throw error;
        this.counts.retries++;
        const { retryAfterSeconds } = error;
        await sleep(
          retryAfterSeconds === undefined ? backoffMs(failures) : rateLimitWaitMs(retryAfterSeconds, ++refusals),
          signal,
        );
      },
    };
    const { topic, onPossibleDuplicates } = sendRequest;
    const parts = [messages];
    let failures = 0;
    for (let part = parts[0]; part; part = parts[0]) {
      const request = { topic, messages: part, idempotencyKey: sendRequest.idempotencyKey(part) };
      const outcome = await publishPrefix(this.#publisher, request, retrying, onPossibleDuplicates);
      if (outcome.type === 'stored') {
        const { results } = outcome;
        this.counts.stored += results.length;
        sendRequest.onStored(part.slice(0, results.length), results);
        parts.splice(0, 1, ...remainingParts(part, results.length));
        continue;
      }
      try {
        await sendRequest.onRefused(part[outcome.index] as M, outcome.error);
        this.counts.failed++;
        return parts.flat().filter((_, index) => index !== outcome.index);
      } catch (cause) {
        await retrying.backOff(unavailable('A refused message could not be set aside', cause), ++failures);
      }
    }
    return [];
  }

  async #waitForTurn(messages: number, signal: AbortSignal): Promise<void> {
    const rate = this.#sending.maxMessagesPerSecond;
    if (rate === undefined) return;
    const nowMs = performance.now();
    const turnMs = Math.max(nowMs, this.#nextTurnMs);
    this.#nextTurnMs = turnMs + (messages / rate) * 1000;
    if (turnMs > nowMs) await sleep(turnMs - nowMs, signal);
  }
}
