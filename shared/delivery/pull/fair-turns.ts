import { crc32 } from 'node:zlib';
import { limits } from '../../contract/limits.ts';
import { groupBy } from '../../lib/collections.ts';
import type { Cursor, Turn } from '../../model/cursor.ts';
import type { Candidate, KeyCounts } from './key-policy.ts';
import type { PullBudget } from './message-selector.ts';

const NO_TURN: Turn = { count: 0, keyHash: 0 };
const HASHES = 2 ** 32;

/** What a pull knows of the whole subscription. */
interface SubscriptionState {
  readonly inFlight: KeyCounts;
  readonly cursors: readonly Cursor[];
  /** How many partitions keys are routed to. */
  readonly partitions: number;
  /** A place in the keys' order, from 0 to 1, to go on from instead of the recorded turn. The turn then stays. */
  readonly startAt?: number | undefined;
}

export interface FairChoice<T> {
  /** In the order in which they should be handled. */
  readonly chosen: readonly T[];
  readonly turn: Turn;
}

/**
 * Chooses a fair pull's messages. The key with the fewest in flight gives its oldest message, which then counts as in
 * flight, and so on. Keys with equally many take turns in a fixed order, going on after the key that was
 * served last. Every fair lease records that key in its cursor, so turns rotate even when nothing stays in flight.
 */
export function chooseFairly<T extends Candidate>(
  candidates: readonly T[],
  { inFlight, cursors, partitions, startAt }: SubscriptionState,
  budget: Pick<PullBudget, 'messages' | 'bytes' | 'empty'>,
): FairChoice<T> {
  const last = cursors.reduce((latest, { turn = NO_TURN }) => (turn.count > latest.count ? turn : latest), NO_TURN);
  // The keys of one partition are neighbours, so that a pull writes to few cursors.
  const placeOf = (hash: number): number => (hash % partitions) * HASHES + hash;
  const places = partitions * HASHES;
  const start = startAt === undefined ? placeOf(last.keyHash) + 1 : Math.floor(startAt * places);
  const queue = [...groupBy(candidates, ({ message }) => message.orderingKey)]
    .flatMap(([key, waiting]) => {
      const distance = (placeOf(crc32(key)) - start + places) % places;
      const busy = inFlight.get(key) ?? 0;
      return waiting
        .slice(0, budget.messages)
        .map((candidate, nth) => ({ candidate, nth, load: busy + nth, distance }));
    })
    .sort((a, b) => a.load - b.load || a.distance - b.distance)
    .slice(0, budget.messages);
  const alone = queue.find(({ candidate, nth }) => candidate.alone && nth === 0);
  const chosen = alone
    ? [alone.candidate]
    : fitting(
        queue.map(({ candidate }) => candidate),
        budget,
      );
  const lastKey = chosen.at(-1)?.message.orderingKey ?? '';
  return { chosen, turn: startAt === undefined ? { count: last.count + 1, keyHash: crc32(lastKey) } : last };
}

/** A lease takes its messages in the order of the log until it is full, so all that are chosen must fit. */
function fitting<T extends Candidate>(queue: readonly T[], budget: Pick<PullBudget, 'bytes' | 'empty'>): readonly T[] {
  const slots = new Set<number>();
  let [bytes, batchBytes] = [0, 0];
  const end = queue.findIndex(({ message }, index) => {
    bytes += message.responseBytes;
    if (!slots.has(message.slot)) batchBytes += message.batchBytes;
    slots.add(message.slot);
    return (bytes > budget.bytes || batchBytes > limits.orderedLookaheadBytes) && (index > 0 || !budget.empty);
  });
  return end < 0 ? queue : queue.slice(0, end);
}
