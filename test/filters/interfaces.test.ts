import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { useCli } from '../cli/harness.ts';
import { openPushShop } from '../push/support.ts';
import { sqsOf } from '../sqs/in-memory.ts';
import { ask } from '../support/ask.ts';
import { createWorld } from '../support/world.ts';

const setUp = useCli();
const EU = { body: { region: ['EU'] } };
const ORDERS = ['{"region":"EU"}', '{"region":"US"}', 'EU'];

test('the CLI tries a filter, saves it from JSON or a file, replaces it whole and clears it', async () => {
  const { topic, group, admin, publish, ok, run, home } = await setUp();
  const saved = async () => (await admin.getSubscription({ group, topic })).filter;
  await publish(ORDERS);
  const trial = await ok(`topic try-filter ${topic} --filter '${JSON.stringify(EU)}'`);
  expect(trial).toMatch(/^yes .*\{"region":"EU"\}$/m);
  expect(trial).toMatch(/matches 1 of 3 recent messages\. Bodies that are not JSON.*: 1\./);
  expect(await saved()).toBeNull();

  const update = `subscription update ${group} ${topic} --filter`;
  await ok(`${update} '${JSON.stringify(EU)}'`);
  expect(await ok(`subscription describe ${group} ${topic}`)).toMatch(/^FILTER +\{"body":\{"region":\["EU"\]\}\}$/m);
  const file = join(home, 'filter.json');
  writeFileSync(file, '\uFEFF{\r\n\t"key": ["a", null],\r\n\t"tag": ["b"]\r\n}');
  await ok(`${update} ${file}`);
  expect(await saved()).toEqual({ key: ['a', null], tag: ['b'] });

  for (const [given, words] of [
    ['{"key":"a"}', 'filter.key: give a list'],
    ['{"key":["a"]', '--filter, line 1'],
    ['{"key":["a"],"key":["b"]}', 'given twice'],
    ['missing.json', 'There is no file "missing.json"'],
  ])
    expect(await run(`${update} '${given}'`)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
  await ok(`${update} none`);
  expect(await saved()).toBeNull();
});

test('sync and the audit log keep a filter whole, at its greatest depth and with fields named like settings', async () => {
  const filter = { body: { url: ['/cart', null], a: { b: { c: { d: { e: [{ numeric: ['>', 1] }] } } } } } };
  const { topic, group, admin, ok, home } = await setUp({ filter });
  const file = join(home, 'queue.yaml');
  await ok(`export ${file}`);
  expect(await ok(`apply ${file} --dry-run`)).toContain('Nothing to change');

  const edited = { ...filter, key: ['a'] };
  await admin.updateSubscription({ group, topic, filter: edited });
  const { records } = await admin.listGroupAudit({ group });
  expect(records[0]).toMatchObject({ before: { filter }, after: { filter: edited } });
  expect(await ok(`apply ${file} --yes`)).toContain(`filter: ${JSON.stringify(edited)} → ${JSON.stringify(filter)}`);
  expect((await admin.getSubscription({ group, topic })).filter).toEqual(filter);
});

test('push sends only the matches', async () => {
  const shop = await openPushShop({ subscription: { filter: EU } });
  await shop.publish(ORDERS);
  await shop.run();
  expect(shop.target.calls.flatMap(({ messages }) => messages)).toMatchObject([{ body: ORDERS[0] }]);
  expect(await shop.lag()).toMatchObject({ lag: 0 });
});

test('an SQS receive gets only the matches', async () => {
  const context = createWorld().process();
  const sqs = await sqsOf(context);
  const { QueueUrl } = await sqs.createQueue({ QueueName: 'jobs' });
  await ask({ context }, 'updateSubscription', { group: 'jobs', topic: 'jobs' }, {}, { filter: EU });
  for (const MessageBody of ORDERS.toReversed()) await sqs.sendMessage({ QueueUrl, MessageBody });
  const { Messages } = await sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10 });
  expect(Messages).toMatchObject([{ Body: ORDERS[0] }]);
});
