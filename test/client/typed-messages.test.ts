import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import * as v from 'valibot';
import * as z from 'zod';
import { defineTopic } from '../../client/node.ts';
import { temporaryFolder } from './support/lifetime.ts';
import { useQueue } from './support/queue.ts';

const setUpQueue = useQueue();

/** Each reads `{ n, at? }`, and turns `at` from text into a `Date`. */
const SCHEMAS = {
  zod: z.object({
    n: z.number(),
    at: z.iso
      .datetime()
      .transform((at) => new Date(at))
      .optional(),
  }),
  valibot: v.object({
    n: v.number(),
    at: v.optional(
      v.pipe(
        v.string(),
        v.transform((at) => new Date(at)),
      ),
    ),
  }),
  'asynchronous valibot': v.objectAsync({
    // The first message takes longest.
    n: v.pipeAsync(
      v.number(),
      v.checkAsync((n) => sleep(n === 1 ? 30 : 0, true)),
    ),
    at: v.optional(
      v.pipe(
        v.string(),
        v.transform((at) => new Date(at)),
      ),
    ),
  }),
};

async function setUp(schema = SCHEMAS.zod, subscription = {}) {
  const context = await setUpQueue(subscription);
  const { topic, group, admin, direct, errors } = context;
  const typed = defineTopic(topic, schema);
  return {
    ...context,
    typed,
    options: { topics: [typed], stopWhenIdle: true, onError: (error) => errors.push(error) },
    stored: async () => (await admin.readPartition({ topic, partition: 0 })).messages.map(({ body }) => body),
    dead: async () => (await admin.listDeadLetters({ group })).messages,
    producer: direct.producer({ topic: typed }),
  };
}

describe.each(Object.entries(SCHEMAS))('with %s', (_name, schema) => {
  test('an invalid send fails alone, and the rest are stored as given and in order', async () => {
    const { producer, stored } = await setUp(schema);
    const reused = { n: 1 };
    const sent = [reused, { n: 'two' }, { n: 3, extra: true }].map((json) => producer.send({ key: 'k', json }));
    reused.n = 99;
    const results = Promise.allSettled(sent);
    await producer.close();
    expect(await stored()).toEqual(['{"n":1}', '{"n":3,"extra":true}']);
    expect((await results).map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    await expect(sent[1]).rejects.toMatchObject({ code: 'invalid_request', field: 'json.n', retryable: false });
  });

  test('a spool takes only valid messages, in order', async () => {
    const { direct, typed, stored } = await setUp(schema);
    const producer = await direct.bufferedProducer({ topic: typed, spool: { path: temporaryFolder() } });
    const results = Promise.allSettled([1, null, 3].map((n) => producer.enqueue({ key: 'k', json: { n } })));
    await producer.close();
    expect((await results).map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect(await stored()).toEqual(['{"n":1}', '{"n":3}']);
  });

  test('a handler gets the output, and invalid messages die at once without failing their batch', async () => {
    const { producer, publish, queue, group, options, dead, errors } = await setUp(schema, { handlerBatchSize: 10 });
    const at = new Date('2030-01-02T03:04:05Z');
    await producer.send({ json: { n: 1, at } });
    const notUtf8 = Buffer.from('{"n":2,"x":"\xff"}', 'latin1');
    await publish(['{"n":"two"}', 'not JSON', { body: notUtf8 }, { body: Buffer.from('{"n":3}') }]);
    const seen = [];
    await queue.consumeBatches(group, (messages) => seen.push(...messages.map(({ data }) => data)), options);
    expect(seen).toEqual([{ n: 1, at }, { n: 3 }]);
    expect(await dead()).toMatchObject([
      { attempts: 1, reason: expect.stringMatching(/^Invalid message for topic "topic\d+": json.n: .*number/) },
      { attempts: 1, reason: expect.stringMatching(/the body is not JSON$/) },
      { attempts: 1, reason: expect.stringMatching(/the body is not JSON$/) },
    ]);
    expect(errors.map(({ code }) => code)).toEqual(Array(3).fill('invalid_request'));
  });
});

test('what JSON would make invalid is refused at the send', async () => {
  const { producer, stored } = await setUp(z.object({ at: z.date().optional(), n: z.any().refine((n) => n !== null) }));
  await expect(producer.send({ json: { at: new Date(), n: 1 } })).rejects.toThrow(/json.at: .*received string/);
  await expect(producer.send({ json: { n: Number.NaN } })).rejects.toThrow('json.n');
  await expect(producer.send('text')).rejects.toMatchObject({ code: 'invalid_json' });
  await expect(producer.send({ topic: 'other', json: { n: 1 } })).rejects.toMatchObject({ field: 'topic' });
  expect(await stored()).toEqual([]);
});

test('a definition needs a valid name and a schema', () => {
  expect(() => defineTopic('no spaces', SCHEMAS.zod)).toThrow(/^name: /);
  expect(() => defineTopic('orders', { n: 'number' })).toThrow('schema: give a Standard Schema');
});

test('each topic of a group is read by its own schema, in a loop too', async () => {
  const { admin, direct, queue, group, typed, producer, options } = await setUp();
  const words = defineTopic(`${typed.name}-words`, v.pipe(v.string(), v.toUpperCase()));
  const raw = `${typed.name}-raw`;
  for (const topic of [words.name, raw]) {
    await admin.createTopic({ name: topic, partitions: 1 });
    await admin.subscribe({ group, topic });
  }
  await producer.send({ json: { n: 1 } });
  await direct.producer({ topic: words }).send({ json: 'word' });
  await direct.producer({ topic: raw }).send('anything');
  const seen = {};
  for await (const message of queue.messages(group, { ...options, topics: [typed, words, raw] }))
    seen[message.topic] = message.data ?? message.text();
  expect(seen).toEqual({ [typed.name]: { n: 1 }, [words.name]: 'WORD', [raw]: 'anything' });
});

test('a validator that throws fails only its own send, and only one attempt of its own message', async () => {
  let failures = 2;
  const lookUp = async (n) => (n === 1 && failures-- > 0 ? Promise.reject(new Error('database is down')) : true);
  const schema = v.pipeAsync(v.number(), v.checkAsync(lookUp));
  const { producer, publish, queue, group, options, dead, finished } = await setUp(schema, { handlerBatchSize: 5 });
  await expect(producer.send({ json: 1 })).rejects.toThrow('database is down');
  await publish(['1', '2']);
  const seen = [];
  const stop = new AbortController();
  const handler = (messages) =>
    seen.push(...messages.map(({ data, attempt }) => `${data}#${attempt}`)) > 1 && stop.abort();
  await queue.consumeBatches(group, handler, { ...options, stopWhenIdle: false, signal: stop.signal });
  await finished();
  expect([seen, await dead()]).toEqual([['2#1', '1#2'], []]);
});

describe.each([
  ['consume', (each) => each],
  ['consumeBatches', (each) => (messages) => messages.forEach(each)],
])('in key order, with %s,', (method, asHandler) => {
  const run = async (subscription, failsOnce?: number) => {
    const context = await setUp(SCHEMAS.zod, { ordered: true, handlerBatchSize: 10, ...subscription });
    await context.publish([1, 'bad', 3, 4].map((n) => ({ key: 'a', json: { n } })));
    const seen = [];
    const each = ({ data, attempt }) => {
      seen.push(`${data.n}#${attempt}`);
      if (data.n === failsOnce && attempt === 1) throw new Error('once');
    };
    await context.queue[method](context.group, asHandler(each), context.options);
    return [seen, (await context.dead()).map(({ body, attempts }) => [body, attempts])];
  };
  const dead = [['{"n":"bad"}', 1]];

  test('the key goes on after an invalid message, and no other uses an attempt', async () => {
    expect(await run({})).toEqual([['1#1', '3#1', '4#1'], dead]);
  });

  test('an earlier message that fails keeps its place', async () => {
    expect(await run({}, 1)).toEqual([['1#1', '1#2', '3#1', '4#1'], dead]);
  });

  test('blockOnDeadLetter holds back only what follows the invalid message', async () => {
    expect(await run({ blockOnDeadLetter: true }, 1)).toEqual([['1#1', '1#2'], dead]);
  });
});
