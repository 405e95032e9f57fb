import { expect, test } from '@jest/globals';
import { numbered } from '../support/shop.ts';
import { openWakeupShop } from './support.ts';

const recipients = (frames) => frames.map(({ to }) => to);

test.each(['nacked', 'released'])('a message that is %s wakes a member, whoever gives it back', async (outcome) => {
  const shop = await openWakeupShop();
  await shop.wait('idle');
  await shop.publish(['a']);
  await shop.process().nack(await shop.pull(), { outcome });
  expect(recipients(shop.sent())).toEqual(['idle']);
});

test('a lease that is cut short wakes a member, and one that is made longer does not', async () => {
  const shop = await openWakeupShop();
  await shop.wait('idle');
  await shop.publish(['a']);
  const held = await shop.pull({ leaseSeconds: 60 });
  await shop.process().extend(held, 60);
  await shop.process().extend(held, 100);
  expect(shop.sent()).toEqual([]);
  await shop.process().extend(held, 0);
  expect(recipients(shop.sent())).toEqual(['idle']);
});

test.each([
  [true, ['idle']],
  [false, []],
])('a reject wakes a member if it frees later messages of its key (ordered: %s)', async (ordered, woken) => {
  const shop = await openWakeupShop({ subscription: { ordered } });
  await shop.wait('idle');
  await shop.publish(numbered(2, () => ({ key: 'k' })));
  const [first] = await shop.pull();
  await shop.process().nack([first], { outcome: 'rejected' });
  expect(recipients(shop.sent())).toEqual(woken);
});
