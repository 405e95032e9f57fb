import type { Context } from '../context/context.ts';
import { whileActive } from '../jobs/marks.ts';
import { type AppendRequest, appendRound, type PlanStore } from '../log/append.ts';
import { currentRouting } from '../log/resize.ts';
import { OffsetSet } from '../model/offset-set.ts';
import type { AppendPlan } from '../storage/publish-records.ts';
import { type Claim, type Deduplication, inRounds, type RoundOutcome } from './deduplication.ts';

class ClaimLostError extends Error {}

export interface AppendOnceRequest extends Omit<AppendRequest, 'unplaced'> {
  /** The indexes of the messages that are not scheduled, for a publish that began at `time`. */
  readonly immediateAt: (time: number) => number[];
}

/**
 * As `append`, for messages with deduplication ids. It leaves out the duplicates, and lists them in the plan.
 * A round takes the first of the messages that are left, once all before them are stored, so keys keep their order.
 */
export async function appendOnce(
  context: Context,
  ids: Deduplication,
  request: AppendOnceRequest,
): Promise<AppendPlan> {
  const { envelopes, immediateAt } = request;
  let { topic, plan } = request;
  /** Until a round has filled the slots of an earlier attempt's plan, it is not known which messages are left. */
  let isFilled = plan.revision === undefined;
  const left = (): number[] => {
    const placed = OffsetSet.union(plan.placements.map(({ indexes }) => indexes));
    return immediateAt(plan.time).filter((i) => !placed.has(i) && !plan.duplicates?.has(i) && !ids.repeats.has(i));
  };
  const round = async (limit: number): Promise<RoundOutcome> => {
    const waiting = isFilled ? left() : [];
    const found = await ids.findDuplicates(waiting);
    const next = waiting.filter((index) => !found.has(index)).slice(0, limit);
    const outcome = await appendRound(context, {
      topic,
      envelopes,
      plan: { ...plan, duplicates: new Map([...(plan.duplicates ?? []), ...found]) },
      unplaced: OffsetSet.of([...next, ...found.keys()]),
      planStore: claimingIds(context, ids, request.planStore),
    }).catch((error) => {
      if (error instanceof ClaimLostError) return 'lost' as const;
      throw error;
    });
    if (outcome === 'refused') topic = await currentRouting(context, topic);
    if (typeof outcome === 'string') return outcome;
    const placements = outcome.plan.placements.filter(({ indexes }) => !outcome.voided.has(indexes.first));
    [topic, plan, isFilled] = [outcome.topic, { ...outcome.plan, placements }, true];
    if (left().length === 0) return 'done';
    return outcome.voided.isEmpty || next.length === 0 ? 'stored' : 'lost';
  };
  await whileActive(context, `topic ${topic.name}`, () => inRounds(context, envelopes.length, round));
  return plan;
}

/** Claims the ids before the plan is recorded, since from then on any attempt at this publish may fill its slots. */
function claimingIds(context: Context, ids: Deduplication, planStore: PlanStore | undefined): PlanStore {
  const swap = async (read: AppendPlan, proposed: AppendPlan): Promise<AppendPlan> => {
    const claims = proposed.placements
      .filter((placement) => !read.placements.includes(placement))
      .flatMap((placement) =>
        [...placement.indexes].map((index, position): Claim => {
          const own = { ...placement, baseOffset: placement.baseOffset + position, indexes: OffsetSet.of([index]) };
          return { index, token: proposed.token, placements: [own] };
        }),
      );
    if (!(await ids.claim(claims))) throw new ClaimLostError();
    return planStore?.swap(read, proposed) ?? proposed;
  };
  return { claimedUntil: Math.max(planStore?.claimedUntil ?? 0, context.clock.now() + ids.windowMs), swap };
}
