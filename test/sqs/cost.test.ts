import { gunzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { events } from '../bench/events.ts';
import { dollars, Meter } from '../support/meter.ts';
import { createWorld } from '../support/world.ts';
import { newQueue } from './client.ts';
import { sqsOf } from './in-memory.ts';

const ROUNDS = 20;

// The storage column of "The SQS endpoint" in docs/reference/performance.md.
test.each([
  ['standard', 1, 3.9],
  ['standard', 10, 0.51],
  ['FIFO', 1, 3.8],
  ['FIFO', 10, 2.2],
])(
  'a million 1 KB messages through a %s queue, %d at a time, cost about %d dollars in storage calls',
  async (kind, batch, stated) => {
    const [world, meter] = [createWorld(), new Meter()];
    const sqs = await sqsOf(
      world.process({ dynamodb: meter.dynamodb(world.dynamodb), blobs: meter.blobs(world.blobs) }),
    );
    const fifo = kind === 'FIFO';
    const { QueueUrl } = await newQueue(sqs, fifo ? { FifoQueue: 'true', ContentBasedDeduplication: 'true' } : {});
    const bodies = events(ROUNDS * batch);
    meter.reset();
    while (bodies.length > 0) {
      const MessageGroupId = fifo ? 'g' : undefined;
      const Entries = bodies.splice(0, batch).map((MessageBody, n) => ({ Id: `${n}`, MessageBody, MessageGroupId }));
      await sqs.sendMessageBatch({ QueueUrl, Entries });
      const { Messages = [] } = await sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: batch });
      expect(Messages).toHaveLength(batch);
      const receipts = Messages.map(({ ReceiptHandle }, n) => ({ Id: `${n}`, ReceiptHandle }));
      await sqs.deleteMessageBatch({ QueueUrl, Entries: receipts });
    }
    expect((dollars(meter.usage) * 1e6) / (ROUNDS * batch) / stated).toBeCloseTo(1, 1);
  },
);

test('an answer is gzipped for a client that asks, and plain for one that does not', async () => {
  const sqs = await sqsOf(createWorld().process());
  const { QueueUrl } = await newQueue(sqs);
  const [MessageBody] = events(1);
  await sqs.sendMessage({ QueueUrl, MessageBody });
  const encodings = [];
  const receive = async () => (await sqs.receiveMessage({ QueueUrl, VisibilityTimeout: 0 })).Messages;
  expect(await receive()).toMatchObject([{ Body: MessageBody }]);
  sqs.middlewareStack.add(
    (next) => async (args) => {
      args.request.headers['accept-encoding'] = 'gzip';
      const { response } = await next(args);
      encodings.push(response.headers['content-encoding']);
      return { response: { ...response, body: gunzipSync(Buffer.from(response.body.toString(), 'base64')) } };
    },
    { step: 'deserialize', priority: 'low' },
  );
  expect(await receive()).toMatchObject([{ Body: MessageBody }]);
  expect(encodings).toEqual(['gzip']);
});
