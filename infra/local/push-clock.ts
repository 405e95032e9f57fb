import { type Clock, signingTime } from '../../shared/lib/clock.ts';

/** A runner's pauses between pulls are shorter than this, and no call's time-out is. */
const PAUSE_BELOW_MS = 1000;

/** The push function's clock in a test queue, which can make idle runners pull again at once. */
export class PushClock implements Clock {
  readonly #clock: Clock;
  /** Each ends one pause. */
  readonly #pauses = new Set<() => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  now(): number {
    return this.#clock.now();
  }

  realNow(): number {
    return signingTime(this.#clock);
  }

  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    const slept = this.#clock.sleep(ms, signal);
    if (ms >= PAUSE_BELOW_MS) return slept;
    return new Promise((resolve) => {
      const end = (): void => {
        this.#pauses.delete(end);
        resolve();
      };
      this.#pauses.add(end);
      void slept.then(end);
    });
  }

  /** Returns whether any runner was pausing. */
  endPauses(): boolean {
    const pauses = [...this.#pauses];
    for (const end of pauses) end();
    return pauses.length > 0;
  }
}
