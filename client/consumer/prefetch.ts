import { sleep } from '../waiting.ts';
import type { Inbox } from './inbox.ts';
import type { ConsumerSession } from './session.ts';
import type { Workers } from './workers.ts';

/** A pull asks for what the handlers are expected to start within this time. */
const PREFETCH_MS = 2000;
/** A message that has waited this long for a handler is released, so that another consumer can have it. */
const LONGEST_WAIT_MS = 2 * PREFETCH_MS;
const CHECK_MS = 500;
/** The longest that a pull of fair subscriptions waits for more handlers to become idle. */
const GATHER_MS = 25;

/**
 * Decides how many messages to hold ahead of the handlers. Full pulls are the cheapest, but a message that waits here
 * behind a slow job could be running on another consumer.
 */
export class Prefetch {
  readonly #member: ConsumerSession;
  readonly #inbox: Inbox;
  readonly #workers: Workers;

  constructor(member: ConsumerSession, inbox: Inbox, workers: Workers) {
    this.#member = member;
    this.#inbox = inbox;
    this.#workers = workers;
  }

  /** How many messages of a topic to pull now. It is 0 while more than half of what was prefetched is left. */
  pullSize(topic: string): number {
    const competing = this.#workers.competingTopics();
    if (competing.includes(topic)) return this.#sharedPullSize(topic, competing);
    if (!this.#inbox.hasRoomFor(topic)) return 0;
    const { pullBatchSize } = this.#inbox.settingsOf(topic);
    const workers = this.#workers;
    const perCall = workers.messagesPerCall(topic);
    const ahead = this.#ahead(topic);
    if (ahead >= pullBatchSize) return pullBatchSize;
    const ready = workers.readyMessages(topic).length;
    const forIdleHandlers = Math.max(0, workers.idleHandlers(topic) * perCall - ready);
    return forIdleHandlers > 0 || ready <= ahead / 2 ? Math.min(pullBatchSize, forIdleHandlers + ahead) : 0;
  }

  /** Topics with priorities are pulled together, as one queue, so that the server chooses among them. */
  #sharedPullSize(topic: string, topics: readonly string[]): number {
    const [inbox, workers] = [this.#inbox, this.#workers];
    const pullBatchSize = Math.max(...topics.map((each) => inbox.settingsOf(each).pullBatchSize));
    if (!inbox.hasRoomFor(topic, pullBatchSize)) return 0;
    const recent = inbox.recentTopics.map((each) => this.#ahead(each));
    const ahead = recent.length > 0 ? Math.min(pullBatchSize, ...recent) : 0;
    const ready = topics.flatMap((each) => workers.readyMessages(each)).length;
    const idle = Math.max(...topics.map((each) => workers.idleHandlers(each) * workers.messagesPerCall(each)));
    return idle > ready || ready <= ahead / 2 ? Math.min(pullBatchSize, Math.max(0, idle - ready) + ahead) : 0;
  }

  /** How many messages of a topic its handlers are expected to start within the prefetch time. */
  #ahead(topic: string): number {
    const workers = this.#workers;
    // Under `fair`, a key whose message is published later could not take its turn among messages that are already here.
    return this.#member.options.prefetch && !this.#inbox.settingsOf(topic).fair
      ? workers.pace.callsWithin(topic, PREFETCH_MS) * workers.messagesPerCall(topic)
      : 0;
  }

  /**
   * Fair subscriptions are pulled only for idle handlers. If those are quick, this waits for the others too. Otherwise the
   * first to finish would get a pull of its own, and the rest would wait for that.
   */
  async gatherHandlers(topics: readonly string[], signal: AbortSignal): Promise<void> {
    const inbox = this.#inbox;
    const isWorthWaiting = (topic: string): boolean => {
      const { fair, concurrency, pullBatchSize } = inbox.settingsOf(topic);
      if (!fair || this.#workers.pace.callsWithin(topic, GATHER_MS) < concurrency) return false;
      return this.pullSize(topic) < pullBatchSize;
    };
    const isReady = (): boolean => inbox.held.size === 0 || !topics.every(isWorthWaiting);
    if (!isReady()) await this.#member.changes.until(isReady, { ms: GATHER_MS, signal });
  }

  /** The size of a pull that is made before the subscriptions' settings are known. */
  get firstPullSize(): number {
    const { pullBatchSize, concurrency } = this.#inbox.settingsOf();
    const perCall = this.#workers.takesBatches ? (this.#member.options.handlerBatchSize ?? pullBatchSize) : 1;
    return Math.min(pullBatchSize, concurrency * perCall);
  }

  /** Until `signal` aborts, releases messages that have waited too long, as when the handlers have become slower. */
  async releaseOverdue(signal: AbortSignal): Promise<void> {
    const inbox = this.#inbox;
    while ((await this.#member.changes.until(() => inbox.waitingCount > 0, { signal })) && !signal.aborted) {
      await sleep(CHECK_MS, signal);
      for (const topic of inbox.waiting.keys()) {
        const ready = this.#workers.readyMessages(topic).filter(({ wire }) => !wire.isolated);
        const waitedMs = performance.now() - (ready[0]?.receivedMs ?? Number.POSITIVE_INFINITY);
        if (waitedMs < LONGEST_WAIT_MS && !this.#delaysHigherPriorities(topic, ready.length)) continue;
        // Otherwise the next pull would fetch them again.
        this.#workers.pace.forget(topic);
        for (const message of ready) inbox.settle(message, { verb: 'release' });
        this.#member.changes.notify();
      }
    }
  }

  /** Messages that were pulled for quicker handlers put off the next pull, which may bring a higher priority. */
  #delaysHigherPriorities(topic: string, ready: number): boolean {
    const ahead = this.#ahead(topic);
    return this.#inbox.hasPriorities && this.#workers.pace.hasSlowed && ahead > 0 && ready > ahead;
  }
}
