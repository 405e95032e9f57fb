const FIRST_BACKOFF_MS = 200;
const LONGEST_BACKOFF_MS = 10_000;
/** A rate limit may be raised meanwhile. */
const LONGEST_RATE_LIMIT_WAIT_MS = 30_000;
const JITTER_PER_REFUSAL_MS = 100;

/** Resolves, and never rejects, after `ms` or as soon as `signal` aborts. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await new Changes().until(() => false, { ms, signal });
}

/** How long to wait after this many failures in a row. The jitter keeps clients from returning in step. */
export function backoffMs(failures: number): number {
  return Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (failures - 1)) * (0.5 + Math.random() / 2);
}

/** How long to wait for a topic's rate limit. The more often others came first, the wider the clients spread out. */
export function rateLimitWaitMs(retryAfterSeconds: number, refusals: number): number {
  const jitterMs = Math.min(LONGEST_BACKOFF_MS, JITTER_PER_REFUSAL_MS * refusals) * Math.random();
  return Math.min(LONGEST_RATE_LIMIT_WAIT_MS, retryAfterSeconds * 1000) + jitterMs;
}

/** A condition variable: whoever changes the state calls `notify`, and waiters test their condition again. */
export class Changes {
  readonly #waiters = new Set<() => void>();

  notify(): void {
    for (const waiter of this.#waiters) waiter();
  }

  /** Resolves true once `condition` has held, or false if `ms` pass or `signal` aborts first. */
  until(condition: () => boolean, { ms, signal }: { ms?: number; signal?: AbortSignal } = {}): Promise<boolean> {
    if (condition()) return Promise.resolve(true);
    if (signal?.aborted) return Promise.resolve(false);
    return new Promise((resolve) => {
      const end = (met: boolean): void => {
        clearTimeout(timer);
        detach();
        this.#waiters.delete(test);
        resolve(met);
      };
      const giveUp = (): void => end(false);
      const test = (): void => {
        if (condition()) end(true);
      };
      const timer = ms === undefined ? undefined : setTimeout(giveUp, ms);
      const detach = onAbort(signal, giveUp);
      this.#waiters.add(test);
    });
  }
}

/** Aborts `controller` when `signal` aborts, until the returned function is called. */
export function forwardAbort(signal: AbortSignal | undefined, controller: AbortController): () => void {
  const abort = (): void => controller.abort(signal?.reason);
  if (signal?.aborted) abort();
  return onAbort(signal, abort);
}

const abortCallbacks = new WeakMap<AbortSignal, Set<() => void>>();

function runAbortCallbacks(this: AbortSignal): void {
  for (const callback of abortCallbacks.get(this) ?? []) callback();
}

/** Callbacks share one listener, since Node warns of a leak when a signal has more than ten. Returns their removal. */
function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (!signal) return () => undefined;
  const callbacks = abortCallbacks.get(signal) ?? new Set();
  if (callbacks.size === 0) signal.addEventListener('abort', runAbortCallbacks);
  abortCallbacks.set(signal, callbacks.add(callback));
  return () => {
    callbacks.delete(callback);
    if (callbacks.size === 0) signal.removeEventListener('abort', runAbortCallbacks);
  };
}
