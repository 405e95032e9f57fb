import type { Context } from '../../context/context.ts';
import type { PulledMessage } from '../../contract/delivery.ts';
import { isoTime } from '../../contract/fields.ts';
import { traceDelivery } from '../../effects/tracing.ts';
import { type Lease, type LeasePart, offsetsOf } from '../../model/cursor.ts';
import { CursorUpdate, refundAttempt } from '../../model/cursor-update.ts';
import { holding } from '../../model/lease-tree-search.ts';
import { hasExpired, type MessageMetadata } from '../../model/message.ts';
import { OffsetSet } from '../../model/offset-set.ts';
import { receiptWriter } from '../../model/receipt.ts';
import { renderMessage } from '../../model/render-message.ts';
import { changeCursor } from '../../storage/cursors.ts';
import { CONFLICT, retryOnConflict } from '../../storage/retry-on-conflict.ts';
import { readCursor } from '../cursor/load-spilled.ts';
import { filterOf } from '../cursor/partition-filter.ts';
import type { PartitionSnapshot } from '../cursor/partition-snapshot.ts';
import { recordExpired } from '../cursor/record-expired.ts';
import { messagesIn, metadataIn } from '../cursor/scan-messages.ts';
import type { PullBatch } from './pull-batch.ts';
import { selectionRules } from './segment-filter.ts';

/**
 * Loads the messages of a lease that this pull has written, and adds them to its batch. A lease that slid forward may
 * cover gaps, filtered or expired messages, or more than the budget allows. Those are first removed from the lease.
 */
export async function loadLeasedMessages(
  context: Context,
  snapshot: PartitionSnapshot,
  lease: Lease,
  batch: PullBatch,
  isolated: boolean,
): Promise<void> {
  const { log, ref, cursor, resolved } = snapshot;
  const now = context.clock.now();
  const { matches } = selectionRules(snapshot, now);
  const wanted = (await metadataIn(context, log, lease.parts, filterOf(snapshot))).filter(matches);
  const expired = wanted.filter((metadata) => hasExpired(metadata, now));
  const matching = expired.length === 0 ? wanted : wanted.filter((metadata) => !hasExpired(metadata, now));
  let bytes = 0;
  const firstLeft = matching.findIndex(({ responseBytes }, index) => {
    const fits =
      index < batch.budget.messages &&
      (bytes + responseBytes <= batch.budget.bytes || (index === 0 && batch.budget.empty));
    if (fits) bytes += responseBytes;
    return !fits;
  });
  const deliverable = OffsetSet.of(matching.map(({ offset }) => offset));
  const kept = deliverable.below(matching[firstLeft]?.offset ?? deliverable.end);
  if (kept.size < offsetsOf(lease.parts).size)
    await shrinkLease(context, snapshot, lease, { kept, deliverable, expired });
  if (kept.isEmpty) return;

  const receiptFor = receiptWriter(resolved.group, {
    cursor: ref,
    epoch: cursor.epoch,
    id: lease.id,
    start: lease.start,
    count: kept.size,
    member: lease.member,
  });
  const parts = lease.parts.map((part) => ({ ...part, offsets: part.offsets.intersect(kept) }));
  const soleReader =
    resolved.topic.subscribers.length === 1 && !snapshot.broadcastMember && !resolved.subscription.ordered;
  const leased = await messagesIn(context, log, parts, soleReader);
  const { deadline } = lease.parts[0] as LeasePart;
  const leaseExpiresAt = isoTime(deadline);
  const messages = leased.map((message) => {
    const pulled = renderMessage(message, batch.budget.utf8Bodies) as PulledMessage;
    pulled.attempt = message.origin.attempts + (parts.find(({ offsets }) => offsets.has(message.offset))?.attempt ?? 0);
    pulled.receipt = receiptFor(message.offset);
    pulled.leaseExpiresAt = leaseExpiresAt;
    if (isolated && leased.length === 1) pulled.isolated = true;
    if (lease.started && pulled.attempt >= resolved.subscription.settings.maxAttempts) pulled.needsStart = true;
    return pulled;
  });
  batch.add(messages, bytes, deadline);
  await traceDelivery(context, snapshot, lease, batch.consumer.name, leased);
}

async function shrinkLease(
  context: Context,
  snapshot: PartitionSnapshot,
  lease: Lease,
  { kept, deliverable, expired }: { kept: OffsetSet; deliverable: OffsetSet; expired: readonly MessageMetadata[] },
): Promise<void> {
  const { ref, log, resolved } = snapshot;
  context.logEvent('lease narrowed');
  await retryOnConflict(context, 'this partition', async (tries) => {
    const cursor = tries === 0 ? snapshot.cursor : await readCursor(context, ref, holding(offsetsOf(lease.parts)));
    const existing =
      cursor?.epoch === snapshot.cursor.epoch ? cursor.leases.find(({ id }) => id === lease.id) : undefined;
    const surplus = offsetsOf(existing?.parts ?? []).subtract(kept);
    if (!cursor || surplus.isEmpty) return undefined;
    const update = new CursorUpdate(cursor);
    const parts = update.take(surplus);
    update.give(parts.map((part) => refundAttempt({ ...part, offsets: part.offsets.intersect(deliverable) })));
    const dropped = expired.filter(({ offset }) => surplus.has(offset));
    update.countExpired(surplus.below(log.head.startOffset).size + dropped.length);
    const write = await changeCursor(context, ref, update.toChange(resolved.subscription.ordered));
    await recordExpired(context, snapshot, dropped, write);
    return typeof write === 'string' ? CONFLICT : undefined;
  });
}
