// A pull empties each priority before it takes from the next, in every partition, whoever that is assigned to. So that
// none starves, each pull also reserves a little room for one of the lower priorities, which take turns.
import type { ResolvedSubscription } from '../../catalog/resolved-subscription.ts';
import { isPaused, subscriptionPartitionsOf } from '../../catalog/subscription-partitions.ts';
import type { Context } from '../../context/context.ts';
import { isCancelled } from '../../context/request.ts';
import { groupBy } from '../../lib/collections.ts';
import type { Membership } from '../../members/membership.ts';
import { hasWork } from '../cursor/maintain-cursor.ts';
import { readSnapshots } from '../cursor/partition-snapshot.ts';
import type { PullBatch } from './pull-batch.ts';

/** One message in this many is reserved for a single lower priority. Several share twice as much. */
const RESERVED_ONE_IN = 20;
/** How long a process remembers a consumer's turn. */
const TURN_MS = 3_600_000;

/** The subscriptions of one priority. */
type Level = readonly ResolvedSubscription[];

interface Polling {
  readonly membership: Membership;
  readonly batch: PullBatch;
  /** Reserves whole pulls, less often, since a part of one would break up its batches. */
  readonly wholePulls: boolean;
  /** Takes all that a level has, as far as there is room. */
  poll(level: Level): Promise<void>;
}

interface Reservation {
  /** An index into the levels. */
  readonly level: number;
  readonly messages: number;
  /** Usually it comes last. Now and then it comes first, since a pull may run out of bytes or time before then. */
  readonly comesFirst: boolean;
}

/** The highest first. */
export function priorityLevels(subscriptions: readonly ResolvedSubscription[]): Level[] {
  const byPriority = groupBy(subscriptions, ({ subscription }) => subscription.settings.priority);
  return [...byPriority].sort(([a], [b]) => b - a).map(([, level]) => level);
}

/** Fills the batch from two or more levels, and leaves its messages in their order. */
export async function pollByPriority(context: Context, levels: readonly Level[], polling: Polling): Promise<void> {
  const { batch, membership } = polling;
  /** Other consumers kept writing first, so a level still has messages, which no lower one may overtake. */
  let isContended = false;
  const pollInOrder = async (some: readonly Level[]): Promise<void> => {
    for (const level of some) {
      if (isContended || batch.isFull || batch.isOutOfTime(context.clock.now()) || isCancelled(context)) return;
      const { heldBack } = batch;
      await polling.poll(level);
      isContended = batch.heldBack?.limit === 'contention';
      batch.heldBack ??= heldBack;
    }
  };
  /** Returns whether these levels may have more. */
  const pollAtMost = async (messages: number, some: readonly Level[]): Promise<boolean> => {
    await batch.takeAtMost(messages, () => pollInOrder(some));
    return batch.messages.length >= messages;
  };

  const { level, messages, comesFirst } = nextReservation(context, levels, polling);
  const [higher, reserved] = [levels.slice(0, level), levels.slice(level, level + 1)];
  if (comesFirst) {
    if (await pollAtMost(messages, reserved)) batch.known.forgetAll();
    isContended = false;
    await pollInOrder(levels);
    const topics = levels.map((each) => each.map(({ topic }) => topic.name));
    const rank = (topic: string): number => topics.findIndex((names) => names.includes(topic));
    batch.messages.sort((a, b) => rank(a.topic) - rank(b.topic));
  } else if (messages > 0 && (await mayHaveWork(context, reserved.flat(), membership))) {
    context.logEvent('room reserved for a lower priority');
    const higherHaveMore = await pollAtMost(batch.budget.messages - messages, higher);
    await pollInOrder(reserved);
    if (higherHaveMore) batch.known.forgetAll();
    await pollInOrder(higherHaveMore ? levels : levels.slice(level + 1));
  } else {
    await pollInOrder(levels);
  }
}

/** Over a round of turns, the shares are exact. A process that does not know the turn picks one at random. */
function nextReservation(context: Context, levels: readonly Level[], { batch, wholePulls }: Polling): Reservation {
  const lowerLevels = levels.length - 1;
  const oneIn = lowerLevels === 1 ? RESERVED_ONE_IN : RESERVED_ONE_IN / 2;
  const key = `${levels.map(([first]) => first?.subscription.id).join()} ${batch.consumer.name}`;
  const { priorityTurns } = context.caches;
  const turn = priorityTurns.get(key, TURN_MS) ?? Math.floor(context.random.fraction() * lowerLevels * oneIn);
  priorityTurns.set(key, turn + 1);
  const lower = turn % lowerLevels;
  // Each level starts at another step, so that their turns to come first are spread over the round.
  const step = (Math.floor(turn / lowerLevels) + Math.floor((lower * oneIn) / lowerLevels)) % oneIn;
  const comesFirst = step === oneIn - 1;
  const room = batch.budget.messages;
  const wholePull = comesFirst ? room : 0;
  return { level: lower + 1, messages: wholePulls ? wholePull : Math.floor((room + step) / oneIn), comesFirst };
}

/** A half-price check, which saves the higher levels a second lease when the reserved room is not needed. */
async function mayHaveWork(context: Context, level: Level, { broadcastMember }: Membership): Promise<boolean> {
  const partitions = level
    .flatMap((resolved) =>
      [false, true].flatMap((retries) => subscriptionPartitionsOf(resolved, broadcastMember, retries)),
    )
    .filter((partition) => !isPaused(partition));
  return (await readSnapshots(context, partitions, true)).some((snapshot) => hasWork(snapshot, context.clock.now()));
}
