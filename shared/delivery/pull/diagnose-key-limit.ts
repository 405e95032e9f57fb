import { bothPartitionsOf } from '../../catalog/subscription-partitions.ts';
import type { Context } from '../../context/context.ts';
import type { PartitionLag } from '../../contract/positions.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { isAvailable, offsetsOf, partsOf } from '../../model/cursor.ts';
import { hasWork } from '../cursor/maintain-cursor.ts';
import { type PartitionSnapshot, readSnapshots } from '../cursor/partition-snapshot.ts';
import { countByKey } from './key-policy.ts';
import type { KeyChoice } from './lease-request.ts';
import { countedForLimit, type LeasedPartition, readLeased } from './leased-keys.ts';
import type { PullBudget } from './message-selector.ts';
import { findCandidates } from './select-messages.ts';

/** Finds, for one lag report, the keys whose messages wait for `maxInFlightPerKey`. It writes nothing. */
export class KeyLimitDiagnosis {
  readonly #context: Context;
  readonly #budget: PullBudget;
  /** By subscription and broadcast member. */
  readonly #leased = new Map<string, Promise<(LeasedPartition | undefined)[]>>();

  constructor(context: Context, budget: PullBudget) {
    this.#context = context;
    this.#budget = budget;
  }

  /** Undefined if the limit does not apply, or the time ran out. `choice` is what a pull would know of the other cursors. */
  async of(read: PartitionSnapshot): Promise<({ choice: KeyChoice } & Pick<PartitionLag, 'atKeyLimit'>) | undefined> {
    const context = this.#context;
    const limit = read.resolved.subscription.settings.maxInFlightPerKey;
    if (limit === null || !hasWork(read, context.clock.now()) || this.#isOutOfTime()) return undefined;
    const all = await this.#leasedIn(read);
    if (!all.every((leased) => leased !== undefined)) return undefined;
    const own = all.find(
      ({ snapshot: { log } }) => log.topicId === read.log.topicId && log.partition === read.log.partition,
    );
    if (!own) return undefined;
    const choice = { elsewhere: countByKey(all.flatMap((other) => (other === own ? [] : countedForLimit(other)))) };
    const now = context.clock.now();
    const { selection } = await findCandidates(context, own.snapshot, { now, budget: this.#budget, choice });
    const inFlight = countByKey(own.inFlight, choice.elsewhere);
    const notDue = offsetsOf(partsOf(own.snapshot.cursor).filter((part) => !isAvailable(part, now)));
    const held = (selection?.selector.passed ?? []).filter(
      ({ orderingKey, offset }) =>
        orderingKey !== '' && (inFlight.get(orderingKey) ?? 0) >= limit && !notDue.has(offset),
    );
    const byKey = [...countByKey(held)].sort((a, b) => b[1] - a[1]);
    return { choice, atKeyLimit: byKey[0] && { key: byKey[0][0], keys: byKey.length, waiting: held.length } };
  }

  #leasedIn({ resolved, broadcastMember }: PartitionSnapshot): Promise<(LeasedPartition | undefined)[]> {
    const read = async (): Promise<(LeasedPartition | undefined)[]> =>
      inParallel(await readSnapshots(this.#context, bothPartitionsOf(resolved, broadcastMember)), (snapshot) =>
        readLeased(this.#context, snapshot, () => this.#isOutOfTime()),
      );
    const name = `${resolved.subscription.id} ${broadcastMember?.id}`;
    const reading = this.#leased.get(name) ?? read();
    this.#leased.set(name, reading);
    return reading;
  }

  #isOutOfTime(): boolean {
    return this.#context.clock.now() >= this.#budget.searchUntil;
  }
}
