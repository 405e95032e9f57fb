import type { PulledMessage } from '../../../shared/contract/delivery.ts';
import { groupBy } from '../../../shared/lib/collections.ts';
import type { Actor, Stage } from './actor.ts';
import { releaseDelay } from './expiry.ts';

/** What a consumer does with a message while there are faults, each as likely as it is frequent here. */
const VERDICTS = ['ack', 'ack', 'ack', 'ack', 'piggyback', 'piggyback', 'nack', 'nack', 'release', 'forget'] as const;
type Verdict = (typeof VERDICTS)[number] | 'reject';

/** Once the faults stop, a consumer that finds nothing looks ever less often: empty pulls cost more than all the rest. */
const LONGEST_REST_MS = 90_000;

class Consumer {
  readonly #stage: Stage;
  readonly #group: string;
  readonly #name: string;
  /** Whether it mostly works as the SDK does under load: each pull acks the whole of the one before. */
  readonly #streams: boolean;
  readonly #reportsStarts: boolean;
  #run = 0;
  #piggyback: string[] = [];
  #longJobs: string[] = [];

  constructor(stage: Stage, group: string, name: string, reportsStarts: boolean) {
    this.#stage = stage;
    this.#group = group;
    this.#name = name;
    this.#reportsStarts = reportsStarts;
    this.#streams = stage.random.chance(0.3);
  }

  async consume(): Promise<never> {
    const { plan, random, call, calm, pause } = this.#stage;
    for (let idle = 0; ; ) {
      const member = { group: this.#group, consumer: this.#name, session: `run-${this.#run}` };
      const leaseSeconds = random.pick([1, 2, 4, 10]);
      const waitSeconds = idle > 0 ? 0 : random.pick([0, 0, 1]);
      const isLongJob = plan.longJobs && !calm() && random.chance(0.8);
      const pull = { ...member, max: random.pick(isLongJob ? [1, 1, 2] : [1, 3, 10, 50]), leaseSeconds, waitSeconds };
      const pulled = await call(this.#name, 'pull', {
        ...pull,
        reportsStarts: this.#reportsStarts,
        batchWindow: { messages: Math.min(pull.max, 4) },
        ack: this.#piggyback.splice(0),
      });
      await this.#reportStarts(pulled?.messages ?? []);
      const receipts = pulled?.messages.map((message) => message.receipt) ?? [];
      idle = receipts.length === 0 && calm() ? idle + 1 : 0;
      if (receipts.length === 0) await pause(calm() ? Math.min(1000 * 4 ** idle, LONGEST_REST_MS) : 1500);
      else if (isLongJob) void this.#handleLongJob(receipts, leaseSeconds);
      else if (random.chance(this.#streams ? 0.7 : 0.1)) await this.#ackInNextPull(receipts);
      else if (calm()) await this.#settle('ack', receipts);
      else if (random.chance(0.05)) await pause(3000);
      else if (random.chance(0.06)) {
        await call(this.#name, 'leave', member);
        this.#run++;
      } else {
        const handling = this.#handle(receipts, leaseSeconds);
        if (random.chance(0.6)) await handling;
      }
    }
  }

  /** Reports some last attempts and leaves the others unstarted. A report may be late, or race with the outcome. */
  async #reportStarts(messages: readonly PulledMessage[]): Promise<void> {
    const { random, call, logEvent: note, pause } = this.#stage;
    const receipts = messages
      .filter(({ needsStart }) => needsStart && random.chance(0.5))
      .map(({ receipt }) => receipt);
    if (receipts.length === 0) return;
    note('start reported');
    const send = () => call(this.#name, 'start', { group: this.#group, receipts, ack: this.#piggyback.splice(0) });
    if (random.chance(0.5)) await send();
    else void pause(random.pick([100, 3000])).then(send);
  }

  async #ackInNextPull(receipts: string[]): Promise<void> {
    const { random, logEvent: note, calm, pause } = this.#stage;
    await pause(!calm() && random.chance(0.1) ? 3000 : 50);
    note('whole pull acked in the next');
    this.#piggyback.push(...receipts);
  }

  /** Like the SDK, it sometimes settles the messages of several pulls in one request. */
  async #handleLongJob(receipts: string[], leaseSeconds: number): Promise<void> {
    const { random, pause } = this.#stage;
    this.#longJobs.push(...receipts);
    await pause(leaseSeconds * 700);
    const ended = this.#longJobs.filter((receipt) => receipts.includes(receipt) || random.chance(0.1));
    this.#longJobs = this.#longJobs.filter((receipt) => !ended.includes(receipt));
    if (ended.length > 0) await this.#handle(ended, leaseSeconds);
  }

  async #handle(receipts: string[], leaseSeconds: number): Promise<void> {
    const { random, call, pause } = this.#stage;
    // The long pause often outlasts the lease, so what follows comes late.
    const work = () => pause(random.chance(0.25) ? Math.min(leaseSeconds, 3) * 2500 : 100);
    await work();
    while (random.chance(0.2)) {
      const some = receipts.slice(random.chance(0.5) ? 0 : random.integer(0, receipts.length - 1));
      await call(this.#name, 'extend', { group: this.#group, receipts: some, leaseSeconds });
      await work();
    }
    if (random.chance(receipts.length > 24 ? 0.5 : 0.05)) {
      await Promise.all(receipts.map((receipt) => pause(1000).then(() => this.#settle('ack', [receipt]))));
      return;
    }
    const usual = random.pick(VERDICTS);
    const verdictOn = () => (random.chance(0.03) ? 'reject' : random.chance(0.6) ? usual : random.pick(VERDICTS));
    const verdicts = [...groupBy<string, Verdict>(receipts, verdictOn)];
    await Promise.all(verdicts.map(([verdict, some]) => pause(100).then(() => this.#settle(verdict, some))));
  }

  async #settle(verdict: Verdict, receipts: string[]): Promise<void> {
    const { random, call, calm, pause } = this.#stage;
    if (verdict === 'piggyback') this.#piggyback.push(...receipts);
    if (verdict === 'piggyback' || verdict === 'forget') return;
    const delaySeconds =
      verdict === 'nack'
        ? random.pick([undefined, 0, 1, 4])
        : verdict === 'release'
          ? releaseDelay(this.#stage)
          : undefined;
    const send = () =>
      call(this.#name, verdict, { group: this.#group, receipts, ...(delaySeconds !== undefined && { delaySeconds }) });
    const answered = await send();
    if (!calm() && random.chance(answered ? 0.1 : 0.6)) void pause(3000).then(send);
  }
}

/** They settle in every way, late, twice or never; they leave, and they crash with messages in hand. */
export const consumers: Actor = {
  ends: false,
  run: (stage) =>
    Promise.all(
      stage.plan.groups.flatMap((group) =>
        group.consumers.map((name) => new Consumer(stage, group.name, name, group.reporters.includes(name)).consume()),
      ),
    ),
};
