import { HeadraceError } from '../../shared/contract/errors.ts';
import { describe, failureOf, propertyOf } from '../thrown.ts';
import { type PulledBy, startProcessSpan } from '../tracing.ts';
import type { ConsumerContext, ConsumerHandler, Delivery, Outcome } from './delivery.ts';

/** One call of the user's handler, with its time-out and the signals that it is given. */
export class HandlerCall {
  // Node makes a controller's signal on first use, at a cost that most handlers need not pay.
  readonly #cancelled = new AbortController();
  readonly #stopping = new AbortController();
  #stopReason: HeadraceError | undefined;
  #abandon: ((error: HeadraceError) => void) | undefined;

  /** Resolves with the outcome of the messages that the handler did not settle itself. It never rejects. */
  async run(
    handler: ConsumerHandler<Delivery[]>,
    deliveries: Delivery[],
    timeoutSeconds: number,
    report: (error: HeadraceError) => void,
    pulledBy: PulledBy,
  ): Promise<Outcome> {
    const span = startProcessSpan(deliveries, pulledBy);
    // No closure here may use `deliveries`. V8 would keep them with it, and copy every body in each garbage collection.
    const call = handler.bind(undefined, deliveries, contextOf(this.#cancelled, this.#stopping));
    const abandoned = new Promise((_, reject) => {
      this.#abandon = (error) => {
        reject(error);
        this.cancel(error);
      };
    });
    const timeOut = (): void =>
      this.#abandon?.(new HeadraceError('unavailable', `The handler timed out after ${timeoutSeconds} s`));
    const timer = timeoutSeconds > 0 ? setTimeout(timeOut, timeoutSeconds * 1000) : undefined;
    try {
      await Promise.race([span ? span.run(call) : call(), abandoned]);
      return { verb: 'ack' };
    } catch (cause) {
      if (this.#isStopReason(cause)) return { verb: 'release' };
      span?.fail(cause);
      const [first] = deliveries;
      const what = deliveries.length === 1 ? `message ${first?.id}` : `${deliveries.length} messages`;
      report(
        new HeadraceError('internal', `Handling ${what} of ${first?.topic} failed: ${describe(cause)}`, { cause }),
      );
      return { verb: 'nack', ...failureOf(cause) };
    } finally {
      clearTimeout(timer);
      this.#abandon = undefined;
      span?.end();
    }
  }

  /** Tells the handler that its result will be ignored. */
  cancel(error: HeadraceError): void {
    this.#cancelled.abort(error);
  }

  /** Tells the handler that the consumer is stopping. It may still finish. */
  announceStop(): void {
    this.#stopReason ??= new HeadraceError('unavailable', 'The consumer is stopping');
    this.#stopping.abort(this.#stopReason);
  }

  /** Stops waiting for the handler, after `announceStop`. Its messages are released. */
  abandon(): void {
    if (this.#stopReason) this.#abandon?.(this.#stopReason);
  }

  /** `fetch` rejects with an aborted signal's reason, and Node's own functions with an error whose cause it is. */
  #isStopReason(thrown: unknown): boolean {
    const reason = this.#stopReason;
    return reason !== undefined && (thrown === reason || propertyOf(thrown, 'cause') === reason);
  }
}

function contextOf(cancelled: AbortController, stopping: AbortController): ConsumerContext {
  return {
    get signal(): AbortSignal {
      return cancelled.signal;
    },
    get stopping(): AbortSignal {
      return stopping.signal;
    },
  };
}
