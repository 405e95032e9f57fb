import type { BroadcastMember } from '../catalog/subscription-partitions.ts';
import { bestEffort, type Context } from '../context/context.ts';
import type { MemberReport } from '../contract/members.ts';
import { markActive } from '../jobs/marks.ts';
import { digest } from '../lib/digest.ts';
import { randomId } from '../lib/random.ts';
import type { CursorRef } from '../model/cursor.ts';
import type { GroupRecord } from '../model/records.ts';
import { assignments, type MemberRecord, membersOf } from '../storage/members.ts';
import { assigneeOf, isLarge, isLive, isStandby, joinRebalances, LARGE_GROUP, leaveRebalances } from './assignment.ts';
import { requireRoomForMember } from './member-limit.ts';
import { mayHaveVacancy, rebalance, settingsDigest } from './rebalance.ts';

/** A member's heartbeat is written no more often than this, whichever processes serve it. */
const HEARTBEAT_MS = 10_000;

export type ConsumerIdentity = Pick<
  MemberRecord,
  'name' | 'session' | 'address' | 'application' | 'version' | 'caller' | 'client' | 'report'
>;

/** An active member's assignment in its group. */
export interface Membership {
  readonly broadcastMember: BroadcastMember | undefined;
  /** The other active members that pull from the same cursors. In a large group it may be a minute old. */
  readonly competitors: number;
  isAssigned(ref: CursorRef): boolean;
}

/** How leases and receipts name a member. */
export function memberDigest(name: string): string {
  return digest(name, 8);
}

function cacheKey(group: GroupRecord, name: string): string {
  return `${group.id} ${name}`;
}

/**
 * Whether this session of a consumer has left. For a caller with no session, whether the consumer has left since
 * `since`.
 */
function left(member: MemberRecord | undefined, { session }: ConsumerIdentity, since: number | undefined): boolean {
  if (session !== undefined && member?.leftSession === session) return true;
  return since !== undefined && member?.leftAt !== undefined && member.leftAt >= since;
}

export async function hasLeft(
  context: Context,
  group: GroupRecord,
  caller: ConsumerIdentity,
  since: number,
): Promise<boolean> {
  return left(await membersOf(group.id).get(context, caller.name), caller, since);
}

/**
 * For a consumer that has just been woken: reads at once what `joinGroup` needs, and returns the member if its
 * connection stands in for a heartbeat. The pull with which it goes back to waiting writes one.
 */
export async function connectedMember(
  context: Context,
  group: GroupRecord,
  name: string,
): Promise<MemberRecord | undefined> {
  const read = (): Promise<[MemberRecord | undefined, unknown]> =>
    Promise.all([membersOf(group.id).get(context, name), assignments.cached(context, group.id)]);
  const [member] = (await bestEffort(context, 'reading a member', read)) ?? [];
  return member?.connectionId !== undefined && isLive(member, context.clock.now()) ? member : undefined;
}

/**
 * Joins the consumer to the group, or records its heartbeat if one is due. During a long poll, `waitingSince` is when
 * it began.
 */
export async function joinGroup(
  context: Context,
  group: GroupRecord,
  caller: ConsumerIdentity,
  waitingSince?: number,
  connected?: MemberRecord,
): Promise<Membership | 'standby' | 'left'> {
  const { name } = caller;
  const { maxActiveMembers } = group.settings;
  let assignment = await assignments.cached(context, group.id);
  const mustRebalance = joinRebalances(assignment, name, maxActiveMembers);
  let member = connected ?? context.caches.members.get(cacheKey(group, name), HEARTBEAT_MS);
  const firstReport = caller.report !== undefined && member?.report === undefined;
  const sendsHeartbeat = !member || member.session !== caller.session || mustRebalance || firstReport;
  let membersAtJoin = 0;
  if (!member || sendsHeartbeat) ({ member, membersAtJoin } = await heartbeat(context, group, caller, waitingSince));
  if (left(member, caller, waitingSince)) return 'left';

  const cause = await causeToRebalance();
  if (cause) {
    // Correctness does not depend on the assignment, so if rebalancing fails, the member continues without one.
    await bestEffort(context, 'rebalancing', () =>
      rebalance(context, group, cause, cause === 'join' ? name : undefined),
    );
    assignment = await assignments.get(context, group.id);
  }
  if (isStandby(assignment, name, maxActiveMembers)) return 'standby';
  return {
    broadcastMember: group.mode === 'broadcast' ? member : undefined,
    competitors: group.mode === 'broadcast' ? 0 : Math.max(0, (assignment?.active.length ?? 0) - 1),
    isAssigned: (ref) => assigneeOf(assignment, ref) === name,
  };

  async function causeToRebalance(): Promise<'join' | 'settings' | 'expiry' | undefined> {
    // Members that start together all find the assignment small, and each would read all the others. The count may be
    // too high, so a member that is still not listed rebalances in its next pull.
    if (membersAtJoin > LARGE_GROUP && maxActiveMembers === null) return undefined;
    if (mustRebalance) return 'join';
    // Processes may cache different settings for a few seconds, and must not keep undoing each other's rebalances.
    if (
      assignment?.basis !== (await settingsDigest(context, group)) &&
      context.rateLimiters.settingsRebalances.tryAcquire(
        `${group.id} ${await settingsDigest(context, group)}`,
        HEARTBEAT_MS,
      )
    )
      return 'settings';
    return sendsHeartbeat &&
      isStandby(assignment, name, maxActiveMembers) &&
      (await mayHaveVacancy(context, group, assignment))
      ? 'expiry'
      : undefined;
  }
}

/** `membersAtJoin` is an estimate, and 0 unless the member is new. */
async function heartbeat(
  context: Context,
  group: GroupRecord,
  caller: ConsumerIdentity,
  waitingSince: number | undefined,
): Promise<{ member: MemberRecord; membersAtJoin: number }> {
  const members = membersOf(group.id);
  let membersAtJoin = 0;
  const id = randomId(context.random);
  const member = await members.change(context, caller.name, async (current): Promise<MemberRecord> => {
    if (current && left(current, caller, waitingSince)) return current;
    const now = context.clock.now();
    const isSameSession = current && current.leftAt === undefined && current.session === caller.session;
    if (isSameSession && isRecent(current, caller.report, now)) return current;
    if (!current) membersAtJoin = await requireRoomForMember(context, group);
    const stays = current !== undefined && isLive(current, now);
    // The jobs watch a group from then on, so they already watch a large one. A push runner joins only for messages,
    // whose topic is marked.
    if (!stays && group.mode !== 'push' && !isLarge(await assignments.cached(context, group.id)))
      await markActive(context, `group ${group.name}`);
    const joinedAt = stays ? current.joinedAt : now;
    const { name, session, address, application, version, client, report } = caller;
    const described = {
      name,
      session,
      address,
      application,
      version,
      caller: caller.caller,
      client,
      ...(report && { report, reportedAt: now }),
    };
    return { ...current, ...described, id: current?.id ?? id, joinedAt, lastSeenAt: now, leftAt: undefined };
  });
  if (!left(member, caller, waitingSince))
    context.caches.members.set(cacheKey(group, caller.name), member, member.lastSeenAt);
  return { member, membersAtJoin };
}

/** Whether a heartbeat would add nothing that is due. A group's members share one key, so writes must be few. */
function isRecent(
  { lastSeenAt, reportedAt = 0 }: MemberRecord,
  report: MemberReport | undefined,
  now: number,
): boolean {
  return Math.abs(now - lastSeenAt) < HEARTBEAT_MS && (!report || Math.abs(now - reportedAt) < HEARTBEAT_MS);
}

/** Acks and extends also count as heartbeats of the members that hold their leases. */
export async function recordHeartbeats(
  context: Context,
  group: GroupRecord,
  digests: readonly string[],
  report: MemberReport | undefined,
): Promise<void> {
  const due = new Set(
    digests.filter((each) => context.rateLimiters.heartbeats.tryAcquire(`${group.id} ${each}`, HEARTBEAT_MS)),
  );
  if (due.size === 0) return;
  await bestEffort(context, 'a heartbeat', async () => {
    for (const name of await namesOf(context, group, due)) {
      const now = context.clock.now();
      await membersOf(group.id).change(context, name, (current) =>
        current && current.leftAt === undefined && !isRecent(current, report, now)
          ? { ...current, lastSeenAt: now, ...(report && { report, reportedAt: now }) }
          : current,
      );
    }
  });
}

/** The names behind these digests. A large group's newest members are not in its assignment yet. */
async function namesOf(context: Context, group: GroupRecord, digests: ReadonlySet<string>): Promise<string[]> {
  const among = (names: readonly string[] = []): string[] => names.filter((name) => digests.has(memberDigest(name)));
  const assignment = await assignments.cached(context, group.id);
  const listed = among(assignment?.active);
  if (listed.length === digests.size || !isLarge(assignment)) return listed;
  const load = async (): Promise<string[]> => (await membersOf(group.id).all(context)).map(({ name }) => name);
  return among(await context.caches.memberNames.getOrLoad(group.id, HEARTBEAT_MS, load));
}

/** Marks a member as having left. `superseded` means that a newer session has joined, whose leases must be kept. */
export async function markLeft(
  context: Context,
  group: GroupRecord,
  name: string,
  session: string | undefined,
): Promise<MemberRecord | 'superseded'> {
  const id = randomId(context.random);
  const now = context.clock.now();
  const member = await membersOf(group.id).change(context, name, (current): MemberRecord | undefined => {
    // A pull of this session may still be about to join, and must find that the session has left.
    if (!current)
      return session === undefined
        ? undefined
        : { name, id, joinedAt: now, lastSeenAt: now, leftAt: now, leftSession: session };
    const superseded = session !== undefined && current.session !== undefined && current.session !== session;
    return { ...current, leftAt: superseded ? current.leftAt : now, leftSession: session ?? current.leftSession };
  });
  context.caches.members.invalidate(cacheKey(group, name));
  if (member && member.leftAt === undefined) return 'superseded';
  if (member) {
    await bestEffort(context, 'rebalancing', async () => {
      if (leaveRebalances(await assignments.get(context, group.id), name, group.settings.maxActiveMembers))
        await rebalance(context, group, 'leave', name);
    });
  }
  return member ?? { name, id, joinedAt: now, lastSeenAt: now };
}
