import { ok } from '../support/api.ts';
import { SeededRandom } from '../support/memory/random.ts';
import { ack, publish, pull } from '../support/traffic.ts';
import type { Session } from './session.ts';

export const HOUR = 3600;
const random = new SeededRandom(1);
/** Too large for an item, however it is compressed. */
export const bulky = (more = {}) => ({ bodyBase64: random.bytes(4200).toString('base64'), ...more });

/** An earlier day: a finished task, resolved alerts, hours of statistics and a purge. */
export async function writeHistory({ api, admin, advance, runJob }: Session) {
  await admin.createTopic({ name: 'past', lagAlertMessages: 1 });
  await admin.createGroup({ name: 'past' });
  await admin.subscribe({ group: 'past', topic: 'past' });
  await admin.rotateGroupAlertSecret({ group: 'past' });
  await publish(api, 'past', ['dies', 'dies too', 'is purged']);
  const receipts = (await pull(api, 'past', { max: 2 })).map(({ receipt }) => receipt);
  await ok(api('POST', '/v1/groups/past/reject', { receipts }));
  for (const job of ['statistics', 'lag-check']) await runJob(job);
  // Enough samples that the older ones move to an item of their own.
  for (let minute = 0; minute < 34; minute++) {
    await publish(api, 'past', ['is purged']);
    advance(60);
    await runJob('statistics');
  }
  await admin.discard({ group: 'past', all: true, ratePerSecond: 1 });
  await admin.purgeTopic({ topic: 'past' });
  for (let turn = 0; turn < 2; turn++) {
    for (const job of ['tasks', 'statistics', 'lag-check']) await runJob(job);
    advance(13 * HOUR);
  }
}

/** A log that has been trimmed and swept, down to the tombstone of a publish that may still be repeated. */
export async function writeTrimmedLog({ api, admin, advance, runJob }: Session) {
  await admin.createTopic({ name: 'brief', retentionSeconds: 60, store: 'archive' });
  await publish(api, 'brief', ['gone'], { headers: { 'idempotency-key': 'trimmed' } });
  for (let run = 0; run < 2; run++) {
    advance(300);
    await runJob('cleaner');
  }
  await admin.updateTopic({ topic: 'brief', retentionSeconds: 24 * HOUR });
  await publish(api, 'brief', ['kept']);
}

/** Segments of every kind, on both sides of a void and a resize. It answers each request with its results. */
export async function writeLog({ api, admin }: Session, failNextFill: () => void) {
  await admin.createTopic({ name: 'orders', partitions: 2, description: 'Zoë’s 🚚', team: 'shop' });
  const requests = [];
  const send = async (...messages) => {
    const headers = { 'idempotency-key': `order-${requests.length}` };
    requests.push({ headers, messages, results: await publish(api, 'orders', messages, { headers }) });
  };
  const keyed = (make) => ['a', 'b', 'c', 'd'].map((key) => make({ key }));
  await send({ body: '{"id":9007199254740993}', tag: 'paid', headers: { région: 'Île 🚚' } }, { body: '' });
  await send({ bodyBase64: Buffer.from(Array.from({ length: 256 }, (_, n) => n)).toString('base64'), partition: 0 });
  failNextFill();
  await api('POST', '/v1/topics/orders/messages', { messages: [{ body: 'never stored', partition: 0 }] });
  await send(bulky({ partition: 0 }));
  await send(bulky({ partition: 0 }), bulky({ partition: 1 }));
  await send(...keyed((key) => ({ body: 'before the resize '.repeat(5), ...key })));
  await admin.updateTopic({ topic: 'orders', partitions: 3 });
  await send(...keyed((key) => ({ body: 'after it', ...key })));
  await ok(api('GET', '/v1/topics/orders/partitions/0/messages?offset=3'));
  return requests;
}

/** Timers that have fired, wait inline, wait in a blob, and were cancelled. It answers those that wait, in turn. */
export async function writeTimers({ api, admin, advance, runJob }: Session) {
  await admin.createTopic({ name: 'reminders' });
  const waiting = [{ body: 'in an hour', key: 'k' }, bulky()];
  const [, cancelled] = await publish(api, 'reminders', [
    { body: 'fired', delaySeconds: 5 },
    { body: 'cancelled', delaySeconds: HOUR },
    ...waiting.map((message, n) => ({ ...message, delaySeconds: (n + 1) * HOUR })),
  ]);
  await admin.cancelScheduled({ topic: 'reminders', id: cancelled.id });
  advance(10);
  await runJob('timers');
  return waiting;
}

/** The closed topic `jobs`, with the messages 0 to 9, and a group of each mode part of the way through it. */
export async function writeGroups({ api, admin, runJob, pushAll }: Session) {
  await admin.createTopic({ name: 'jobs', open: false, lagAlertMessages: 3 });
  const jobs = await publish(
    api,
    'jobs',
    Array.from({ length: 10 }, (_, n) => ({ body: `${n}`, key: n % 2 ? 'odd' : 'even' })),
  );
  const join = async (group, settings = {}) => {
    const created = await admin.createGroup(group);
    await admin.grantGroup({ topic: 'jobs', group: group.name });
    await admin.subscribe({ group: group.name, topic: 'jobs', from: 'earliest', ...settings });
    return created;
  };
  const settle = (group, verb, { receipt }, more = {}) =>
    ok(api('POST', `/v1/groups/${group}/${verb}`, { receipts: [receipt], ...more }));

  const { signingSecret } = await join({ name: 'hooks', mode: 'push', paused: true });
  await pushAll('hooks', signingSecret);
  await admin.subscribe({ group: 'hooks', topic: 'orders', from: 'earliest', ordered: true });

  await join({ name: 'billing', tracing: true });
  const [beforeSeek] = await pull(api, 'billing', { max: 1 });
  await admin.seek({ group: 'billing', topic: 'jobs', to: 'earliest' });
  const held = await pull(api, 'billing', { max: 7, leaseSeconds: HOUR });
  await ack(api, 'billing', [held[0], held[2]]);
  await settle('billing', 'nack', held[1], { delaySeconds: 2 * HOUR });
  await settle('billing', 'reject', held[3], { reason: 'No such | customer' });
  await settle('billing', 'nack', held[4], { delaySeconds: 0 });
  await runJob('timers');

  await join({ name: 'ledger' }, { ordered: true, blockOnDeadLetter: true });
  const [even, odd] = await pull(api, 'ledger', { max: 2 });
  await ack(api, 'ledger', [even]);
  await settle('ledger', 'reject', odd);

  await join({ name: 'screens', mode: 'broadcast' });
  for (const [consumer, max] of Object.entries({ left: 4, right: 10 }))
    await ack(api, 'screens', await pull(api, 'screens', { consumer, max }));
  return {
    jobIds: jobs.map(({ id }) => id),
    signingSecret,
    receipts: { live: held[5].receipt, stale: beforeSeek.receipt },
  };
}

export async function writeKeys({ admin }: Session) {
  const issue = (name, scope) => admin.createKey({ name, scopes: [scope] });
  const keys = {
    till: await issue('till', 'publish:orders'),
    revoked: await issue('revoked', 'admin'),
    sqs: await issue('sqs', 'sqs:mail'),
  };
  await admin.revokeKey({ id: keys.revoked.id });
  return keys;
}

/** A FIFO queue with one message in flight and one behind it. It answers the first one's receipt handle. */
export async function writeSqs(session: Session, credentials) {
  const sqs = session.sqs(credentials);
  const Attributes = { FifoQueue: 'true', VisibilityTimeout: `${HOUR}` };
  const { QueueUrl } = await sqs.createQueue({ QueueName: 'mail.fifo', Attributes, tags: { team: 'shop' } });
  const MessageAttributes = { cents: { DataType: 'Number.int', StringValue: '250' } };
  for (const id of ['first', 'second'])
    await sqs.sendMessage({
      QueueUrl,
      MessageBody: id,
      MessageDeduplicationId: id,
      MessageGroupId: 'g',
      MessageAttributes,
    });
  const { Messages } = await sqs.receiveMessage({
    QueueUrl,
    ReceiveRequestAttemptId: 'once',
    MessageSystemAttributeNames: ['All'],
  });
  return Messages[0].ReceiptHandle;
}

/** Statistics, rebalances, open alerts and a consistency report; and a topic that is yet to be cleared away. */
export async function writeReports({ api, admin, advance, runJob }: Session) {
  await admin.createTopic({ name: 'deleted' });
  await publish(api, 'deleted', ['left behind']);
  await admin.deleteTopic({ topic: 'deleted' });
  await runJob('statistics');
  advance(60);
  for (const job of ['statistics', 'rebalancer', 'lag-check', 'member-check', 'capacity-check', 'consistency-check'])
    await runJob(job);
}
