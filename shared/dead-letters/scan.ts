import { requireSubscription } from '../catalog/lookup.ts';
import type { Context } from '../context/context.ts';
import { reasonPattern } from '../model/reason-pattern.ts';
import { activeSubscriptions, type GroupRecord, type SubscriptionRecord } from '../model/records.ts';
import {
  type DeadLetterEntry,
  type DeadLetterRecord,
  isActiveDeadLetter,
  positionAfterMessage,
  queryDeadLetters,
} from '../storage/dead-letters.ts';
import type { DeadLetterSelector } from '../storage/tasks.ts';

const LARGEST_PAGE = 10_000;
/** Enough for one message's dead letters, and for those of the next id if it lies close. */
const PAGE_BY_ID = 8;

/**
 * A matching dead letter, or only a position at the end of a page. A scan from `position` continues after this entry.
 */
export interface ScanEntry {
  readonly letter?: DeadLetterRecord;
  readonly position: string;
}

export interface DeadLetterScan {
  readonly subscriptions: readonly SubscriptionRecord[];
  readonly selector: DeadLetterSelector;
  readonly position?: string | undefined;
  /** About how many dead letters the caller wants, which sizes the first read. */
  readonly expected: number;
}

/** The subscription to `topic`, or without one all of them. */
export function subscriptionsFor(group: GroupRecord, topic: string | undefined): SubscriptionRecord[] {
  return topic === undefined ? activeSubscriptions(group) : [requireSubscription(group, topic)];
}

/** Walks the selected dead letters by topic, and then by message id. */
export async function* scanDeadLetters(context: Context, scan: DeadLetterScan): AsyncGenerator<ScanEntry> {
  const [reached = '', after] = scan.position?.split(' ') ?? [];
  const subscriptions = scan.subscriptions.filter(({ topic }) => topic >= reached);
  for (const subscription of subscriptions.sort((a, b) => (a.topic < b.topic ? -1 : 1))) {
    yield* scanSubscription(context, subscription, scan, (subscription.topic === reached && after) || undefined);
  }
}

async function* scanSubscription(
  context: Context,
  { id, topic }: SubscriptionRecord,
  { selector, expected }: DeadLetterScan,
  from: string | undefined,
): AsyncGenerator<ScanEntry> {
  const selects = predicateOf(selector);
  const ids = selector.ids?.toSorted();
  let after = from;
  for (let limit = ids ? PAGE_BY_ID : expected; ; ) {
    if (ids) {
      const passed = after ?? '';
      const next = ids.find((candidate) => positionAfterMessage(candidate) > passed);
      if (next === undefined) return;
      if (next > passed) after = next;
    }
    const { entries, last } = await queryDeadLetters(context, id, { after, limit });
    let selected = 0;
    for (const [index, letter] of entries.entries()) {
      if (!isActiveDeadLetter(letter, context.clock.now()) || !selects(letter)) continue;
      selected++;
      yield { letter, position: `${topic} ${positionAfter(letter, entries[index + 1], last)}` };
    }
    if (last === undefined) return;
    yield { position: `${topic} ${last}` };
    after = last;
    limit = ids && 2 * selected < limit ? PAGE_BY_ID : Math.min(2 * limit, LARGEST_PAGE);
  }
}

/**
 * After a message's last dead letter, the position skips the whole message id. Otherwise a message that is redriven and
 * fails again would be found twice.
 */
function positionAfter(letter: DeadLetterRecord, next: DeadLetterEntry | undefined, last: string | undefined): string {
  const past = positionAfterMessage(letter.origin.id);
  return (next ? next.letterId > past : last === undefined) ? past : letter.letterId;
}

function predicateOf({
  ids,
  reason,
  pattern,
  search,
  member,
  from,
  to,
  diedBy,
}: DeadLetterSelector): (letter: DeadLetterRecord) => boolean {
  const wanted = ids && new Set(ids);
  const patterns = pattern && [pattern, reasonPattern(pattern)];
  const part = search?.toLowerCase();
  const earliest = from === undefined ? 0 : Date.parse(from);
  const latest = Math.min(to === undefined ? Infinity : Date.parse(to) - 1, diedBy ?? Infinity);
  return (letter) =>
    letter.deadAt >= earliest &&
    letter.deadAt <= latest &&
    (reason === undefined || letter.reason === reason) &&
    (part === undefined || letter.reason.toLowerCase().includes(part)) &&
    (!patterns || patterns.includes(reasonPattern(letter.reason))) &&
    (member === undefined || letter.origin.member === member) &&
    (wanted?.has(letter.origin.id) ?? true);
}
