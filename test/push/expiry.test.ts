import { expect, test } from '@jest/globals';
import { lambdaHandler } from '../../client/index.ts';
import { bodies, numbered } from '../support/shop.ts';
import { deliverTo } from './sdk-targets.ts';
import { openPushShop } from './support.ts';

test('a message that expires while its batch fills is not pushed, and the others say when they expire', async () => {
  const shop = await openPushShop({ push: { batchSize: 10 }, subscription: { batchWindowSeconds: 20 } });
  await shop.publish([10, 60].map((expiresInSeconds) => ({ body: `${expiresInSeconds}`, expiresInSeconds })));
  await shop.runMinutes(1);
  expect(shop.target.handled).toMatchObject([{ body: '60', expiresAt: expect.any(String) }]);
  expect(await shop.lag()).toMatchObject({ lag: 0, partitions: [{ expired: 1 }] });
});

test('a message that expires while its target is down is not pushed afterwards', async () => {
  const shop = await openPushShop({ subscription: { maxAttempts: 100 } });
  await shop.publish([{ body: 'late', expiresInSeconds: 30 }, 'kept']);
  const upAt = shop.world.clock.now() + 30_000;
  shop.target.answer = () => ({ status: shop.world.clock.now() < upAt ? 503 : 200 });
  await shop.runMinutes(3);
  expect(bodies(shop.target.handled)).toEqual(['kept']);
});

test.each([3, 40])('a reply releases messages with %i different delays, and none comes early', async (count) => {
  const shop = await openPushShop({ push: { batchSize: count }, subscription: { maxAttempts: 1 } });
  const { calls } = shop.target;
  await shop.publish(numbered(count));
  const release = ({ id, body }) => ({ id, releaseDelaySeconds: 10 + Number(body) });
  shop.target.answer = (messages) =>
    calls.length > 1 ? {} : { body: JSON.stringify({ failed: messages.map(release) }) };
  await shop.runMinutes(2);
  const again = calls.slice(1).flatMap(({ at, messages }) => messages.map((message) => ({ ...message, at })));
  expect(again.map(({ attempt }) => attempt)).toEqual(Array(count).fill(1));
  expect(again.filter(({ at, body }) => at < calls[0].at + (10 + Number(body)) * 1000)).toEqual([]);
  expect(await shop.dead()).toBe(0);
});

test.each([
  [false, ['0', '1', '0']],
  [true, ['0', '0', '1']],
])("an SDK handler's release uses no attempt (ordered: %s)", async (ordered, expected) => {
  const seen = [];
  const lambda = lambdaHandler((message) => {
    if (seen.push(message.text()) === 1) message.release({ delaySeconds: 1 });
  });
  const messages = numbered(2, () => ({ key: 'k' }));
  expect(await deliverTo({ lambda }, messages, { ordered, maxAttempts: 1 })).toEqual([]);
  expect(seen).toEqual(expected);
});
