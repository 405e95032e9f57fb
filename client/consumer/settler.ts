import { HeadraceError, hasCode } from '../../shared/contract/errors.ts';
import { routes } from '../../shared/contract/routes.ts';
import { deepEqual } from '../../shared/lib/deep-equal.ts';
import { Expiring } from '../expiring.ts';
import { unavailable } from '../failure.ts';
import { callRoute } from '../http/operation.ts';
import { backoffMs, Changes, sleep } from '../waiting.ts';
import type { Outcome } from './delivery.ts';
import type { ConsumerSession } from './session.ts';

/** What the queue is told of a message: its outcome, or that a handler has started on its last attempt. */
type Notice = Outcome | { readonly verb: 'start' };

export interface Settlement {
  readonly receipt: string;
  readonly outcome: Notice;
  /** Whether the queue recorded the outcome, once that is known. */
  recorded?: boolean;
  /** Whether a handler is waiting to learn that. */
  awaited?: boolean;
}

const LONGEST_ACK_DELAY_MS = 500;
/** Long enough for the failures of one burst to share a request. */
const RETURN_DELAY_MS = 20;
const MOST_RETURNS_QUEUED = 50;

/**
 * Sends messages' outcomes to the queue. Acks wait up to half a second, to be sent with a pull. Other outcomes are sent
 * one request at a time, grouped by outcome, because concurrent writes to one lease conflict on the server.
 */
export class Settler {
  /** How many nacks and releases have been sent. Each changes when the queue next has work. */
  returns = 0;
  readonly #member: ConsumerSession;
  readonly #onStale: () => void;
  readonly #changes = new Changes();
  readonly #abandon = new AbortController();
  readonly #loop: Promise<void>;
  /** Acks that another request is carrying. */
  readonly #carried = new Set<Settlement>();
  /** Set once the server has refused the field `error`, as release 0.1.0 does. */
  readonly #omitsErrors = new Expiring<true>();
  #queued: Settlement[] = [];
  #dueMs = Number.POSITIVE_INFINITY;
  #sending = false;
  #closing = false;

  constructor(member: ConsumerSession, onStale: () => void) {
    this.#member = member;
    this.#onStale = onStale;
    this.#loop = this.#run();
  }

  add(receipt: string, outcome: Notice): Settlement {
    const settlement = { receipt, outcome };
    const ackDelayMs = Math.min(LONGEST_ACK_DELAY_MS, this.#member.options.leaseSeconds * 200);
    this.#queued.push(settlement);
    this.sendWithin(outcome.verb === 'ack' ? ackDelayMs : RETURN_DELAY_MS);
    return settlement;
  }

  sendSoon(): void {
    this.sendWithin(RETURN_DELAY_MS);
  }

  sendWithin(ms: number): void {
    const dueMs = performance.now() + ms;
    if (this.#queued.length === 0 || dueMs >= this.#dueMs) return;
    this.#dueMs = dueMs;
    this.#changes.notify();
  }

  async recorded(settlement: Settlement): Promise<boolean> {
    settlement.awaited = true;
    this.sendWithin(0);
    await this.#changes.until(() => settlement.recorded !== undefined || this.#abandon.signal.aborted);
    return settlement.recorded ?? false;
  }

  /**
   * Takes the acks for a pull to carry. The caller must pass them to `confirm` or `putBack`. A long poll gets none
   * while a handler awaits one, since the handler would then wait for the whole poll.
   */
  takeAcks(isLongPoll = false): Settlement[] {
    if (isLongPoll && this.#queued.some(({ awaited, outcome }) => awaited && outcome.verb === 'ack')) return [];
    const acks = this.#take({ verb: 'ack' });
    for (const ack of acks) this.#carried.add(ack);
    return acks;
  }

  /**
   * Reports starts in a request of their own, which carries the acks too, and tries only once. Returns the stale
   * receipts, or undefined if it failed.
   */
  async startNow(
    receipts: string[],
    call: { signal: AbortSignal; timeoutSeconds: number },
  ): Promise<string[] | undefined> {
    const { connection, group, receiptLimit, report } = this.#member;
    const acks = this.takeAcks();
    try {
      const request = { group, receipts, ack: acks.map(({ receipt }) => receipt) };
      const { stale } = await callRoute(connection, routes.start, request, call);
      this.confirm(acks, stale);
      return stale;
    } catch (error) {
      this.putBack(acks);
      const tooLarge = receiptLimit.lowerAfter(error, receipts.length + acks.length);
      if (!tooLarge && !call.signal.aborted) report(unavailable('The start failed', error));
      return undefined;
    }
  }

  /** Sends now what would fall due within `aheadMs`, and waits for that. */
  async catchUp(aheadMs: number, wait: { ms: number; signal: AbortSignal }): Promise<void> {
    // A pull may not get to send its acks before the next block, and may then wait long. Repeating an ack is harmless.
    if (aheadMs >= LONGEST_ACK_DELAY_MS) this.putBack([...this.#carried]);
    if (this.#sending || this.#dueMs <= performance.now() + aheadMs) await this.flush(wait);
  }

  confirm(settlements: readonly Settlement[], staleReceipts: readonly string[]): void {
    const stale = new Set(staleReceipts);
    for (const settlement of settlements) {
      // Looking a receipt up hashes it, even in an empty set.
      settlement.recorded ||= stale.size === 0 || !stale.has(settlement.receipt);
      this.#carried.delete(settlement);
    }
    this.#changes.notify();
    if (settlements.some(({ recorded, outcome }) => !recorded && outcome.verb === 'ack')) this.#onStale();
  }

  putBack(settlements: readonly Settlement[]): void {
    for (const settlement of settlements) this.#carried.delete(settlement);
    this.#queued = [...new Set([...settlements.filter(({ recorded }) => recorded === undefined), ...this.#queued])];
    this.sendWithin(0);
  }

  /** Whether failures are piling up, as they can when each has a reason of its own and so takes a request. */
  get behind(): boolean {
    return this.#queued.filter(({ outcome }) => outcome.verb !== 'ack').length > MOST_RETURNS_QUEUED;
  }

  /** Whether the next pull can carry everything that the queue has not recorded yet. */
  get fitsInPull(): boolean {
    const fits = this.#queued.length <= this.#member.receiptLimit.value;
    return fits && !this.#sending && this.#queued.every(({ outcome }) => outcome.verb === 'ack');
  }

  /** Sends everything now, and resolves true if that is done before the wait ends. */
  flush(wait: { ms?: number; signal?: AbortSignal }): Promise<boolean> {
    this.sendWithin(0);
    return this.#changes.until(() => this.#queued.length === 0 && !this.#sending, wait);
  }

  /** Flushes for at most `ms`, and stops. */
  async close(ms: number): Promise<void> {
    this.#closing = true;
    const flushed = await this.flush({ ms });
    this.#abandon.abort();
    await this.#loop;
    this.#changes.notify();
    if (flushed) return;
    const detail = `The consumer stopped before it could settle ${this.#queued.length} messages, which will come again`;
    this.#member.report(new HeadraceError('unavailable', detail));
  }

  async #run(): Promise<void> {
    const { signal } = this.#abandon;
    let failures = 0;
    while (!signal.aborted) {
      const dueMs = this.#dueMs;
      const ms = Number.isFinite(dueMs) ? dueMs - performance.now() : undefined;
      if (ms === undefined || ms > 0) {
        await this.#changes.until(() => this.#dueMs !== dueMs, { ms, signal });
        continue;
      }
      failures = (await this.#sendSome(signal)) ? 0 : failures + 1;
      if (failures > 0) await sleep(backoffMs(failures), signal);
    }
  }

  /** Oldest first, so that the release of a key's later messages never precedes the outcome of its earlier one. */
  async #sendSome(signal: AbortSignal): Promise<boolean> {
    const { connection, group, receiptLimit, report } = this.#member;
    // When time is short acks go first, since losing one repeats work that is done.
    const ack = this.#closing ? this.#queued.find(({ outcome }) => outcome.verb === 'ack') : undefined;
    const outcome = (ack ?? this.#queued[0])?.outcome ?? { verb: 'ack' };
    const settlements = this.#take(outcome);
    const receipts = settlements.map(({ receipt }) => receipt);
    const { verb, ...details } =
      'error' in outcome && this.#omitsErrors.get() ? { ...outcome, error: undefined } : outcome;
    this.#sending = true;
    try {
      const { stale } = await callRoute(connection, routes[verb], { group, receipts, ...details }, { signal });
      this.confirm(settlements, stale);
      if (verb === 'nack' || verb === 'release') {
        this.returns++;
        this.#member.changes.notify();
      }
      return true;
    } catch (thrown) {
      const refusesErrors = hasCode(thrown, 'invalid_request') && thrown.field === 'error' && !this.#omitsErrors.get();
      if (refusesErrors) this.#omitsErrors.set(true);
      if (refusesErrors || receiptLimit.lowerAfter(thrown, settlements.length)) {
        this.putBack(settlements);
        return true;
      }
      const error = unavailable(`The ${verb} failed`, thrown);
      if (!signal.aborted) report(error);
      if (error.retryable) this.putBack(settlements);
      else this.confirm(settlements, receipts);
      return !error.retryable;
    } finally {
      this.#sending = false;
      this.#changes.notify();
    }
  }

  #take(outcome: Notice): Settlement[] {
    const limit = this.#member.receiptLimit.value;
    const taken: Settlement[] = [];
    this.#queued = this.#queued.filter((settlement) => {
      const alike =
        settlement.outcome.verb === outcome.verb && (outcome.verb === 'ack' || deepEqual(settlement.outcome, outcome));
      if (!alike || taken.length === limit) return true;
      taken.push(settlement);
      return false;
    });
    if (this.#queued.length === 0) this.#dueMs = Number.POSITIVE_INFINITY;
    return taken;
  }
}
