import { readdirSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { connect } from '../../client/node.ts';
import { openShop } from '../../demo/shop.ts';
import { systemClock } from '../../shared/lib/clock.ts';
import { startQueue } from '../support/local.ts';
import { launch, temporaryFolder } from '../support/process.ts';

const command = [process.execPath, 'scripts/run.mjs', 'demo/main.ts'];

async function until(reached: () => unknown) {
  while (!(await reached())) await setTimeout(200);
}

async function lagOf(admin, group, topic) {
  return (await admin.getLag({ group })).partitions.find((each) => each.topic === topic);
}

async function expectReadableFailures(admin) {
  const group = 'billing';
  const patterns = async () => (await admin.countDeadLetters({ group })).patterns;
  await until(async () => (await patterns()).filter(({ count }) => count > 1).length === 3);
  expect((await patterns()).map(({ pattern }) => pattern).sort()).toEqual([
    expect.stringContaining('totalCents'),
    'Order * has no tax rate',
    'Order *: the card cannot pay * cents',
  ]);
  const [letter] = (await admin.listDeadLetters({ group, search: 'no tax rate' })).messages;
  expect(letter).toMatchObject({ error: { stack: expect.any(String), causes: [{}] }, consumer: { version: '1.4.0' } });
}

async function expectJobFeatures(admin) {
  const read = async (topic, partition = 0) => (await admin.readPartition({ topic, partition, limit: 1000 })).messages;
  const stateOf = async (topic, { id }, group) =>
    (await admin.listMessageStates({ topic, id })).states.find((each) => each.group === group).state;

  const orders = await read('orders');
  const isReviewed = ({ headers, body }) => headers.channel === 'web' && JSON.parse(body).totalCents > 8000;
  await until(async () => (await stateOf('orders', orders.find(isReviewed), 'fraud-check')) === 'done');
  const small = orders.find((order) => !isReviewed(order));
  expect(await stateOf('orders', small, 'fraud-check')).toBe('filtered');

  const payments = [...(await read('payments')), ...(await read('payments', 1))];
  expect(new Set(payments.map(({ body }) => body)).size).toBe(payments.length);

  expect((await read('sales'))[0].headers).toMatchObject({ 'headrace-cron': 'flash-sale' });
  await until(async () => (await lagOf(admin, 'mailer', 'offers')).rateLimited);
  await until(async () => (await lagOf(admin, 'mailer', 'sign-in-codes')).lag === 0);

  const smallSeller = (await read('photos')).slice(0, 130).findLast(({ key }) => key !== 'big-seller');
  await until(async () => (await stateOf('photos', smallSeller, 'thumbnails')) === 'done');
  await until(async () => (await lagOf(admin, 'thumbnails', 'photos')).atKeyLimit?.key === 'big-seller');
  expect((await lagOf(admin, 'thumbnails', 'photos')).lag).toBeGreaterThan(50);
}

test('the shop gives every page something to show, and outlives the deletion of a group', async () => {
  let aheadMs = 0;
  const { url, adminKey: key, stop } = await startQueue({ clock: { ...systemClock, now: () => Date.now() + aheadMs } });
  const { admin } = connect({ url, key });
  const stopper = new AbortController();
  const refusals: string[] = [];
  const { closed } = await openShop({ url, key, signal: stopper.signal, onRefusal: (each) => refusals.push(each) });
  try {
    expect((await admin.listAlerts({ state: 'firing', kind: 'lag' })).alerts).toMatchObject([{ group: 'analytics' }]);
    expect((await admin.getBacklog()).groups[0]).toMatchObject({ group: 'analytics' });
    expect((await admin.listScheduled({ topic: 'reminders' })).messages).not.toHaveLength(0);
    expect((await admin.getConsistencyReport()).report).toMatchObject({ found: 0 });
    await expectReadableFailures(admin);
    const [{ id }] = (await admin.listDeadLetters({ group: 'billing' })).messages;
    await until(async () => (await admin.getMessageTrace({ group: 'billing', topic: 'orders', id })).deliveries[0]);
    await until(async () => (await admin.getPushStatus({ group: 'shipping' })).lastSuccessAt);
    await until(async () => (await admin.listMembers({ group: 'storefronts' })).members.length === 2);
    await expectJobFeatures(admin);
    // The first sale ends.
    aheadMs = 50_000;
    await until(async () => (await lagOf(admin, 'mailer', 'offers')).expired > 0);
    expect(refusals).toEqual([]);

    await admin.deleteGroup({ group: 'ledger' });
    await until(() => refusals.length > 0);
    expect(refusals).toEqual([expect.stringContaining('ledger')]);
    const end = async () => (await admin.readPartition({ topic: 'shelf-scans', partition: 0 })).endOffset;
    const before = await end();
    await until(async () => (await end()) > before);
  } finally {
    stopper.abort();
    await closed;
    await stop();
  }
}, 120_000);

test('the demo prints a link that signs in, stops cleanly, and leaves no data behind', async () => {
  const folder = temporaryFolder();
  const demo = launch([], { command, env: { TMPDIR: folder.path } });
  await until(() => demo.output().includes('ready at') || demo.child.exitCode !== null);
  expect(readdirSync(folder.path)).not.toEqual([]);
  const link = new URL(/Portal: (\S+)/.exec(demo.output())?.[1] ?? '');
  const key = new URLSearchParams(link.hash.slice(1)).get('key') ?? '';
  expect(await connect({ url: link.origin, key }).admin.getMe()).toMatchObject({ admin: true });
  expect(await demo.stop('SIGINT')).toBe(0);
  expect(demo.output()).toMatch(/removes its data\.\nThe demo stopped\.\n$/);
  expect(readdirSync(folder.path)).toEqual([]);
  folder.remove();
}, 120_000);

test('a bad port is refused by name', async () => {
  const demo = launch(['--port', 'eighty'], { command });
  expect(await demo.exited).toBe(1);
  expect(demo.output()).toContain('--port: give a number');
});
