import { expect, test } from '@jest/globals';
import { requireCron } from '../../shared/admin/crons/queries.ts';
import { declareCron, undeclareCron } from '../../shared/admin/declarations/crons.ts';
import { cronLimits } from '../../shared/contract/crons.ts';
import { publishNow } from '../../shared/crons/publish-tick.ts';
import { apiOf, issueKey } from '../access/support.ts';
import { ok } from '../support/api.ts';
import { EVERY_MINUTE, KEY, openCronShop } from './support.ts';

const CRONS = '/v1/topics/orders/crons';

async function open(options = {}) {
  const shop = await openCronShop({ message: { body: 'hush' } }, options);
  const withScope = async (scope) => apiOf(shop.context, (await issueKey(shop.context, scope)).key);
  const api = await withScope('admin');
  const names = async () => (await ok(api('GET', CRONS))).crons.map(({ name }) => name);
  const apply = (topic, request = {}) =>
    api('POST', '/v1/sync/apply', {
      document: { version: 1, topics: [{ name: 'orders', ...topic }], groups: [{ name: 'billing' }] },
      ...request,
    });
  return { ...shop, api, withScope, names, apply };
}

test('crons are created, listed by pages, changed and deleted', async () => {
  const { api, names } = await open();
  const cron = { name: 'report.2', cron: '0 9 * * MON', timeZone: 'Asia/Kolkata', message: { bodyBase64: 'AA==' } };
  const created = await api('POST', CRONS, cron);
  expect(created).toMatchObject({ status: 201, body: { ...cron, paused: false } });
  expect(created.body.nextRuns.slice(0, 2)).toEqual(['2030-01-07T03:30:00.000Z', '2030-01-14T03:30:00.000Z']);
  expect((await api('POST', CRONS, cron)).body.code).toBe('already_exists');
  const first = await ok(api('GET', `${CRONS}?limit=1`));
  expect(first.crons).toMatchObject([{ name: 'report', timeZone: 'UTC' }]);
  expect((await ok(api('GET', `${CRONS}?pageToken=${first.nextPageToken}`))).crons).toMatchObject([cron]);
  expect(await ok(api('PATCH', `${CRONS}/report.2`, { paused: true }))).toMatchObject({ ...cron, nextRuns: [] });
  await ok(api('DELETE', `${CRONS}/report`));
  expect(await names()).toEqual(['report.2']);
  for (const method of ['GET', 'DELETE']) expect((await api(method, `${CRONS}/report`)).status).toBe(404);
});

test('bad input is refused by its field, and changes nothing', async () => {
  const { api, view } = await open({ topic: { maxMessageBytes: 1000 } });
  const before = await view();
  const manyHeaders = Object.fromEntries(Array.from({ length: 62 }, (_, n) => [n, '']));
  for (const [changes, field] of [
    [{ cron: '0 0 31 2 *' }, 'cron'],
    [{ timeZone: 'Mars' }, 'timeZone'],
    [{ message: {} }, 'message'],
    [{ message: { body: 'x'.repeat(900) } }, 'message'],
    [{ message: { body: '', delaySeconds: 1 } }, 'message.delaySeconds'],
    [{ message: { body: '', headers: { 'headrace-cron': 'x' } } }, 'message.headers'],
    [{ message: { body: '', headers: manyHeaders } }, 'message.headers'],
  ]) {
    expect((await api('POST', CRONS, { name: 'new', ...EVERY_MINUTE, ...changes })).body).toMatchObject({ field });
    expect((await api('PATCH', `${CRONS}/report`, changes)).body).toMatchObject({ field });
  }
  expect(await view()).toEqual(before);
});

test('running a paused cron now publishes once for each idempotency key, and says so in the message', async () => {
  const shop = await open();
  await shop.change({ paused: true });
  const { id } = await ok(shop.api('POST', `${CRONS}/report/run`));
  expect(await shop.drain()).toMatchObject([{ id, body: 'hush', headers: { 'headrace-cron-manual': 'true' } }]);
  const cron = await requireCron(shop.context, KEY);
  const first = await publishNow(shop.context, cron, 'once');
  await shop.world.advance(1000);
  expect((await publishNow(shop.context, cron, 'once')).id).toBe(first.id);
  expect(await shop.drain()).toHaveLength(1);
});

test("only a reader of the topic sees a cron's message, and the audit log never has it", async () => {
  const { api, withScope } = await open();
  const listed = async (scope) => (await ok((await withScope(scope))('GET', CRONS))).crons[0].message;
  expect([await listed('monitor'), await listed('publish:orders'), await listed('read:orders')]).toEqual([
    undefined,
    undefined,
    { body: 'hush' },
  ]);
  await ok(api('PATCH', `${CRONS}/report`, { cron: '@daily', message: { body: 'hush 2', headers: { name: 'hush' } } }));
  await ok(api('PATCH', `${CRONS}/report`, { message: { body: 'hush 2', headers: { name: 'hush' } } }));
  await ok(api('POST', `${CRONS}/report/run`));
  const { records } = await ok(api('GET', '/v1/topics/orders/audit'));
  expect(records.find(({ after }) => after)).toMatchObject({
    action: 'updateCron',
    entity: 'orders/report',
    after: { cron: '@daily', messageDigest: expect.any(String) },
  });
  expect(records.map(({ action }) => action)).toContain('runCron');
  expect(JSON.stringify(records)).not.toContain('hush');
});

test('sync exports crons, and prunes them only from a topic that lists its crons', async () => {
  const { api, apply, names, change } = await open();
  await change({ paused: true });
  const document = await ok(api('GET', '/v1/sync/export'));
  expect(document.topics[0].crons).toMatchObject([{ name: 'report', message: { body: 'hush' }, paused: true }]);
  expect((await ok(api('POST', '/v1/sync/apply', { document, prune: true }))).changes).toEqual([]);
  expect((await ok(apply({}, { prune: true }))).changes).toEqual([]);
  await ok(apply({ crons: [{ name: 'other', ...EVERY_MINUTE }] }));
  expect(await names()).toEqual(['other', 'report']);
  const { changes, notes } = await ok(
    apply({ crons: [{ name: 'report', ...EVERY_MINUTE, paused: false }] }, { prune: true }),
  );
  expect(changes).toMatchObject([
    { action: 'delete', kind: 'cron', name: 'orders/other' },
    { action: 'update', name: 'orders/report', fields: [{ field: 'message' }] },
  ]);
  expect(notes.join()).toContain('pauses');
  await ok(apply({ crons: [] }, { prune: true }));
  expect((await ok(api('GET', '/v1/sync/export'))).topics[0]).not.toHaveProperty('crons');
});

test('a plan creates a topic with its crons, and is refused if a cron has changed since', async () => {
  const { apply, change } = await open();
  const fresh = { name: 'fresh', crons: [{ name: 'tick', ...EVERY_MINUTE }] };
  const { planId } = await ok(apply(fresh, { dryRun: true }));
  expect((await ok(apply(fresh, { planId }))).changes.map(({ name }) => name)).toEqual(['fresh', 'fresh/tick']);
  const edited = { crons: [{ name: 'report', ...EVERY_MINUTE }] };
  const dryRun = await ok(apply(edited, { dryRun: true }));
  await change({ message: { body: 'by someone else' } });
  expect((await apply(edited, { planId: dryRun.planId })).status).toBe(409);
});

test('a document with a bad cron is refused before any change, and a topic has a limit', async () => {
  const { api, apply, names } = await open();
  const crons = Array.from({ length: cronLimits.perTopic }, (_, n) => ({ name: `c${n}`, ...EVERY_MINUTE }));
  const bad = await apply({ crons: [crons[0], { ...crons[1], cron: 'daily' }] });
  expect(bad.body.field).toBe('document.topics[0].crons[1].cron');
  expect((await apply({ crons: [crons[0], crons[0]] })).body.detail).toContain('listed twice');
  expect((await apply({ crons })).body.code).toBe('limit_reached');
  expect(await names()).toEqual(['report']);
  expect((await api('GET', '/v1/crons/preview?cron=@daily&count=101')).status).toBe(400);
});

test('a declared cron can only be paused elsewhere, survives a move, and goes with its last declaration', async () => {
  const { context, api, apply, names } = await open();
  const declared = { topic: 'orders', name: 'app', ...EVERY_MINUTE };
  const id = await declareCron(context, 'A', { ...declared, timeZone: 'Asia/Tokyo' });
  for (const [method, body] of [['PATCH', { cron: '@daily' }], ['DELETE']])
    expect((await api(method, `${CRONS}/app`, body)).body.code).toBe('declared_in_code');
  await ok(api('PATCH', `${CRONS}/app`, { paused: true }));
  await ok(apply({ crons: [] }, { prune: true }));
  await declareCron(context, 'B', declared);
  await undeclareCron(context, 'A', id);
  expect(await ok(api('GET', `${CRONS}/app`))).toMatchObject({ declared: true, paused: true, timeZone: 'UTC' });
  await undeclareCron(context, 'B', id);
  await undeclareCron(context, 'B', 'not-created');
  expect(await names()).toEqual([]);
});

test('a rollback gives back a cron that the deployment took over', async () => {
  const { context, view } = await open();
  const before = await view();
  const id = await declareCron(context, 'A', { ...KEY, cron: '@daily', message: { body: 'declared' } });
  expect(await view()).toMatchObject({ cron: '@daily', declared: true });
  await undeclareCron(context, 'A', id);
  expect(await view()).toEqual(before);
});
