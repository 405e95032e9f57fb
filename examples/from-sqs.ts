// A program that is halfway through its move: an SQS client sends and receives, and a new group replays with the SDK.
import {
  CreateQueueCommand,
  DeleteMessageCommand,
  ReceiveMessageCommand,
  SendMessageCommand,
  SQSClient,
} from '@aws-sdk/client-sqs';
import { connectAws } from 'headrace/aws';

const queue = connectAws();
const { accessKeyId, secretAccessKey } = await queue.admin.createKey({ name: 'shop', scopes: ['sqs:shop-'] });

// Only the endpoint and the credentials change. On AWS, the endpoint is the stack's output SqsUrl.
const sqs = new SQSClient({
  endpoint: process.env.HEADRACE_SQS_URL ?? process.env.HEADRACE_URL,
  region: 'us-east-1',
  credentials: { accessKeyId, secretAccessKey },
});

const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: 'shop-orders' }));
await sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: 'order 17' }));
const { Messages = [] } = await sqs.send(new ReceiveMessageCommand({ QueueUrl, WaitTimeSeconds: 5 }));
for (const { Body, ReceiptHandle } of Messages) {
  console.log(`SQS client: ${Body}`);
  await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
}

// The queue is also a topic, so another group can read what the SQS client has deleted.
const groups = [{ name: 'analytics', subscriptions: [{ topic: 'shop-orders', from: 'earliest' as const }] }];
await queue.admin.applyDocument({ document: { version: 1, groups } });
await queue.consume('analytics', (message) => console.log(`SDK: ${message.text()}`), { stopWhenIdle: true });
