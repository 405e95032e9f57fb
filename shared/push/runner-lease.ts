import type { Context } from '../context/context.ts';
import { randomId } from '../lib/random.ts';
import { type PushProgress, type PushRecord, pushRecords } from '../storage/push.ts';

/** The runner waits for work that is due within this time. For later work, the push job starts a new runner. */
export const SOON_MS = 75_000;
/** A lease outlasts the longest call by this, and is renewed once less than `RENEW_BELOW_MS` of that is left. */
const SPARE_MS = 15_000;
const RENEW_BELOW_MS = 10_000;
/** How far the clocks of two functions may differ. */
export const SKEW_MS = 3000;
const SUCCESSOR_TICK_MS = 500;
const RECORD_MS = 90 * 86_400_000;
/** The quiet time of a wake-up that states none. Release 0.1.0 sends no other for this long. */
export const UNSTATED_QUIET_MS = 1000;
const NOT_WOKEN = { woken: undefined, wokenQuietMs: undefined } as const;

/** The quiet time of the wake-ups that the holder has yet to handle, or undefined if there are none. */
function flaggedQuietMs({ woken, wokenQuietMs }: PushRecord): number | undefined {
  return woken ? (wokenQuietMs ?? UNSTATED_QUIET_MS) : undefined;
}

/** Whether a wake-up would start a runner, rather than only notify one that is already running. */
export function needsRunner(record: PushRecord | undefined, now: number): boolean {
  return !record?.lease || record.lease.until <= now || record.lease.windsUpAt - now <= SOON_MS;
}

/**
 * One invocation's lease on a push group. Only the holder calls the target, so the concurrency and rate limits apply to
 * the whole group. Every call ends before the lease does, so the limits hold even if the holder freezes or crashes.
 * Messages have their own leases, and their delivery does not depend on this one.
 */
export class RunnerLease {
  readonly #context: Context;
  readonly #groupId: string;
  readonly #holder: string;
  readonly #windsUpAt: number;
  #record: PushRecord | undefined;
  #quietMs: number;

  constructor(context: Context, groupId: string, windsUpAt: number, quietMs: number) {
    this.#quietMs = quietMs;
    this.#context = context;
    this.#groupId = groupId;
    this.#holder = randomId(context.random);
    this.#windsUpAt = windsUpAt;
  }

  /** For how long the senders of the wake-ups that it is handling may publish without sending another. */
  get quietMs(): number {
    return this.#quietMs;
  }

  /**
   * Takes the lease and returns the previous holder's progress, or else flags a wake-up for the current holder. If the
   * holder is nearly out of time, this invocation waits to take over, so that the function never needs to invoke
   * itself.
   */
  async take(callMs: number): Promise<PushProgress | undefined> {
    const { clock, stopping } = this.#context;
    for (let waited = false; ; waited = true) {
      await this.#change((current, now) => {
        if (!current?.lease || current.lease.until <= now) {
          // Wake-ups may have gone to a holder that died, and none is flagged while a successor waits.
          if (waited || current?.lease) this.#quietMs = Math.max(this.#quietMs, UNSTATED_QUIET_MS);
          return { ...current, ...NOT_WOKEN, lease: this.#lease(now + callMs + SPARE_MS), successor: undefined };
        }
        if (current.lease.holder === this.#holder || current.successor) return current;
        if (needsRunner(current, now)) return { ...current, successor: this.#holder };
        const isFlagged = (flaggedQuietMs(current) ?? -1) >= this.#quietMs;
        return isFlagged ? current : { ...current, woken: true, wokenQuietMs: this.#quietMs };
      });
      if (this.#isHeld && waited) this.#context.logEvent('push runner lease taken over');
      if (this.#isHeld) return this.#record;
      if (this.#record?.successor !== this.#holder || stopping.aborted) return undefined;
      await clock.sleep(SUCCESSOR_TICK_MS, stopping);
    }
  }

  /** Whether it should start no more calls. */
  get isOver(): boolean {
    const { clock, stopping } = this.#context;
    return !this.#isHeld || this.#record?.successor !== undefined || clock.now() >= this.#windsUpAt || stopping.aborted;
  }

  covers(callMs: number): boolean {
    return this.#isHeld && this.#leftMs > callMs + SKEW_MS;
  }

  /** Renews the lease and saves the progress, if the lease needs it or `urgent` says so. */
  async renew(callMs: number, progress: PushProgress, urgent: boolean): Promise<void> {
    if (!urgent && this.#leftMs > callMs + RENEW_BELOW_MS) return;
    await this.#change((current, now) =>
      current?.lease?.holder === this.#holder
        ? { ...current, ...progress, lease: this.#lease(Math.max(current.lease.until, now + callMs + SPARE_MS)) }
        : current,
    );
  }

  /** Releases the lease, unless a wake-up has arrived and `mayGoOn` is set. Returns whether it released the lease. */
  async end(progress: PushProgress, mayGoOn: boolean): Promise<boolean> {
    // After a lost response, the edit may see its own earlier result, in which `woken` is already cleared.
    let quietMs: number | undefined;
    // With sparse traffic, no other invocation has flagged the record.
    const likely = this.#quietMs === 0 ? this.#record : undefined;
    await this.#change((current) => {
      if (current?.lease?.holder !== this.#holder) return current;
      if (mayGoOn) quietMs = flaggedQuietMs(current) ?? quietMs;
      return { ...current, ...progress, ...NOT_WOKEN, lease: quietMs === undefined ? undefined : current.lease };
    }, likely);
    this.#quietMs = quietMs ?? UNSTATED_QUIET_MS;
    return !this.#isHeld;
  }

  get #isHeld(): boolean {
    return this.#record?.lease?.holder === this.#holder;
  }

  get #leftMs(): number {
    return (this.#record?.lease?.until ?? 0) - this.#context.clock.now();
  }

  #lease(until: number): PushRecord['lease'] {
    return { holder: this.#holder, until, windsUpAt: this.#windsUpAt };
  }

  async #change(
    edit: (current: PushRecord | undefined, now: number) => Omit<PushRecord, 'expiresAt'> | undefined,
    likely?: PushRecord,
  ): Promise<void> {
    const editAndKeep = (current: PushRecord | undefined): PushRecord | undefined => {
      const now = this.#context.clock.now();
      const edited = edit(current, now);
      return edited === current ? current : { ...edited, expiresAt: now + RECORD_MS };
    };
    this.#record = await pushRecords.change(this.#context, this.#groupId, editAndKeep, likely);
  }
}
