import type { Context } from '../../context/context.ts';
import type { HeldBack } from '../../contract/delivery.ts';
import { isAvailable, isFull, type LeasePart, partsOf, unfinishedBelow } from '../../model/cursor.ts';
import type { MessageMetadata } from '../../model/message.ts';
import type { OffsetSet } from '../../model/offset-set.ts';
import { Lookahead } from '../cursor/lookahead.ts';
import { filterOf } from '../cursor/partition-filter.ts';
import type { PartitionSnapshot } from '../cursor/partition-snapshot.ts';
import { type ScanRequest, type ScanResult, scanMessages } from '../cursor/scan-messages.ts';
import {
  anyKey,
  type Candidate,
  countByKey,
  type KeyCounts,
  KeyLimit,
  type KeyPolicy,
  keyOrder,
  listCandidates,
  onlyOffsets,
} from './key-policy.ts';
import type { KeyChoice } from './lease-request.ts';
import { countedForLimit, heldParts } from './leased-keys.ts';
import { MessageSelector, type PullBudget } from './message-selector.ts';
import { SegmentFilter, selectionRules } from './segment-filter.ts';

/** The outcome of offering some of a cursor's messages to a selector. Nothing is written yet. */
export interface Selection {
  readonly wanted: OffsetSet;
  readonly selector: MessageSelector;
  readonly found: ScanResult;
  /** What ended the scan early, unless that was a full batch. */
  readonly limit: HeldBack['limit'] | undefined;
  /** Ordered only: the messages in expired leases, whose receipts are still accepted. */
  readonly expired: readonly MessageMetadata[];
}

interface SelectionRequest {
  readonly now: number;
  readonly budget: PullBudget;
  readonly choice?: KeyChoice | undefined;
}

/** Selects among these offsets of an unordered subscription. */
export function selectUnordered(
  context: Context,
  snapshot: PartitionSnapshot,
  request: SelectionRequest,
  { wanted, fromSlot, listed }: { wanted: OffsetSet; fromSlot: number; listed?: number },
): Promise<Selection> {
  const selector = new MessageSelector(snapshot.cursor, request.budget, selectionRules(snapshot, request.now), anyKey);
  return select(context, snapshot, request, { wanted, selector }, (scan) =>
    scanMessages(context, snapshot.log, { ...scan, listed, filter: filterOf(snapshot), slotHint: () => fromSlot }),
  );
}

/** Selects among the oldest messages of an unordered subscription whose lease expired, or which were returned. */
export async function selectRedeliveries(
  context: Context,
  snapshot: PartitionSnapshot,
  request: SelectionRequest,
): Promise<Selection | undefined> {
  const { maxAttempts } = snapshot.resolved.subscription.settings;
  const isDeferred = ({ state, attempt }: LeasePart): number =>
    Number(request.budget.defersIsolated && state === 'held' && attempt >= maxAttempts - 1);
  const [first] = partsOf(snapshot.cursor)
    .filter((part) => isAvailable(part, request.now))
    .sort((a, b) => isDeferred(a) - isDeferred(b) || a.offsets.first - b.offsets.first);
  return first && selectUnordered(context, snapshot, request, { wanted: first.offsets, fromSlot: first.slot });
}

/**
 * Selects the oldest unfinished messages that key order, the limit per key and the keys' turns allow, and passes the
 * others. Undefined if the time ran out before it knew which keys are in flight.
 */
export function selectByKey(
  context: Context,
  snapshot: PartitionSnapshot,
  request: SelectionRequest,
): Promise<Selection | undefined> {
  const offsets = request.choice?.fair?.offsets;
  if (!offsets) return selectInLookahead(context, snapshot, request, (keys) => keys);
  const budget = { ...request.budget, messages: Math.min(request.budget.messages, Math.max(1, offsets.size)) };
  return selectInLookahead(context, snapshot, { ...request, budget }, (keys) => onlyOffsets(keys, offsets));
}

/** For each key in the lookahead, the messages that `selectByKey` could take. The selection itself takes none. */
export async function findCandidates(
  context: Context,
  snapshot: PartitionSnapshot,
  request: SelectionRequest,
): Promise<{ candidates: Candidate[]; selection: Selection | undefined }> {
  const candidates: Candidate[] = [];
  const selection = await selectInLookahead(context, snapshot, request, (keys) =>
    listCandidates(keys, candidates, request.budget.messages),
  );
  return { candidates, selection };
}

async function selectInLookahead(
  context: Context,
  snapshot: PartitionSnapshot,
  request: SelectionRequest,
  narrow: (keys: KeyPolicy) => KeyPolicy,
): Promise<Selection | undefined> {
  const { cursor, log, resolved } = snapshot;
  const { now, budget, choice } = request;
  const { ordered, settings } = resolved.subscription;
  // The caller loads every lease, unless the cursor had no work an instant ago.
  if (cursor.unloaded.length > 0) return undefined;
  const lookahead = new Lookahead(context, snapshot);
  const held = heldParts(cursor, now);
  const metadataIn = (parts: readonly LeasePart[]): Promise<MessageMetadata[] | undefined> =>
    lookahead.metadataIn(parts, () => isOutOfTime(context, budget, !budget.empty));
  const inFlight = await metadataIn(budget.sqsFifo && !choice ? [] : held.inFlight);
  const expired = inFlight && (await metadataIn(held.expired));
  if (!inFlight || !expired) return undefined;
  const order = ordered ? keyOrder(budget.sqsFifo ? [] : inFlight) : anyKey;
  const leased = (): KeyCounts => countByKey(countedForLimit({ inFlight, expired }, budget), choice?.elsewhere);
  const keyLimit =
    settings.maxInFlightPerKey === null
      ? undefined
      : new KeyLimit(order, settings.maxInFlightPerKey, leased(), budget.sqsFifo ? [] : expired);
  const selector = new MessageSelector(cursor, budget, selectionRules(snapshot, now), narrow(keyLimit ?? order));
  const full = cursor.next < log.head.nextOffset && isFull(cursor, budget.cursorBytes);
  const wanted = unfinishedBelow(cursor, full ? 0 : log.head.nextOffset);
  const selection = await select(context, snapshot, request, { wanted, selector }, (scan) => lookahead.scan(scan));
  // With no limit on open leases, a cursor can be full only of waiting messages.
  const fullOf = isFull(cursor, Number.POSITIVE_INFINITY) ? 'lookahead' : 'leases';
  const limit = selection.limit ?? (full ? fullOf : undefined) ?? (keyLimit?.reached ? 'keyLimit' : undefined);
  return { ...selection, expired: ordered ? expired : [], limit };
}

function isOutOfTime({ clock }: Context, budget: PullBudget, hasMessages: boolean): boolean {
  return clock.now() >= (hasMessages ? budget.fillUntil : budget.searchUntil);
}

async function select(
  context: Context,
  snapshot: PartitionSnapshot,
  { now, budget }: SelectionRequest,
  { wanted, selector }: Pick<Selection, 'wanted' | 'selector'>,
  scan: (request: Omit<ScanRequest, 'slotHint'>) => Promise<ScanResult>,
): Promise<Selection> {
  const filter = new SegmentFilter(context, snapshot, now);
  const found = await scan({
    wanted,
    expected: budget.messages,
    enter: (segment) => filter.enter(segment),
    mayRead: (segment) => filter.mayRead(segment),
    isOutOfTime: () => isOutOfTime(context, budget, selector.hasMessages),
    offer: (metadata) => selector.offer(metadata),
  });
  selector.finish();
  if (found.timedOut) context.logEvent('scan out of time');
  const limit = selector.limit ?? filter.limit ?? (found.timedOut ? 'time' : undefined);
  return { wanted, selector, found, limit, expired: [] };
}
