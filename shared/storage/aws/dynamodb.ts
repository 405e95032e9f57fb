/*
 * What Headrace relies on in DynamoDB. docs/internals/aws.md explains the sources in brackets.
 *
 * - A write that returned 200 is durable, and a consistent read sees it. Other reads may lag. See storage/table.ts.
 *   [HowItWorks.ReadConsistency]
 * - A query or a batch is not read at one instant. See storage/segments.ts, storage/cursors.ts. [transaction-apis]
 * - `ADD` is atomic, and adds again if it is repeated. See storage/heads.ts. [WorkingWithItems]
 * - Every action of an update sees the item as it was before. See leaseFresh, bumpHead.
 *   [Expressions.UpdateExpressions†]
 * - After a 500, a write may have been applied. See storage/retry.ts. [Programming.Errors]
 * - Throttles are `ProvisionedThroughputExceededException`, `ThrottlingException` and `RequestLimitExceeded`. See
 *   storage/retry.ts. [Programming.Errors]
 * - `UnrecognizedClientException`, and conflicts with a transaction or another region, are temporary. See
 *   storage/retry.ts. [Programming.Errors; API]
 * - The limits are 400 KB for an item, 1 to 2,048 bytes for a partition key, and 1 to 1,024 for a sort key. See
 *   storage/collection.ts, page-token.ts. [ServiceQuotas]
 * - An expression is at most 4 KB, and an update has at most 300 operators. See LEASES_PER_WRITE. [ServiceQuotas]
 * - A reserved word needs a placeholder. Every name gets one, and nothing is nested. See storage/expression.ts.
 *   [ServiceQuotas]
 * - Text may be empty outside keys; a set may not. Numbers keep 38 digits, so every safe integer is exact. See
 *   storage/expression.ts. [ServiceQuotas]
 * - A query sorts by UTF-8 bytes and stops at 1 MB. Only a missing `LastEvaluatedKey` is the end. See storage/table.ts.
 *   [API; Query.Pagination]
 * - A batch gets 100 distinct keys or deletes 25. Results come in any order, and some keys may be unprocessed, for
 *   example after 1 MB from one partition. See storage/table.ts. [API]
 * - TTL takes epoch seconds and deletes days late. Until then reads return the item. See timeToLive and its callers.
 *   [howitworks-ttl]
 * - An update bills the whole item, and a failed condition is billed too. See model/cursor.ts. [ProvisionedThroughput]
 * - With `ReturnValuesOnConditionCheckFailure`, a failed condition returns the item and uses no read units. See
 *   storage/table.ts. [API]
 * - A table's reported size is up to six hours old. See catalog/stores.ts. [API_DescribeTables_v20111205]
 *
 * The code also allows for a limit of 300 operators in a condition, which AWS states only for an update.
 */

import {
  BatchGetItemCommand,
  BatchWriteItemCommand,
  DeleteItemCommand,
  DescribeTableCommand,
  DynamoDBClient,
  type DynamoDBClientConfig,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  UpdateItemCommand,
} from '@aws-sdk/client-dynamodb';
import type { DynamoDb } from '../dynamodb.ts';
import { singleAttempt } from './connections.ts';
import { withTimeout } from './timeout.ts';

/** DynamoDB, or whatever speaks its protocol at `config.endpoint`. */
export function awsDynamoDb(config: DynamoDBClientConfig = {}): DynamoDb {
  const client = new DynamoDBClient({ ...singleAttempt, ...config });
  return {
    getItem: (input) => withTimeout((options) => client.send(new GetItemCommand(input), options)),
    putItem: (input) => withTimeout((options) => client.send(new PutItemCommand(input), options)),
    updateItem: (input) => withTimeout((options) => client.send(new UpdateItemCommand(input), options)),
    deleteItem: (input) => withTimeout((options) => client.send(new DeleteItemCommand(input), options)),
    query: (input) => withTimeout((options) => client.send(new QueryCommand(input), options)),
    batchGetItem: (input) => withTimeout((options) => client.send(new BatchGetItemCommand(input), options)),
    batchWriteItem: (input) => withTimeout((options) => client.send(new BatchWriteItemCommand(input), options)),
    describeTable: (input) => withTimeout((options) => client.send(new DescribeTableCommand(input), options)),
  };
}
