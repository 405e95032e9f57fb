// Races that the simulation found, scripted so that they stay tested when their seeds come to mean something else.
import { describe, expect, test } from '@jest/globals';
import { declareTopic } from '../../shared/admin/declarations/declare.ts';
import { createGroup, deleteGroup } from '../../shared/admin/groups/commands.ts';
import { subscribe } from '../../shared/admin/subscriptions/subscribe.ts';
import { unsubscribe } from '../../shared/admin/subscriptions/unsubscribe.ts';
import { createTopic, deleteTopic } from '../../shared/admin/topics/commands.ts';
import { purgeTopic } from '../../shared/admin/topics/purge.ts';
import type { Context } from '../../shared/context/context.ts';
import { isoTime } from '../../shared/contract/fields.ts';
import { continueCheck, newCheck } from '../../shared/maintenance/consistency/check.ts';
import { system } from '../../shared/model/principal.ts';
import { topics } from '../../shared/storage/catalog.ts';
import { HOUR, operateShop } from '../support/operator.ts';
import { counter } from '../support/shop.ts';
import { createWorld } from '../support/world.ts';
import { invoke } from './api.ts';

const names = { group: 'billing', topic: 'orders' };

async function subscribed() {
  const world = createWorld();
  const context = world.process();
  await createTopic(context, system, { name: names.topic, partitions: 1 });
  await createGroup(context, system, { name: names.group, mode: 'cluster' });
  await subscribe(context, system, names.group, { topic: names.topic, from: 'earliest', ordered: false });
  const seekTo = (time: number) => invoke(context, 'seek', { ...names, time: isoTime(time) });
  const pullBodies = async () => {
    const { messages } = await invoke(context, 'pull', { group: names.group, consumer: 'worker', waitSeconds: 5 });
    return messages.map(({ body }) => body);
  };
  return { world, context, seekTo, pullBodies };
}

const send = (context: Context, body: string) =>
  invoke(context, 'publish', { topic: names.topic, messages: [{ body }] });

test('a seek by time does not pass a slot that is filled after that time', async () => {
  const { world, context, seekTo, pullBodies } = await subscribed();
  const writer = world.process();
  const reserve = world.intercept(writer, { operation: 'updateItem', key: /^head/ }).holdAfter();
  const slow = send(writer, 'after');
  await reserve.reached;
  await send(context, 'before');
  await world.advance(1000);
  await seekTo(world.clock.now());
  await reserve.release();
  await slow;
  expect(await pullBodies()).toContain('after');
});

test('a seek by time finds a later stamp behind a much earlier one', async () => {
  const { world, context, seekTo, pullBodies } = await subscribed();
  await send(world.process({ skewMs: 60_000 }), 'later');
  for (const body of ['earlier', 'earlier too']) await send(context, body);
  await seekTo(world.clock.now() + 30_000);
  expect(await pullBodies()).toContain('later');
});

test('a pull that read the head before a purge is not misled by what another pull of its process saw after it', async () => {
  const shop = await operateShop({ subscription: { ordered: true, fair: true } });
  await shop.publish([{ body: 'purged', key: 'a' }]);
  const pulls = shop.process();
  const creating = { operation: 'putItem', key: /^cursor/ } as const;
  const early = shop.world.intercept(pulls.context, creating).holdBefore();
  const first = pulls.pull();
  await early.reached;
  await purgeTopic(shop.context, await shop.topic());
  await shop.publish([{ body: 'kept', key: 'b' }]);
  const late = shop.world.intercept(pulls.context, creating).holdBefore();
  const second = pulls.pull();
  await late.reached;
  await early.release();
  const delivered = await first;
  await shop.ack(delivered);
  await late.release();
  delivered.push(...(await second));
  expect(delivered.length + (await shop.lag()).partitions[0].expired).toBe(2);
});

describe.each([
  [
    'a topic',
    'refunds',
    (context) => createTopic(context, system, { name: 'refunds' }),
    (context) => deleteTopic(context, system, 'refunds'),
  ],
  [
    'a fail topic',
    'audit_orders_fail',
    (context) => subscribe(context, system, 'audit', { topic: 'orders', from: 'earliest', ordered: false }),
    (context) => unsubscribe(context, system, { group: 'audit', topic: 'orders' }),
  ],
])('%s whose creation is applied again after its deletion', (_, name, create, remove) => {
  async function recreated() {
    const shop = await operateShop();
    await createGroup(shop.context, system, { name: 'audit', mode: 'cluster' });
    const creator = shop.world.process();
    const write = shop.world
      .intercept(creator, { operation: 'putItem', key: new RegExp(`^topic ${name}`) })
      .applyLate();
    await create(creator);
    await remove(creator);
    await write.release();
    expect(await topics.get(shop.context, name)).toBeDefined();
    return shop;
  }

  test.each([0, HOUR])('is removed by a cleaner that runs after %d ms', async (ms) => {
    const shop = await recreated();
    await shop.world.advance(ms);
    await shop.clean();
    expect(await topics.get(shop.context, name)).toBeUndefined();
  });

  test('is not repaired, and its name can be used again', async () => {
    const { context, world, clean } = await recreated();
    const { report } = await continueCheck(context, newCheck(context, { repair: true, sample: false }), () => true);
    expect(report.findings).toEqual([]);
    await create(context);
    await world.advance(HOUR);
    await clean();
    expect(await topics.get(context, name)).toBeDefined();
  });
});

test('a declaration does not take over a topic that a late write has put back', async () => {
  const { world, context, clean } = await operateShop();
  const write = world.intercept(context, { operation: 'putItem', key: /^topic refunds/ }).applyLate();
  await createTopic(context, system, { name: 'refunds' });
  await deleteTopic(context, system, 'refunds');
  await write.release();
  await declareTopic(context, 'holder', { name: 'refunds' }, { current: {}, previous: {} });
  await clean();
  expect(await topics.get(context, 'refunds')).toMatchObject({ declared: true });
});

test('a group that a late write has put back keeps the members that join it', async () => {
  const { world, context, clean, publish } = await operateShop();
  const write = world.intercept(context, { operation: 'putItem', key: /^group audit/ }).applyLate();
  await createGroup(context, system, { name: 'audit', mode: 'broadcast' });
  await deleteGroup(context, system, 'audit');
  await write.release();
  await subscribe(context, system, 'audit', { topic: 'orders', from: 'earliest', ordered: false });
  await publish(['once']);
  expect(await counter(world.process(), 'audit').drain()).toHaveLength(1);
  await world.advance(HOUR);
  await clean();
  expect(await counter(world.process(), 'audit').drain()).toEqual([]);
});
