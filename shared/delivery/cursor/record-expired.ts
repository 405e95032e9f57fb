import type { SubscriptionPartition } from '../../catalog/subscription-partitions.ts';
import { bestEffort, type Context } from '../../context/context.ts';
import type { MessageMetadata } from '../../model/message.ts';
import type { CursorWrite } from '../../storage/cursors.ts';
import { putExpiredMessages } from '../../storage/expired-messages.ts';

/**
 * Call this after the write that dropped these expired messages from their cursor. If that write got no response and
 * was not applied, a later one drops them. If the record cannot be written, their state shows as done.
 */
export async function recordExpired(
  context: Context,
  { ref, resolved }: SubscriptionPartition,
  expired: readonly MessageMetadata[],
  write: CursorWrite,
): Promise<void> {
  if (expired.length === 0 || write === 'refused') return;
  context.logEvent(ref.retries ? 'retry expired' : 'message expired');
  const places = expired.flatMap(({ expiry }) => expiry ?? []);
  const keepUntil = context.clock.now() + resolved.topic.settings.retentionSeconds * 1000;
  await bestEffort(context, 'recording expired messages', () => putExpiredMessages(context, ref, places, keepUntil));
}
