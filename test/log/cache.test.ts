import { expect, test } from '@jest/globals';
import { LOG_CACHE_BYTES } from '../../shared/context/log-cache.ts';
import { publish } from '../../shared/publish/publish.ts';
import { openShop } from '../support/shop.ts';

const content = { body: 'é'.repeat(9000), key: 'k', tag: 't', headers: { a: 'b' } };
const ofLog = ({ table }) => table === 'main' || table === 'blobs';

test('a process that reads close behind its own writes does not load them, and serves what another would', async () => {
  const shop = await openShop();
  await shop.publish(['first']);
  await shop.drain();
  await shop.publish([content, { bodyBase64: '/w==' }]);
  const calls = shop.world.record(shop.context);
  const own = await shop.pull();
  expect(calls.filter(ofLog)).toEqual([]);
  await shop.seek({ partition: 0, offset: 1 });
  const withoutLease = ({ receipt: _receipt, leaseExpiresAt: _time, ...message }) => message;
  expect(own).toHaveLength(2);
  expect((await shop.process().pull()).map(withoutLease)).toEqual(own.map(withoutLease));
});

test('a process that only publishes keeps nothing', async () => {
  const publisher = (await openShop()).process();
  await publisher.publish([content]);
  expect(publisher.context.caches.log.size).toBe(0);
});

test('a part of a request is not kept, since its bodies would hold on to all the others', async () => {
  const shop = await openShop({ topic: { partitions: 2 } });
  await shop.publish([{ body: 'first', partition: 0 }]);
  await shop.drain();
  const before = shop.context.caches.log.size;
  await shop.publish([0, 1].map((partition) => ({ body: 'x', partition })));
  expect(shop.context.caches.log.size).toBe(before);
});

test('a body counts for the whole buffer that it holds on to', async () => {
  const shop = await openShop();
  await shop.publish(['first']);
  await shop.drain();
  const entriesAdded = async (requestBytes) => {
    const before = shop.context.caches.log.size;
    await publish(shop.context, 'orders', [{ body: '' }], { utf8Bodies: [Buffer.alloc(requestBytes).subarray(0, 5)] });
    return shop.context.caches.log.size - before;
  };
  expect(await entriesAdded(LOG_CACHE_BYTES)).toBe((await entriesAdded(5)) - 1);
});
