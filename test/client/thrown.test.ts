import { runInNewContext } from 'node:vm';
import { expect, test } from '@jest/globals';
import { connect, HeadraceError } from '../../client/node.ts';
import { VERSION } from '../../shared/contract/version.ts';
import { refusal } from './support/http.ts';
import { useQueue } from './support/queue.ts';

const setUpQueue = useQueue();
const onError = () => {};
const frames = expect.stringContaining('thrown.test.ts');

class PriceError extends Error {}
const fail = () => {
  throw new Error('not readable');
};
const cycle = { status: 500 };
cycle.self = cycle;
const ownCause = new Error('again');
ownCause.cause = ownCause;
const chain = Array.from({ length: 10_000 }).reduce((cause) => ({ message: 'deeper', cause }), undefined);
const revoked = Proxy.revocable({}, {});
revoked.revoke();
const refused = Object.assign(new Error('connect ECONNREFUSED'), { code: 'ECONNREFUSED' });

/** What is thrown, the dead letter's reason, and its error. */
const CASES = [
  [new PriceError('no price'), 'no price', { type: 'PriceError', message: 'no price', stack: frames }],
  [
    new TypeError('fetch failed', { cause: refused }),
    'fetch failed (ECONNREFUSED)',
    { type: 'TypeError', causes: [{ type: 'Error', message: 'connect ECONNREFUSED' }] },
  ],
  [{ status: 502, error: 'Bad gateway' }, '{"status":502,"error":"Bad gateway"}', { type: 'Object' }],
  [{ status: 404, message: 'failed' }, 'failed', { message: '{"status":404,"message":"failed"}' }],
  [{ headers: { Authorization: 'Basic eA==' }, n: 1n }, '{"headers":{"Authorization":"…"},"n":1}', {}],
  [new Response(null, { status: 418 }), expect.stringContaining('"status":418'), { type: 'Response' }],
  [{ name: 'QuotaError', message: 'full' }, 'full', { type: 'QuotaError' }],
  [{ name: 'Ann', age: 7 }, '{"name":"Ann","age":7}', { type: 'Object' }],
  ['', 'an error with no message', { type: 'string' }],
  [new Error('Host=db;Password=hunter2;Port=1'), 'Host=db;Password=…;Port=1', {}],
  [new Error('sent {"api_key": "hunter 2", "n": 1}'), 'sent {"api_key": "…", "n": 1}', {}],
  [new Error('Authorization: Basic YW5uOmh1bnRlcjI='), 'Authorization: Basic …', {}],
  [new Error('Basic authentication: bad token: expired'), 'Basic authentication: bad token: expired', {}],
  ['just text', 'just text', { type: 'string', message: 'just text' }],
  [null, 'null', { type: 'null' }],
  [undefined, 'undefined', { type: 'undefined' }],
  [Symbol('odd'), 'Symbol(odd)', { type: 'symbol' }],
  [Object.create(null), 'an error with no message', { type: 'Object' }],
  [
    new AggregateError([refused, 'second'], ''),
    'connect ECONNREFUSED',
    { type: 'AggregateError', causes: [{ message: 'connect ECONNREFUSED' }, { message: 'second' }] },
  ],
  [cycle, '{"status":500,"self":…}', {}],
  [ownCause, 'again', { message: 'again' }],
  [chain, 'deeper', { causes: Array(5).fill({ type: 'Object' }) }],
  [
    Object.defineProperties({ a: 1 }, { message: { get: fail, enumerable: true }, cause: { get: fail } }),
    '{"a":1}',
    {},
  ],
  [revoked.proxy, 'an error with no message', {}],
  [runInNewContext('new RangeError("elsewhere")'), 'elsewhere', { type: 'RangeError', stack: expect.any(String) }],
  [new Error('x'.repeat(5e6)), 'x'.repeat(256), { message: 'x'.repeat(1024), stack: frames }],
  [new Error('redis://ann:hunter2@cache'), 'redis://…@cache', { stack: expect.not.stringContaining('hunter2') }],
];

test('a dead letter says what was thrown and by whom, whatever it was', async () => {
  const { url, key, group, admin, publish } = await setUpQueue({ maxAttempts: 1 });
  await publish(CASES.map((_, index) => `${index}`));
  const queue = connect({ url, key, application: 'billing', version: '1.4.2' });
  const handler = (message) => {
    throw CASES[message.json()][0];
  };
  await queue.consume(group, handler, { name: 'worker-1', stopWhenIdle: true, onError });
  const consumer = { name: 'worker-1', application: 'billing', version: '1.4.2', client: `typescript/${VERSION}` };
  const { messages } = await admin.listDeadLetters({ group });
  expect(messages).toMatchObject(CASES.map(([, reason, error]) => ({ reason, error, consumer })));
});

test('an error travels only with a last attempt or a reject', async () => {
  const { queue, group, admin, publish, requests } = await setUpQueue({ maxAttempts: 2, ordered: true });
  await publish(['nack', 'reject']);
  const error = new PriceError('no price');
  const handler = (message) => (message.text() === 'nack' ? message.nack({ error }) : message.reject(error));
  await queue.consume(group, handler, { stopWhenIdle: true });
  expect(requests('nack').map((body) => [body.reason, body.error?.type])).toEqual([
    ['no price', undefined],
    ['no price', 'PriceError'],
  ]);
  const { messages } = await admin.listDeadLetters({ group });
  expect(messages).toMatchObject(Array(2).fill({ reason: 'no price', error: { type: 'PriceError' } }));
});

test('a server that knows no `error`, as release 0.1.0, still gets the reason', async () => {
  const { queue, group, admin, publish, relay, requests } = await setUpQueue();
  const unknown = new HeadraceError('invalid_request', 'error: unknown field', { field: 'error' });
  relay.intercept = ({ text }, pass) => (text.includes('"error"') ? refusal(unknown) : pass());
  await publish(['1', '2']);
  await queue.consume(group, (message) => message.reject(new Error(message.text())), {
    stopWhenIdle: true,
    concurrency: 1,
  });
  expect(requests('reject').map((body) => 'error' in body)).toEqual([true, false, false]);
  expect((await admin.listDeadLetters({ group })).messages.map(({ reason }) => reason)).toEqual(['1', '2']);
});
