import { gaveUp, type PullRequest, type PullResponse } from '../../shared/contract/delivery.ts';
import { hasCode } from '../../shared/contract/errors.ts';
import { limits } from '../../shared/contract/limits.ts';
import { routes } from '../../shared/contract/routes.ts';
import { unavailable } from '../failure.ts';
import { callRoute } from '../http/operation.ts';
import { backoffMs, sleep } from '../waiting.ts';
import type { IdleWait } from './idle-wait.ts';
import type { Inbox } from './inbox.ts';
import type { Prefetch } from './prefetch.ts';
import type { ConsumerSession } from './session.ts';
import type { Settler } from './settler.ts';
import type { Workers } from './workers.ts';

const FIRST_IDLE_WAIT_MS = 250;
/** How soon a server that does not know a field is sent it again, since it may have been upgraded. */
const UPGRADE_CHECK_MS = 60_000;
/** Fields of a pull that release 0.1.0 refuses. */
const NEWER_FIELDS = ['reportsStarts', 'batchWindow'] as const;
type NewerField = (typeof NEWER_FIELDS)[number];

interface PullPlan {
  readonly max: number;
  /** How many messages each topic wants. It is empty until the subscriptions are known. */
  readonly sizes: ReadonlyMap<string, number>;
  /** The topics to pull, if that is not all of them. */
  readonly only?: string[] | undefined;
  /** Other topics want messages too, so their pull follows at once. */
  readonly othersWait?: boolean;
}

/** Keeps the inbox supplied with as few pulls as that takes, since each one is billed. */
export class Puller {
  readonly #member: ConsumerSession;
  readonly #inbox: Inbox;
  readonly #workers: Workers;
  readonly #settler: Settler;
  readonly #prefetch: Prefetch;
  readonly #idleWait: IdleWait;
  /** Topics whose last pull brought all that their slow handlers could take. */
  readonly #slowBacklogs = new Set<string>();
  #wasFull = false;
  #emptyPulls = 0;
  /** The inbox's `freedPlaces` when the last pull was sent. */
  #freedBeforePull = 0;
  /** The settler's `returns` when the last pull was sent. */
  #returnsBeforePull = 0;
  /** When each field that the server has refused may be sent again. */
  readonly #refusedUntilMs = new Map<NewerField, number>();

  constructor(
    member: ConsumerSession,
    inbox: Inbox,
    workers: Workers,
    settler: Settler,
    prefetch: Prefetch,
    idleWait: IdleWait,
  ) {
    this.#member = member;
    this.#inbox = inbox;
    this.#workers = workers;
    this.#settler = settler;
    this.#prefetch = prefetch;
    this.#idleWait = idleWait;
  }

  /**
   * Pulls until `signal` aborts. It retries through outages, and throws errors that no retry can fix, such as a revoked
   * key.
   */
  async run(signal: AbortSignal): Promise<void> {
    const { changes, options, report } = this.#member;
    const inbox = this.#inbox;
    const hasRoom = (): boolean => (inbox.settings.size === 0 ? inbox.held.size === 0 : this.#wanted().size > 0);
    let failures = 0;
    while ((await changes.until(hasRoom, { signal })) && !signal.aborted) {
      await this.#prefetch.gatherHandlers([...this.#wanted().keys()], signal);
      if (signal.aborted || !hasRoom()) continue;
      const plan = this.#plan();
      const { only } = plan;
      const wasIdle = inbox.held.size === 0;
      const startedMs = performance.now();
      try {
        // A message given back must be on the server before a pull can show that nothing is left.
        const mustFlush = options.stopWhenIdle && wasIdle && !this.#settler.fitsInPull;
        if (mustFlush || this.#settler.behind) await this.#settler.flush({ signal });
        const answer = await this.#pull(plan, signal);
        if (!answer) continue;
        failures = 0;
        if (plan.othersWait) continue;
        if (options.stopWhenIdle && wasIdle && answer.messages.length === 0 && !gaveUp(answer.heldBack)) return;
        await this.#rest(answer, plan, performance.now() - startedMs, signal);
      } catch (thrown) {
        if (signal.aborted) return;
        const error = unavailable('The pull failed', thrown);
        if (only && hasCode(error, 'subscription_not_found')) inbox.settings.clear();
        else if (!error.retryable) throw error;
        report(error);
        await sleep(backoffMs(++failures), signal);
      }
    }
  }

  /** The topics to pull now, each with its size. */
  #wanted(): Map<string, number> {
    const sizes = [...this.#inbox.settings.keys()].map((topic) => [topic, this.#prefetch.pullSize(topic)] as const);
    return new Map(sizes.filter(([, size]) => size > 0));
  }

  #plan(): PullPlan {
    const wanted = this.#wanted();
    if (wanted.size === 0) return { max: this.#prefetch.firstPullSize, sizes: wanted };
    const max = Math.max(...wanted.values());
    // In a pull that is sized for a quicker topic, most of a slow topic's messages would have to be given back.
    const slow = [...wanted].find(([topic, size]) => size < max && this.#slowBacklogs.has(topic));
    if (slow) return { max: slow[1], sizes: new Map([slow]), only: [slow[0]], othersWait: true };
    return { max, sizes: wanted, only: wanted.size < this.#inbox.settings.size ? [...wanted.keys()] : undefined };
  }

  /** Returns undefined if the request was refused, and can be made again at once in another form. */
  async #pull(plan: PullPlan, signal: AbortSignal): Promise<PullResponse | undefined> {
    const { max, only, othersWait } = plan;
    const { connection, group, consumer, session, options, changes, receiptLimit } = this.#member;
    const { held } = this.#inbox;
    // A poll that leaves topics out is short, because they will soon want more.
    const waitSeconds =
      options.lowLatency && !options.stopWhenIdle && !othersWait ? (only ? 1 : limits.waitSeconds) : 0;
    const acks = this.#settler.takeAcks(waitSeconds > 0);
    this.#freedBeforePull = this.#inbox.freedPlaces;
    this.#returnsBeforePull = this.#settler.returns;
    const request = {
      ...{ group, consumer, session, max, waitSeconds },
      leaseSeconds: options.leaseSeconds,
      topics: only ?? options.topics,
      ack: acks.length > 0 ? acks.map(({ receipt }) => receipt) : undefined,
      reportsStarts: this.#maySend('reportsStarts') || undefined,
      batchWindow: this.#maySend('batchWindow') ? this.#batchWindow(max) : undefined,
      wakeups: this.#idleWait.beforePull(),
      report: this.#workers.report(),
    };
    const blockedBeforeMs = this.#workers.blockedMs;
    const answered = new AbortController();
    if (waitSeconds > 0 && held.size > 0) {
      // No pull can carry acks while this one waits, and a busy key's next message is waiting for them.
      void changes
        .until(() => held.size === 0 || this.#hasFreedKey, { signal: answered.signal })
        .then((drained) => drained && this.#settler.sendWithin(0));
    }
    try {
      const answer = await callRoute(connection, routes.pull, request, { signal });
      this.#settler.confirm(acks, answer.stale);
      // The response may have waited unread for as long as handlers blocked the event loop.
      this.#receive(plan, answer, performance.now() - (this.#workers.blockedMs - blockedBeforeMs));
      this.#workers.advance();
      return answer;
    } catch (error) {
      this.#settler.putBack(acks);
      if (receiptLimit.lowerAfter(error, acks.length)) return undefined;
      if (request.wakeups && hasCode(error, 'invalid_request') && error.field === 'wakeups')
        return this.#idleWait.disconnect();
      const refused = NEWER_FIELDS.find((field) => hasCode(error, 'invalid_request') && error.field === field);
      if (!refused || !request[refused]) throw error;
      this.#refusedUntilMs.set(refused, performance.now() + UPGRADE_CHECK_MS);
      return undefined;
    } finally {
      answered.abort();
    }
  }

  get #hasFreedKey(): boolean {
    return this.#inbox.freedPlaces > this.#freedBeforePull;
  }

  #maySend(field: NewerField): boolean {
    return performance.now() >= (this.#refusedUntilMs.get(field) ?? 0);
  }

  /** A batch handler waits for a full call, and any other for a full pull. */
  #batchWindow(max: number): PullRequest['batchWindow'] {
    const { batchWindowSeconds: seconds, handlerBatchSize, stopWhenIdle } = this.#member.options;
    const { takesBatches } = this.#workers;
    const known = [...this.#inbox.settings.values()];
    const mayWait =
      known.length > 0 ? known.some((each) => each.batchWindowSeconds > 0) : takesBatches && seconds !== 0;
    return mayWait && !stopWhenIdle ? { seconds, messages: takesBatches ? handlerBatchSize : max } : undefined;
  }

  #receive({ max, sizes }: PullPlan, answer: PullResponse, renewedMs: number): void {
    const inbox = this.#inbox;
    const { messages } = answer;
    inbox.follow(answer);
    const kept = new Map<string, number>();
    for (const [topic, { pullBatchSize }] of inbox.settings) {
      const size = sizes.get(topic) ?? this.#prefetch.pullSize(topic);
      const isSlow = size < pullBatchSize;
      kept.set(topic, isSlow || !sizes.has(topic) ? size : max);
      if (isSlow && messages.filter((message) => message.topic === topic).length >= Math.max(1, size))
        this.#slowBacklogs.add(topic);
      else if (sizes.has(topic)) this.#slowBacklogs.delete(topic);
    }
    const limitOf = (topic: string): number => kept.get(topic) ?? max;
    const isFull = messages.length >= max && max >= inbox.settingsOf(messages[0]?.topic).pullBatchSize;
    inbox.receive(messages, { limitOf, backlogged: isFull || this.#wasFull, renewedMs });
    this.#wasFull = isFull;
  }

  /**
   * After a full pull there is probably more, so the next follows at once. Otherwise it waits, longer each time up to
   * the idle wait or as a filling batch or a rate limit needs, or until the handlers have finished, so that it carries their acks.
   */
  async #rest(answer: PullResponse, { max, only }: PullPlan, tookMs: number, signal: AbortSignal): Promise<void> {
    const { messages, standby, batchReadyInSeconds, retryAfterSeconds } = answer;
    const { options, changes } = this.#member;
    const { held, settings, waiting } = this.#inbox;
    const isAllLimited = retryAfterSeconds !== undefined && settings.size === 1;
    this.#emptyPulls =
      messages.length > 0 || batchReadyInSeconds !== undefined || isAllLimited ? 0 : this.#emptyPulls + 1;
    this.#idleWait.afterPull(answer, { emptyPulls: this.#emptyPulls, isBusy: this.#wasFull || only !== undefined });
    if (messages.length >= max) return;
    const limitedMs = (retryAfterSeconds ?? Number.POSITIVE_INFINITY) * 1000;
    if (isAllLimited) return sleep(limitedMs, signal);
    const followed = settings.size > 0 ? [...settings.values()] : [this.#inbox.settingsOf()];
    const idleMs = 1000 * Math.min(...followed.map(({ idleWaitSeconds }) => idleWaitSeconds));
    const waitMs = standby ? idleMs : Math.min(idleMs, FIRST_IDLE_WAIT_MS * 2 ** this.#emptyPulls);
    // A long poll has done its waiting on the server, unless it came back at once.
    const ms = options.lowLatency ? (messages.length > 0 ? FIRST_IDLE_WAIT_MS / 10 : waitMs - tookMs) : waitMs;
    const busy = held.size > 0;
    const supplied = [...settings.keys()].filter((topic) => this.#prefetch.pullSize(topic) === 0);
    const hasRunOut = (topic: string): boolean => !waiting.get(topic)?.size && this.#prefetch.pullSize(topic) > 0;
    const finished = (): boolean => (busy && held.size === 0) || this.#hasFreedKey || supplied.some(hasRunOut);
    // The time to come back is out of date once a message is given back, and in a broadcast group no wake-up says so.
    const isOutdated = (): boolean =>
      answer.pullAgainInSeconds !== undefined && this.#settler.returns !== this.#returnsBeforePull;
    // Each message that joins a filling batch may send a wake-up, so those are ignored.
    if (batchReadyInSeconds !== undefined)
      await changes.until(finished, { ms: Math.min(limitedMs, batchReadyInSeconds * 1000), signal });
    else if (ms > 0)
      await this.#idleWait.wait(answer, Math.min(limitedMs, ms), () => finished() || isOutdated(), signal);
  }
}
