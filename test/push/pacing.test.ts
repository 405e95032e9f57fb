import { expect, test } from '@jest/globals';
import { runPush } from '../../shared/push/runner.ts';
import { Meter } from '../support/meter.ts';
import { bodies, numbered } from '../support/shop.ts';
import { INVOCATION_MS, openPushShop } from './support.ts';

const asReleased = ({ group }) => ({ group });

test('a sparse message takes one pull, and the runner ends with its call', async () => {
  const shop = await openPushShop();
  const { world } = shop;
  const meter = new Meter();
  const runner = shop.lambda({ dynamodb: meter.dynamodb(world.dynamodb) });
  shop.target.takesMs = 200;
  for (const body of ['first', 'second']) {
    await world.advance(1000);
    await shop.publish([body]);
    meter.reset();
    const startedAt = world.clock.now();
    await runPush(runner, 'billing', INVOCATION_MS, world.wakeups.at(-1));
    expect(world.clock.now() - startedAt).toBe(200);
  }
  expect(bodies(shop.target.handled)).toEqual(['first', 'second']);
  expect(meter.usage.writeUnits).toBe(4);
  expect(meter.usage.dynamodbCalls).toBeLessThanOrEqual(17);
});

test.each([5, 400, 3000])('no pattern of publishes needs the minute job, with calls of %i ms', async (takesMs) => {
  const patterns = [[0], [100, 900], [100, 990, 200], [300, 300], [260, 10, 700], [100, 1100, 900], [3010, 1, 999]];
  // After a burst, the publisher stays quiet.
  for (const gaps of patterns.flatMap((pattern) => [pattern, [0, 0, 0, ...pattern]])) {
    const shop = await openPushShop();
    shop.target.takesMs = takesMs;
    const publisher = shop.waking();
    for (const gapMs of [...gaps, 0]) {
      await publisher.publish(['a']);
      await shop.world.clock.sleep(gapMs);
    }
    await publisher.idle();
    expect([gaps, shop.target.handled.length]).toEqual([gaps, gaps.length + 1]);
  }
});

test('a message does not wait for the slow call before it', async () => {
  const shop = await openPushShop();
  shop.target.takesMs = 10_000;
  const publisher = shop.waking();
  await publisher.publish(['a']);
  await shop.world.clock.sleep(600);
  await publisher.publish(['b']);
  await publisher.idle();
  const [first, second] = shop.target.calls;
  expect(second.at - first.at).toBeLessThanOrEqual(600 + 500);
});

test('busy traffic keeps one runner, and sends a wake-up a second', async () => {
  const shop = await openPushShop();
  const publisher = shop.waking();
  for (const message of numbered(100)) {
    await publisher.publish([message]);
    await shop.world.clock.sleep(50);
  }
  await publisher.idle();
  expect([shop.target.handled.length, publisher.running.length]).toEqual([100, 4 + 5]);
});

test('a few messages that are close by chance do not keep the runner polling', async () => {
  const shop = await openPushShop();
  const publisher = shop.waking();
  for (const message of numbered(3)) {
    await shop.world.clock.sleep(100);
    await publisher.publish([message]);
  }
  const publishedAt = shop.world.clock.now();
  await publisher.idle();
  expect([shop.target.handled.length, shop.world.clock.now() - publishedAt]).toEqual([3, shop.target.takesMs]);
});

test.each([
  ['from release 0.1.0', {}, asReleased],
  ['during an upgrade', { upgrading: true }, undefined],
])('after a wake-up %s, it looks again a second later', async (_, world, alter) => {
  const shop = await openPushShop({ world });
  const publisher = shop.waking(alter);
  await publisher.publish(['a']);
  await shop.world.clock.sleep(990);
  await shop.publish(['with no wake-up']);
  await publisher.idle();
  expect(shop.target.handled).toHaveLength(2);
});

test('a wake-up from release 0.1.0 is not hidden by one that is already flagged', async () => {
  const shop = await openPushShop();
  shop.target.takesMs = 100;
  const publishers = [shop.waking(), shop.waking(), shop.waking(asReleased)];
  for (const publisher of publishers) {
    await publisher.publish(['a']);
    await shop.world.clock.sleep(10);
  }
  await shop.world.clock.sleep(980);
  await shop.publish(['with no wake-up']);
  await Promise.all(publishers.map(({ idle }) => idle()));
  expect(shop.target.handled).toHaveLength(4);
});
