import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { requireGroup } from '../../shared/catalog/lookup.ts';
import { cutReason } from '../../shared/contract/reason.ts';
import { routes } from '../../shared/contract/routes.ts';
import { countByReason, listDeadLetters } from '../../shared/dead-letters/list.ts';
import { redriveOrDiscard } from '../../shared/dead-letters/redrive-or-discard.ts';
import { deadLetterTasks } from '../../shared/dead-letters/task-step.ts';
import { runJob } from '../../shared/jobs/job-runner.ts';
import { taskRunner } from '../../shared/jobs/task-runner.ts';
import { system } from '../../shared/model/principal.ts';
import { reasonPattern } from '../../shared/model/reason-pattern.ts';
import { bodies, openShop } from '../support/shop.ts';

test.each([
  ...['17', '404', '-3', '12.50', '1,200', '30ms', '0xdeadbeef', 'deadbeef', 'a1b2c3d4', '1, 2, 3', '10.0.0.1:5432'],
  ...['01ARZ3NDEKTSV4RRFFQ69G5FAV', 'ord_8f3kQz', 'cus_NffrFeUfNVtHib', 'VStGXR_ZjdHiBmyTqLwe', 'ORD-2030-17'],
  ...['2030-01-02T03:04:05.678Z', '2030-01-02 03:04:05+01:00', 'Wed, 02 Jan 2030 03:04:05', 'ann@example.com'],
])('%s is an id, a number or a time', (id) => {
  expect(reasonPattern(`Order ${id} has no price`)).toBe('Order * has no price');
});

test('any UUID or number gives the same pattern', () => {
  const id = fc.oneof(fc.uuid(), fc.integer(), fc.double({ min: 0.001, max: 1e9, noNaN: true }));
  const isWildcard = (each) =>
    reasonPattern(`订单${each}: GET /orders/${each} not found`) === '订单*: GET /orders/* not found';
  fc.assert(fc.property(id, isWildcard), { seed: 1, numRuns: 1000 });
});

test.each([
  'HTTP 404',
  'HTTP Error 503: Service Unavailable',
  'Request failed with status code 500',
  '{"status":429,"error":"Slow down"}',
  'The target returned 500.',
  'Payment failed: 402 Payment Required',
  'S3 refused invalid UTF-8',
  'ERR_INVALID_ARG_TYPE in getUserByEmailAddress: total_quantity is ECONNREFUSED',
  'ProvisionedThroughputExceededException',
  'Stream closed (ERR_HTTP2_GOAWAY_SESSION)',
])('"%s" stays as it is', (reason) => {
  expect(reasonPattern(reason)).toBe(reason);
});

test('long reasons share a pattern, though they were cut at different places', () => {
  const [a, b] = [7, 70_000].map((id) => reasonPattern(cutReason(`Order ${id}: ${'and so on '.repeat(40)}`)));
  expect(a).toBe(b);
});

async function setUp(world = {}) {
  const shop = await openShop({ world });
  await shop.publish([
    'Order 17 has no price',
    'Order 18 has no price',
    'Order 18 has no price',
    'HTTP 404',
    'HTTP 500',
  ]);
  for (const message of await shop.pull()) await shop.nack([message], { outcome: 'rejected', reason: message.body });
  const group = await requireGroup(shop.context, 'billing');
  return {
    ...shop,
    count: (filter = {}) => countByReason(shop.context, system, group, filter),
    list: async (filter) =>
      bodies((await listDeadLetters(shop.context, system, group, { limit: 9, ...filter })).messages),
    run: (kind, body) => redriveOrDiscard(shop.context, system, group, kind, routes.redrive.body.parse(body)),
  };
}

test('reasons are counted by pattern and exactly, and found by pattern, by example and by part', async () => {
  const { count, list } = await setUp();
  const { patterns, reasons } = await count();
  expect(patterns).toEqual([
    { pattern: 'Order * has no price', count: 3, reasons: 2, example: 'Order 18 has no price' },
    { pattern: 'HTTP 404', count: 1, reasons: 1, example: 'HTTP 404' },
    { pattern: 'HTTP 500', count: 1, reasons: 1, example: 'HTTP 500' },
  ]);
  expect(reasons).toHaveLength(4);
  expect(await list({ pattern: 'Order * has no price' })).toHaveLength(3);
  expect(await list({ pattern: 'Order 99 has no price' })).toHaveLength(3);
  expect(await list({ reason: 'Order * has no price' })).toEqual([]);
  expect(await list({ search: 'http 5' })).toEqual(['HTTP 500']);
});

test('a pattern is redriven as one, and a task discards only what its search finds', async () => {
  const { run, drain, list, context } = await setUp();
  expect(await run('redrive', { pattern: 'Order * has no price' })).toMatchObject({ done: 3 });
  expect(await drain()).toHaveLength(3);
  await run('discard', { search: '404', ratePerSecond: 100 });
  await runJob(context, 'tasks', taskRunner([deadLetterTasks]));
  expect(await list({})).toEqual(['HTTP 500']);
  expect(() => routes.discard.body.parse({ search: '' })).toThrow();
  expect(() => routes.discard.body.parse({ dryRun: false, ratePerSecond: 5 })).toThrow('say which');
});

test('during an upgrade, no task gets a filter that the release would ignore', async () => {
  const { run, count } = await setUp({ upgrading: true });
  await expect(run('discard', { search: 'HTTP', ratePerSecond: 5 })).rejects.toMatchObject({ code: 'conflict' });
  expect(await run('discard', { search: 'HTTP' })).toMatchObject({ done: 2 });
  expect((await count()).total).toBe(3);
});
