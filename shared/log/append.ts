import type { Context } from '../context/context.ts';
import { HeadraceError } from '../contract/errors.ts';
import { whileActive } from '../jobs/marks.ts';
import { randomId } from '../lib/random.ts';
import type { Envelope } from '../model/message.ts';
import { OffsetSet } from '../model/offset-set.ts';
import type { TopicRecord } from '../model/records.ts';
import type { AppendPlan } from '../storage/publish-records.ts';
import { fillSlots, sameSlot } from './fill-slots.ts';
import { type Reservation, requireWritable, reserveSlots, voidOwnSlots } from './reserve-slots.ts';
import { currentRouting } from './resize.ts';

const MAX_ATTEMPTS = 8;

/** Stores the plan that all attempts at one publish follow. It is a publish record, or a firing timer. */
export interface PlanStore {
  /** Until when another attempt may still arrive. */
  readonly claimedUntil: number;
  /** Stores `proposed` if the stored plan is still `read`, and returns the plan that is stored afterwards. */
  swap(read: AppendPlan, proposed: AppendPlan): Promise<AppendPlan>;
}

export interface AppendRequest {
  readonly topic: TopicRecord;
  /** Every message that this or another attempt's plan may name. */
  readonly envelopes: readonly Envelope[];
  readonly plan: AppendPlan;
  /** The indexes of the messages that the plan has yet to place. */
  readonly unplaced: OffsetSet;
  readonly planStore?: PlanStore | undefined;
}

/**
 * Appends messages in three steps: reserve slots, record them in the plan, and fill them. It repeats these for any slot
 * that a reader voided in between, and returns only once every slot of the plan holds its messages.
 * A slot is filled only after the plan store has it, so two attempts never both store a message. A slot that this
 * writer will not fill is voided at once.
 */
export function append(context: Context, request: AppendRequest): Promise<AppendPlan> {
  return whileActive(context, `topic ${request.topic.name}`, () => appendInRounds(context, request));
}

async function appendInRounds(context: Context, first: AppendRequest): Promise<AppendPlan> {
  let request = first;
  for (let round = 0; round < MAX_ATTEMPTS; round++) {
    const outcome = await appendRound(context, request);
    if (outcome === 'refused') request = { ...request, topic: await currentRouting(context, request.topic) };
    else if (outcome.voided.isEmpty) return outcome.plan;
    else request = { ...request, topic: outcome.topic, plan: outcome.plan, unplaced: outcome.voided };
  }
  throw new HeadraceError('unavailable', 'The topic kept changing during this publish. Try again.');
}

/**
 * Takes the three steps once. Afterwards every slot of the plan is filled, except those of the `voided` messages.
 * A head refuses the round if the topic's routing has changed.
 */
export async function appendRound(
  context: Context,
  request: AppendRequest,
): Promise<{ topic: TopicRecord; plan: AppendPlan; voided: OffsetSet } | 'refused'> {
  const { envelopes, planStore, unplaced } = request;
  let { topic, plan } = request;
  const waiting = envelopes.filter(({ index }) => unplaced.has(index) && !plan.duplicates?.has(index));
  // Once a plan is recorded the publish can no longer be refused. Messages for a read-only partition then go to another.
  if (plan.revision === undefined) requireWritable(topic, waiting);
  const own = await reserveSlots(context, topic, waiting);
  if (own === 'refused') return own;
  try {
    if (!unplaced.isEmpty || plan.revision === undefined)
      plan = await recordPlan(context, plan, unplaced, own, planStore);
    const lost = own.filter(({ placement }) => !plan.placements.some((planned) => sameSlot(planned, placement)));
    await voidOwnSlots(
      context,
      topic,
      lost.map(({ placement }) => placement),
    );
    if (plan.placements.some(({ partition }) => partition >= topic.partitions.length))
      topic = await currentRouting(context, topic);
    const voided = await fillSlots(context, { topic, plan, envelopes, own, claimedUntil: planStore?.claimedUntil });
    if (voided.length > 0) context.logEvent('writer voided');
    return { topic, plan, voided: OffsetSet.union(voided.map(({ indexes }) => indexes)) };
  } catch (error) {
    await voidOwnSlots(
      context,
      topic,
      own.map(({ placement }) => placement),
    );
    throw error;
  }
}

async function recordPlan(
  context: Context,
  plan: AppendPlan,
  unplaced: OffsetSet,
  own: readonly Reservation[],
  planStore: PlanStore | undefined,
): Promise<AppendPlan> {
  const kept = plan.placements.filter(({ indexes }) => !unplaced.has(indexes.first));
  const proposed = {
    ...plan,
    revision: randomId(context.random),
    placements: [...kept, ...own.map(({ placement }) => placement)],
  };
  const existing = (await planStore?.swap(plan, proposed)) ?? proposed;
  if (existing.revision !== proposed.revision) context.logEvent('claim lost');
  return existing;
}
