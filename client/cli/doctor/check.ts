import { setMaxListeners } from 'node:events';
import { describe } from '../../thrown.ts';
import { forwardAbort, sleep } from '../../waiting.ts';

const TIMEOUT_SECONDS = 30;
const POLL_MS = 1000;

export interface Check {
  readonly name: string;
  /** What to do if it fails. */
  readonly fix: string;
  /** Why it cannot run. */
  readonly skip?: string | undefined;
  readonly timeoutSeconds?: number;
  /** Throws if it fails. It may return something worth knowing. */
  run(signal: AbortSignal): Promise<unknown>;
}

export interface CheckResult {
  readonly check: string;
  readonly status: 'ok' | 'failed' | 'skipped';
  readonly detail?: string | undefined;
  readonly fix?: string;
}

/** Rejects only if `stopping` aborts. */
export async function runCheck(check: Check, stopping?: AbortSignal): Promise<CheckResult> {
  const { name, fix, skip, timeoutSeconds = TIMEOUT_SECONDS } = check;
  stopping?.throwIfAborted();
  if (skip) return { check: name, status: 'skipped', detail: skip };
  const ended = new AbortController();
  // A check may have many requests under way.
  setMaxListeners(0, ended.signal);
  const stopForwarding = forwardAbort(stopping, ended);
  const timer = setTimeout(() => ended.abort(), timeoutSeconds * 1000);
  try {
    const found = await check.run(ended.signal);
    return { check: name, status: 'ok', detail: typeof found === 'string' ? found : undefined };
  } catch (error) {
    stopping?.throwIfAborted();
    const detail = ended.signal.aborted ? `It did not succeed within ${timeoutSeconds} s.` : describe(error);
    return { check: name, status: 'failed', detail, fix };
  } finally {
    clearTimeout(timer);
    stopForwarding();
  }
}

/** Repeats `find` until it returns something. */
export async function waitFor<T>(signal: AbortSignal, find: () => Promise<T | undefined | false>): Promise<T> {
  for (;;) {
    signal.throwIfAborted();
    const found = await find();
    if (found) return found;
    await sleep(POLL_MS, signal);
  }
}

export function failIfAny(faults: readonly string[]): void {
  if (faults.length > 0) throw new Error(faults.join('; '));
}

/** The fix for a fault whose cause only the function knows. */
export function readTheLog(functionName: string): string {
  return `Read the errors of the ${functionName} function in the stack's log group. If one is an AccessDenied, look for a permissions boundary, a service control policy or a KMS key policy that blocks its role.`;
}
