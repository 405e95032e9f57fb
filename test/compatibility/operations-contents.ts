// What deployments, people and unfinished operations store. storage-2.test.ts continues each of these.
import { declareTopic } from '../../shared/admin/declarations/declare.ts';
import { createGroup } from '../../shared/admin/groups/commands.ts';
import { createKey, installRootKey } from '../../shared/admin/keys/commands.ts';
import { createTopic } from '../../shared/admin/topics/commands.ts';
import { requireGroup } from '../../shared/catalog/lookup.ts';
import { createGroupBody } from '../../shared/contract/groups.ts';
import { createTopicBody } from '../../shared/contract/topics.ts';
import { anonymous } from '../../shared/model/principal.ts';
import { emailSubscriptions } from '../../shared/storage/alerts.ts';
import { rootKeys } from '../../shared/storage/api-keys.ts';
import { deadLetterExpiryProgress } from '../../shared/storage/dead-letters.ts';
import { openConnection } from '../../shared/wakeups/connections.ts';
import { declareOrdersSource } from '../sources/support.ts';
import { ok } from '../support/api.ts';
import { publish, pull } from '../support/traffic.ts';
import { bulky, HOUR } from './contents.ts';
import { type Faults, isFill, isKind } from './faults.ts';
import { writePair } from './job-contents.ts';
import type { Session } from './session.ts';

const USER = { ...anonymous, kind: 'user', id: 'user', name: 'user@example.com', identities: ['user@example.com'] };

/** A read-only store, and a blob that no segment names, for the cleaner to find a day later. */
export async function writeStores({ api, admin }: Session, { interrupt }: Faults) {
  await admin.updateStore({ store: 'retired', readOnly: true });
  await admin.createTopic({ name: 'orphaned' });
  await interrupt(isFill, () => publish(api, 'orphaned', [bulky()]));
}

/** What a CDK app declares: a topic that grows by itself and has a source, and a root key that was revoked. */
export async function writeDeclarations({ admin, context }: Session) {
  const topic = { name: 'declared', partitions: 1, autoGrow: true, expectedDailyMessages: 2_000_000 };
  await declareTopic(context, 'holder', topic, { current: {}, previous: {} });
  await declareOrdersSource(context, { topic: 'declared', deduplicate: true });
  const revokedRootKey = 'a-revoked-key-of-this-fixture-only';
  await installRootKey(context, revokedRootKey, 'holder');
  await admin.revokeKey({ id: (await rootKeys.get(context, 'holder')).keyId });
  return revokedRootKey;
}

/** An ordinary user, whom it returns, with one of each thing that has a quota. */
export async function writeUser({ context }: Session) {
  await createTopic(context, USER, createTopicBody.parse({ name: 'mine' }));
  await createGroup(context, USER, createGroupBody.parse({ name: 'mine' }));
  await createKey(context, USER, { name: 'mine', scopes: ['publish:mine'] });
  return USER;
}

/** An approved plan, with its document. */
export async function writeSyncPlan({ api }: Session) {
  const document = { version: 1, topics: [{ name: 'synced' }] };
  const { planId } = await ok(api('POST', '/v1/sync/apply', { document, dryRun: true }));
  await ok(api('POST', '/v1/sync/apply', { document, planId }));
  return { document, planId };
}

/** Put directly, since one needs SNS and the other over 1,000 dead letters. */
export async function writeRareRecords({ context, now }: Session) {
  await emailSubscriptions.put(context, USER.name, { id: 'subscription', askedAt: now() });
  const [{ id }] = (await requireGroup(context, 'past')).subscriptions;
  await deadLetterExpiryProgress.put(context, id, { restUntil: now() + HOUR * 1000 });
}

/** A purge and a redrive that were cut short, and a redrive and an SQS move whose tasks have not begun. */
export async function writeUnfinishedWork(session: Session, { interrupt, refuse }: Faults, credentials) {
  const { api, admin } = session;
  await admin.createTopic({ name: 'purged' });
  await publish(api, 'purged', ['is purged']);
  await interrupt(isKind('head#'), () => admin.purgeTopic({ topic: 'purged' }));

  // From here no job can take its lease.
  refuse(({ pk }) => pk === 'job');
  await writePair(session, 'redriven');
  const [byTask, byRequest] = await publish(api, 'redriven', ['by a task', 'by a request']);
  const receipts = (await pull(api, 'redriven')).map(({ receipt }) => receipt);
  await ok(api('POST', '/v1/groups/redriven/reject', { receipts }));
  await ok(api('POST', '/v1/groups/redriven/redrive', { ids: [byTask.id], ratePerSecond: 100 }));
  await interrupt(isKind('dead#'), () => api('POST', '/v1/groups/redriven/redrive', { ids: [byRequest.id] }));

  const sqs = session.sqs(credentials);
  const create = async (QueueName, Attributes = {}) => {
    const { QueueUrl } = await sqs.createQueue({ QueueName, Attributes });
    return { QueueUrl, ...(await sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['QueueArn'] })).Attributes };
  };
  const failed = await create('mail-failed');
  const RedrivePolicy = JSON.stringify({ deadLetterTargetArn: failed.QueueArn, maxReceiveCount: 1 });
  const again = await create('mail-again', { RedrivePolicy });
  await sqs.sendMessage({ QueueUrl: failed.QueueUrl, MessageBody: 'moved' });
  await sqs.startMessageMoveTask({ SourceArn: failed.QueueArn, DestinationArn: again.QueueArn });
}

/** A member that waits on a connection, and an unused ticket, which it returns. */
export async function writeWaiter(session: Session) {
  const { api, context } = session;
  await writePair(session, 'waiting');
  await pull(api, 'waiting');
  const issue = async () => {
    const { url } = await ok(api('POST', '/v1/groups/waiting/wakeups', { consumer: 'tester' }));
    return new URL(url).searchParams.get('ticket');
  };
  await openConnection(context, { connectionId: 'stored', ticket: await issue(), address: '127.0.0.1' });
  return issue();
}
