import type { SubscriptionPartition } from '../../catalog/subscription-partitions.ts';
import type { PartitionSnapshot } from '../cursor/partition-snapshot.ts';

/** The partitions that a pull has read. Its later passes skip each of them until it is forgotten. */
export class KnownPartitions {
  readonly #byKey = new Map<string, PartitionSnapshot>();
  /** By partition, whether the visit that exhausted it left the messages that must come alone. */
  readonly #exhausted = new Map<string, boolean>();

  get snapshots(): PartitionSnapshot[] {
    return [...this.#byKey.values()];
  }

  has(partition: SubscriptionPartition): boolean {
    return this.#byKey.has(keyOf(partition));
  }

  get(partition: SubscriptionPartition): PartitionSnapshot | undefined {
    return this.#byKey.get(keyOf(partition));
  }

  /** The pull has taken all that it may from these, along with another partition. */
  markExhausted(partitions: readonly SubscriptionPartition[], defersIsolated: boolean): void {
    for (const partition of partitions) this.#exhausted.set(keyOf(partition), defersIsolated);
  }

  wasExhausted(partition: SubscriptionPartition, defersIsolated: boolean): boolean {
    return this.#exhausted.get(keyOf(partition)) === defersIsolated;
  }

  remember(snapshots: readonly PartitionSnapshot[]): void {
    for (const snapshot of snapshots) this.#byKey.set(keyOf(snapshot), snapshot);
  }

  forget(partition: SubscriptionPartition): void {
    this.#byKey.delete(keyOf(partition));
    this.#exhausted.delete(keyOf(partition));
  }

  forgetAll(): void {
    this.#byKey.clear();
    this.#exhausted.clear();
  }
}

function keyOf({ log }: SubscriptionPartition): string {
  return `${log.topicId} ${log.partition}`;
}
