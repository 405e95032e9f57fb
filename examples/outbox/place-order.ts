import { randomUUID } from 'node:crypto';
import { DynamoDBClient, TransactWriteItemsCommand } from '@aws-sdk/client-dynamodb';

const WEEK_SECONDS = 7 * 24 * 60 * 60;
const { ORDERS_TABLE, OUTBOX_TABLE } = process.env;
const dynamodb = new DynamoDBClient();

/** Stores an order and its event together. If the order already exists, it throws and stores neither. */
export async function handler({ id, total }: { id: string; total: number }): Promise<void> {
  const order = { id: { S: id }, total: { N: String(total) } };
  const event = {
    id: { S: randomUUID() },
    orderId: { S: id },
    type: { S: 'OrderPlaced' },
    payload: { S: JSON.stringify({ id, total }) },
    expiresAt: { N: String(Math.floor(Date.now() / 1000) + WEEK_SECONDS) },
  };
  const TransactItems = [
    { Put: { TableName: ORDERS_TABLE, Item: order, ConditionExpression: 'attribute_not_exists(id)' } },
    { Put: { TableName: OUTBOX_TABLE, Item: event } },
  ];
  await dynamodb.send(new TransactWriteItemsCommand({ TransactItems }));
}
