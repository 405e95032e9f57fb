import { expect, test } from '@jest/globals';
import { requireGroup } from '../../shared/catalog/lookup.ts';
import { queryDeadLetters } from '../../shared/storage/dead-letters.ts';
import { numbered } from '../support/shop.ts';
import { openPushShop } from './support.ts';

test('dead letters keep the reasons that the target gave, however many there are in a reply', async () => {
  const shop = await openPushShop({ push: { batchSize: 30 }, subscription: { maxAttempts: 1 } });
  shop.target.answer = (messages) => ({
    body: JSON.stringify({ failed: messages.slice(0, 25).map(({ id, body }) => ({ id, reason: `no ${body}` })) }),
  });
  await shop.publish(numbered(30));
  await shop.run();
  const [{ id }] = (await requireGroup(shop.context, 'billing')).subscriptions;
  const { entries } = await queryDeadLetters(shop.context, id, { limit: 100 });
  expect(entries.map((letter) => letter.state === 'dead' && letter.reason)).toEqual(
    numbered(25).map(({ body }) => `no ${body}`),
  );
  expect((await shop.lag()).lag).toBe(0);
});

test('a message that always gets an unclear reply becomes a dead letter, and the others are delivered', async () => {
  const shop = await openPushShop();
  shop.target.answer = (messages) => ({ body: messages.some(({ body }) => body === '3') ? '{"failed":["3"]}' : '' });
  await shop.publish(numbered(10));
  await shop.runMinutes(10);
  expect([await shop.dead(), (await shop.lag()).lag]).toEqual([1, 0]);
  expect((await shop.status()).lastError.detail).toMatch(/not in the request/);
});

test('unreadable replies neither ack nor make dead letters, and delivery resumes when they end', async () => {
  const shop = await openPushShop({ subscription: { maxAttempts: 1 } });
  shop.target.answer = () => ({ unreadable: 'encoding' });
  await shop.publish(numbered(2));
  await shop.runMinutes(10);
  expect([await shop.dead(), (await shop.lag()).lag]).toEqual([0, 2]);
  shop.target.answer = () => ({});
  await shop.runMinutes(6);
  expect([await shop.dead(), (await shop.lag()).lag]).toEqual([0, 0]);
});

test('keys that fail for different reasons each keep their order', async () => {
  const shop = await openPushShop({ subscription: { ordered: true } });
  const answers = [(messages) => messages.slice(0, 2).map(({ id, key }) => ({ id, reason: key }))];
  shop.target.answer = (messages) => ({ body: JSON.stringify({ failed: answers.pop()?.(messages) }) });
  await shop.publish(numbered(6, (n) => ({ key: `k${n % 3}` })));
  await shop.run();
  const again = shop.target.calls.slice(1).flatMap(({ messages }) => messages);
  const of = (key) => again.filter((message) => message.key === key).map(({ body, attempt }) => `${body}#${attempt}`);
  expect(['k0', 'k1', 'k2'].map(of)).toEqual([['0#2', '3#1'], ['1#2', '4#1'], []]);
});
