import type { ConsumedCapacity } from '@aws-sdk/client-dynamodb';
import type { Blobs } from './blobs.ts';
import type { DynamoDb } from './dynamodb.ts';
import { errorName } from './retry.ts';

/** What AWS bills a function's work by. */
export const BILLED_UNITS = [
  'readUnits',
  'writeUnits',
  'blobPuts',
  'blobGets',
  'blobLists',
  /** Lambda's time, multiplied by its memory. */
  'mbMs',
  /** Of 512 KB each. */
  'httpRequests',
  'responseBytes',
  'webSocketMessages',
  'connectionMs',
  'sqsRequests',
] as const;

export type BilledUnit = (typeof BILLED_UNITS)[number];
export type Billed = Partial<Record<BilledUnit, number>>;

/** Counts billed units until they are taken to be reported. */
export class Tally {
  #billed: Billed = {};

  add(unit: BilledUnit, amount = 1): void {
    this.#billed[unit] = (this.#billed[unit] ?? 0) + amount;
  }

  take(): Billed {
    const billed = this.#billed;
    this.#billed = {};
    return billed;
  }
}

export function sumBilled(all: readonly Billed[]): Billed {
  const sum: Billed = {};
  for (const billed of all)
    for (const unit of BILLED_UNITS) if (billed[unit]) sum[unit] = (sum[unit] ?? 0) + billed[unit];
  return sum;
}

interface Metered {
  readonly ConsumedCapacity?: ConsumedCapacity | ConsumedCapacity[] | undefined;
}

/** Counts the units that DynamoDB says each call took. It does not say for a failed condition, which counts as one. */
export function meteredDynamoDb(dynamodb: DynamoDb, tally: Tally): DynamoDb {
  const metered =
    <Input, Output extends Metered>(unit: BilledUnit, call: (input: Input) => Promise<Output>) =>
    async (input: Input): Promise<Output> => {
      try {
        const output = await call({ ReturnConsumedCapacity: 'TOTAL', ...input });
        const { ConsumedCapacity: used = [] } = output;
        for (const table of Array.isArray(used) ? used : [used]) tally.add(unit, table.CapacityUnits ?? 0);
        return output;
      } catch (error) {
        if (errorName(error) === 'ConditionalCheckFailedException') tally.add(unit);
        throw error;
      }
    };
  return {
    getItem: metered('readUnits', (input) => dynamodb.getItem(input)),
    query: metered('readUnits', (input) => dynamodb.query(input)),
    batchGetItem: metered('readUnits', (input) => dynamodb.batchGetItem(input)),
    putItem: metered('writeUnits', (input) => dynamodb.putItem(input)),
    updateItem: metered('writeUnits', (input) => dynamodb.updateItem(input)),
    deleteItem: metered('writeUnits', (input) => dynamodb.deleteItem(input)),
    batchWriteItem: metered('writeUnits', (input) => dynamodb.batchWriteItem(input)),
    describeTable: (input) => dynamodb.describeTable(input),
  };
}

/** Counts S3's requests. Deletes are free. */
export function meteredBlobs(blobs: Blobs, tally: Tally): Blobs {
  const counted = <T>(unit: BilledUnit, call: T): T => {
    tally.add(unit);
    return call;
  };
  return {
    put: (key, bytes) => counted('blobPuts', blobs.put(key, bytes)),
    get: (key, range) => counted('blobGets', blobs.get(key, range)),
    list: (prefix, after) => counted('blobLists', blobs.list(prefix, after)),
    delete: (key) => blobs.delete(key),
    deleteMany: blobs.deleteMany?.bind(blobs),
  };
}
