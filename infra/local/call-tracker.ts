import { setTimeout } from 'node:timers/promises';

const QUIET_MS = 25;

/** Tells when a queue has nothing under way: its work is all calls to storage and to targets. */
export class CallTracker {
  #started = 0;
  #ended = 0;

  get started(): number {
    return this.#started;
  }

  /** The same service, with its calls counted. */
  track<Service extends object>(service: Service): Service {
    return new Proxy(service, {
      get: (target, name): unknown => {
        const member = Reflect.get(target, name);
        return typeof member === 'function' ? (...args: unknown[]) => this.#count(member.apply(target, args)) : member;
      },
    });
  }

  /** Resolves to true once no call has run for a moment, or to false when `performance.now()` reaches `endAt`. */
  async quiet(endAt: number): Promise<boolean> {
    while (performance.now() < endAt) {
      const ended = this.#ended;
      await setTimeout(QUIET_MS);
      if (this.#started === ended) return true;
    }
    return false;
  }

  #count<Result>(result: Result): Result {
    this.#started++;
    const end = (): number => this.#ended++;
    Promise.resolve(result).then(end, end);
    return result;
  }
}
