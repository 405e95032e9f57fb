import { join } from 'node:path';
import { Stack } from 'aws-cdk-lib';
import { AttributeType, StreamViewType, TableV2 } from 'aws-cdk-lib/aws-dynamodb';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import type { Construct } from 'constructs';
import { type Headrace, HeadraceGroup, HeadraceTopic } from 'headrace/cdk';

export class OutboxStack extends Stack {
  constructor(scope: Construct, id: string, headrace: Headrace) {
    super(scope, id);
    const partitionKey = { name: 'id', type: AttributeType.STRING };
    const orders = new TableV2(this, 'Orders', { partitionKey });

    const outbox = new TableV2(this, 'Outbox', {
      partitionKey,
      dynamoStream: StreamViewType.NEW_IMAGE,
      timeToLiveAttribute: 'expiresAt',
    });
    const events = new HeadraceTopic(this, 'Events', { headrace, name: 'order-events' });
    events.addStreamSource(outbox, {
      eventNames: ['INSERT'],
      key: '$.dynamodb.NewImage.orderId.S',
      tag: '$.dynamodb.NewImage.type.S',
      body: '$.dynamodb.NewImage.payload.S',
      deduplicate: true,
    });
    new HeadraceGroup(this, 'Shipping', { headrace, name: 'shipping' }).subscribe(events, { tags: ['OrderPlaced'] });

    const placeOrder = new NodejsFunction(this, 'PlaceOrder', {
      entry: join(import.meta.dirname, 'place-order.ts'),
      runtime: Runtime.NODEJS_24_X,
      environment: { ORDERS_TABLE: orders.tableName, OUTBOX_TABLE: outbox.tableName },
    });
    for (const table of [orders, outbox]) table.grantWriteData(placeOrder);
  }
}
