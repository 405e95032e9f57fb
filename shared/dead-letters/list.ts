import { topicWithId } from '../catalog/lookup.ts';
import type { Context } from '../context/context.ts';
import {
  type DeadLetter,
  type DeadLetterCounts,
  type DeadLetterFilter,
  type DeadLetterQuery,
  deadLetterLimits,
} from '../contract/dead-letters.ts';
import { HeadraceError } from '../contract/errors.ts';
import { isoTime } from '../contract/fields.ts';
import { groupBy, sumOf } from '../lib/collections.ts';
import { inParallel } from '../lib/concurrency.ts';
import { fromPageToken, toPageToken } from '../model/page-token.ts';
import type { Principal } from '../model/principal.ts';
import { reasonPattern } from '../model/reason-pattern.ts';
import { allowsGroup, type GroupRecord, type SubscriptionRecord } from '../model/records.ts';
import { RESPONSE_BYTES, renderMessage, responseBytes } from '../model/render-message.ts';
import { type DeadLetterRecord, type LastAttempt, lastAttemptOf } from '../storage/dead-letters.ts';
import { loadDeadLetter } from './load.ts';
import { type ScanEntry, scanDeadLetters, subscriptionsFor } from './scan.ts';

/** An upper bound on what a dead letter's times, attempts and field names add to its message. */
const FACT_BYTES = 200;

export async function listDeadLetters(
  context: Context,
  caller: Principal,
  group: GroupRecord,
  { id, limit, pageToken, ...filter }: DeadLetterQuery,
): Promise<{ messages: DeadLetter[]; nextPageToken: string | undefined }> {
  const stopAt = context.clock.now() + deadLetterLimits.scanSeconds * 1000;
  const subscriptions = await readable(context, caller, group, filter.topic);
  const selector = { ...filter, ids: id === undefined ? undefined : [id] };
  let position = fromPageToken(pageToken);
  const found: Required<ScanEntry>[] = [];
  let storedBytes = 0;
  let more = false;
  for await (const entry of scanDeadLetters(context, { subscriptions, selector, position, expected: limit + 1 })) {
    const { letter } = entry;
    more = letter !== undefined && (found.length === limit || storedBytes > RESPONSE_BYTES);
    if (more) break;
    position = entry.position;
    if (letter) found.push({ letter, position });
    storedBytes += letter?.bytes ?? 0;
    more = context.clock.now() > stopAt;
    if (more) break;
  }

  const envelopes = await inParallel(found, ({ letter }) => loadDeadLetter(context, letter));
  const messages: DeadLetter[] = [];
  let bytes = 0;
  for (const [index, { letter }] of found.entries()) {
    const envelope = envelopes[index];
    if (!envelope) continue;
    const lastAttempt = lastAttemptOf(letter);
    bytes += responseBytes(envelope) + factBytes(letter, lastAttempt);
    if (bytes > RESPONSE_BYTES && messages.length > 0) {
      return { messages, nextPageToken: toPageToken(found[index - 1]?.position) };
    }
    const { origin, reason, deadAt, expiresAt } = letter;
    const { attempts, member } = origin;
    const facts = { reason, attempts, member, deadAt: isoTime(deadAt), expiresAt: isoTime(expiresAt) };
    const message = renderMessage({ envelope, origin });
    messages.push({ ...message, messageExpiresAt: message.expiresAt, ...facts, ...lastAttempt });
  }
  return { messages, nextPageToken: more ? toPageToken(position) : undefined };
}

export async function countByReason(
  context: Context,
  caller: Principal,
  group: GroupRecord,
  selector: DeadLetterFilter,
): Promise<DeadLetterCounts> {
  const stopAt = context.clock.now() + deadLetterLimits.scanSeconds * 1000;
  const subscriptions = await readable(context, caller, group, selector.topic);
  const counts = new Map<string, number>();
  let complete = true;
  for await (const { letter } of scanDeadLetters(context, { subscriptions, selector, expected: 1000 })) {
    if (letter) counts.set(letter.reason, (counts.get(letter.reason) ?? 0) + 1);
    else complete = context.clock.now() <= stopAt;
    if (!complete) break;
  }
  const reasons = [...counts].map(([reason, count]) => ({ reason, count })).sort((a, b) => b.count - a.count);
  const patterns = [...groupBy(reasons, ({ reason }) => reasonPattern(reason))].map(([pattern, alike]) => ({
    pattern,
    count: sumOf(alike, ({ count }) => count),
    reasons: alike.length,
    example: alike[0]?.reason ?? '',
  }));
  return {
    total: sumOf(reasons, ({ count }) => count),
    complete,
    reasons: reasons.slice(0, deadLetterLimits.reasons),
    patterns: patterns.sort((a, b) => b.count - a.count).slice(0, deadLetterLimits.reasons),
  };
}

function factBytes({ reason, origin }: DeadLetterRecord, lastAttempt: LastAttempt): number {
  return FACT_BYTES + Buffer.byteLength(JSON.stringify(JSON.stringify([reason, origin.member, lastAttempt])));
}

/** A topic that has revoked the group hides its dead letters from all but admins. */
async function readable(
  context: Context,
  caller: Principal,
  group: GroupRecord,
  topicName: string | undefined,
): Promise<SubscriptionRecord[]> {
  const subscriptions = subscriptionsFor(group, topicName);
  if (caller.admin) return subscriptions;
  const topics = await inParallel(subscriptions, ({ topic, topicId }) => topicWithId(context, topic, topicId));
  const admitted = subscriptions.filter((_, index) => topics[index] && allowsGroup(topics[index], group.id));
  if (topicName !== undefined && admitted.length === 0) {
    const detail = `Topic "${topicName}" no longer admits group "${group.name}". Ask its owner for a grant.`;
    throw new HeadraceError('topic_closed', detail, { field: 'topic' });
  }
  return admitted;
}
