/**
 * Which messages a subscription dropped because they had expired. A cursor only counts them, and cannot tell them from
 * acked ones. These records serve a message's state alone, and no delivery depends on them.
 */
import { groupBy } from '../lib/collections.ts';
import { inParallel } from '../lib/concurrency.ts';
import { randomId } from '../lib/random.ts';
import type { CursorRef } from '../model/cursor.ts';
import type { Origin } from '../model/message.ts';
import { OffsetSet } from '../model/offset-set.ts';
import type { StorageContext } from './context.ts';
import { beginsWith } from './expression.ts';
import { formatOffsets, parseOffsets } from './offset-encoding.ts';
import { timeToLive } from './table.ts';

/** One record lies within a range of this many offsets, so that it fits a write unit and one query finds it. */
const BUCKET_OFFSETS = 4096;

type Owner = Pick<CursorRef, 'subscriptionId' | 'memberId'>;
type Place = Pick<Origin, 'partition' | 'offset'>;

export function expiredMessagesKey(subscriptionId: string): string {
  return `expired#${subscriptionId}`;
}

function prefixOf({ memberId = '' }: Owner, { partition, offset }: Place): string {
  return `${memberId}#${partition}#${Math.floor(offset / BUCKET_OFFSETS)}#`;
}

export async function putExpiredMessages(
  context: StorageContext,
  owner: Owner,
  places: readonly Place[],
  keepUntil: number,
): Promise<void> {
  await inParallel([...groupBy(places, (place) => prefixOf(owner, place))], ([prefix, some]) =>
    context.storage.state.put({
      pk: expiredMessagesKey(owner.subscriptionId),
      sk: prefix + randomId(context.random, 8),
      offsets: formatOffsets(OffsetSet.of(some.map(({ offset }) => offset))),
      ttl: timeToLive(keepUntil),
    }),
  );
}

export async function isRecordedAsExpired(context: StorageContext, owner: Owner, place: Place): Promise<boolean> {
  const range = { pk: expiredMessagesKey(owner.subscriptionId), where: beginsWith('sk', prefixOf(owner, place)) };
  for await (const item of context.storage.state.each(range))
    if (parseOffsets(item.offsets as string).has(place.offset)) return true;
  return false;
}
