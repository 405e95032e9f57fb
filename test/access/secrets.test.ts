import { expect, test } from '@jest/globals';
import { routes } from '../../shared/contract/routes.ts';
import { ok } from '../support/api.ts';
import { useOffice } from '../support/signed-in-users.ts';

const { as, withKey, pair, local } = useOffice();

test('the audit log holds no secret and nothing of a message, whichever route was called', async () => {
  await pair('orders', 'billing');
  const admin = (method, path, body?) => ok(as('admin')(method, `/v1${path}`, body));
  const push = { url: 'https://example.com/hush?token=hush' };
  const contacts = { webhookUrl: 'https://example.com/hush' };
  const answers = [
    await admin('POST', '/groups', { name: 'hooks', mode: 'push', paused: true, push, contacts }),
    await admin('POST', routes.rotatePushSecret.path.slice(3).replace('{group}', 'hooks'), {}),
    await admin('POST', '/groups/hooks/alerts/rotate-secret', {}),
    await admin('POST', '/topics/orders/alerts/rotate-secret', {}),
    await admin('POST', '/keys', { name: 'k', scopes: ['sqs:orders', 'publish:orders'] }),
  ];
  await admin('POST', '/groups/hooks/subscriptions', { topic: 'orders', contacts });
  const moved = {
    push: { url: 'https://example.com/hush/2#hush' },
    contacts: { webhookUrl: 'https://example.com/?hush' },
  };
  await admin('PATCH', '/groups/hooks', moved);
  await admin('PATCH', '/groups/hooks', moved);
  await admin('PATCH', '/groups/hooks/subscriptions/orders', { contacts: moved.contacts });
  await admin('PATCH', '/topics/orders', { contacts });
  const messages = [{ body: 'hush', key: 'hush', tag: 'hush', headers: { name: 'hush' } }];
  await admin('POST', '/topics/orders/test-messages', { messages });
  const document = { version: 1, topics: [{ name: 'synced', contacts }], groups: [{ name: 'hooks', push }] };
  await admin('POST', '/sync/apply', { document, include: ['contacts', 'push'] });
  await admin('DELETE', `/keys/${answers[4].id}`);
  await admin('DELETE', '/groups/hooks');

  const secrets = answers.flatMap(({ signingSecret, key, secretAccessKey }) =>
    [signingSecret, key, secretAccessKey].filter(Boolean),
  );
  expect(secrets.length).toBeGreaterThanOrEqual(answers.length);
  const { records } = await admin('GET', '/audit');
  expect(records.map(({ action }) => action)).toEqual(
    expect.arrayContaining(['rotatePushSecret', 'rotateTopicAlertSecret', 'revokeKey', 'sendTestMessages']),
  );
  expect([...secrets, 'hush'].filter((secret) => JSON.stringify(records).includes(secret))).toEqual([]);
});

test("no route shows a stranger a message, and only a group's own people read why it failed", async () => {
  await pair('parcels', 'post');
  const messages = [{ body: 'hush', key: 'hush' }, { body: 'hush' }, { body: 'hush', delaySeconds: 900 }];
  const [{ id }] = (await ok(local().api('POST', '/v1/topics/parcels/messages', { messages }))).results;
  await ok(as('owner')('POST', '/v1/topics/parcels/crons', { name: '0', cron: '@yearly', message: { body: 'hush' } }));
  const pulled = await ok(as('consumer')('POST', '/v1/groups/post/pull', { consumer: 'c', max: 1 }));
  const receipts = pulled.messages.map(({ receipt }) => receipt);
  await ok(as('consumer')('POST', '/v1/groups/post/reject', { receipts, reason: 'private' }));
  const monitor = withKey((await ok(as('admin')('POST', '/v1/keys', { name: 'm', scopes: ['monitor'] }))).key);

  const showing = async (caller, text) => {
    const params = { topic: 'parcels', group: 'post', id: encodeURIComponent(id), store: 'main', job: 'timers' };
    const operations = [];
    for (const [operation, { method, path }] of Object.entries(routes)) {
      const url = path.replace(/{(\w+)}/g, (_, name) => params[name] ?? '0');
      if (method !== 'GET' || operation === 'getOpenApi') continue;
      if (JSON.stringify((await caller('GET', url)).body).includes(text)) operations.push(operation);
    }
    return operations;
  };
  for (const outsider of [as('stranger'), monitor]) expect(await showing(outsider, 'hush')).toEqual([]);
  expect(await showing(as('owner'), '"private"')).toEqual([]);
  expect(await showing(as('consumer'), '"private"')).toEqual(
    expect.arrayContaining(['listDeadLetters', 'listMessageStates']),
  );
}, 120_000);
