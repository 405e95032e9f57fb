import type { PublishResult } from '../contract/messages.ts';
import { digest } from '../lib/digest.ts';
import type { OffsetSet } from '../model/offset-set.ts';
import type { StorageContext } from './context.ts';
import { type Item, is } from './expression.ts';
import type { ReservedSlot } from './heads.ts';
import { formatOffsets, parseOffsets } from './offset-encoding.ts';
import { type Key, timeToLive } from './table.ts';

/** A reserved slot, and the messages of the request, by index, that belong in it. */
export interface SlotPlacement extends ReservedSlot {
  readonly partition: number;
  readonly routingVersion: number;
  readonly indexes: OffsetSet;
}

/** Where one publish's messages go. Every attempt at that publish follows the recorded plan. */
export interface AppendPlan {
  readonly token: string;
  /** When the first attempt began; delays count from here. */
  readonly time: number;
  /** Changes with each swap. Undefined for a plan that is not recorded yet. */
  readonly revision: string | undefined;
  readonly placements: readonly SlotPlacement[];
  /** Set if scheduled messages that are due this close together share timers. */
  readonly timerWindowMs?: number | undefined;
  /** The messages that are left out, by index, each with the result of the first that had its deduplication id. */
  readonly duplicates?: ReadonlyMap<number, PublishResult> | undefined;
}

/** Of a request with an idempotency key, or of one message with a deduplication id. */
export interface PublishRecord {
  readonly fingerprint: string;
  readonly expiresAt: number;
  readonly plan: AppendPlan;
  /** For the deduplication id of a scheduled message. The plan has no slot, and its token names the timer. */
  readonly scheduled?: { readonly index: number; readonly dueAt: number } | undefined;
}

export type PublishKey =
  | { readonly topicId: string; readonly idempotencyKey: string }
  | { readonly topicId: string; readonly deduplicationId: string };

type StoredPlacement = [
  partition: number,
  slot: number,
  offset: number,
  bytes: number,
  version: number,
  indexes: string,
];

export function planAttributes({ token, time, revision, placements, timerWindowMs }: AppendPlan): Item {
  const stored = placements.map(
    (p): StoredPlacement => [
      p.partition,
      p.slot,
      p.baseOffset,
      p.bytesBefore,
      p.routingVersion,
      formatOffsets(p.indexes),
    ],
  );
  return { token, time, revision, timerWindowMs, placements: JSON.stringify(stored) };
}

export function toPlan(item: Item): AppendPlan {
  const stored: StoredPlacement[] = JSON.parse(item.placements as string);
  return {
    token: item.token as string,
    time: item.time as number,
    revision: item.revision as string | undefined,
    timerWindowMs: item.timerWindowMs as number | undefined,
    placements: stored.map(([partition, slot, baseOffset, bytesBefore, routingVersion, indexes]) => ({
      partition,
      slot,
      baseOffset,
      bytesBefore,
      routingVersion,
      indexes: parseOffsets(indexes),
    })),
  };
}

function keyOf(key: PublishKey): Key {
  const [name, sk] = 'idempotencyKey' in key ? [key.idempotencyKey, '-'] : [key.deduplicationId, 'id'];
  return { pk: `publish#${key.topicId}#${digest(name, 40)}`, sk };
}

function toRecord(item: Item): PublishRecord {
  const duplicates = item.duplicates
    ? new Map<number, PublishResult>(JSON.parse(item.duplicates as string))
    : undefined;
  return {
    fingerprint: item.fingerprint as string,
    expiresAt: item.expiresAt as number,
    plan: { ...toPlan(item), duplicates },
    scheduled: item.dueAt === undefined ? undefined : { index: item.index as number, dueAt: item.dueAt as number },
  };
}

/** Expired records too: TTL removes them late, and replacing one needs its revision. */
export async function getPublishRecord(context: StorageContext, key: PublishKey): Promise<PublishRecord | undefined> {
  const item = await context.storage.state.get(keyOf(key));
  return item && toRecord(item);
}

/** As `getPublishRecord`, in the order of the keys. */
export async function getPublishRecords(
  context: StorageContext,
  keys: readonly PublishKey[],
): Promise<(PublishRecord | undefined)[]> {
  return (await context.storage.state.getMany(keys.map(keyOf))).map((item) => item && toRecord(item));
}

/** Writes the record if the stored one has `revision`, or, for undefined, if there is none. */
export function swapPublishRecord(
  context: StorageContext,
  key: PublishKey,
  revision: string | undefined,
  { fingerprint, expiresAt, plan, scheduled }: PublishRecord,
): Promise<boolean> {
  const duplicates = plan.duplicates?.size ? JSON.stringify([...plan.duplicates]) : undefined;
  const attributes = { ...planAttributes(plan), ...scheduled, duplicates, fingerprint, expiresAt };
  const item = { ...keyOf(key), ...attributes, ttl: timeToLive(expiresAt) };
  return context.storage.state.put(item, [is('revision', revision)]);
}
