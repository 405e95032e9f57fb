import { HeadraceError } from '../../shared/contract/errors.ts';
import type { MemberReport } from '../../shared/contract/members.ts';
import { sleep } from '../waiting.ts';
import { type ConsumerHandler, Delivery, type Outcome } from './delivery.ts';
import { BlockingMonitor, doneOrNextTurn } from './event-loop.ts';
import { HandlerCall } from './handler-call.ts';
import { HandlerPace } from './handler-pace.ts';
import type { HeldMessage, Inbox } from './inbox.ts';
import { longestRequestWaitSeconds } from './options.ts';
import { inPriorityOrder, sharedConcurrency } from './priorities.ts';
import type { ConsumerSession } from './session.ts';
import type { Settler } from './settler.ts';
import { StartReporter } from './start-reporter.ts';
import { typedHandler } from './typed-handler.ts';

export interface Work {
  readonly handler: ConsumerHandler<Delivery[]>;
  /** Whether the handler takes the subscription's `handlerBatchSize` messages at a time, or one. */
  readonly batches: boolean;
  /** Whether a call of the handler, made now, gives its messages to code that they could crash. By default it does. */
  readonly countsAsStart?: () => boolean;
}

interface Running {
  readonly topic: string;
  readonly messages: readonly HeldMessage[];
  readonly startedMs: number;
  readonly call: HandlerCall;
}

type RenewAhead = (aheadMs: number, wait: { ms: number; signal: AbortSignal }) => Promise<void>;

/** Runs handlers: as many as the settings allow, one at a time for each ordering key, and an isolated message alone. */
export class Workers {
  readonly running = new Set<Running>();
  readonly pace = new HandlerPace();
  readonly #member: ConsumerSession;
  readonly #inbox: Inbox;
  readonly #settler: Settler;
  readonly #work: Work;
  readonly #stop: AbortSignal;
  readonly #busyKeys = new Set<string | undefined>();
  readonly #counts = { handled: 0, failed: 0 };
  readonly #renewAhead: RenewAhead;
  readonly #starts: StartReporter;
  readonly #blocking = new BlockingMonitor(() => this.running.size > 0);
  #dispatching = false;

  constructor(
    member: ConsumerSession,
    inbox: Inbox,
    settler: Settler,
    work: Work,
    stop: AbortSignal,
    renewAhead: RenewAhead,
  ) {
    this.#member = member;
    this.#inbox = inbox;
    this.#settler = settler;
    this.#work = work;
    this.#stop = stop;
    this.#renewAhead = renewAhead;
    this.#starts = new StartReporter(member, inbox, settler, stop, work.countsAsStart);
  }

  report(): MemberReport {
    const [oldest] = this.running;
    const oldestHandlerSeconds = oldest && Math.round(performance.now() - oldest.startedMs) / 1000;
    const buffered = this.#inbox.waitingCount;
    return { handlersRunning: this.running.size, oldestHandlerSeconds, buffered, ...this.#counts };
  }

  get blockedMs(): number {
    return this.#blocking.totalMs;
  }

  /** Starts what can start. Whoever changes the inbox calls it. */
  advance(): void {
    if (!this.#dispatching) void this.#dispatch();
    this.#member.changes.notify();
  }

  get takesBatches(): boolean {
    return this.#work.batches;
  }

  messagesPerCall(topic: string): number {
    return this.#work.batches ? this.#inbox.settingsOf(topic).handlerBatchSize : 1;
  }

  idleHandlers(topic: string): number {
    const inbox = this.#inbox;
    const { concurrency } = inbox.settingsOf(topic);
    if (!inbox.hasPriorities) return concurrency - this.#busyHandlers(topic);
    return Math.min(concurrency - this.#runningFor(topic), sharedConcurrency(inbox) - this.running.size);
  }

  /** The topics that compete for the next free handler, by their priorities. One that is at its own limit does not. */
  competingTopics(): string[] {
    const inbox = this.#inbox;
    if (!inbox.hasPriorities) return [];
    const shared = sharedConcurrency(inbox);
    return [...inbox.settings].flatMap(([topic, { concurrency }]) =>
      concurrency === shared || this.#runningFor(topic) < concurrency ? [topic] : [],
    );
  }

  /** The waiting messages that need only a free handler. No other consumer could take those behind a running key. */
  readyMessages(topic: string): HeldMessage[] {
    const waiting = [...(this.#inbox.waiting.get(topic) ?? [])];
    return waiting.filter(({ orderingKey }) => orderingKey === undefined || !this.#busyKeys.has(orderingKey));
  }

  /** Once the consumer has been stopped: tells the running handlers, and waits for them until `drainSeconds` are over. */
  async drain(): Promise<void> {
    const { changes, options } = this.#member;
    const isDrained = (): boolean => this.running.size === 0;
    for (const { call } of this.running) call.announceStop();
    await changes.until(isDrained, { ms: options.drainSeconds && options.drainSeconds * 1000 });
    for (const { call } of this.running) call.abandon();
    await changes.until(isDrained);
    this.#blocking.stop();
  }

  /**
   * Starts one handler at a time, and the next only when that one has ended or is waiting for I/O. Handlers that were
   * started together could block the event loop one after another, with no chance to renew a lease in between.
   */
  async #dispatch(): Promise<void> {
    this.#dispatching = true;
    while (!this.#stop.aborted) {
      const blockedMs = this.#blocking.takeLongestMs();
      if (blockedMs > 0) await this.#catchUp(blockedMs);
      const running = this.#takeNext();
      if (!running) break;
      const { topic, messages } = running;
      // Everything else is settled first, so that nothing shares the blame if the process dies.
      if (messages[0]?.wire.isolated) await this.#settler.flush({ signal: this.#stop });
      const isAlone = this.running.size === 1;
      if (isAlone && messages.some(({ wire }) => wire.needsStart)) await this.#starts.reportFirst(topic, messages);
      const nowMs = performance.now();
      for (const message of messages) {
        if (this.#stop.aborted || !this.#isLeased(message, nowMs) || this.#hasExpired(message))
          this.#inbox.settle(message, { verb: 'release' });
      }
      this.#blocking.watch();
      await doneOrNextTurn(this.#run(running));
      this.#member.changes.notify();
    }
    this.#dispatching = false;
  }

  /** The next handler may block for as long as the last did, so what would fall due meanwhile is sent before it. */
  async #catchUp(blockedMs: number): Promise<void> {
    const wait = { ms: longestRequestWaitSeconds(this.#member.options) * 1000, signal: this.#stop };
    await Promise.all([sleep(0), this.#settler.catchUp(blockedMs, wait), this.#renewAhead(blockedMs, wait)]);
  }

  /** Chooses the messages of the next handler, and counts it as running. */
  #takeNext(): Running | undefined {
    const { waiting, isolated } = this.#inbox;
    const [oldest] = this.running;
    if (this.#stop.aborted || oldest?.messages[0]?.wire.isolated) return undefined;
    for (const [topic, queue] of this.#inbox.hasPriorities ? inPriorityOrder(this.#inbox) : waiting) {
      const messages = queue.size > 0 && this.idleHandlers(topic) > 0 ? this.#choose(topic, queue) : [];
      if (messages.length === 0) continue;
      // The topic goes to the back, so that a busy one cannot keep the others from a shared limit.
      waiting.delete(topic);
      waiting.set(topic, queue);
      return this.#take(topic, messages);
    }
    return isolated && !oldest && this.#isLeased(isolated) ? this.#take(isolated.wire.topic, [isolated]) : undefined;
  }

  #take(topic: string, messages: readonly HeldMessage[]): Running {
    const running = { topic, messages, startedMs: performance.now(), call: new HandlerCall() };
    this.running.add(running);
    for (const message of messages) {
      this.#inbox.stopWaiting(message);
      this.#busyKeys.add(message.orderingKey);
    }
    return running;
  }

  /** The handlers that count towards a topic's limit. The consumer's own `concurrency` is shared by all topics. */
  #busyHandlers(topic: string): number {
    const isShared = this.#member.options.concurrency !== undefined || this.#inbox.hasPriorities;
    return isShared ? this.running.size : this.#runningFor(topic);
  }

  #runningFor(topic: string): number {
    let busy = 0;
    for (const handler of this.running) if (handler.topic === topic) busy++;
    return busy;
  }

  /** A message whose lease may have run out is not started until a renewal shows that it is still this consumer's. */
  #isLeased(message: HeldMessage, nowMs = performance.now()): boolean {
    return nowMs - message.renewedMs < this.#member.options.leaseSeconds * 1000;
  }

  /**
   * A message that expires while it waits here is released, and the queue then counts it. The queue's time at the pull
   * follows from the end of the lease, so this machine's clock need not be right.
   */
  #hasExpired({ wire, receivedMs }: HeldMessage): boolean {
    if (!wire.expiresAt) return false;
    const pulledAt = Date.parse(wire.leaseExpiresAt) - this.#member.options.leaseSeconds * 1000;
    return pulledAt + performance.now() - receivedMs >= Date.parse(wire.expiresAt);
  }

  #choose(topic: string, queue: ReadonlySet<HeldMessage>): HeldMessage[] {
    const size = this.messagesPerCall(topic);
    const chosen: HeldMessage[] = [];
    const passed = new Set<string | undefined>();
    const nowMs = performance.now();
    for (const message of queue) {
      const { orderingKey } = message;
      if (orderingKey !== undefined && (this.#busyKeys.has(orderingKey) || passed.has(orderingKey))) continue;
      if (message.wire.isolated || !this.#isLeased(message, nowMs)) passed.add(orderingKey);
      else if (chosen.push(message) === size) break;
    }
    return chosen;
  }

  async #run(running: Running): Promise<void> {
    const held = running.messages.filter((message) => this.#inbox.held.has(message));
    const cancelReport = this.#starts.reportLater(held);
    if (held.length > 0) {
      const { topic } = running;
      const startedMs = performance.now();
      const busyAtStart = this.#busyHandlers(topic);
      const outcome = await this.#handle(running, held);
      this.pace.record(topic, performance.now() - startedMs, Math.max(busyAtStart, this.#busyHandlers(topic)));
      cancelReport();
      for (const message of held) {
        this.#inbox.settle(message, outcome);
        const verb = message.settlement?.outcome.verb;
        if (verb === 'ack') this.#counts.handled++;
        else if (verb === 'nack' || verb === 'reject') this.#counts.failed++;
      }
    }
    for (const { orderingKey } of running.messages) this.#busyKeys.delete(orderingKey);
    this.running.delete(running);
    this.advance();
  }

  #handle({ topic, call }: Running, messages: readonly HeldMessage[]): Promise<Outcome> {
    const onLost = (): void => call.cancel(new HeadraceError('conflict', 'The lease was lost to a seek or an expiry'));
    const deliveries = messages.map((message) => {
      message.onLost = onLost;
      return new Delivery(message.wire, (outcome) => this.#settleNow(message, outcome));
    });
    const { handlerTimeoutSeconds } = this.#inbox.settingsOf(topic);
    const { report, group, connection, typedTopics } = this.#member;
    const typed = typedTopics.get(topic);
    const own = this.#work.handler;
    const handler = typed ? typedHandler(own, typed, messages, { inbox: this.#inbox, report }) : own;
    return call.run(handler, deliveries, handlerTimeoutSeconds, report, { group, host: connection.host });
  }

  async #settleNow(message: HeldMessage, outcome: Outcome): Promise<boolean> {
    this.#inbox.settle(message, outcome);
    const { settlement } = message;
    return settlement?.outcome.verb === outcome.verb && this.#settler.recorded(settlement);
  }
}
