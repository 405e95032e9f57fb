// A pull takes tokens for a subscription with `maxMessagesPerSecond` once it has seen work there, leases at most that
// many messages, and returns the rest. So an idle pull pays nothing, and a crash loses tokens but never exceeds the rate.
import type { ResolvedSubscription } from '../../catalog/resolved-subscription.ts';
import type { Context } from '../../context/context.ts';
import { forCleanup } from '../../context/request.ts';
import { returnTokens, takeTokens } from '../../effects/rate-limit.ts';
import { sumOf } from '../../lib/collections.ts';
import { inParallel } from '../../lib/concurrency.ts';
import type { SubscriptionRecord } from '../../model/records.ts';
import type { TokenBucket } from '../../model/token-bucket.ts';
import { countWaiting } from '../cursor/count-waiting.ts';
import { hasWork } from '../cursor/maintain-cursor.ts';
import type { PartitionSnapshot } from '../cursor/partition-snapshot.ts';
import { leaseFromPartition } from './lease-from-partition.ts';
import type { PullBatch } from './pull-batch.ts';

/** A limited consumer is told to come back for this much of a second's messages. Less would be smoother, and dearer. */
const STEP_SECONDS = 0.2;
/**
 * Members are told different times, so that they do not all come at once. For each other member, the times are spread
 * over the refill of a few pulls, but over so little that several still come in each second.
 */
const SPREAD_PER_MEMBER = { pulls: 4, mostMs: 300 };
const LONGEST_SPREAD_MS = 15_000;
/** A consumer comes back at least this often, as a heartbeat and in case the limit has been raised. */
const LONGEST_WAIT_MS = 30_000;

/** The bucket of a subscription with a limit. Each member of a broadcast group has its own. */
export function bucketOf({ id, settings }: SubscriptionRecord, member: string | undefined): TokenBucket | undefined {
  const perSecond = settings.maxMessagesPerSecond;
  if (perSecond === null) return undefined;
  return { id: `${id}#${member ?? ''}`, perSecond, initialTokens: Math.max(1, Math.floor(perSecond * STEP_SECONDS)) };
}

interface Allowance {
  readonly bucket: TokenBucket;
  tokens: number;
  /** Set if the bucket had fewer tokens than were wanted: when to ask again, and how much later for each competitor. */
  readonly retry?: { readonly at: number; readonly spreadMs: number };
}

/** The tokens of one pass over a pull's partitions. Call `finish` after the pass. */
export class RateLimits {
  readonly #context: Context;
  /** By subscription id. */
  readonly #allowances = new Map<string, Allowance>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** Whether the limit allows this pass no more of the subscription's messages. */
  isReached({ subscription }: ResolvedSubscription): boolean {
    const allowance = this.#allowances.get(subscription.id);
    return allowance?.tokens === 0 && allowance.retry !== undefined;
  }

  /** Leases from a partition, within its limit. One grant also serves those that follow it among `all`. */
  async lease(
    snapshot: PartitionSnapshot,
    batch: PullBatch,
    all: readonly PartitionSnapshot[] = [snapshot],
  ): Promise<void> {
    const context = this.#context;
    const { resolved, broadcastMember } = snapshot;
    const bucket = bucketOf(resolved.subscription, broadcastMember?.name);
    if (!bucket) return leaseFromPartition(context, snapshot, batch);
    if (this.isReached(resolved) || !hasWork(snapshot, context.clock.now())) return;
    let allowance = this.#allowances.get(resolved.subscription.id);
    if (!allowance?.tokens) {
      const own = all.slice(all.indexOf(snapshot)).filter((each) => each.resolved === resolved);
      allowance = await this.#take(bucket, own, batch.budget.messages);
      this.#allowances.set(resolved.subscription.id, allowance);
    }
    const [most, before] = [Math.min(allowance.tokens, batch.budget.messages), batch.messages.length];
    try {
      if (most > 0) await batch.takeAtMost(most, () => leaseFromPartition(context, snapshot, batch));
    } finally {
      allowance.tokens -= batch.messages.length - before;
    }
    if (this.isReached(resolved)) batch.noteLimit(snapshot, 'rate');
  }

  /** Returns the unused tokens. If a limit was reached, returns how long the consumer should wait. It never throws. */
  async finish(competitors: number): Promise<number | undefined> {
    if (this.#allowances.size === 0) return undefined;
    const context = forCleanup(this.#context);
    const all = [...this.#allowances.values()];
    const unused = all.filter(({ tokens }) => tokens > 0);
    await inParallel(unused, ({ bucket, tokens }) => returnTokens(context, bucket, tokens));
    const retries = all.flatMap(({ tokens, retry }) => (tokens === 0 && retry ? [retry] : []));
    if (retries.length === 0) return undefined;
    context.logEvent('rate limit reached');
    const waits = retries.map(({ at, spreadMs }) => {
      const jitterMs = Math.min(LONGEST_SPREAD_MS, competitors * spreadMs) * context.random.fraction();
      return Math.max(1, at - context.clock.now()) + Math.round(jitterMs);
    });
    return Math.min(LONGEST_WAIT_MS, ...waits);
  }

  async #take(bucket: TokenBucket, snapshots: readonly PartitionSnapshot[], room: number): Promise<Allowance> {
    const now = this.#context.clock.now();
    const waiting = sumOf(snapshots, (snapshot) =>
      snapshot.cursor.unloaded.some(({ earliestDeadline }) => earliestDeadline <= now)
        ? room
        : countWaiting(snapshot, now),
    );
    const most = Math.max(1, Math.min(room, waiting));
    const step = bucket.initialTokens;
    // Consumers that pull without a pause would otherwise pay for a lease on each single message.
    const grant = await takeTokens(this.#context, bucket, { least: Math.min(most, Math.ceil(step / 2)), most });
    if (grant.tokens === most) return { bucket, tokens: most };
    const next = Math.min(most, step);
    const spreadMs = Math.min(SPREAD_PER_MEMBER.mostMs, (1000 * SPREAD_PER_MEMBER.pulls * next) / bucket.perSecond);
    return { bucket, tokens: grant.tokens, retry: { at: grant.readyAt(next), spreadMs } };
  }
}
