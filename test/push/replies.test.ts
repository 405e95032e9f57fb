import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { functionCaller } from '../../functions/outbound/lambda.ts';
import { webhookCaller } from '../../functions/outbound/webhook.ts';
import { noOutbound } from '../../shared/context/outbound.ts';
import { pushLimits } from '../../shared/contract/push.ts';
import { systemClock } from '../../shared/lib/clock.ts';
import { callTarget } from '../../shared/push/call-target.ts';
import { createWorld } from '../support/world.ts';

const [A, B] = ['0k4wt3mcz2052h81qsg7n-00-0-0', '0k4wt3mcz2052h81qsg7n-01-0-0'];
const json = JSON.stringify;
const LIST = json({ failed: [A] });
const [ACK, NACK_A, UNCLEAR, OUTAGE] = [[], [A], 'the message may be at fault', 'outage'];

const group = { subscriptions: [], signingSecrets: [] };
let respond;
const server = createServer(async (request, response) => {
  await text(request);
  respond(response, request.socket);
});
let context;
let url: string;

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const invoke = functionCaller({ endpoint: url, credentials: { accessKeyId: 'test', secretAccessKey: 'test' } });
  const outbound = { ...noOutbound, post: webhookCaller({ loopbackTargets: true }), invoke };
  context = createWorld().process({ clock: systemClock, outbound });
});
afterAll(() => {
  server.closeAllConnections();
  server.close();
});

/** The ids that a reply fails, or what kind of failure the whole call is. */
async function effectOf(reply, target: object = { url }) {
  respond = reply;
  const outcome = await callTarget(
    context,
    group as never,
    { timeoutSeconds: 30, ...target } as never,
    [{ id: A }, { id: B }] as never,
  );
  if ('failed' in outcome) return [...outcome.failed.keys()].sort();
  expect(outcome.detail).not.toContain(A);
  return outcome.mayBeMessageFault ? UNCLEAR : OUTAGE;
}

const sends =
  (body, headers = {}, status = 200) =>
  (response) =>
    response.writeHead(status, headers).end(body);
const encoded = (encoding, body) => sends(body, { 'content-encoding': encoding });
const typed = (type, body) => sends(body, { 'content-type': type });
const raw = (rest) => (_response, socket) => socket.end(`HTTP/1.1 200 OK\r\nconnection: close\r\n${rest}`);

describe.each([
  ['a URL', undefined],
  ['a function', { functionArn: 'arn:aws:lambda:us-east-1:123456789012:function:billing' }],
])('the reply of %s', (_kind, target) => {
  test.each([
    ...['', 'OK', '"OK"', 'null', '7', '{}', '[]', '[info] done', '成功', `got ${A}, failed: []`].map((b) => [b, ACK]),
    ['<html><script>x={"failed":[1]}</script>0 failed</html>', ACK],
    [json({ status: 'failed', statusCode: 0, stats: { failed: 0 } }), ACK],
    [json({ messages: [{ id: A, body: '{"failed":["x"]}' }] }), ACK],
    [json({ failed: [], succeeded: [A, B] }), ACK],
    [json({ failed: null, batchItemFailures: null }), ACK],
    [json({ statusCode: 200, body: '"Hello"' }), ACK],
    [json({ statusCode: 204 }), ACK],
    [LIST, NACK_A],
    [`\ufeff \n${LIST}\n`, NACK_A],
    [`{"f\\u0061iled":["${A}"]}`, NACK_A],
    [json({ failed: [A, { id: A, reason: null }] }), NACK_A],
    [json({ batchItemFailures: [{ itemIdentifier: A }] }), NACK_A],
    [json({ failed: [{ id: A }], batchItemFailures: [{ itemIdentifier: B }] }), [A, B]],
    [json(LIST), NACK_A],
    [json({ statusCode: 200, body: LIST }), NACK_A],
    [json({ statusCode: '200', body: { failed: [A] } }), NACK_A],
    [json({ statusCode: 200, body: btoa(LIST), isBase64Encoded: true }), NACK_A],
    [json({ statusCode: 500, body: 'no' }), UNCLEAR],
    [json({ statusCode: 503 }), OUTAGE],
    [json({ statusCode: 200, body: gzipSync(LIST).toString('base64'), isBase64Encoded: true }), OUTAGE],
    ...[['other'], [A, 'other'], [''], [0], [null], [[A]], [{ messageId: A }], A, true, 1, { [A]: 1 }].map((failed) => [
      json({ failed }),
      UNCLEAR,
    ]),
    ...[[A], [{ itemIdentifier: null }], [{ itemIdentifier: 'other' }], [{ id: A }], {}].map((batchItemFailures) => [
      json({ batchItemFailures }),
      UNCLEAR,
    ]),
    [json({ data: { failed: [A] } }), UNCLEAR],
    [json({ body: LIST }), UNCLEAR],
    [json({ Failed: [A] }), UNCLEAR],
    [json({ BatchItemFailures: [{ ItemIdentifier: A }] }), UNCLEAR],
    [json([{ itemIdentifier: A }]), UNCLEAR],
    [`{"failed":["${A}"],"failed":[]}`, UNCLEAR],
    [`{'failed': ['${A}']}`, UNCLEAR],
    [`<b>Warning</b> on line 3\n${LIST}`, UNCLEAR],
    [`{}\n${LIST}`, UNCLEAR],
    [`<reply><failed><id>${A}</id></failed></reply>`, UNCLEAR],
    [`failed:\n  - ${A}`, UNCLEAR],
    [`ok=1&failed=${A}`, UNCLEAR],
    [`<reply><ok>${A}</ok><failed></failed></reply>`, ACK],
    [`<reply><ok>${A}</ok><failed>0</failed><more/></reply>`, ACK],
    [`handled=${A} failed=0`, ACK],
    [json(json(json(json(LIST)))), UNCLEAR],
  ])('%s', async (body, effect) => {
    expect(await effectOf(sends(body), target)).toEqual(effect);
  });
});

const BIG = 'x'.repeat(pushLimits.replyBytes);

test.each([
  ['gzip', encoded('GZIP', gzipSync(LIST)), NACK_A],
  ['deflate', encoded('deflate', deflateSync(LIST)), NACK_A],
  ['raw deflate', encoded('deflate', deflateRawSync(LIST)), NACK_A],
  ['br', encoded('br', brotliCompressSync(LIST)), NACK_A],
  ['stacked encodings', encoded(['gzip', 'identity, br'], brotliCompressSync(gzipSync(LIST))), NACK_A],
  ['a transfer coding', sends(gzipSync(LIST), { 'transfer-encoding': 'gzip, chunked' }), NACK_A],
  ['gzip of OK', encoded('gzip', gzipSync('OK')), ACK],
  ['an encoding and no body', sends('', { 'content-encoding': 'gzip' }, 204), ACK],
  ['an unknown encoding', encoded('zstd', 'OK'), OUTAGE],
  ['gzip that is cut off', encoded('gzip', gzipSync(LIST).subarray(0, 12)), OUTAGE],
  ['br that is cut off', encoded('br', brotliCompressSync(LIST).subarray(0, 4)), OUTAGE],
  ['undeclared gzip', sends(gzipSync(LIST)), OUTAGE],
  ['too much once decompressed', encoded('gzip', gzipSync(BIG + LIST)), OUTAGE],
  ['too much', sends(json({ pad: BIG, failed: [A] })), OUTAGE],
  ['a list after much white space', sends(' '.repeat(300_000) + LIST), NACK_A],
  ['a large page', typed('text/html', `<html>${'x'.repeat(1_000_000)}</html>`), ACK],
  ['deeply nested JSON', sends('['.repeat(100_000) + ']'.repeat(100_000)), ACK],
  ['UTF-16 with a byte order mark', sends(Buffer.from(`\ufeff${LIST}`, 'utf16le').swap16()), NACK_A],
  [
    'declared UTF-16 and no byte order mark',
    typed('application/json; charset="UTF-16LE"', Buffer.from(LIST, 'utf16le')),
    OUTAGE,
  ],
  ['undeclared UTF-16', sends(Buffer.from(LIST, 'utf16le')), OUTAGE],
  ['a wrong charset', typed('application/json; charset=utf-16', LIST), NACK_A],
  ['an unknown charset', typed('text/plain; charset=utf8mb4', LIST), NACK_A],
  ['undeclared Latin-1', sends(Buffer.from('reçu', 'latin1')), ACK],
  ['JSON called HTML', typed('text/html', LIST), NACK_A],
  ['OK called JSON', typed('application/json', 'OK'), ACK],
  ['status 206', sends('OK', {}, 206), OUTAGE],
  ['no declared length', raw(`\r\n${LIST}`), NACK_A],
  ['no declared length and no body', raw('\r\n'), ACK],
  ['no declared length, cut off', raw('\r\n{"fai'), UNCLEAR],
  ['less than its length', raw('content-length: 50\r\n\r\n'), UNCLEAR],
  ['no last chunk', raw('transfer-encoding: chunked\r\n\r\n2\r\nOK\r\n'), UNCLEAR],
  [
    'no declared length, and a reset',
    (_response, socket) =>
      socket.write('HTTP/1.1 200 OK\r\n\r\n', () => setTimeout(() => socket.resetAndDestroy(), 200)),
    UNCLEAR,
  ],
  ['a 503 whose body never ends', (response) => response.writeHead(503).write('x'), OUTAGE],
  [
    '1xx, chunks and trailers',
    (response) => {
      response.writeProcessing();
      response.writeEarlyHints({ link: '</a>; rel=preload' });
      for (const character of LIST) response.write(character);
      response.addTrailers({ 'server-timing': 'total' });
      response.end();
    },
    NACK_A,
  ],
])('a reply with %s', async (_name, reply, effect) => {
  expect(await effectOf(reply)).toEqual(effect);
});

test('ids are read in a charset other than UTF-8', async () => {
  const gbk = Buffer.from([0xca, 0xa7, 0xb0, 0xdc]);
  const body = Buffer.concat([Buffer.from(`{"failed":[{"id":"${A}","reason":"`), gbk, Buffer.from('"}]}')]);
  respond = typed('application/json; charset=GBK', body);
  const outcome = await callTarget(context, group as never, { url, timeoutSeconds: 30 } as never, [{ id: A }] as never);
  expect(outcome).toEqual({ failed: new Map([[A, { reason: expect.any(String) }]]) });
});

test('a 200 whose body is still coming at the time-out fails', async () => {
  expect(await effectOf((response) => response.write('OK'), { url, timeoutSeconds: 0.3 })).toBe(UNCLEAR);
});
