import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { ok } from '../support/api.ts';
import { useTarget } from '../support/target.ts';
import { bodies, drain, publish, subscribed } from '../support/traffic.ts';

const FRAME = 'application/vnd.headrace.frame';
const { api } = useTarget();

const sendFrame = (topic, frame, headers = {}) =>
  api('POST', `/v1/topics/${topic}/messages`, frame, { headers: { 'content-type': FRAME, ...headers } });

test('a frame publishes what its JSON would, plain or gzipped, and under the same idempotency key', async () => {
  const { topic, group } = await subscribed(api);
  const frame =
    '{"messages":[{"key":"a","body":11},{"bodyBase64":"/w=="},{"body":0},{"body":"in"},{"body":8}]}\n{"total":1}\n😀\uFEFF';
  const messages = [
    { key: 'a', body: '{"total":1}' },
    { bodyBase64: '/w==' },
    { body: '' },
    { body: 'in' },
    { body: '\n😀\uFEFF' },
  ];
  const once = { 'idempotency-key': 'k' };
  const first = await ok(sendFrame(topic, frame, once));
  expect(await ok(sendFrame(topic, gzipSync(frame), { ...once, 'content-encoding': 'gzip' }))).toEqual(first);
  expect(await ok(api('POST', `/v1/topics/${topic}/messages`, { messages }, { headers: once }))).toEqual(first);
  expect(await drain(api, group)).toMatchObject(messages);
});

test("a frame's bodies count for size and idempotency, and stay with their messages past a duplicate or a delay", async () => {
  const { topic, group } = await subscribed(api);
  const once = { 'idempotency-key': 'k' };
  const id = { deduplicationId: 'id' };
  const line = JSON.stringify({ messages: [id, id, { delaySeconds: 600 }, {}].map((more) => ({ body: 2, ...more })) });
  await ok(sendFrame(topic, `${line}\naabbécc`, once));
  expect((await sendFrame(topic, `${line}\naabbédd`, once)).body).toMatchObject({ code: 'idempotency_conflict' });
  expect(bodies(await drain(api, group))).toEqual(['aa', 'cc']);
  expect(bodies((await ok(api('GET', `/v1/topics/${topic}/scheduled`))).messages)).toEqual(['é']);

  const { maxMessageBytes } = await ok(api('GET', `/v1/topics/${topic}`));
  const tooLarge = `{"messages":[{"body":${maxMessageBytes + 1}}]}\n${'x'.repeat(maxMessageBytes + 1)}`;
  expect((await sendFrame(topic, tooLarge)).body).toMatchObject({ code: 'message_too_large' });
});

test('a pull and a read answer a frame to whoever accepts one, and errors stay JSON', async () => {
  const { topic, group } = await subscribed(api);
  await publish(api, topic, ['"é"', 'two\nlines']);
  const asking = { headers: { accept: FRAME } };
  for (const { body, headers } of [
    await api('GET', `/v1/topics/${topic}/partitions/0/messages`, undefined, asking),
    await api('POST', `/v1/groups/${group}/pull`, { consumer: 'c' }, asking),
  ]) {
    const [line, ...rest] = body.split('\n');
    expect(headers.get('content-type')).toBe(FRAME);
    expect([bodies(JSON.parse(line).messages), rest.join('\n')]).toEqual([[4, 9], '"é"two\nlines']);
  }
  expect((await api('POST', `/v1/groups/${group}/pull`, {}, asking)).body).toMatchObject({ field: 'consumer' });
});

test.each([
  ['no line feed', '{"messages":[{"body":"x"}]}', 'body'],
  ['a body cut short', '{"messages":[{"body":1},{"body":5}]}\nabcd', 'messages[1].body'],
  ['bytes left over', '{"messages":[{"body":1}]}\nab', 'body'],
  ['a length that splits a character', '{"messages":[{"body":1},{"body":1}]}\né', 'messages[0].body'],
  ['a negative length', '{"messages":[{"body":2},{"body":-1}]}\nab', 'messages[1].body'],
  ['half a byte', '{"messages":[{"body":0.5},{"body":0.5}]}\na', 'messages[0].body'],
  ['no messages', '{"messages":null}\n', 'messages'],
  ['a message that is none', '{"messages":[null]}\n', 'messages[0]'],
])('a frame with %s is refused, and stores nothing', async (_, frame, field) => {
  const { topic, group } = await subscribed(api);
  expect(await sendFrame(topic, frame)).toMatchObject({ status: 400, body: { field } });
  expect((await ok(api('GET', `/v1/groups/${group}/lag`))).lag).toBe(0);
});
