import { installRootKey } from '../../shared/admin/keys/commands.ts';
import { consumeFor } from '../support/limited-consumers.ts';
import { dollars, Meter } from '../support/meter.ts';
import { openPriorities } from '../support/priorities.ts';
import { numbered, openShop } from '../support/shop.ts';
import { KEY, lambda } from './lambda.ts';

const REQUESTS = 40;
const BATCH = 50;
const NEVER_REACHED = 100_000;

/** What a million requests cost, through the real handler of a function. `send` makes one, and gets the last answer. */
async function priced({ world, context }, name, send) {
  await installRootKey(context, KEY);
  const meter = new Meter();
  const { post, bill } = lambda(world, meter, name);
  let answer = await send(post);
  meter.reset();
  Object.assign(bill, { gateway: 0, lambda: 0 });
  for (let n = 0; n < REQUESTS; n++) answer = await send(post, answer);
  const perMillion = (cost) => Number(((cost * 1e6) / REQUESTS).toPrecision(2));
  const storage = dollars(meter.usage);
  return {
    'storage, $ a million requests': perMillion(storage),
    'all in (modelled)': perMillion(storage + bill.gateway + bill.lambda),
  };
}

async function pulls(priorities, backlogs, settings = {}) {
  const shop = await openPriorities(priorities, { topic: { partitions: 1 }, settingsOf: () => settings });
  for (const priority of backlogs) await shop.fill(`p${priority}`, (REQUESTS + 1) * BATCH);
  return priced(shop, 'pull', (post, last) =>
    post('/v1/groups/billing/pull', {
      consumer: 'worker',
      max: BATCH,
      ack: last?.messages.map(({ receipt }) => receipt),
    }),
  );
}

async function publishes(topic) {
  const messages = numbered(BATCH);
  return priced(await openShop({ topic }), 'publish', (post) => post('/v1/topics/orders/messages', { messages }));
}

/** What each feature adds to requests of 50 small messages. */
export async function benchPriorities() {
  await pulls([0], [0]);
  const ten = [...Array(10).keys()];
  return [
    { case: 'plain pull', ...(await pulls([0], [0])) },
    { case: '2 priorities, both busy', ...(await pulls([0, 9], [0, 9])) },
    { case: '2 priorities, the high one busy', ...(await pulls([0, 9], [9])) },
    { case: '2 priorities, the low one busy', ...(await pulls([0, 9], [0])) },
    { case: '10 priorities, the lowest busy', ...(await pulls(ten, [0])) },
    { case: 'pull with a rate limit', ...(await pulls([0], [0], { maxMessagesPerSecond: NEVER_REACHED })) },
    { case: 'plain publish', ...(await publishes({})) },
    { case: 'publish with a rate limit', ...(await publishes({ maxMessagesPerSecond: NEVER_REACHED })) },
  ];
}

/** How closely consumers that come back when told keep to a limit, on virtual time, with clocks up to 60 ms apart. */
export async function benchRateLimits() {
  const rows = [];
  for (const [limit, consumers, seconds, max] of [
    [0.1, 1, 300, 50],
    [1, 200, 30, 1],
    [100, 1, 20, 50],
    [100, 20, 20, 1],
    [100, 200, 20, 50],
    [5000, 200, 6, 1000],
  ]) {
    const { world, publish } = await openShop({
      topic: { partitions: 4 },
      subscription: { maxMessagesPerSecond: limit },
    });
    for (let left = limit * (seconds + 8); left > 0; left -= 1000) await publish(numbered(1000));
    const contexts = [0, 30, -30, 10].map((skewMs) => world.process({ skewMs }));
    const { times, pulls } = await consumeFor(world, contexts, { consumers, seconds, max });
    const perSecond = (count) => Number((count / seconds).toPrecision(3));
    rows.push({
      limit,
      consumers,
      max,
      seconds,
      'messages a second': perSecond(times.length),
      'pulls a second': perSecond(pulls),
    });
  }
  return rows;
}
