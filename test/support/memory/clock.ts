import { setImmediate } from 'node:timers';
import type { Clock } from '../../../shared/lib/clock.ts';

export const VIRTUAL_START = Date.UTC(2030, 0, 1);

interface Sleeper {
  readonly at: number;
  readonly wake: () => void;
}

/**
 * Time that passes only on `advance`, or, unless it is `manual`, by jumping to the next sleeper whenever no promise is
 * ready to run. It cannot see real I/O, so it does not wait for that. Sleepers wake one at a time, in a fixed order.
 */
export class VirtualClock implements Clock {
  readonly #manual: boolean;
  /** The next to wake is last. */
  readonly #sleepers: Sleeper[] = [];
  #now = VIRTUAL_START;
  #advancing = 0;
  #jumpPlanned = false;

  constructor({ manual = false } = {}) {
    this.#manual = manual;
  }

  now = (): number => this.#now;

  sleep = (ms: number, signal?: AbortSignal): Promise<void> =>
    new Promise((resolve) => {
      if (signal?.aborted) return resolve();
      const abort = (): void => {
        this.#sleepers.splice(this.#sleepers.indexOf(sleeper), 1);
        resolve();
      };
      const wake = (): void => {
        signal?.removeEventListener('abort', abort);
        resolve();
      };
      const sleeper = { at: this.#now + (ms > 0 ? Math.ceil(ms) : 0), wake };
      signal?.addEventListener('abort', abort, { once: true });
      this.#sleepers.splice(this.#sleepers.findLastIndex(({ at }) => at > sleeper.at) + 1, 0, sleeper);
      this.#planJump();
    });

  /** Moves on by `ms`, letting each sleeper on the way run. With no such sleeper, time has moved when this returns. */
  async advance(ms: number): Promise<void> {
    const until = this.#now + ms;
    this.#advancing++;
    while ((this.#sleepers.at(-1)?.at ?? Infinity) <= until) {
      this.#wakeNext();
      await new Promise((resolve) => setImmediate(resolve));
    }
    this.#now = Math.max(this.#now, until);
    this.#advancing--;
    this.#planJump();
  }

  /** Makes no jump until some real I/O has ended. */
  standStill<T>(work: Promise<T>): Promise<T> {
    this.#advancing++;
    return work.finally(() => {
      this.#advancing--;
      this.#planJump();
    });
  }

  /** The same time as a machine sees it whose clock is ahead by `skewMs`. */
  skewed(skewMs: number): Clock {
    return { now: () => this.#now + skewMs, sleep: this.sleep };
  }

  #wakeNext(): void {
    const sleeper = this.#sleepers.pop();
    this.#now = Math.max(this.#now, sleeper?.at ?? 0);
    sleeper?.wake();
  }

  #planJump(): void {
    if (this.#manual || this.#jumpPlanned || this.#sleepers.length === 0) return;
    this.#jumpPlanned = true;
    setImmediate(() => {
      this.#jumpPlanned = false;
      if (this.#advancing > 0) return;
      this.#wakeNext();
      this.#planJump();
    });
  }
}
