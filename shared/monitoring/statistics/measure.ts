import { cursorOwnersOf } from '../../catalog/subscription-partitions.ts';
import type { Context } from '../../context/context.ts';
import { hasCode } from '../../contract/errors.ts';
import type { GroupLag } from '../../contract/positions.ts';
import { measureLag } from '../../delivery/cursor/lag.ts';
import { greatestAge } from '../../delivery/cursor/message-age.ts';
import { sumOf } from '../../lib/collections.ts';
import { activeSubscriptions, type GroupRecord } from '../../model/records.ts';
import { type Diagnosis, diagnose } from './diagnose.ts';

/** Without `partitions` it was interrupted, and its figures are those of the part that was read. */
type MeasuredLag = Pick<GroupLag, 'lag' | 'lagSeconds' | 'oldest' | 'inFlight' | 'retrying'> &
  Partial<Pick<GroupLag, 'partitions' | 'failPartitions'>>;

export type Measurement = MeasuredLag & Diagnosis;

/** A report measures many groups, so it leaves those with more cursors than this to the job. */
export const LIVE_CURSORS = 10_000;

/** Undefined if the group has more than `maxCursors`, or than one request may read. */
export async function measureAtOnce(
  context: Context,
  group: GroupRecord,
  maxCursors?: number,
): Promise<Measurement | undefined> {
  try {
    return await withDiagnosis(context, group, await measureLag(context, group, { maxCursors }));
  } catch (error) {
    if (hasCode(error, 'limit_reached')) return undefined;
    throw error;
  }
}

/** Measures a group of any size: a large one by subscription and member, for as long as `hasTime`. */
export async function measureGroup(context: Context, group: GroupRecord, hasTime: () => boolean): Promise<Measurement> {
  const whole = await measureAtOnce(context, group);
  return whole ?? withDiagnosis(context, group, await measureInParts(context, group, hasTime));
}

async function withDiagnosis(context: Context, group: GroupRecord, lag: MeasuredLag): Promise<Measurement> {
  return { ...lag, ...(await diagnose(context, group, lag)) };
}

async function measureInParts(context: Context, group: GroupRecord, hasTime: () => boolean): Promise<MeasuredLag> {
  const parts: GroupLag[] = [];
  const total = (): MeasuredLag => ({
    lag: sumOf(parts, ({ lag }) => lag),
    ...greatestAge(parts),
    inFlight: sumOf(parts, ({ inFlight }) => inFlight),
    retrying: sumOf(parts, ({ retrying }) => retrying),
  });
  const cursorOwners = await cursorOwnersOf(context, group);
  for (const { topic } of activeSubscriptions(group)) {
    for (const broadcastMember of cursorOwners) {
      parts.push(await measureLag(context, group, { topic, member: broadcastMember?.name }));
      if (!hasTime()) return total();
    }
  }
  return {
    ...total(),
    partitions: parts.flatMap(({ partitions }) => partitions),
    failPartitions: parts.flatMap(({ failPartitions }) => failPartitions),
  };
}
