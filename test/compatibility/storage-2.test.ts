// What storage version 2 added, continued from each fixture that has it. If this fails, fix the code, never the fixture.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { ingestHandler } from '../../functions/ingest/handler.ts';
import { installRootKey } from '../../shared/admin/keys/commands.ts';
import { quotaOf } from '../../shared/admin/user-quotas.ts';
import { publish as publishIn } from '../../shared/publish/publish.ts';
import { openConnection } from '../../shared/wakeups/connections.ts';
import { sqsRecord } from '../sources/support.ts';
import { ok } from '../support/api.ts';
import { ack, bodies, publish, pull } from '../support/traffic.ts';
import { HOUR } from './contents.ts';
import { logOf, take } from './reading.ts';
import { FIXTURES, openCopy } from './session.ts';

describe.each(readdirSync(FIXTURES).filter((name) => name.includes('-storage-')))('%s', (name) => {
  const written = JSON.parse(readFileSync(join(FIXTURES, name, 'manifest.json'), 'utf8'));
  let session;
  let api;
  let admin;

  /** The tests of one block share a copy, which is opened `seconds` after it was written. */
  function openAfter(seconds: number) {
    beforeAll(async () => {
      session = await openCopy(join(FIXTURES, name), written.writtenAt + seconds * 1000);
      ({ api, admin } = session);
    });
    afterAll(() => session.stop());
  }
  const settle = (group, receipt) => ack(api, group, [{ receipt }]);
  const repeat = (topic, { messages, headers }) => publish(api, topic, messages, { headers });

  describe('at once', () => {
    openAfter(0);

    test('a publish wakes the stored connection, and the ticket opens one more', async () => {
      const woken = [];
      const context = { ...session.context, postToConnection: async (id) => woken.push(id) > 0 };
      await publishIn(context, 'waiting', [{ body: 'wake up' }], {});
      expect(woken).toEqual(['stored']);
      const connect = () =>
        openConnection(context, { connectionId: 'new', ticket: written.ticket, address: '127.0.0.1' });
      await connect();
      await expect(connect()).rejects.toThrow('used or expired');
    });

    test('used allowances stay used', async () => {
      expect(await pull(api, 'limited')).toEqual([]);
      expect((await api('POST', '/v1/topics/limited/messages', { messages: [{ body: 'x' }] })).status).toBe(429);
    });

    test('the priority, the filter and the limit per key apply', async () => {
      const { key, receipt } = written.tenants;
      const other = key === 'a' ? 'b' : 'a';
      expect(await take(session, 'tenants')).toEqual(['{"total":500}/1', `${other}1/1`, `${other}2/1`]);
      expect(await settle('tenants', receipt)).toEqual([]);
      expect(await take(session, 'tenants')).toEqual([`${key}2/1`]);
    });

    test('ids are remembered, unless their publish stored nothing', async () => {
      expect(await repeat('invoices', written.invoices)).toMatchObject(written.invoices.results);
      const ids = ['stored', 'scheduled', 'repeated', 'cut short'];
      const messages = ids.map((id) => ({ body: `${id} again`, deduplicationId: id }));
      const results = await publish(api, 'invoices', messages);
      expect(results.map(({ duplicate }) => duplicate === true)).toEqual([true, true, true, false]);
      expect(bodies(await logOf(session, 'invoices'))).toEqual(['stored', 'repeated', 'cut short again']);
    });

    test('a dropped message shows as expired, and one that has time left is delivered', async () => {
      const { states } = await ok(api('GET', `/v1/topics/codes/messages/${written.expiredId}/states`));
      expect(states).toMatchObject([{ state: 'expired' }]);
      expect(await take(session, 'codes')).toEqual(['log/1', 'lasting/1']);
    });

    test('dead letters keep their errors, and are redriven by their pattern', async () => {
      const letter = {
        error: { type: 'RangeError', causes: [{ message: 'Not found' }] },
        consumer: { name: 'tester' },
      };
      expect((await admin.listDeadLetters({ group: 'prices' })).messages).toMatchObject([letter, letter]);
      await admin.redrive({ group: 'prices', pattern: 'Order * has no price' });
      expect(await take(session, 'prices')).toHaveLength(2);
    });

    test('a spooled message keeps its expiry and its deduplication id', async () => {
      await (await session.sdk.bufferedProducer({ spool: { path: session.spool }, onReport() {} })).close();
      const { id, expiresAt } = (await logOf(session, 'sales')).at(-1);
      expect(expiresAt).toBeDefined();
      const again = await publish(api, 'sales', [{ body: 'x', deduplicationId: 'voucher' }]);
      expect(again).toMatchObject([{ id, duplicate: true }]);
    });

    test('the source feeds its topic, which stays declared in code', async () => {
      const handler = ingestHandler(session.context, async () => {});
      const event = { Records: [sqsRecord('id', 'from SQS')] };
      for (let tries = 0; tries < 2; tries++) await handler(event, { getRemainingTimeInMillis: () => 60_000 });
      expect(bodies(await logOf(session, 'declared'))).toEqual(['from SQS']);
      await expect(admin.deleteTopic({ topic: 'declared' })).rejects.toMatchObject({ code: 'declared_in_code' });
    });

    test('a revoked root key, quotas, a read-only store and an approved plan still count', async () => {
      expect(await installRootKey(session.context, written.revokedRootKey, 'holder')).toBe('revoked');
      for (const kind of ['topic', 'group', 'key'])
        expect(await quotaOf(session.context, written.user, kind)).toMatchObject({ used: 1 });
      expect(await admin.getStore({ store: 'retired' })).toMatchObject({ readOnly: true });
      expect((await api('POST', '/v1/sync/apply', written.syncPlan)).status).toBe(200);
    });

    test('the cron publishes its claimed tick as it was', async () => {
      await session.runJob('timers');
      expect((await logOf(session, 'ticks'))[0]).toMatchObject({ body: 'claimed' });
    });

    test('a spilled lease takes its receipt, and the others come back when they expire', async () => {
      const { count, receipt } = written.renders;
      expect(await settle('renders', receipt)).toEqual([]);
      expect(await admin.getLag({ group: 'renders' })).toMatchObject({ inFlight: count - 2 });
      session.advance(HOUR);
      const expected = Array.from({ length: count - 2 }, (_, n) => `${n + 2}/2`);
      expect((await take(session, 'renders')).sort()).toEqual(expected.sort());
    });
  });

  describe('after 14 hours', () => {
    openAfter(14 * HOUR);
    beforeAll(async () => {
      for (const job of ['timers', 'tasks', 'cleaner']) await session.runJob(job);
    });

    test('shared and set-aside timers fire once', async () => {
      expect(await repeat('burst', written.burst)).toMatchObject(written.burst.results.map(({ id }) => ({ id })));
      expect(bodies(await logOf(session, 'burst'))).toEqual(['first', 'second', ...bodies(written.burst.messages)]);
      expect(await logOf(session, 'restored')).toMatchObject([{ key: 'was missing' }]);
    });

    test('the cron has kept its schedule in its time zone', async () => {
      const headers = { 'headrace-cron-time': expect.stringContaining('T00:00:00') };
      expect(await logOf(session, 'ticks')).toMatchObject([{ body: 'daily', headers }]);
    });

    test('messages have expired in the log, on a timer and between retries', async () => {
      expect(await take(session, 'codes')).toEqual(['lasting/1']);
      expect(await admin.getLag({ group: 'codes' })).toMatchObject({ lag: 0 });
    });

    test('allowances have come back', async () => {
      expect(await take(session, 'limited')).toEqual(['second/1']);
      expect(await publish(api, 'limited', ['third'])).toHaveLength(1);
    });

    test('only the last attempt that had started was used up', async () => {
      expect(await take(session, 'prices')).toEqual(['not started/1']);
    });

    test('the jobs have finished the purge, the redrives and the SQS move', async () => {
      expect(await logOf(session, 'purged')).toEqual([]);
      expect((await take(session, 'redriven')).sort()).toEqual(['by a request/1', 'by a task/1']);
      const sqs = session.sqs(written.keys.sqs);
      const { QueueUrl } = await sqs.getQueueUrl({ QueueName: 'mail-again' });
      expect((await sqs.receiveMessage({ QueueUrl })).Messages).toMatchObject([{ Body: 'moved' }]);
    });
  });
});
