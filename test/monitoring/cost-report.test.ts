import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { createHandlers } from '../../functions/handlers.ts';
import { ingestHandler } from '../../functions/ingest/handler.ts';
import { scheduledJobs } from '../../functions/jobs/scheduled-jobs.ts';
import { installRootKey } from '../../shared/admin/keys/commands.ts';
import { noOutbound } from '../../shared/context/outbound.ts';
import { costReport } from '../../shared/monitoring/reports/cost.ts';
import { prices } from '../../shared/monitoring/reports/prices.ts';
import { latencyClock } from '../bench/clock.ts';
import { events } from '../bench/events.ts';
import { declareOrdersSource, sqsRecord } from '../sources/support.ts';
import { newQueue } from '../sqs/client.ts';
import { sqsOf } from '../sqs/in-memory.ts';
import { interpose } from '../support/memory/calls.ts';
import { dollars, Meter } from '../support/meter.ts';
import { openShop } from '../support/shop.ts';

const KEY = 'the-root-key-of-this-test';
const HOUR_MS = 3_600_000;
const CALL_MS = 5;
const BODIES = events(100);

/** A deployment whose functions each have a process, and a bill that is kept outside them. */
async function metered({ memoryMb = 512, waits = false, ...options } = {}) {
  const { world, context } = await openShop({ ...options, world: { webSockets: true } });
  await installRootKey(context, KEY);
  await declareOrdersSource(context);
  const [meter, startedAt] = [new Meter(), world.clock.now()];
  // On the latency clock no time-out fires during a large batch's compression, but a long poll would never wake.
  const { now, sleep } = world.clock;
  const clock = waits ? { now, sleep, pass: (ms) => sleep(ms) } : latencyClock(world.clock);
  const bill = { other: 0, responseBytes: 0 };
  const newProcess = () =>
    world.process({
      ...interpose({ dynamodb: meter.dynamodb(world.dynamodb), blobs: meter.blobs(world.blobs) }, (_, send) =>
        clock.pass(CALL_MS).then(() => send()),
      ),
      clock,
      outbound: { ...noOutbound, post: () => clock.pass(2000).then(() => ({ status: 200, body: '' })) },
      postToConnection: async () => {
        bill.other += prices.webSocketMessage;
        return true;
      },
    });
  async function timed(call) {
    const calledAt = clock.now();
    const result = await call();
    bill.other += prices.invocation + ((clock.now() - calledAt) / 1000) * (memoryMb / 1024) * prices.gbSecond;
    return result;
  }
  const handlers = { ingest: ingestHandler(newProcess(), async () => {}) };
  function invoke(name, event) {
    handlers[name] ??= createHandlers(newProcess())[name];
    const lambda = { functionName: `test-${name}`, memoryLimitInMB: `${memoryMb}` };
    return timed(() => handlers[name](event, { ...lambda, getRemainingTimeInMillis: () => 900_000 }));
  }
  async function post(name, rawPath, payload) {
    const { statusCode, body } = await invoke(name, {
      rawPath,
      headers: { authorization: `Bearer ${KEY}`, 'idempotency-key': randomUUID() },
      requestContext: { http: { method: 'POST', sourceIp: '192.0.2.1' } },
      body: JSON.stringify(payload),
    });
    expect(statusCode).toBe(200);
    bill.other += prices.gatewayRequest;
    bill.responseBytes += body.length;
    return JSON.parse(body);
  }
  const pull = (request = {}) => post('pull', '/v1/groups/billing/pull', { consumer: 'worker', ...request });
  return {
    world,
    bill,
    newProcess,
    timed,
    invoke,
    post,
    pull,
    publish: (messages) => post('publish', '/v1/topics/orders/messages', { messages }),
    async consume(request = {}) {
      const { messages } = await pull(request);
      await post('ack', '/v1/groups/billing/ack', { receipts: messages.map(({ receipt }) => receipt) });
    },
    /** Runs `round` at even intervals for some hours, and compares the report with the bill. */
    async compare(rounds, round, hours = 2) {
      for (let n = 1; n <= rounds; n++) {
        await round(n);
        await world.advance(Math.max(0, startedAt + (n * hours * HOUR_MS) / rounds - clock.now()));
      }
      const scale = (720 * HOUR_MS) / (clock.now() - startedAt);
      const month = (dollars(meter.usage) + bill.other) * scale;
      const report = await costReport(world.process());
      const items = Object.fromEntries(report.items.map((each) => [each.item, each.estimatedMonthlyUsd]));
      // CloudWatch's metrics have a fixed price, which would hide an error in so small a bill.
      const metrics = items.upkeep >= 1.2 ? 1.2 : 0;
      const ratio = (report.estimatedMonthlyUsd - metrics - items.storage) / month;
      expect(ratio).toBeGreaterThan(0.8);
      expect(ratio).toBeLessThan(1.2);
      return { ...report, items, month, scale };
    },
  };
}

test('single messages, over more than a day', async () => {
  const shop = await metered();
  const round = () => shop.publish([{ body: BODIES[0] }]).then(() => shop.consume());
  const { meteredHours, transferMonthlyUsd, scale } = await shop.compare(30, round, 30);
  expect(meteredHours).toBeGreaterThanOrEqual(23);
  expect(transferMonthlyUsd / ((shop.bill.responseBytes * scale * 0.09) / 2 ** 30)).toBeCloseTo(1, 0);
});

test('keyed publishes over 32 partitions, in the total and in the figure of their team', async () => {
  const shop = await metered({ topic: { partitions: 32 } });
  const { teams, month, scale } = await shop.compare(8, async () => {
    await shop.publish(BODIES.slice(0, 50).map((body, n) => ({ body, key: `k${n}` })));
    await shop.consume();
  });
  // A team's figure takes the traffic so far for a day's, and has the later deletes, a write unit for each batch.
  const batches = shop.world.dynamodb.items('state').reduce((sum, { nextSlot }) => sum + Number(nextSlot?.N ?? 0), 0);
  const ratio = teams[0].estimatedMonthlyUsd / (30 * (month / scale + batches * prices.writeUnit));
  expect(ratio).toBeGreaterThan(0.8);
  expect(ratio).toBeLessThan(1.2);
});

test('deduplication ids, in the total and in the figure of their team', async () => {
  const shop = await metered();
  const { teams, month, scale } = await shop.compare(4, async () => {
    await shop.publish(BODIES.slice(0, 50).map((body) => ({ body, deduplicationId: randomUUID() })));
    await shop.consume();
  });
  const ratio = teams[0].estimatedMonthlyUsd / ((30 * month) / scale);
  expect(ratio).toBeGreaterThan(0.8);
  expect(ratio).toBeLessThan(1.2);
});

test('push to a slow target, from a function with more memory', async () => {
  const shop = await metered({
    group: { mode: 'push', push: { url: 'https://target.example/hook' } },
    memoryMb: 2048,
    waits: true,
  });
  const { items, month } = await shop.compare(12, async () => {
    await shop.publish([{ body: BODIES[0] }]);
    await shop.invoke('push', { group: 'billing' });
  });
  expect(items.push).toBeGreaterThan(month / 2);
});

test('long polls of the SQS endpoint', async () => {
  const shop = await metered({ waits: true });
  const sqs = await sqsOf(shop.newProcess());
  const { QueueUrl } = await newQueue(sqs);
  const { items, month } = await shop.compare(15, async () => {
    sqs.config.systemClockOffset = shop.world.clock.now() - Date.now();
    await shop.timed(() => sqs.receiveMessage({ QueueUrl, WaitTimeSeconds: 20 }));
    shop.bill.other += prices.cloudFrontRequest;
  });
  expect(items.sqs).toBeGreaterThan(month / 2);
});

test('a consumer that long-polls', async () => {
  const shop = await metered({ waits: true });
  const { items, month } = await shop.compare(12, () => shop.pull({ waitSeconds: 20 }));
  expect(items.polling).toBeGreaterThan(month / 2);
});

test('a consumer that waits for wake-ups', async () => {
  const shop = await metered();
  const { items, month } = await shop.compare(
    12,
    async (n) => {
      await shop.pull();
      const { url } = await shop.post('ack', '/v1/groups/billing/wakeups', { consumer: 'worker' });
      const report = (eventType) =>
        shop.invoke('connections', {
          requestContext: { eventType, connectionId: `c${n}`, identity: { sourceIp: '192.0.2.1' } },
          queryStringParameters: Object.fromEntries(new URL(url).searchParams),
        });
      await report('CONNECT');
      await shop.world.advance(9 * 60_000);
      await shop.publish([{ body: 'a' }]);
      await shop.consume({ wakeups: 'woken' });
      await report('DISCONNECT');
      shop.bill.other += 9 * prices.connectionMinute;
    },
    4,
  );
  expect(items.wakeups).toBeGreaterThan(month / 10);
});

test('an ingest queue', async () => {
  const shop = await metered();
  const { items, month } = await shop.compare(6, async () => {
    await shop.invoke('ingest', { Records: BODIES.map((body) => sqsRecord(randomUUID(), body)) });
    shop.bill.other += (100 + 10 + 10) * prices.sqsRequest;
    await shop.consume({ max: 100 });
  });
  expect(items.ingest).toBeGreaterThan(month / 2);
  expect(items.blobs).toBeGreaterThan(0);
});

test('the jobs of an idle deployment', async () => {
  const shop = await metered({ waits: true });
  const round = async (minute) => {
    for (const { name, everyMinutes } of scheduledJobs)
      if (minute % everyMinutes === 0) await shop.invoke('jobs', { job: name });
  };
  const { items, estimatedMonthlyUsd } = await shop.compare(60, round, 1);
  expect(items.upkeep).toBe(estimatedMonthlyUsd);
});
