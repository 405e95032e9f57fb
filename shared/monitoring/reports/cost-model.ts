import { defaults } from '../../contract/limits.ts';
import type { Volume } from '../../contract/reports.ts';
import { BATCHES_PER_BLOB, FREE_BYTES } from '../../log/pack-batches.ts';
import { INLINE_BYTES } from '../../storage/payloads.ts';
import { GATEWAY_UNIT_BYTES, prices } from './prices.ts';

export const DAYS_A_MONTH = 30;
export const GB = 2 ** 30;
const WRITE_UNIT_BYTES = 1024;
const READ_UNIT_BYTES = 4096;
/** What a segment's item holds besides its batch. */
const SEGMENT_BYTES = 200;
/** 30 ms at 512 MB. */
const CALL_GB_SECONDS = 0.015;

export type TrafficCost = Record<'requests' | 'compute' | 'writes' | 'reads' | 'blobs' | 'storage', number>;
export type Usage = Omit<Volume, 'estimatedMonthlyUsd'>;

/**
 * A partition's dollars a month, modelled as the cost report's `method` says. Keys split a publish into
 * `batchesPerPublish` batches, on as many partitions, which then share its calls.
 */
export function trafficCost(
  usage: Usage,
  subscriptions: number,
  totalBatches: number,
  batchesPerPublish = 1,
  idsPerBatch = 0,
): TrafficCost {
  const batches = usage.dailyBatches * DAYS_A_MONTH;
  const publishes = batches / batchesPerPublish;
  const batchBytes = usage.dailyBytes / Math.max(1, usage.dailyBatches);
  const batchesPerBlob = batchesPerPublish / Math.ceil(batchesPerPublish / BATCHES_PER_BLOB);
  const isInBlob = (bytes: number): boolean => bytes > FREE_BYTES && bytes * batchesPerBlob > INLINE_BYTES;
  const inBlobs = isInBlob(batchBytes);
  const itemBytes = SEGMENT_BYTES + (inBlobs ? 0 : batchBytes);
  const pulls = subscriptions * Math.max(publishes, (usage.dailyMessages * DAYS_A_MONTH) / defaults.pullMessages);
  const leases = Math.max(pulls, subscriptions * batches);
  const calls = publishes + 2 * pulls;
  const requestUnits = publishes * Math.ceil((batchBytes * batchesPerPublish) / GATEWAY_UNIT_BYTES) + 2 * pulls;
  // The publish record; the head, and the segment, written and later deleted; and the cursor, at each lease and ack.
  const writeUnits = publishes + batches * (1 + 2 * Math.ceil(itemBytes / WRITE_UNIT_BYTES)) + 2 * leases;
  // The due timers; and the head, the cursor and the segment.
  const readUnits = pulls + leases * (2 + Math.ceil(itemBytes / READ_UNIT_BYTES));
  // The record of each deduplication id is read and written.
  const ids = batches * idsPerBatch;
  // Stored data may be older than a day, so use the average size of all batches.
  const storedInBlobs = isInBlob(usage.totalBytes / Math.max(1, totalBatches));
  return {
    requests: requestUnits * prices.gatewayRequest,
    compute: calls * (prices.invocation + CALL_GB_SECONDS * prices.gbSecond),
    writes: (writeUnits + ids) * prices.writeUnit,
    reads: (readUnits + ids) * prices.readUnit,
    blobs: inBlobs ? (batches / batchesPerBlob) * prices.blobPut + leases * prices.blobGet : 0,
    storage: (usage.storedBytes / GB) * (storedInBlobs ? prices.blobGbMonth : prices.tableGbMonth),
  };
}

/** To a hundredth of a cent. */
export function usd(amount: number): number {
  return Math.round(amount * 10_000) / 10_000;
}
