import type { MessageMetadata } from '../../model/message.ts';

/** Decides which keys a lease may take from, given what each key has in flight. One instance serves one selection. */
export interface KeyPolicy {
  /** Whether the message's key allows it to be delivered now. */
  admits(message: MessageMetadata): boolean;
  /** Asked last, of a message that the lease could take. `alone` means that it must be the only one of its pull. */
  takes(message: MessageMetadata, alone: boolean): boolean;
  /** The message stays unfinished outside this lease. */
  leaveOut(message: MessageMetadata): void;
}

/** A number of messages for each key. Messages without a key are under the empty one. */
export type KeyCounts = ReadonlyMap<string, number>;

export function countByKey(messages: readonly MessageMetadata[], start: KeyCounts = new Map()): Map<string, number> {
  const counts = new Map(start);
  for (const { orderingKey } of messages) counts.set(orderingKey, (counts.get(orderingKey) ?? 0) + 1);
  return counts;
}

export const anyKey: KeyPolicy = { admits: () => true, takes: () => true, leaveOut: () => {} };

/** Key order: a key is admitted while it has nothing in flight, and none of its earlier messages was left out. */
export function keyOrder(inFlight: readonly MessageMetadata[]): KeyPolicy {
  const busy = new Set(inFlight.map(({ orderingKey }) => orderingKey));
  return {
    ...anyKey,
    admits: ({ orderingKey }) => !busy.has(orderingKey),
    leaveOut: ({ orderingKey }) => void busy.add(orderingKey),
  };
}

/**
 * `maxInFlightPerKey`, within the keys that `inner` allows. A message whose lease has expired keeps its place until it is
 * leased again, because its consumer can still extend that lease. So it is among the `leased`, and is always admitted.
 */
export class KeyLimit implements KeyPolicy {
  /** Whether the limit has kept a message from the lease. */
  reached = false;
  readonly #inner: KeyPolicy;
  readonly #limit: number;
  readonly #leased: Map<string, number>;
  readonly #expired: ReadonlySet<number>;

  constructor(inner: KeyPolicy, limit: number, leased: KeyCounts, expired: readonly MessageMetadata[]) {
    this.#inner = inner;
    this.#limit = limit;
    this.#leased = new Map(leased);
    this.#expired = new Set(expired.map(({ offset }) => offset));
  }

  admits(message: MessageMetadata): boolean {
    if (!this.#inner.admits(message)) return false;
    const hasRoom = !this.#needsPlace(message) || (this.#leased.get(message.orderingKey) ?? 0) < this.#limit;
    this.reached ||= !hasRoom;
    return hasRoom;
  }

  takes(message: MessageMetadata): boolean {
    const { orderingKey } = message;
    if (this.#needsPlace(message)) this.#leased.set(orderingKey, (this.#leased.get(orderingKey) ?? 0) + 1);
    return true;
  }

  leaveOut(message: MessageMetadata): void {
    this.#inner.leaveOut(message);
  }

  #needsPlace({ orderingKey, offset }: MessageMetadata): boolean {
    return orderingKey !== '' && !this.#expired.has(offset);
  }
}

/** Takes only these offsets, as far as `inner` allows. */
export function onlyOffsets(inner: KeyPolicy, offsets: ReadonlySet<number>): KeyPolicy {
  return {
    admits: (message) => inner.admits(message),
    takes: (message, alone) => offsets.has(message.offset) && inner.takes(message, alone),
    leaveOut: (message) => inner.leaveOut(message),
  };
}

/** A message that a lease could take. */
export interface Candidate {
  readonly message: MessageMetadata;
  readonly alone: boolean;
}

/** Takes nothing, and so sees the whole lookahead. It adds to `found` what `inner` would take, up to `perKey` of a key. */
export function listCandidates(inner: KeyPolicy, found: Candidate[], perKey: number): KeyPolicy {
  const counts = new Map<string, number>();
  return {
    admits: (message) => inner.admits(message),
    takes: (message, alone) => {
      const count = counts.get(message.orderingKey) ?? 0;
      if (count < perKey && inner.takes(message, alone)) {
        counts.set(message.orderingKey, count + 1);
        found.push({ message, alone });
      }
      return false;
    },
    leaveOut: (message) => {
      if (message !== found.at(-1)?.message) inner.leaveOut(message);
    },
  };
}
