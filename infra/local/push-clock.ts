import { type Clock, signingTime } from '../../shared/lib/clock.ts';

/** The push function's clock in a test queue, which can make sleeping runners pull again at once. */
export class PushClock implements Clock {
  readonly #clock: Clock;
  /** Each ends one sleep. */
  readonly #sleepers = new Set<() => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  now(): number {
    return this.#clock.now();
  }

  realNow(): number {
    return signingTime(this.#clock);
  }

  async sleep(ms: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return;
    const ended = new AbortController();
    const end = (): void => ended.abort();
    this.#sleepers.add(end);
    signal?.addEventListener('abort', end);
    await this.#clock.sleep(ms, ended.signal);
    signal?.removeEventListener('abort', end);
    this.#sleepers.delete(end);
  }

  /** Returns whether there were any. No call to a target may be under way, because its time-out is a sleep too. */
  endSleeps(): boolean {
    for (const end of this.#sleepers) end();
    return this.#sleepers.size > 0;
  }
}
