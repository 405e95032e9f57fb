// What a release has stored, every later one must open. If this fails, mend the code and never the fixture.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { scheduledJobs } from '../../functions/jobs/scheduled-jobs.ts';
import { afterTest } from '../client/support/lifetime.ts';
import { ok } from '../support/api.ts';
import { publish } from '../support/traffic.ts';
import { HOUR } from './contents.ts';
import { compareKinds } from './kinds.ts';
import { logOf, take } from './reading.ts';
import { CURRENT, FIXTURES, openCopy } from './session.ts';

test('the formats of this version have a fixture, with every kind of item that the storage code can write', async () => {
  expect(await compareKinds(CURRENT)).toEqual({ missing: [], unknown: [] });
});

describe.each(readdirSync(FIXTURES).filter((name) => name.startsWith('format-')))('%s', (name) => {
  const fixture = join(FIXTURES, name);
  const written = JSON.parse(readFileSync(join(fixture, 'manifest.json'), 'utf8'));
  const orders = written.orders.flatMap(({ messages, results }) => messages.map((m, n) => ({ ...m, ...results[n] })));

  async function open(options = {}) {
    const session = await openCopy(fixture, written.writtenAt, options);
    afterTest(session.stop);
    return session;
  }

  async function expectOrders(session) {
    for (const partition of [0, 1, 2])
      expect(await logOf(session, 'orders', partition)).toMatchObject(orders.filter((m) => m.partition === partition));
  }

  test('the catalog, positions, dead letters, traces, audit, alerts and statistics read as they did', async () => {
    const { api } = await open({ frozen: true });
    const answers = structuredClone(written.answers);
    // Release 0.1.0 dated this retry from its arrival in the fail topic, not from its first publish.
    if (name === 'format-1.1') answers['/v1/groups/billing/lag'].failPartitions[0].lagSeconds = 64.609;
    for (const [path, body] of Object.entries(answers))
      expect({ path, body: await ok(api('GET', path)) }).toMatchObject({ path, body });
  });

  test('the log is whole, a repeated publish stores nothing, and a key keeps its partition', async () => {
    const session = await open();
    const { api } = session;
    for (const { messages, headers, results } of written.orders)
      expect(await publish(api, 'orders', messages, { headers })).toMatchObject(results);
    await expectOrders(session);
    const again = await publish(api, 'brief', ['gone'], { headers: { 'idempotency-key': 'trimmed' } });
    expect(again).toMatchObject([{ offset: 0 }]);
    expect(await logOf(session, 'brief')).toMatchObject([{ body: 'kept', offset: 1 }]);
    const { messages, results } = written.orders.at(-1);
    expect(await publish(api, 'orders', messages)).toMatchObject(results.map(({ partition }) => ({ partition })));
    for (const { id, ...message } of orders)
      expect(await ok(api('GET', `/v1/topics/orders/messages/${id}`))).toMatchObject(message);
  });

  test('timers fire when due, unless they were cancelled', async () => {
    const session = await open();
    for (const due of [0, 1, 2]) {
      await session.runJob('timers');
      expect(await logOf(session, 'reminders')).toMatchObject([{ body: 'fired' }, ...written.reminders.slice(0, due)]);
      session.advance(HOUR);
    }
  });

  test('leases, acks, receipts, retries and dead letters go on from where they were', async () => {
    const session = await open();
    const { live, stale } = written.receipts;
    const answer = await ok(session.api('POST', '/v1/groups/billing/ack', { receipts: [live, stale] }));
    expect(answer.stale).toEqual([stale]);
    expect((await take(session, 'billing')).sort()).toEqual(['4/2', '7/1', '8/1', '9/1']);
    session.advance(HOUR);
    expect(await take(session, 'billing')).toEqual(['6/2']);
    session.advance(HOUR);
    expect(await take(session, 'billing')).toEqual(['1/2']);
    await session.admin.redrive({ group: 'billing', ids: [written.jobIds[3]] });
    expect(await take(session, 'billing')).toEqual(['3/1']);
    expect(await session.admin.getLag({ group: 'billing' })).toMatchObject({ lag: 0 });
  });

  test('a blocked key waits for its dead letter, and each broadcast member has its own place', async () => {
    const session = await open();
    const firsts = (...bodies) => bodies.map((body) => `${body}/1`);
    expect(await take(session, 'ledger')).toEqual(firsts(2, 4, 6, 8));
    await session.admin.redrive({ group: 'ledger', ids: [written.jobIds[1]] });
    expect(await take(session, 'ledger')).toEqual(firsts(1, 3, 5, 7, 9));
    expect(await take(session, 'screens', { consumer: 'left' })).toEqual(firsts(4, 5, 6, 7, 8, 9));
    expect(await take(session, 'screens', { consumer: 'right' })).toEqual([]);
  });

  test('a push group sends what is left under its old secret, in key order across the resize', async () => {
    const arrived = await (await open()).pushAll('hooks', written.signingSecret);
    const ids = (messages, key) => messages.filter((message) => message.key === key).map(({ id }) => id);
    expect(ids(arrived).sort()).toEqual(ids(orders).sort());
    for (const key of 'abcd') expect(ids(arrived, key)).toEqual(ids(orders, key));
  });

  test('keys and grants allow what they did, and no more', async () => {
    const { api, admin } = await open();
    const status = async (topic, { key }) =>
      (await api('POST', `/v1/topics/${topic}/messages`, { messages: [{ body: 'x' }] }, { key })).status;
    const { till, revoked } = written.keys;
    expect([await status('orders', till), await status('jobs', till), await status('orders', revoked)]).toEqual([
      200, 403, 401,
    ]);
    expect(await admin.getTopic({ topic: 'jobs' })).toMatchObject({
      open: false,
      allowedGroups: expect.arrayContaining(['billing', 'ledger']),
    });
  });

  test('an SQS queue takes its old credentials, receipt handle and deduplication id', async () => {
    const sqs = (await open()).sqs(written.keys.sqs);
    const { QueueUrl } = await sqs.getQueueUrl({ QueueName: 'mail.fifo' });
    const receive = async () =>
      (await sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10, MessageAttributeNames: ['All'] })).Messages ?? [];
    await sqs.sendMessage({ QueueUrl, MessageBody: 'first', MessageDeduplicationId: 'first', MessageGroupId: 'g' });
    expect(await receive()).toEqual([]);
    await sqs.deleteMessage({ QueueUrl, ReceiptHandle: written.receiptHandle });
    expect(await receive()).toMatchObject([{ Body: 'second', MessageAttributes: { cents: { StringValue: '250' } } }]);
    expect((await sqs.listQueueTags({ QueueUrl })).Tags).toEqual({ team: 'shop' });
  });

  test('the spool sends what is left, and what was stored without an answer is not stored again', async () => {
    const session = await open();
    expect(await logOf(session, 'sales')).toHaveLength(5);
    const reports = [];
    const onReport = ({ type }) => reports.push(type);
    await (await session.sdk.bufferedProducer({ spool: { path: session.spool }, onReport })).close();
    expect(await logOf(session, 'sales')).toMatchObject(written.sales);
    // The producer goes by the machine's clock, and rightly warns once its first try is a day old.
    expect(reports.filter((type) => type !== 'possibleDuplicates')).toEqual([]);
    expect(readdirSync(session.spool)).toEqual(['headrace.refused.jsonl']);
  });

  test('every job runs on it, finds nothing wrong, and removes no message', async () => {
    const session = await open();
    for (const { name: job } of scheduledJobs) await session.runJob(job);
    expect((await session.admin.checkConsistency({})).report).toMatchObject({ found: 0, findings: [] });
    await expectOrders(session);
  });
});
