import { expect, test } from '@jest/globals';
import { ok } from '../support/api.ts';
import { startQueue } from '../support/local.ts';
import { issue, newQueue, sqsAt } from './client.ts';

test('a receive passes over a message that was published with an expiry and has expired', async () => {
  const local = await startQueue();
  const sqs = sqsAt(local.url, await issue(local.api, 'sqs:'));
  try {
    const { name, QueueUrl } = await newQueue(sqs);
    const messages = [
      { body: 'late', expiresAt: '2001-01-01T00:00:00Z' },
      { body: 'kept', expiresInSeconds: 3600 },
    ];
    await ok(local.api('POST', `/v1/topics/${name}/messages`, { messages }));
    const { Messages } = await sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10 });
    expect(Messages).toMatchObject([{ Body: 'kept' }]);
  } finally {
    sqs.destroy();
    await local.stop();
  }
});
