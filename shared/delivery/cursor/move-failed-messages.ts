import type { Context } from '../../context/context.ts';
import { markActive } from '../../jobs/marks.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { digest } from '../../lib/digest.ts';
import { scheduleTimer } from '../../log/schedule-timer.ts';
import { encodeBatch } from '../../model/batch-encoding.ts';
import { isMoving, type Lease, type LeasePart, offsetsOf } from '../../model/cursor.ts';
import { CursorUpdate } from '../../model/cursor-update.ts';
import { type Envelope, type LogMessage, type Origin, timerToken } from '../../model/message.ts';
import type { SubscriptionRecord } from '../../model/records.ts';
import { splitByExpiry } from '../../model/retry-backoff.ts';
import { changeCursor, cursorName, getCursor } from '../../storage/cursors.ts';
import { createDeadLetter, deadLetterId, getDeadLetters, type LastAttempt } from '../../storage/dead-letters.ts';
import { CONFLICT, retryOnConflict } from '../../storage/retry-on-conflict.ts';
import type { PartitionSnapshot } from './partition-snapshot.ts';
import { messagesIn } from './scan-messages.ts';

/** How long a pull waits for the request that began writing dead letters, before it takes over. */
const TAKEOVER_MS = 2000;
/** Many dead letters take longer, since their writes are paced. */
const TAKEOVER_MS_PER_MESSAGE = 8;
/** A retry whose messages have all expired is due this long after that, when no slow clock can still deliver it. */
const EXPIRY_SKEW_MS = 10_000;

/** Says more of the message at an offset than the cursor holds. A `reason` replaces the lease's. */
export type ExplainFailure = (offset: number) => Promise<LastAttempt & { readonly reason?: string | undefined }>;

export function deadPart({ settings }: SubscriptionRecord, part: LeasePart, now: number): LeasePart {
  return { ...part, state: settings.blockOnDeadLetter ? 'blocking' : 'dying', deadline: now };
}

/** Whether the process that began this move seems to have crashed. A retry is overdue only once it is due. */
export function isOverdue(part: LeasePart, now: number): boolean {
  if (!isMoving(part)) return false;
  if (part.state === 'retrying') return part.deadline <= now;
  return Math.abs(now - part.deadline) >= Math.max(TAKEOVER_MS, part.offsets.size * TAKEOVER_MS_PER_MESSAGE);
}

/**
 * Writes a lease's failed messages to the fail topic or the dead letters, and only then finishes them in the cursor.
 * The ids of what it writes come from the cursor, epoch and offset, so it is idempotent and any process may run it.
 * Only the process that began the move can `explain` it: every write to a cursor is billed by the cursor's whole size,
 * so that holds just the reason.
 */
export async function completeMove(
  context: Context,
  snapshot: PartitionSnapshot,
  lease: Lease,
  explain?: ExplainFailure,
): Promise<void> {
  const expiries = new Map<number, number | undefined>();
  for (const part of lease.parts) {
    const messages = await messagesIn(context, snapshot.log, [part]);
    for (const { offset, envelope } of messages) expiries.set(offset, envelope.expiresAt);
    if (part.state === 'retrying') await scheduleRetry(context, snapshot, part, messages);
    else await writeDeadLetters(context, snapshot, part, lease, messages, explain);
  }
  const { ref, cursor: begun, resolved } = snapshot;
  const retentionMs = resolved.subscription.settings.deadLetterRetentionSeconds * 1000;
  await retryOnConflict(context, 'this partition', async (tries) => {
    const cursor = tries === 0 ? begun : await getCursor(context, ref);
    const existing = cursor?.epoch === begun.epoch ? cursor.leases.find(({ id }) => id === lease.id) : undefined;
    if (!cursor || !existing) return undefined;
    const update = new CursorUpdate(cursor);
    const parts = update.take(offsetsOf(existing.parts));
    const blocking = parts.filter(({ state }) => state === 'blocking');
    update.give(
      blocking.flatMap((part) =>
        splitByExpiry(
          { ...part, state: 'blocked', attempt: 0, deadline: part.deadline + retentionMs },
          expiries,
          part.deadline,
        ),
      ),
    );
    // What retention removed before it could be moved is lost, and must be counted.
    update.countExpired(offsetsOf(parts).below(snapshot.log.head.startOffset).size);
    update.close(existing);
    return typeof (await changeCursor(context, ref, update.toChange(false))) === 'string' ? CONFLICT : undefined;
  });
}

/** Stored ids are derived from this, so its text must never change. */
function moveId({ ref, cursor }: PartitionSnapshot, offset: number): string {
  return digest(`${cursorName(ref)} ${cursor.epoch} ${offset}`, 16);
}

function movedEnvelope(
  { broadcastMember }: PartitionSnapshot,
  { attempt }: LeasePart,
  { envelope, origin }: LogMessage,
  index: number,
): Envelope & { origin: Origin } {
  return {
    ...envelope,
    index,
    id: undefined,
    partition: undefined,
    origin: { ...origin, attempts: origin.attempts + attempt, member: broadcastMember?.name },
  };
}

async function scheduleRetry(
  context: Context,
  snapshot: PartitionSnapshot,
  part: LeasePart,
  messages: readonly LogMessage[],
): Promise<void> {
  if (messages.length === 0) return;
  const allExpiredAt = Math.max(...messages.map(({ envelope }) => envelope.expiresAt ?? Number.POSITIVE_INFINITY));
  const dueAt = Math.min(part.deadline, allExpiredAt + EXPIRY_SKEW_MS);
  await scheduleTimer(
    context,
    snapshot.resolved.failTopic,
    timerToken(dueAt, moveId(snapshot, part.offsets.first)),
    messages.map((message, index) => movedEnvelope(snapshot, part, message, index)),
  );
}

/** A takeover leaves out those that exist. Writing them again could use up the key's throughput at every try. */
async function writeDeadLetters(
  context: Context,
  snapshot: PartitionSnapshot,
  part: LeasePart,
  lease: Lease,
  messages: readonly LogMessage[],
  explain: ExplainFailure | undefined,
): Promise<void> {
  const ids = messages.map((message) => letterIdOf(snapshot, lease, message));
  const isTakeover = isOverdue(part, context.clock.now());
  const written = isTakeover ? await getDeadLetters(context, snapshot.ref.subscriptionId, ids) : [];
  await inParallel(
    messages.filter((_, index) => !written[index]),
    (message) => writeDeadLetter(context, snapshot, part, lease, message, explain),
  );
}

/** A message that is redriven in place may die again at the same offset, in another lease. */
function letterIdOf(snapshot: PartitionSnapshot, lease: Lease, { origin, offset }: LogMessage): string {
  return deadLetterId(origin.id, digest(moveId(snapshot, offset) + lease.id, 16));
}

async function writeDeadLetter(
  context: Context,
  snapshot: PartitionSnapshot,
  part: LeasePart,
  lease: Lease,
  message: LogMessage,
  explain: ExplainFailure | undefined,
): Promise<void> {
  const { reason = lease.reason, ...lastAttempt } = (await explain?.(message.offset)) ?? {};
  const { ref, cursor, resolved } = snapshot;
  const envelope = movedEnvelope(snapshot, part, message, 0);
  const facts = {
    origin: envelope.origin,
    reason,
    deadAt: part.deadline,
    expiresAt: part.deadline + resolved.subscription.settings.deadLetterRetentionSeconds * 1000,
    blocks: part.state === 'blocking' ? { cursor: ref, epoch: cursor.epoch, offset: message.offset } : undefined,
  };
  const key = { subscriptionId: ref.subscriptionId, letterId: letterIdOf(snapshot, lease, message) };
  await createDeadLetter(context, key, facts, await encodeBatch([{ ...envelope, origin: undefined }]), lastAttempt);
  await markActive(context, `group ${snapshot.resolved.group.name}`);
}
