import { LRUCache } from 'lru-cache';
import type { LogMessage, MessageMetadata } from '../model/message.ts';
import type { OffsetSet } from '../model/offset-set.ts';
import type { PartitionRef } from '../model/partitions.ts';
import type { Position } from '../model/records.ts';
import type { SlotEntry } from '../storage/segments.ts';

export const LOG_CACHE_BYTES = 32 * 1024 * 1024;
const LOOKAHEAD_CACHE_BYTES = 64 * 1024 * 1024;
const METADATA_BYTES = 160;

/** What a process has read of one cursor's unfinished messages. */
export interface KnownMessages {
  /** The offsets that were read. One that has no entry in `messages` lies in a void or in a skipped segment. */
  readonly covered: OffsetSet;
  /** In the order of the log. */
  readonly messages: readonly MessageMetadata[];
  /** How far the log has been read. */
  readonly furthest: Position;
}

/** About how much memory the list takes. */
export function metadataBytes(list: readonly MessageMetadata[]): number {
  return list.reduce((sum, { orderingKey }) => sum + METADATA_BYTES + orderingKey.length, METADATA_BYTES);
}

type Partition = Pick<PartitionRef, 'topicId' | 'partition'>;

export interface SlotCache<T> {
  get(partition: Partition, slot: number): T | undefined;
  set(partition: Partition, slot: number, value: T, bytes: number): void;
  delete(partition: Partition, slot: number): void;
}

/** The contents of log slots. They never change, so nothing expires. The caches by slot share one size limit. */
export class LogCache {
  readonly #entries = new LRUCache<string, object>({ maxSize: LOG_CACHE_BYTES });
  readonly slots = this.#cacheOf<SlotEntry>('slot');
  readonly messages = this.#cacheOf<readonly LogMessage[]>('messages');
  readonly metadata = this.#cacheOf<readonly MessageMetadata[]>('metadata');
  /** By cursor. It has a limit of its own, so that large bodies do not evict it. */
  readonly lookaheads = new LRUCache<string, KnownMessages>({
    maxSize: LOOKAHEAD_CACHE_BYTES,
    sizeCalculation: ({ messages }) => metadataBytes(messages),
  });

  /** Metadata that also says which messages fail one filter. */
  filteredMetadata(filterId: string): SlotCache<readonly MessageMetadata[]> {
    return this.#cacheOf(`metadata ${filterId}`);
  }

  /** The number of entries. */
  get size(): number {
    return this.#entries.size;
  }

  #cacheOf<T extends object>(kind: string): SlotCache<T> {
    const keyOf = ({ topicId, partition }: Partition, slot: number): string =>
      `${kind} ${topicId} ${partition} ${slot}`;
    return {
      get: (partition, slot) => this.#entries.get(keyOf(partition, slot)) as T | undefined,
      set: (partition, slot, value, size) => void this.#entries.set(keyOf(partition, slot), value, { size }),
      delete: (partition, slot) => void this.#entries.delete(keyOf(partition, slot)),
    };
  }
}
