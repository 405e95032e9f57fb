import { functions } from '../../functions/manifest.ts';
import { pushHandler } from '../../functions/push.ts';
import { noOutbound } from '../../shared/context/outbound.ts';
import { SeededRandom } from '../support/memory/random.ts';
import { dollars, Meter } from '../support/meter.ts';
import { openShop } from '../support/shop.ts';
import { events } from './events.ts';
import { pricedFunction } from './lambda.ts';

const MONTH_MS = 30 * 86_400_000;
/** From a wake-up to the start of its invocation. */
const INVOKE_MS = 30;

const CASES = [
  { everyMs: 60_000 },
  { everyMs: 60_000, partitions: 8 },
  { everyMs: 60_000, targetMs: 500 },
  { everyMs: 1000 },
  { everyMs: 1000, atRandom: true, messages: 1500 },
  { everyMs: 100 },
  { everyMs: 100, batchWindowSeconds: 5 },
];

/** Lambda's instances of the push function: a wake-up goes to an idle one, or else starts another. */
function pushFunction(world, meter, post) {
  // The runner polls by sleeps that a call's end can cut short, which need the plain clock.
  const dependencies = { outbound: { ...noOutbound, post }, clock: world.clock };
  const [all, idle, running] = [[], [], []];
  async function run(wakeup) {
    await world.clock.sleep(INVOKE_MS);
    if (idle.length === 0) {
      all.push(pricedFunction(world, meter, functions.push, pushHandler, dependencies));
      idle.push(all.at(-1));
    }
    const instance = idle.pop();
    await instance.invoke(JSON.stringify(wakeup), 'test-push');
    idle.push(instance);
  }
  return {
    wake: async (wakeup) => void running.push(run(wakeup)),
    finish: async () => (await Promise.all(running)) && all.reduce((sum, { bill }) => sum + bill.lambda, 0),
  };
}

async function measure({
  everyMs,
  atRandom = false,
  partitions = 1,
  targetMs = 20,
  batchWindowSeconds = 0,
  messages = 300,
}) {
  const group = { mode: 'push', push: { url: 'https://target.example/hook' } };
  const shop = await openShop({ topic: { partitions }, group, subscription: { batchWindowSeconds } });
  const { world } = shop;
  await world.advance(10_000);
  const meter = new Meter();
  let delivered = 0;
  const push = pushFunction(world, meter, async ({ body }) => {
    await world.clock.sleep(targetMs);
    delivered += JSON.parse(body).messages.length;
    return { status: 200, body: '' };
  });
  const publisher = shop.process({ wake: push.wake });
  const random = new SeededRandom(1);
  for (const body of events(messages)) {
    await publisher.publish([body]);
    await world.clock.sleep(atRandom ? -Math.log(1 - random.fraction()) * everyMs : everyMs);
  }
  const lambda = await push.finish();
  if (delivered !== messages) throw new Error(`${delivered} of ${messages} messages arrived.`);
  const each = (dollars(meter.usage) + lambda) / messages;
  return {
    traffic: `one in ${everyMs / 1000} s${atRandom ? ', at random' : ''}`,
    partitions,
    targetMs,
    batchWindowSeconds,
    'DynamoDB calls each': Number((meter.usage.dynamodbCalls / messages).toFixed(1)),
    'Lambda, a million': Number(((lambda * 1e6) / messages).toFixed(2)),
    'a million': Number((each * 1e6).toFixed(2)),
    'a month': Number(((each * MONTH_MS) / everyMs).toFixed(2)),
  };
}

/** Dollars for the push function and its storage calls, for messages that are published one at a time. */
export async function benchPush() {
  for (let run = 0; run < 3; run++) await measure({ everyMs: 1000 });
  const rows = [];
  for (const each of CASES) rows.push(await measure(each));
  return rows;
}
