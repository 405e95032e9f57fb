import { expect, test } from '@jest/globals';
import { subscribe } from '../../shared/admin/subscriptions/subscribe.ts';
import { createTopic } from '../../shared/admin/topics/commands.ts';
import { system } from '../../shared/model/principal.ts';
import { publish } from '../../shared/publish/publish.ts';
import { openPushShop } from '../push/support.ts';
import { sqsOf } from '../sqs/in-memory.ts';
import { ask } from '../support/limited-consumers.ts';
import { numbered, openShop } from '../support/shop.ts';

const [RATE, KEY_LIMIT, JOB_MS] = [20, 2, 50];
const SETTINGS = {
  priority: 9,
  fair: true,
  maxInFlightPerKey: KEY_LIMIT,
  maxMessagesPerSecond: RATE,
  filter: { body: { wanted: [true] } },
  batchWindowSeconds: 1,
  handlerBatchSize: 4,
};
const jobs = (key, count, wanted = true, more = {}) =>
  numbered(count, (n) => ({ key, body: JSON.stringify({ key, n, wanted }), ...more }));
const [BIG, OTHER, LONE, LOW] = [jobs('big', 60), jobs('other', 20), jobs('lone', 1), jobs('low', 20)];
const WANTED = [...BIG, ...OTHER, ...LONE, ...LOW].map(({ body }) => body);

/** Each runs `handle` on the bodies of a response until `isDone`, and then finishes those messages. */
const consumers = {
  async pull({ world }, handle, isDone) {
    const work = async (_, n) => {
      for (let ack = []; ack.length > 0 || !isDone(); ) {
        const request = { consumer: `w${n}`, max: 4, ack, batchWindow: {} };
        const { messages, retryAfterSeconds = 0.25 } = await ask(world.process(), request);
        ack = messages.map(({ receipt }) => receipt);
        if (ack.length > 0) await world.clock.sleep(handle(messages.map(({ body }) => body)));
        else await world.clock.sleep(retryAfterSeconds * 1000);
      }
    };
    await Promise.all(Array.from({ length: 4 }, work));
  },
  async push({ target, run }, handle) {
    target.answer = (messages) => ({ takesMs: handle(messages.map(({ body }) => body)) });
    await run();
  },
  async sqs({ world, context }, handle, isDone) {
    const sqs = await sqsOf(context, ['consume:billing']);
    const QueueUrl = 'http://127.0.0.1/000000000000/billing';
    while (!isDone()) {
      const { Messages = [] } = await sqs.receiveMessage({ QueueUrl, MaxNumberOfMessages: 10, WaitTimeSeconds: 1 });
      await world.clock.sleep(handle(Messages.map(({ Body }) => Body)));
      const Entries = Messages.map(({ ReceiptHandle }, n) => ({ Id: `${n}`, ReceiptHandle }));
      if (Entries.length > 0) await sqs.deleteMessageBatch({ QueueUrl, Entries });
    }
  },
};

test.each(Object.keys(consumers).flatMap((way) => [false, true].map((ordered) => ({ way, ordered }))))(
  'priority, fairness, both limits, a filter, expiry and a batch window hold together: %j',
  async ({ way, ordered }) => {
    const options = { topic: { partitions: 3 }, subscription: { ...SETTINGS, ordered } };
    const shop = await (way === 'push' ? openPushShop({ ...options, push: { batchSize: 4 } }) : openShop(options));
    const { context, world } = shop;
    await createTopic(context, system, { name: 'routine', partitions: 1 });
    await subscribe(context, system, 'billing', { topic: 'routine', from: 'earliest', ordered: false });
    await publish(context, 'routine', LOW);
    await shop.publish([...jobs('stale', 30, true, { expiresInSeconds: 1 }), ...jobs('big', 30, false), ...BIG]);
    await shop.publish([...OTHER, ...LONE]);
    await world.advance(6000);

    const ran = [];
    const handle = (bodies) => {
      ran.push(...bodies.map((body) => ({ body, ...JSON.parse(body), at: world.clock.now() })));
      return JOB_MS;
    };
    const deadline = world.clock.now() + 30_000;
    await consumers[way](shop, handle, () => ran.length >= WANTED.length || world.clock.now() > deadline);

    expect(ran.map(({ body }) => body).sort()).toEqual(WANTED.toSorted());
    expect((await shop.lag()).lag).toBe(0);
    const high = ran.filter(({ key }) => key !== 'low');
    expect(high.findIndex(({ key }) => key === 'lone')).toBeLessThan(5);
    for (const { key, at } of high) {
      const running = high.filter((other) => other.key === key && other.at <= at && at < other.at + JOB_MS);
      expect(running.length).toBeLessThanOrEqual(KEY_LIMIT);
    }
    const seconds = (high.at(-1).at - high[0].at) / 1000;
    expect(high.length).toBeLessThanOrEqual(RATE * (seconds + 1) + 1);
    expect(high.length / seconds).toBeGreaterThan(0.9 * RATE);
    if (ordered) expect(high.filter(({ key }) => key === 'big').map(({ n }) => n)).toEqual([...BIG.keys()]);
  },
);
