// What the features for jobs store. storage-2.test.ts continues each of these.
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { requireTopic } from '../../shared/catalog/lookup.ts';
import { fireDueTimers } from '../../shared/log/fire-timers.ts';
import { ok } from '../support/api.ts';
import { ack, publish, pull } from '../support/traffic.ts';
import { bulky, HOUR } from './contents.ts';
import { type Faults, isFill, isKind } from './faults.ts';
import type { Session } from './session.ts';

/** Enough that the oldest spill into a tree. */
const LEASES = 80;

/** A topic and a group of one name. */
export async function writePair({ admin }: Session, name: string, subscription = {}, topic = {}) {
  await admin.createTopic({ name, ...topic });
  await admin.createGroup({ name });
  await admin.subscribe({ group: name, topic: name, ...subscription });
}

/** A lease on each message, and an ack of one that has spilled. It returns the receipt of another that has. */
export async function writeLeaseTree(session: Session) {
  const { api } = session;
  await writePair(session, 'renders');
  await publish(api, 'renders', [...Array(LEASES).keys()].map(String));
  const held = [];
  while (held.length < LEASES) held.push(...(await pull(api, 'renders', { max: 1, leaseSeconds: HOUR })));
  await ack(api, 'renders', [held[0]]);
  return { count: LEASES, receipt: held[1].receipt };
}

/** A fair subscription with one key at its limit, and above it one with a priority and a filter. */
export async function writeSelection(session: Session) {
  const { api, admin } = session;
  await writePair(session, 'tenants', { fair: true, maxInFlightPerKey: 1 });
  const messages = ['a1', 'a2', 'b1', 'b2'].map((body) => ({ body, key: body[0] }));
  await publish(api, 'tenants', messages);
  const [held] = await pull(api, 'tenants', { max: 1, leaseSeconds: HOUR });
  await admin.createTopic({ name: 'urgent' });
  const filter = { body: { total: [{ numeric: ['>', 100] }] } };
  await admin.subscribe({ group: 'tenants', topic: 'urgent', priority: 9, filter, batchWindowSeconds: 1 });
  await publish(api, 'urgent', ['{"total":5}', '{"total":500}']);
  return { key: held.key, receipt: held.receipt };
}

/** Ids of a stored and a scheduled message, a request with a duplicate, and ids whose publish was cut short. */
export async function writeDeduplication({ api, admin, advance }: Session, { interrupt }: Faults) {
  await admin.createTopic({ name: 'invoices' });
  const message = (id, more = {}) => ({ body: id, deduplicationId: id, ...more });
  const later = { delaySeconds: HOUR };
  await publish(api, 'invoices', [message('stored'), message('scheduled', later)]);
  await interrupt(isFill, () => publish(api, 'invoices', [message('cut short')]));
  await interrupt(isKind('timer#'), () => publish(api, 'invoices', [message('repeated', later)]));
  advance(3);
  const messages = [message('stored'), message('scheduled'), message('repeated')];
  const headers = { 'idempotency-key': 'with-duplicates' };
  return { messages, headers, results: await publish(api, 'invoices', messages, { headers }) };
}

/** A message that was dropped, whose id it returns, and one each that expires on a retry, in the log and on a timer. */
export async function writeExpiry(session: Session) {
  const { api, advance } = session;
  await writePair(session, 'codes');
  const expiring = (body, more = {}) => ({ body, expiresInSeconds: HOUR, ...more });
  const [dropped] = await publish(api, 'codes', [expiring('dropped', { expiresInSeconds: 1 }), expiring('retry')]);
  advance(2);
  const [{ receipt }] = await pull(api, 'codes');
  await ok(api('POST', '/v1/groups/codes/nack', { receipts: [receipt], delaySeconds: HOUR / 2 }));
  await publish(api, 'codes', [expiring('log'), expiring('timer', { delaySeconds: HOUR / 2 }), 'lasting']);
  return dropped.id;
}

/** Two dead letters with an error, one of them in a blob, and a last attempt whose handler has started. */
export async function writeFailures(session: Session) {
  const { api } = session;
  await writePair(session, 'prices', { maxAttempts: 1 });
  await publish(api, 'prices', ['small', bulky(), 'started', 'not started']);
  const held = await pull(api, 'prices', { reportsStarts: true, leaseSeconds: HOUR });
  for (const [order, { receipt }] of held.slice(0, 2).entries()) {
    const message = `Order ${order} has no price`;
    const error = { type: 'RangeError', message, stack: 'at price (shop.js:1:1)', causes: [{ message: 'Not found' }] };
    await ok(api('POST', '/v1/groups/prices/reject', { receipts: [receipt], reason: message, error }));
  }
  await ok(api('POST', '/v1/groups/prices/start', { receipts: [held[2].receipt] }));
}

/** A timer that was set aside while its blob was missing. The blob is back. */
export async function writeSetAsideTimer({ api, admin, context, advance, runJob }: Session, data: string) {
  await admin.createTopic({ name: 'restored' });
  await publish(api, 'restored', [bulky({ key: 'was missing', delaySeconds: 1 })]);
  const folder = join(data, 'blobs', 'timers', (await requireTopic(context, 'restored')).id);
  renameSync(folder, join(data, 'missing'));
  advance(2);
  await runJob('timers');
  renameSync(join(data, 'missing'), folder);
}

/** Timers whose shared append was cut short, and a publish whose close due times share timers. */
export async function writeSharedTimers({ api, admin, context, advance, now }: Session, { interrupt }: Faults) {
  await admin.createTopic({ name: 'burst' });
  for (const body of ['first', 'second']) await publish(api, 'burst', [{ body, delaySeconds: 1 }]);
  advance(2);
  await interrupt(isFill, async () => fireDueTimers(context, await requireTopic(context, 'burst')));
  const dueAt = (Math.floor(now() / 1000) + HOUR) * 1000;
  const messages = Array.from({ length: 10 }, (_, n) => ({
    body: `${n}`,
    deliverAt: new Date(dueAt + n).toISOString(),
  }));
  const headers = { 'idempotency-key': 'close-together' };
  return { messages, headers, results: await publish(api, 'burst', messages, { headers }) };
}

/** A cron whose edit claimed a tick, which is not published yet. */
export async function writeCron({ admin, advance }: Session) {
  const cron = { topic: 'ticks', name: 'report' };
  await admin.createTopic({ name: 'ticks' });
  await admin.createCron({ ...cron, cron: '* * * * *', message: { body: 'claimed' } });
  advance(60);
  await admin.updateCron({ ...cron, cron: '0 9 * * *', timeZone: 'Asia/Tokyo', message: { body: 'daily' } });
}

/** A topic and a subscription that have each used their allowance for the next 100 s or more. */
export async function writeRateLimits(session: Session) {
  const { api } = session;
  const limit = { maxMessagesPerSecond: 0.01 };
  await writePair(session, 'limited', limit, limit);
  await publish(api, 'limited', ['first', 'second']);
  await ack(api, 'limited', await pull(api, 'limited'));
}
