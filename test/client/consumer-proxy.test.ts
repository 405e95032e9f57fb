import { expect, test } from '@jest/globals';
import { numbered, until } from './support/lifetime.ts';
import { start } from './support/programs.ts';
import { useQueue } from './support/queue.ts';

const setUp = useQueue();
const page = (status: number) => ({ status, type: 'text/html', text: '<html>The proxy says no</html>' });

test.each(['pull', 'ack', 'nack', 'extend', 'start', 'leave'])("rides out a proxy's 404 for a %s", async (verb) => {
  const { admin, group, relay, publish, consume, finished } = await setUp({ maxAttempts: 2 });
  await publish(['a']);
  // An ack goes with a pull, if one is due first.
  const isTry = ({ path, text }) => path.endsWith(`/${verb}`) || (verb === 'ack' && text.includes('"ack":["'));
  const tries = () => relay.seen.filter(isTry).length;
  relay.intercept = (request, pass) => {
    const count = tries() - (verb === 'pull' ? 1 : 0);
    return isTry(request) && count >= 1 && count <= 2 ? page(404) : pass();
  };
  const outcomes: boolean[] = [];
  const stop = consume(
    async (message) => {
      if (message.attempt === 1) return outcomes.push(await message.nack());
      if (verb === 'extend' || verb === 'start') await until(() => tries() > 2);
      return outcomes.push(await message.ack());
    },
    { leaseSeconds: 10 },
  );
  await until(() => outcomes.length === 2);
  await finished();
  await stop();
  expect(tries()).toBeGreaterThan(2);
  expect([outcomes, (await admin.listMembers({ group })).members]).toEqual([[true, true], []]);
});

test.each([
  ['acks', 'ack'],
  ['nacks', 'nack'],
  ['renewals', 'extend'],
])('splits the %s that a proxy refuses as too large', async (_, verb) => {
  const { queue, group, relay, publish, requests, finished } = await setUp({ handlerBatchSize: 100, concurrency: 1 });
  await publish(numbered(100));
  const fits = ({ raw }) => raw.length <= 2000;
  relay.intercept = (request, pass) => (fits(request) ? pass() : page(413));
  const renewed = () =>
    relay.seen
      .filter((each) => each.path.endsWith('/extend') && fits(each))
      .flatMap(({ text }) => JSON.parse(text).receipts);
  const seen: string[] = [];
  const errors: string[] = [];
  const stopper = new AbortController();
  const running = queue.consumeBatches(
    group,
    async (messages) => {
      seen.push(...messages.map((message) => `${message.text()}#${message.attempt}`));
      if (verb === 'extend') await until(() => new Set(renewed()).size === 100);
      if (verb === 'nack' && messages[0]?.attempt === 1) await Promise.all(messages.map((message) => message.nack()));
    },
    { signal: stopper.signal, leaseSeconds: 5, pullBatchSize: 100, onError: ({ message }) => errors.push(message) },
  );
  await finished();
  stopper.abort();
  await running;
  const attempts = verb === 'nack' ? [1, 2] : [1];
  expect(seen.sort()).toEqual(attempts.flatMap((n) => numbered(100).map((body) => `${body}#${n}`)).sort());
  expect([errors, requests(verb).length > 1]).toEqual([[], true]);
});

test.each([404, 200])("the Python example rides out a proxy's page with status %i", async (status) => {
  const { key, group, relay, publish, finished } = await setUp();
  await publish(['a']);
  relay.intercept = (_, pass) => (relay.seen.length % 2 === 1 ? page(status) : pass());
  const env = { PATH: process.env.PATH, HEADRACE_URL: relay.url, HEADRACE_KEY: key };
  const run = start('python3', ['-B', 'worker.py', group], { cwd: 'examples', env });
  await finished();
  expect([run.lines().length, run.output.stderr]).toEqual([1, '']);
});
