import { expect, test } from '@jest/globals';
import { adminEndpoints } from '../../functions/admin.ts';
import { dispatch } from '../../functions/http/dispatch.ts';
import type { Access, Route } from '../../shared/contract/route.ts';
import { routes } from '../../shared/contract/routes.ts';
import { ok } from '../support/api.ts';
import { useOffice } from '../support/signed-in-users.ts';

const { as, pair, issuer, local } = useOffice();
const all = Object.entries<Route>(routes);

const SCOPES = ['publish:t', 'read:t', 'consume:g', 'operate:g', 'monitor', 'sqs:t', 'publish:other', 'consume:other'];
const USERS = ['stranger', 'owner', 'consumer'];
const ADMINS = ['admin key', 'admin'];

/** Who gets in. `owner` owns the topic, and `consumer` the group that subscribes to it. */
const ADMITTED: Record<Access, string[]> = {
  anonymous: ['anonymous', ...SCOPES, ...USERS, ...ADMINS],
  authenticated: [...SCOPES, ...USERS, ...ADMINS],
  admin: ADMINS,
  user: [...USERS, ...ADMINS],
  view: ['monitor', ...USERS, ...ADMINS],
  viewTopic: ['publish:t', 'read:t', 'monitor', ...USERS, ...ADMINS],
  viewGroup: ['consume:g', 'operate:g', 'monitor', ...USERS, ...ADMINS],
  publish: ['publish:t', 'admin key'],
  readTopic: ['read:t', 'owner', 'consumer', ...ADMINS],
  ownTopic: ['owner', ...ADMINS],
  consume: ['consume:g', 'consumer', ...ADMINS],
  operate: ['operate:g', 'consumer', ...ADMINS],
  ownGroup: ['consumer', ...ADMINS],
};

test('every route admits exactly the roles of its access', async () => {
  await pair('t', 'g');
  const secrets: Record<string, string | undefined> = { anonymous: undefined, 'admin key': local().adminKey };
  for (const user of [...USERS, 'admin']) secrets[user] = issuer().token(`${user}@example.com`);
  for (const scope of SCOPES) {
    secrets[scope] = (await ok(as('admin')('POST', '/v1/keys', { name: scope, scopes: [scope] }))).key;
  }
  // Real dispatch, with answers that do nothing: one role's DELETE must not take the topic from the next.
  const endpoints = all.map(([operation, route]) => ({ operation, route, answer: async () => ({}) }));
  const samples = { topic: 't', group: 'g' };
  for (const [operation, route] of all) {
    const fitting = (name) => ['0', 'timers', 'main'].find((each) => route.params?.shape[name].safeParse(each).success);
    const rawPath = route.path.replace(/{(\w+)}/g, (_, name) => samples[name] ?? fitting(name));
    const admitted = [];
    for (const [role, secret] of Object.entries(secrets)) {
      const headers = secret ? { authorization: `Bearer ${secret}` } : {};
      const event = { rawPath, headers, requestContext: { http: { method: route.method, sourceIp: '127.0.0.1' } } };
      const status = await dispatch(local().context, endpoints, event as never).then(
        ({ statusCode }) => statusCode,
        (error) => error.status,
      );
      if (status !== (secret ? 403 : 401)) admitted.push(role);
    }
    expect([operation, admitted.sort()]).toEqual([operation, [...ADMITTED[route.access]].sort()]);
  }
}, 120_000);

test('no route is wider than these lists allow', () => {
  const having = (...kinds: Access[]) => all.filter(([, { access }]) => kinds.includes(access));
  const names = (entries) => entries.map(([operation]) => operation).sort();
  expect(names(having('anonymous'))).toEqual(['health']);
  expect(names(having('authenticated'))).toEqual(['getMe', 'getOpenApi']);
  expect(names(having('user'))).toEqual([
    'createGroup',
    'createKey',
    'createTopic',
    'getKey',
    'listKeys',
    'listMyAudit',
    'revokeKey',
  ]);
  const readOnly = having('view', 'viewTopic', 'viewGroup', 'readTopic');
  expect(names(readOnly.filter(([, { method }]) => method !== 'GET'))).toEqual(['createTopicTicket', 'tryFilter']);
  const viewing = having('view', 'viewTopic', 'viewGroup');
  expect(
    names(viewing.filter(([, { path }]) => /\/(messages|dead-letters|scheduled|audit)(\/{\w+})?$/.test(path))),
  ).toEqual([]);
  const ofAdmin = all.filter(([, route]) => (route.function ?? 'admin') === 'admin');
  expect(adminEndpoints.map(({ operation }) => operation).sort()).toEqual(names(ofAdmin));
});
