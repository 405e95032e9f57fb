import * as z from 'zod';
import type { PulledMessage } from '../../shared/contract/delivery.ts';
import type { ErrorDetails } from '../../shared/contract/error-details.ts';
import { limits } from '../../shared/contract/limits.ts';
import { cutReason } from '../../shared/contract/reason.ts';
import { validate } from '../../shared/contract/validate.ts';
import { ReceivedMessage } from '../message.ts';
import { failureOf } from '../thrown.ts';
import type { MessageOf, Topic } from '../typed/topic.ts';
import { warnOfUnknownOptions } from '../unknown-options.ts';

export type Outcome =
  | { readonly verb: 'ack' }
  | { readonly verb: 'release'; readonly delaySeconds?: number }
  | { readonly verb: 'reject'; readonly reason?: string; readonly error?: ErrorDetails }
  | { readonly verb: 'nack'; readonly reason?: string; readonly error?: ErrorDetails; readonly delaySeconds?: number };

const reason = z.string().transform(cutReason).optional();
const delaySeconds = z.int().min(0).max(limits.retryDelaySeconds).optional();
const nackOptions = z.strictObject({ reason, error: z.unknown().optional(), delaySeconds });

function nackOutcome(options: z.input<typeof nackOptions>): Outcome {
  const { error, ...given } = validate(nackOptions, options, 'options');
  const failure = error === undefined ? undefined : failureOf(error);
  return { verb: 'nack', ...given, reason: given.reason ?? failure?.reason, error: failure?.error };
}

/**
 * A message leased to this consumer. A handler need not settle it: returning acks it, and throwing nacks it.
 *
 * The first outcome counts. Each method resolves true once the queue has recorded that outcome, or false if it could
 * not, because the lease was lost or the consumer stopped during an outage; the message then comes again.
 */
export class Delivery extends ReceivedMessage {
  /** 1 at the first delivery. */
  readonly attempt: number;
  readonly #settle: (outcome: Outcome) => Promise<boolean>;

  constructor(wire: PulledMessage, settle: (outcome: Outcome) => Promise<boolean>) {
    super(wire);
    this.attempt = wire.attempt;
    this.#settle = settle;
  }

  /** Finishes the message now. */
  ack(): Promise<boolean>;
  ack(options?: unknown): Promise<boolean> {
    warnOfUnknownOptions('message.ack()', options);
    return this.#settle({ verb: 'ack' });
  }

  /**
   * Fails this attempt. The message is retried after the subscription's backoff, or after `delaySeconds`. `error` is
   * anything that was caught, for the dead letter if this was the last attempt.
   */
  nack(
    options: { readonly reason?: string; readonly error?: unknown; readonly delaySeconds?: number } = {},
  ): Promise<boolean> {
    return this.#settle(nackOutcome(options));
  }

  /** Makes a dead letter of the message, whatever attempts it has left. `why` is a reason, or an error to keep. */
  reject(why?: string | Error): Promise<boolean>;
  reject(why?: string | Error, options?: unknown): Promise<boolean> {
    warnOfUnknownOptions('message.reject()', options);
    if (typeof why === 'object' && why !== null) return this.#settle({ verb: 'reject', ...failureOf(why) });
    return this.#settle({ verb: 'reject', reason: validate(reason, why, 'reason') });
  }

  /**
   * Gives the message back without using an attempt. It comes again at once, or after `delaySeconds`.
   *
   * @example
   * if (!(await isReady(message.key))) return message.release({ delaySeconds: 30 });
   */
  release(): Promise<boolean>;
  release(options?: { readonly delaySeconds?: number }): Promise<boolean>;
  release(options?: { readonly delaySeconds?: number }): Promise<boolean> {
    warnOfUnknownOptions('message.release()', options, ['delaySeconds']);
    const delay = validate(delaySeconds, options?.delaySeconds, 'delaySeconds');
    return this.#settle(delay ? { verb: 'release', delaySeconds: delay } : { verb: 'release' });
  }
}

/** What the handler of some topics gets, such as `TypedDelivery<typeof orders>`: a `Delivery` with validated `data`. */
export type TypedDelivery<Topics extends Topic> = MessageOf<Delivery, Topics>;

export interface HandlerContext {
  /** Aborts when the handler has timed out, its lease is lost or `drainSeconds` are over. Its result is then ignored. */
  readonly signal: AbortSignal;
}

/** What a consumer gives its handler. */
export interface ConsumerContext extends HandlerContext {
  /**
   * Aborts when the consumer begins to stop. The handler may still finish. If it throws this signal's reason instead, as
   * `stopping.throwIfAborted()` does, its messages are given back and use no attempt.
   */
  readonly stopping: AbortSignal;
}

export type Handler = (message: Delivery, context: HandlerContext) => unknown;
export type BatchHandler = (messages: Delivery[], context: HandlerContext) => unknown;

/** What a consumer calls. A `Handler` or `BatchHandler` fits, since it asks for less. */
export type ConsumerHandler<Input> = (input: Input, context: ConsumerContext) => unknown;
