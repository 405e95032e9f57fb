import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { afterEach, expect, test } from '@jest/globals';
import type { APIGatewayProxyEventV2 } from 'aws-lambda';
import * as fc from 'fast-check';
import { dispatch } from '../../infra/local/dispatch.ts';
import { type Gateway, type Responder, startGateway } from '../../infra/local/gateway.ts';
import type { Invoker } from '../../infra/local/invoker.ts';
import { fitsLambda } from '../../infra/local/payload.ts';
import { limits } from '../../shared/contract/limits.ts';
import { apiAt } from '../support/api.ts';

const LIMIT = limits.lambdaPayloadBytes;
let gateway: Gateway | undefined;
afterEach(async () => {
  await gateway?.close(0);
  gateway = undefined;
});

async function start(respond: Responder = async () => ({ statusCode: 204 }), options = {}) {
  const events: APIGatewayProxyEventV2[] = [];
  const failures: unknown[] = [];
  gateway = await startGateway({
    port: 0,
    ...options,
    onFailure: (error) => failures.push(error),
    respond: (event) => {
      events.push(event);
      return respond(event);
    },
  });
  return { events, failures, url: gateway.url, api: apiAt(gateway.url, 'key') };
}

/** Sends everything before it reads anything, as simple clients do. */
async function sendRaw(url: string, head: string, body = Buffer.alloc(0)) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  await once(socket, 'connect');
  socket.write(`${head}\r\nHost: local\r\nConnection: close\r\n\r\n`);
  await new Promise((resolve) => socket.write(body, resolve));
  return text(socket);
}

test('builds an event in payload format 2.0', async () => {
  const { url, events } = await start();
  const head = 'POST /a%20b/c?x=1&x=2&y=%C3%A9? HTTP/1.1\r\nX-Twice: 1\r\nx-twice: é\r\nCookie: a=1; b=2';
  await sendRaw(url, `${head}\r\nContent-Type: application/json\r\nContent-Length: 6`, Buffer.from('"🌊"'));
  expect(events).toMatchObject([
    {
      version: '2.0',
      rawPath: '/a b/c',
      rawQueryString: 'x=1&x=2&y=%C3%A9?',
      queryStringParameters: { x: '1,2', y: 'é?' },
      headers: { 'x-twice': '1,é', 'x-forwarded-for': '127.0.0.1' },
      cookies: ['a=1', 'b=2'],
      requestContext: { http: { method: 'POST', sourceIp: '127.0.0.1' } },
      body: '"🌊"',
      isBase64Encoded: false,
    },
  ]);
});

test.each([
  ['gzip of a binary type', gzipSync('{}'), { 'content-encoding': 'gzip', 'content-type': 'application/octet-stream' }],
  ['a binary type', Buffer.from('{}'), { 'content-type': 'application/octet-stream' }],
  ['text that is not UTF-8', Buffer.from([0x22, 0xff, 0x22]), {}],
])('passes %s as base64', async (_, bytes, headers) => {
  const { api, events } = await start();
  await api('POST', '/', bytes, { headers });
  expect(events).toMatchObject([{ body: bytes.toString('base64'), isBase64Encoded: true }]);
});

test('takes gzip of a text type for text, and so mangles it', async () => {
  const { api, events } = await start();
  await api('POST', '/', gzipSync('{}'), {
    headers: { 'content-encoding': 'gzip', 'content-type': 'application/json' },
  });
  expect(events).toMatchObject([{ body: expect.stringContaining('\ufffd'), isBase64Encoded: false }]);
});

test.each([
  ['/a%2Fb/%C3%A9+', '/a/b/é+'],
  ['/50%25', '/50%'],
  ['/a%3Fb', '/a'],
  ['/%zz', '/%zz'],
])('decodes the path %s to %s', async (sent, rawPath) => {
  const { url, events } = await start();
  await sendRaw(url, `GET ${sent} HTTP/1.1`);
  expect(events).toMatchObject([{ rawPath }]);
});

test("sends a result's status, headers, cookies and decoded body", async () => {
  const result = { statusCode: 201, headers: { 'x-n': 1 }, cookies: ['a=1'], body: 'aGk=', isBase64Encoded: true };
  const { status, body, headers } = await (await start(async () => result)).api('GET', '/');
  expect([status, body, headers.get('x-n'), headers.get('set-cookie')]).toEqual([201, 'hi', '1', 'a=1']);
});

test('gives each route to the function that the contract names, and the rest to admin', async () => {
  const invoker = { invoke: async (name: string) => ({ body: name }) } as unknown as Invoker;
  const { api } = await start(dispatch(invoker));
  const calls = [
    'POST topics/t/messages',
    'POST groups/g/pull',
    'POST groups/g/extend',
    'GET groups/g/pull',
    'GET nowhere',
  ];
  const served = calls.map((call) => call.split(' ')).map(([method = '', path]) => api(method, `/v1/${path}`));
  expect((await Promise.all(served)).map(({ body }) => body)).toEqual(['publish', 'pull', 'ack', 'admin', 'admin']);
});

test('draws the size limit exactly where serialising the payload would', () => {
  const piece = fc.string({ unit: fc.constantFrom('a', '"', '\\', '\n', '\0', '\x7f', 'é', '🌊'), minLength: 1 });
  const property = fc.property(piece, fc.integer({ min: 0, max: 1 }), (unit, over) => {
    const size = (body: string) => Buffer.byteLength(JSON.stringify({ isBase64Encoded: false, body }));
    const filled = unit.repeat(Math.floor((LIMIT - size('')) / (size(unit) - size(''))));
    const body = filled + 'a'.repeat(LIMIT - size(filled) + over);
    return fitsLambda({ isBase64Encoded: false }, Buffer.from(body)) === (over === 0);
  });
  fc.assert(property, { seed: 1, numRuns: 8 });
});

test.each([
  ['escaping', '"'.repeat(LIMIT / 2), {}],
  ['base64', Buffer.alloc(LIMIT * 0.75), { 'content-type': 'application/octet-stream' }],
])('refuses a body that only %s takes over the limit', async (_, body, headers) => {
  const { api, events } = await start();
  const answer = await api('POST', '/', body, { headers });
  expect([answer.status, answer.body.code, events.length]).toEqual([413, 'request_too_large', 0]);
  expect(answer.headers.get('content-type')).toBe('application/problem+json');
});

test('with `passesBytes`, bodies travel as bytes, under the limits of the strings that they stand for', async () => {
  const results = [Buffer.from('é"'), Buffer.alloc(LIMIT - 100, 'a'), Buffer.alloc(LIMIT / 2, '"')];
  const { url, events } = await start(async () => ({ bodyBytes: results.shift() }), { passesBytes: true });
  const post = async (body) => {
    const response = await fetch(url, { method: 'POST', body });
    return [response.status, (await response.text()).slice(0, 2)];
  };
  expect(await post(Buffer.from([0xff]))).toEqual([200, 'é"']);
  expect(await post(Buffer.alloc(LIMIT * 0.74))).toEqual([200, 'aa']);
  expect(await post('text')).toEqual([500, '{"']);
  expect(await post(Buffer.alloc(LIMIT * 0.75))).toEqual([413, '{"']);
  expect(events[0]).toMatchObject({ body: undefined, bodyBytes: Buffer.from([0xff]), acceptsBytes: true });
  expect(events[2]).toMatchObject({ body: 'text', bodyBytes: undefined });
});

test('a client that sends a huge body before it reads still gets its 413, with a length or in chunks', async () => {
  const { url, events } = await start();
  const huge = Buffer.alloc(4 * LIMIT, 'a');
  const chunked = Buffer.concat([Buffer.from(`${huge.length.toString(16)}\r\n`), huge, Buffer.from('\r\n0\r\n\r\n')]);
  const refusal = /^HTTP\/1.1 413.*request_too_large/s;
  expect(await sendRaw(url, `POST / HTTP/1.1\r\nContent-Length: ${huge.length}`, huge)).toMatch(refusal);
  expect(await sendRaw(url, 'POST / HTTP/1.1\r\nTransfer-Encoding: chunked', chunked)).toMatch(refusal);
  expect(events).toEqual([]);
});

test.each<[string, Responder]>([
  ['a result over the limit', async () => ({ body: '"'.repeat(LIMIT / 2) })],
  ['a function that throws', () => Promise.reject(new Error('secret'))],
  ['a header that HTTP cannot carry', async () => ({ headers: { bad: 'secret\n' } })],
])('%s is a 500 that is reported and gives nothing away', async (_, respond) => {
  const { api, failures } = await start(respond);
  const { status, body } = await api('GET', '/');
  expect([status, body.code, failures.length]).toEqual([500, 'internal', 1]);
  expect(JSON.stringify(body)).not.toContain('secret');
});

test('a function that outlasts the time limit is a retryable 503', async () => {
  const { api } = await start(() => new Promise(() => {}), { timeoutMs: 20 });
  expect(await api('GET', '/')).toMatchObject({ status: 503, body: { retryable: true } });
});
