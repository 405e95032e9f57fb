import type { ResolvedSubscription } from '../../catalog/resolved-subscription.ts';
import type { Context } from '../../context/context.ts';
import { isCancelled } from '../../context/request.ts';
import { sumOf } from '../../lib/collections.ts';
import type { KnownPartitions } from './known-partitions.ts';
import { PartitionWatch } from './partition-watch.ts';
import type { PollOptions } from './poll-partitions.ts';

const FIRST_TICK_MS = 10;
const LAST_TICK_MS = 1000;
/** A long poll sleeps for this share of the time that it has waited so far. */
const TICK_GROWTH = 0.25;
const TIMER_CHECK_MS = 400;
/** Up to this many partitions are read whole at every tick. More are watched. */
const FEW_PARTITIONS = 8;
/** After a silence this long, more than `PARTITIONS_AT_FULL_PACE` are checked less often than once a second. */
const SILENT_MS = 1500;
const PARTITIONS_AT_FULL_PACE = 32;
/** How often watched partitions are read whole, for what the watch does not see. */
const FULL_PASS_MS = 10_000;

/** Called at each tick of a watch. `changed` means that the group has. */
type CheckConsumer = () => Promise<'left' | 'changed' | undefined>;

interface WaitOptions {
  readonly mayWatch: boolean;
  readonly checkConsumer: CheckConsumer;
  /** When to look again at a batch that is filling. */
  readonly batchReadyInMs: number | undefined;
  /** When a rate limit allows more. */
  readonly retryAfterMs: number | undefined;
}

/** Decides when a pull that has found nothing makes its next pass, and over which partitions. */
export class LongPoll {
  readonly #context: Context;
  readonly #known: KnownPartitions;
  readonly #watch: PartitionWatch;
  readonly #startedAt: number;
  readonly #endsAt: number;
  #fullPassAt: number;
  #checkTimersAt = 0;
  #idle = false;

  constructor(context: Context, known: KnownPartitions, startedAt: number, waitSeconds: number) {
    this.#context = context;
    this.#known = known;
    this.#watch = new PartitionWatch(context, known);
    this.#startedAt = startedAt;
    this.#endsAt = startedAt + waitSeconds * 1000;
    this.#fullPassAt = startedAt + FULL_PASS_MS;
  }

  /** Call this once for each pass. */
  startPass(idle: boolean): Pick<PollOptions, 'checkTimers' | 'idle'> {
    const now = this.#context.clock.now();
    const options = { checkTimers: now >= this.#checkTimersAt, idle: idle || this.#idle };
    if (options.checkTimers) this.#checkTimersAt = now + TIMER_CHECK_MS;
    this.#idle = false;
    return options;
  }

  /** Waits until another pass is due. Returns false once the poll is over. Watching needs a pass that read every partition. */
  async wait(
    subscriptions: readonly ResolvedSubscription[],
    { mayWatch, checkConsumer, batchReadyInMs, retryAfterMs }: WaitOptions,
  ): Promise<boolean> {
    const partitions = sumOf(subscriptions, ({ topic }) => topic.partitions.length);
    if (!mayWatch || partitions <= FEW_PARTITIONS) {
      this.#known.forgetAll();
      const usualMs = batchReadyInMs ?? tickMs(this.#waitedMs, partitions);
      if (retryAfterMs === undefined) return this.#sleep(Math.min(LAST_TICK_MS, usualMs));
      // Polls that keep losing to others come back later and later, even if they share one consumer's name.
      const limitedMs = retryAfterMs + usualMs * this.#context.random.fraction();
      return this.#sleep(Math.min(LAST_TICK_MS, limitedMs, subscriptions.length > 1 ? usualMs : limitedMs));
    }
    while (await this.#sleep(this.#watchTickMs(partitions))) {
      const consumer = await checkConsumer();
      if (consumer === 'left') return false;
      if (consumer === 'changed' || this.#context.clock.now() >= this.#fullPassAt) return this.#planFullPass();
      const found = await this.#watch.check(subscriptions);
      if (found === 'timers') this.#checkTimersAt = 0;
      if (found) return true;
    }
    return false;
  }

  get #waitedMs(): number {
    return this.#context.clock.now() - this.#startedAt;
  }

  #watchTickMs(partitions: number): number {
    const slowdown = this.#waitedMs < SILENT_MS ? 1 : Math.max(1, Math.sqrt(partitions / PARTITIONS_AT_FULL_PACE));
    const untilTimer = Math.max(FIRST_TICK_MS, this.#watch.nextTimerAt - this.#context.clock.now());
    return Math.min(untilTimer, tickMs(this.#waitedMs, partitions) * slowdown);
  }

  #planFullPass(): true {
    this.#known.forgetAll();
    this.#fullPassAt = this.#context.clock.now() + FULL_PASS_MS;
    this.#checkTimersAt = 0;
    this.#idle = true;
    return true;
  }

  /** Returns false, without sleeping, if the poll is over. */
  async #sleep(ms: number): Promise<boolean> {
    const { clock, stopping } = this.#context;
    const leftMs = this.#endsAt - clock.now();
    if (leftMs <= 0 || stopping.aborted || isCancelled(this.#context)) return false;
    await clock.sleep(Math.min(leftMs, ms), stopping);
    return true;
  }
}

/** Each tick reads every partition, so more partitions mean longer sleeps. */
function tickMs(waitedMs: number, partitions: number): number {
  return Math.min(
    LAST_TICK_MS,
    Math.max(FIRST_TICK_MS, waitedMs * TICK_GROWTH) * Math.max(1, Math.sqrt(partitions / 4)),
  );
}
