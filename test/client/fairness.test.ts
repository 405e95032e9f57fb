import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { HandlerPace } from '../../client/consumer/handler-pace.ts';
import { Prefetch } from '../../client/consumer/prefetch.ts';
import { Changes } from '../../client/waiting.ts';
import { gate, until } from './support/lifetime.ts';
import { useQueue } from './support/queue.ts';

const setUp = useQueue();
const of = (key, count) => Array.from({ length: count }, (_, n) => ({ key, body: `${n}` }));

test.each([
  [1, 1],
  [3, 4],
])(
  'a lone job runs among the first 20, also in mid-backlog: %i consumers, %i partitions',
  async (consumers, partitions) => {
    const { publish, consume } = await setUp({ fair: true }, { partitions });
    await publish(of('big', 3000));
    await publish(of('early', 1));
    const ran = [];
    let paused: ReturnType<typeof gate> | undefined;
    const handler = async ({ key }) => {
      ran.push(key);
      if (ran.length === 150) paused = gate();
      await paused?.opened;
    };
    const stops = Array.from({ length: consumers }, () => consume(handler));
    // With every handler waiting, the count does not depend on how long the publish takes.
    await until(() => ran.length === 149 + 10 * consumers);
    await publish(of('late', 1));
    const before = ran.length;
    paused?.open();
    await until(() => ran.includes('late'));
    await Promise.all(stops.map((stop) => stop()));
    expect(ran.slice(0, 20)).toContain('early');
    expect(ran.indexOf('late') - before).toBeLessThan(20);
  },
);

test('consumers together keep to a limit per key, and pull with each ack while a long job of that key runs', async () => {
  const { publish, consume, requests, finished } = await setUp({ maxInFlightPerKey: 2 });
  await publish(of('a', 12));
  const long = gate();
  const counts = { running: 0, most: 0, done: 0 };
  const handler = async ({ offset }) => {
    counts.most = Math.max(counts.most, ++counts.running);
    await (offset === 0 ? long.opened : sleep(5));
    counts.running--;
    counts.done++;
  };
  const stops = [consume(handler), consume(handler)];
  await until(() => counts.done === 11);
  const carried = requests('pull').flatMap(({ ack = [] }) => ack);
  long.open();
  await finished();
  await Promise.all(stops.map((stop) => stop()));
  expect(counts.most).toBe(2);
  expect(carried.length).toBeGreaterThanOrEqual(8);
});

test.each([
  { fair: true, handlerMs: 5, waits: true },
  { fair: true, handlerMs: 100, waits: false },
  { fair: false, handlerMs: 5, waits: false },
])('a pull waits for the other handlers only if they are quick and cannot prefetch: %j', async (given) => {
  // A measured pace would depend on the machine's load.
  const pace = new HandlerPace();
  pace.record('jobs', given.handlerMs, 10);
  const changes = new Changes();
  const inbox = { held: new Set(['running']), settingsOf: () => ({ ...given, concurrency: 10, pullBatchSize: 50 }) };
  const prefetch = new Prefetch({ changes } as never, inbox as never, { pace } as never);
  prefetch.pullSize = () => 1;
  const gathered = prefetch.gatherHandlers(['jobs'], new AbortController().signal);
  const isWaiting = async () =>
    (await Promise.race([gathered, new Promise(process.nextTick).then(() => true)])) === true;
  expect(await isWaiting()).toBe(given.waits);
  inbox.held.clear();
  changes.notify();
  expect(await isWaiting()).toBe(false);
});

test('a filter, key order, a priority and both limits leave a lone job among the first 20', async () => {
  const limited = { fair: true, maxInFlightPerKey: 2, maxMessagesPerSecond: 100, priority: 5, ordered: true };
  const { admin, group, topic, publish, consume, finished } = await setUp(
    { ...limited, filter: { key: ['big', 'lone'] } },
    { partitions: 3 },
  );
  await admin.createTopic({ name: `${topic}-low` });
  await admin.subscribe({ group, topic: `${topic}-low` });
  await publish([...of('big', 24), ...of('unwanted', 24), ...of('lone', 1)]);
  const ran = [];
  const stop = consume(({ key, body, attempt }) => void ran.push({ key, body, attempt }));
  await finished();
  await stop();
  expect(ran.slice(0, 20).map(({ key }) => key)).toContain('lone');
  expect(ran.filter(({ key }) => key !== 'lone')).toEqual(of('big', 24).map((each) => ({ ...each, attempt: 1 })));
});
