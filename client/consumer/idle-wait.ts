import type { PullRequest, PullResponse } from '../../shared/contract/delivery.ts';
import { routes } from '../../shared/contract/routes.ts';
import { callRoute } from '../http/operation.ts';
import { WakeupSocket } from '../wakeups/wakeup-socket.ts';
import type { ConsumerSession } from './session.ts';

/** A consumer connects after this many empty pulls in a row, which take about two seconds. */
const IDLE_PULLS = 3;
/** A consumer that cannot take a message for this long disconnects, so that others get the wake-ups. */
const BUSY_MS = 250;
/** A wake-up that brought nothing may be for a scheduled message, and only the next pull learns when that is due. */
const AFTER_WAKEUP_MS = 1000;

/** Replaces an idle consumer's polls with wake-ups. Only an idle consumer is connected, so a busy one pays nothing. */
export class IdleWait {
  readonly #member: ConsumerSession;
  readonly #socket: WakeupSocket;
  /** The subscriptions that the connection was opened for. */
  #topics = '';
  #sent = { atMs: 0, wakeups: 0, woken: false };
  #sleptThrough = false;

  constructor(member: ConsumerSession) {
    const { connection, group, consumer, options, changes } = member;
    const input = { group, consumer, topics: options.topics };
    this.#member = member;
    this.#socket = new WakeupSocket(
      connection.transport.listen,
      (signal) => callRoute(connection, routes.createGroupTicket, input, { signal }),
      () => changes.notify(),
    );
  }

  /** Until `signal` aborts, disconnects whenever the consumer stays busy. Then it disconnects for good. */
  async run(isBusy: () => boolean, signal: AbortSignal): Promise<void> {
    const { changes } = this.#member;
    while ((await changes.until(() => this.#socket.isOpen && isBusy(), { signal })) && !signal.aborted) {
      if (!(await changes.until(() => !isBusy(), { ms: BUSY_MS, signal }))) this.#socket.close();
    }
    this.#socket.close();
  }

  /** Call this just before a pull. Returns the pull's `wakeups` field. */
  beforePull(): PullRequest['wakeups'] {
    const [isWoken, isIdle] = [this.#isWoken, this.#sleptThrough];
    this.#sent = { atMs: performance.now(), wakeups: this.#socket.count, woken: isWoken };
    this.#sleptThrough = false;
    if (!this.#socket.isOpen) return undefined;
    if (isWoken) return 'woken';
    return isIdle ? 'idle' : 'waiting';
  }

  /** Connects or disconnects, by what a pull has shown.  */
  afterPull({ subscriptions, standby }: PullResponse, { emptyPulls, isBusy }: PullOutcome): void {
    const { wakeups, lowLatency, stopWhenIdle } = this.#member.options;
    const topics = subscriptions.map(({ topic }) => topic).join();
    if (isBusy || standby || topics !== this.#topics) this.#socket.close();
    this.#topics = topics;
    if (wakeups && !lowLatency && !stopWhenIdle && !standby && !isBusy && emptyPulls >= IDLE_PULLS) this.#socket.open();
  }

  /** Waits for `pollMs`, or, if a wake-up would come, for as long as the response allows. `isOver` ends it early. */
  async wait(answer: PullResponse, pollMs: number, isOver: () => boolean, signal: AbortSignal): Promise<void> {
    const socket = this.#socket;
    const covered = socket.covers(this.#sent.atMs);
    const dueMs = (answer.pullAgainInSeconds ?? Number.POSITIVE_INFINITY) * 1000;
    const sleeps = covered && answer.pullAgainInSeconds !== undefined;
    const coveredMs = this.#sent.woken ? AFTER_WAKEUP_MS : pollMs;
    const ms = sleeps ? dueMs : Math.min(pollMs, dueMs, covered ? coveredMs : socket.uncoveredMs);
    const [wasOpen, endMs] = [socket.isOpen, performance.now() + ms];
    const hasOpened = (): boolean => !wasOpen && socket.isOpen;
    const ends = (): boolean => isOver() || this.#isWoken || (sleeps && !socket.isOpen);
    const { changes } = this.#member;
    const endedEarly = await changes.until(() => ends() || hasOpened(), { ms, signal });
    if (endedEarly && hasOpened())
      await changes.until(ends, { ms: Math.max(0, Math.min(endMs - performance.now(), socket.uncoveredMs)), signal });
    this.#sleptThrough = sleeps && !endedEarly;
  }

  /** For a server that was rolled back to a release without wake-ups. */
  disconnect(): undefined {
    this.#socket.close();
  }

  get #isWoken(): boolean {
    return this.#socket.count !== this.#sent.wakeups;
  }
}

interface PullOutcome {
  readonly emptyPulls: number;
  /** It has met a backlog, or has no room for some topic, so other members should get the wake-ups. */
  readonly isBusy: boolean;
}
