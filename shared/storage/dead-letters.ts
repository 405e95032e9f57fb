import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { ErrorDetails, FailedConsumer } from '../contract/error-details.ts';
import { chunks } from '../lib/collections.ts';
import { fromSortable, sortable } from '../lib/sortable.ts';
import { plainBytes } from '../model/batch-encoding.ts';
import type { CursorRef } from '../model/cursor.ts';
import type { Origin } from '../model/message.ts';
import { Collection } from './collection.ts';
import type { StorageContext } from './context.ts';
import { type Item, is, itemAbsent } from './expression.ts';
import { discardPayload, type Payload, payloadAttributes, storePayload, toPayload } from './payloads.ts';
import { type Key, timeToLive } from './table.ts';
import type { DeadLetterBatch } from './tasks.ts';
import { DELETES_AT_A_TIME, itemWriteUnits, paceWrites, writeUnits } from './throughput.ts';

/**
 * The cleaner gets this long to remove an expired dead letter with its blob, before DynamoDB removes the item alone.
 */
const TTL_GRACE_MS = 86_400_000;
/**
 * A tombstone must outlast any batch that reads it, and the dead letter's expiry, so that a late move cannot recreate
 * it.
 */
const MIN_TOMBSTONE_MS = 2 * 86_400_000;
/** About what an item holds besides its reason and its message. */
const OVERHEAD_BYTES = 500;

export interface DeadLetterDetails {
  readonly origin: Origin;
  readonly reason: string;
  readonly deadAt: number;
  readonly expiresAt: number;
  /** Where the message still blocks its key, if the subscription has `blockOnDeadLetter`. */
  readonly blocks?: { readonly cursor: CursorRef; readonly epoch: number; readonly offset: number } | undefined;
}

/** What is known of a dead letter's last attempt, besides its reason. */
export interface LastAttempt {
  readonly error?: ErrorDetails | undefined;
  readonly consumer?: FailedConsumer | undefined;
}

export interface DeadLetterKey {
  readonly subscriptionId: string;
  /** `<message id>#<move id>`: they sort by publish time, and one is found by its message's id without a search. */
  readonly letterId: string;
}

export interface DeadLetterRecord extends DeadLetterKey, DeadLetterDetails {
  readonly state: 'dead';
  readonly payload: Payload;
  /** The decoded size of its message. */
  readonly bytes: number;
  /** Compressed, since every count and search reads it. See `lastAttemptOf`. */
  readonly lastAttempt?: Buffer | undefined;
}

/** What is left of a dead letter that was redriven or discarded. */
export interface DeadLetterTombstone extends DeadLetterKey {
  readonly state: 'gone';
  readonly batchId: string;
  /** Set by a discard, with the broadcast member that the dead letter belonged to. */
  readonly discarded?: { readonly member: string | undefined } | undefined;
  readonly expiresAt: number;
}

export type DeadLetterEntry = DeadLetterRecord | DeadLetterTombstone;

/** By subscription id: where the search for expired dead letters stopped, or when to start the next. */
export const deadLetterExpiryProgress = new Collection<{
  readonly after?: string | undefined;
  readonly restUntil?: number;
}>('letter-sweep', ({ restUntil }) => restUntil);

function deadLetterKey({ subscriptionId, letterId }: DeadLetterKey): Key {
  return { pk: `dead#${subscriptionId}`, sk: letterId };
}

export function deadLetterId(messageId: string, moveId: string): string {
  return `${messageId}#${moveId}`;
}

/** A position that sorts after every dead letter of this message, and before those of later ids. */
export function positionAfterMessage(messageId: string): string {
  return `${messageId}$`;
}

export function isActiveDeadLetter(entry: DeadLetterEntry | undefined, now: number): entry is DeadLetterRecord {
  return entry?.state === 'dead' && entry.expiresAt > now;
}

function blobFolder(subscriptionId: string): string {
  return `dead/${subscriptionId}/`;
}

/**
 * Writes a dead letter once: one that exists, or the tombstone of one, stays as it is. `batch` holds its one message.
 */
export async function createDeadLetter(
  context: StorageContext,
  key: DeadLetterKey,
  facts: DeadLetterDetails,
  batch: Buffer,
  { error, consumer }: LastAttempt = {},
): Promise<void> {
  const { state } = context.storage;
  const payload = await storePayload(context, blobFolder(key.subscriptionId) + sortable(facts.expiresAt), batch);
  const item = {
    ...deadLetterKey(key),
    state: 'dead',
    facts: JSON.stringify(facts),
    bytes: plainBytes(batch),
    last: error || consumer ? deflateRawSync(JSON.stringify({ error, consumer })) : undefined,
    ttl: timeToLive(facts.expiresAt + TTL_GRACE_MS),
    ...payloadAttributes(payload),
  };
  await paceWrites(context, item.pk, itemWriteUnits([item]));
  if ((await state.put(item, [itemAbsent])) || 'inline' in payload) return;
  await discardPayload(context, payload, toPayload((await state.get(deadLetterKey(key))) ?? {}));
}

export function lastAttemptOf({ lastAttempt }: DeadLetterRecord): LastAttempt {
  return lastAttempt ? JSON.parse(inflateRawSync(lastAttempt).toString()) : {};
}

/** Replaces a dead letter with a tombstone. It returns true for exactly one batch, also when that batch retries. */
export async function claimDeadLetter(
  context: StorageContext,
  letter: DeadLetterRecord,
  { id: batchId, kind }: Pick<DeadLetterBatch, 'id' | 'kind'>,
): Promise<boolean> {
  const { state } = context.storage;
  const ttl = timeToLive(Math.max(letter.expiresAt, context.clock.now() + MIN_TOMBSTONE_MS));
  await pace(context, [letter]);
  const discard = kind === 'discard' ? { discardedFor: letter.origin.member ?? '' } : {};
  if (await state.put({ ...deadLetterKey(letter), by: batchId, ...discard, ttl }, [is('state', 'dead')])) return true;
  return (await state.get(deadLetterKey(letter)))?.by === batchId;
}

export async function getDeadLetters(
  context: StorageContext,
  subscriptionId: string,
  letterIds: readonly string[],
): Promise<(DeadLetterEntry | undefined)[]> {
  const keys = letterIds.map((letterId) => deadLetterKey({ subscriptionId, letterId }));
  return (await context.storage.state.getMany(keys)).map((item) => item && toEntry(subscriptionId, item));
}

/**
 * One page, tombstones and expired dead letters included. A message's id, as `after`, sorts just before its dead
 * letters.
 */
export async function queryDeadLetters(
  context: StorageContext,
  subscriptionId: string,
  range: { readonly after?: string | undefined; readonly limit?: number; readonly eventual?: boolean },
): Promise<{ entries: DeadLetterEntry[]; last: string | undefined }> {
  const { pk } = deadLetterKey({ subscriptionId, letterId: '' });
  const { items, last } = await context.storage.state.query({ pk, ...range });
  return { entries: items.map((item) => toEntry(subscriptionId, item)), last };
}

/** The dead letters that are still dead: not redriven, discarded or expired. */
export async function* eachDeadLetter(
  context: StorageContext,
  subscriptionId: string,
): AsyncGenerator<DeadLetterDetails> {
  for await (const item of context.storage.state.each({ pk: deadLetterKey({ subscriptionId, letterId: '' }).pk })) {
    const entry = toEntry(subscriptionId, item);
    if (isActiveDeadLetter(entry, context.clock.now())) yield entry;
  }
}

export async function deleteDeadLetters(context: StorageContext, entries: readonly DeadLetterEntry[]): Promise<void> {
  for (const some of chunks(entries, DELETES_AT_A_TIME)) {
    await pace(context, some);
    await context.storage.state.deleteMany(some.map(deadLetterKey));
  }
}

/** Call it before these entries, all of one subscription, are replaced or deleted. That bills their whole size. */
function pace(context: StorageContext, entries: readonly DeadLetterEntry[]): Promise<void> {
  const sizes = entries.map((entry) => {
    if (entry.state !== 'dead') return OVERHEAD_BYTES;
    const { reason, lastAttempt, payload } = entry;
    return (
      OVERHEAD_BYTES + reason.length + (lastAttempt?.length ?? 0) + ('inline' in payload ? payload.inline.length : 0)
    );
  });
  return paceWrites(context, deadLetterKey(entries[0] as DeadLetterEntry).pk, writeUnits(sizes));
}

/** Some of a subscription's blobs that expire by `time`, soonest first. */
export async function listDeadLetterBlobs(
  context: StorageContext,
  subscriptionId: string,
  time: number,
): Promise<string[]> {
  const folder = blobFolder(subscriptionId);
  const { keys } = await context.storage.blobs.list(folder);
  return keys.filter((key) => fromSortable(key.slice(folder.length)) <= time);
}

function toEntry(subscriptionId: string, item: Item): DeadLetterEntry {
  const key = { subscriptionId, letterId: item.sk as string };
  if (item.state !== 'dead') {
    const discarded = typeof item.discardedFor === 'string' ? { member: item.discardedFor || undefined } : undefined;
    return { ...key, state: 'gone', batchId: item.by as string, discarded, expiresAt: (item.ttl as number) * 1000 };
  }
  const facts: DeadLetterDetails = JSON.parse(item.facts as string);
  const stored = { payload: toPayload(item) as Payload, lastAttempt: item.last as Buffer | undefined };
  return { ...key, ...facts, ...stored, state: 'dead', bytes: item.bytes as number };
}

/** A subscription's dead letters, counted up to `atMost`. It reads at half price, and may miss the very newest. */
export async function countDeadLetters(
  context: StorageContext,
  subscriptionId: string,
  atMost: number,
): Promise<number> {
  let count = 0;
  let after: string | undefined;
  // Tombstones may lie in between, so each page is larger than the last.
  for (let limit = Math.max(1, Math.min(atMost, 1000)); count < atMost; limit = Math.min(4 * limit, 10_000)) {
    const { entries, last } = await queryDeadLetters(context, subscriptionId, { after, limit, eventual: true });
    count += entries.filter((entry) => isActiveDeadLetter(entry, context.clock.now())).length;
    if (last === undefined) break;
    after = last;
  }
  return Math.min(count, atMost);
}
