/** The weight of the latest call in the average. */
const SMOOTHING = 0.25;
/** The same in the average over a longer time. */
const LONG_SMOOTHING = 0.02;
/** Handlers have slowed once the two averages differ by this factor, which calls of varying length rarely cause. */
const SLOWED_FACTOR = 3;

/** Measures how fast the handlers of each topic get through their calls. */
export class HandlerPace {
  /** The average time from one call's end to the next one's, while there is work. */
  readonly #intervalsMs = new Map<string, number>();
  /** The same over all topics: of the latest calls, and over a longer time. */
  #overall: { recentMs: number; usualMs: number } | undefined;

  /** @param parallel How many handlers ran at once. Handlers that never wait for I/O always run alone. */
  record(topic: string, durationMs: number, parallel: number): void {
    const latestMs = durationMs / parallel;
    const averageMs = this.#intervalsMs.get(topic) ?? latestMs;
    this.#intervalsMs.set(topic, averageMs + SMOOTHING * (latestMs - averageMs));
    const { recentMs, usualMs } = this.#overall ?? { recentMs: latestMs, usualMs: latestMs };
    this.#overall = {
      recentMs: recentMs + SMOOTHING * (latestMs - recentMs),
      usualMs: usualMs + LONG_SMOOTHING * (latestMs - usualMs),
    };
  }

  /** Whether the latest calls took much longer than those before, whatever their topics. */
  get hasSlowed(): boolean {
    return this.#overall !== undefined && this.#overall.recentMs > SLOWED_FACTOR * this.#overall.usualMs;
  }

  forget(topic: string): void {
    this.#intervalsMs.delete(topic);
    this.#overall = undefined;
  }

  /** How many calls are expected to end within `ms`. It is 0 until one has been measured. */
  callsWithin(topic: string, ms: number): number {
    return Math.floor(ms / (this.#intervalsMs.get(topic) ?? Number.POSITIVE_INFINITY));
  }
}
