import { expect, jest, test } from '@jest/globals';
import { afterTest, until } from './support/lifetime.ts';
import { useQueue } from './support/queue.ts';

const setUp = useQueue();

const LONG_REASON = `${'x'.repeat(255)}🌊${'y'.repeat(20_000)}\ud800`;

test.each(['nack', 'reject'] as const)('the server and the SDK cut the long reason of a %s alike', async (verb) => {
  const { admin, queue, group, publish } = await setUp({ maxAttempts: 1 });
  await publish(['by HTTP', 'by the SDK']);
  const { messages } = await admin.pull({ group, consumer: 'other', max: 1 });
  await admin[verb]({ group, receipts: messages.map(({ receipt }) => receipt), reason: LONG_REASON });
  await queue.consume(group, (m) => (verb === 'nack' ? m.nack({ reason: LONG_REASON }) : m.reject(LONG_REASON)), {
    stopWhenIdle: true,
  });
  const letter = { reason: `${'x'.repeat(255)}🌊` };
  expect((await admin.listDeadLetters({ group })).messages).toMatchObject([letter, letter]);
});

test('a pull with a long client label is served, and the label is cut', async () => {
  const { url, key, admin, group } = await setUp();
  const response = await fetch(`${url}/v1/groups/${group}/pull`, {
    method: 'POST',
    headers: { authorization: `Bearer ${key}`, 'headrace-application': 'a'.repeat(500) },
    body: JSON.stringify({ consumer: 'wordy' }),
  });
  expect(response.status).toBe(200);
  expect((await admin.listMembers({ group })).members).toMatchObject([{ application: 'a'.repeat(200) }]);
});

test('warns by name of the options that it ignores, and still does what was asked', async () => {
  const { queue, group, publish, finished } = await setUp();
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
  afterTest(() => warn.mockRestore());
  await publish(['1', '2']);
  const recorded: boolean[] = [];
  // As JavaScript may call them.
  for await (const message of queue.messages(group, {
    stopWhenIdle: true,
    concurrency: 5,
  } as object) as AsyncIterable<never>) {
    const { offset } = message;
    const call = (method: string, ...args: unknown[]) => Reflect.apply(message[method], message, args);
    expect(call('json', { schema: {} })).toBe(offset + 1);
    if (recorded.length === 0) recorded.push(await call('release', { delay: 5 }));
    else
      recorded.push(await (offset === 0 ? call('ack', { multiple: true }) : call('reject', 'no', { requeue: true })));
  }
  expect(recorded).toEqual([true, true, true]);
  expect(warn.mock.calls.map(([text]) => /: (\S+) .*"(\w+)"/.exec(text)?.slice(1).join(' ')).sort()).toEqual([
    'message.ack() multiple',
    'message.json() schema',
    'message.reject() requeue',
    'message.release() delay',
    'messages() concurrency',
  ]);
  await finished();
});

test('an ack that a handler awaits is not left to a long poll, which would answer late', async () => {
  const { relay, publish, consume, requests } = await setUp();
  await publish(['a']);
  let acking = false;
  // The ack fails until two more polls have had the chance to take it.
  let pullsAtFailure = Number.POSITIVE_INFINITY;
  relay.intercept = ({ path }, pass) => {
    if (acking && path.endsWith('/pull')) return 'drop';
    if (!path.endsWith('/ack') || requests('pull').length > pullsAtFailure + 1) return pass();
    pullsAtFailure = Math.min(pullsAtFailure, requests('pull').length);
    return 'drop';
  };
  const recorded: boolean[] = [];
  const stop = consume(
    async (message) => {
      acking = true;
      recorded.push(await message.ack());
    },
    { lowLatency: true },
  );
  await until(() => recorded.length > 0);
  await stop();
  expect([recorded, requests('pull').flatMap(({ ack = [] }) => ack)]).toEqual([[true], []]);
});
