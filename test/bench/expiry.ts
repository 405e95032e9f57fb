import { installRootKey } from '../../shared/admin/keys/commands.ts';
import { dollars, Meter } from '../support/meter.ts';
import { numbered, openShop } from '../support/shop.ts';
import { events } from './events.ts';
import { KEY, lambda } from './lambda.ts';

const BATCH = 100;
const REQUESTS = 100;
const DELAYED = 100_000;

const CASES = {
  plain: {},
  'with an expiry, all in time': { expiry: () => 3600 },
  'a tenth expired': { expiry: (n) => (n % 10 === 0 ? 1 : 3600) },
  'all expired': { expiry: () => 1 },
  'each released once with a delay': { releases: true },
};

/** A consumer that keeps up, through the real handlers. The later delete of the log is the same in each, and left out. */
async function measure(name, { expiry = (_n) => undefined, releases = false }) {
  const { world, context } = await openShop();
  await installRootKey(context, KEY);
  const meter = new Meter();
  const functions = ['publish', 'pull', 'ack'].map((each) => lambda(world, meter, each));
  const [publisher, puller, settler] = functions;
  const bodies = events(2000);
  let ack = [];
  let delivered = 0;
  const pull = async () => {
    const { messages } = await puller.post('/v1/groups/billing/pull', { consumer: 'worker', max: BATCH, ack });
    ack = messages.map(({ receipt }) => receipt);
  };
  for (let sent = 0; sent < BATCH * REQUESTS; sent += BATCH) {
    const messages = numbered(BATCH, (n) => ({ body: bodies[(sent + n) % 2000], expiresInSeconds: expiry(n) }));
    await publisher.post('/v1/topics/orders/messages', { messages });
    await world.advance(1000);
    await pull();
    if (releases) {
      await settler.post('/v1/groups/billing/release', { receipts: ack.splice(0), delaySeconds: 1 });
      await world.advance(1000);
      await pull();
    }
    delivered += ack.length;
  }
  await pull();
  const { usage } = meter;
  const spent = functions.reduce((sum, { bill }) => sum + bill.gateway + bill.lambda, dollars(usage));
  const perMillion = (cost) => Number(((cost * 1e6) / (BATCH * REQUESTS)).toPrecision(2));
  return {
    case: name,
    delivered,
    'DynamoDB calls a batch': usage.dynamodbCalls / REQUESTS,
    'storage, dollars a million': perMillion(dollars(usage)),
    'all in': perMillion(spent),
  };
}

export async function benchExpiry() {
  await measure('warming up', CASES.plain);
  const rows = [];
  for (const [name, options] of Object.entries(CASES)) rows.push(await measure(name, options));
  return rows;
}

/** Releases as many messages as one partition will give, scattered over four delays of up to an hour. */
async function delayMany(name, options) {
  const shop = await openShop(options);
  for (let sent = 0; sent < DELAYED; sent += 1000) await shop.publish(numbered(1000, (n) => ({ key: `${sent + n}` })));
  await shop.publish([{ key: 'new', body: 'new' }]);
  let delayed = 0;
  while (delayed < DELAYED) {
    const messages = await shop.pull({ max: 1000 });
    if (messages.length === 0) break;
    for (let n = 0; n < 4; n++) {
      const some = messages.filter(({ offset }) => offset % 4 === n);
      await shop.nack(some, { outcome: 'released', delaySeconds: 900 + 900 * n });
    }
    delayed += messages.length;
  }
  const cursor = shop.world.dynamodb.items('state').find(({ pk }) => /^cursor#.*#0$/.test(pk.S));
  const flows = (await shop.drain()).length > 0;
  await shop.world.advance(7_200_000);
  const back = await shop.drain();
  return {
    subscription: name,
    'delayed at once': delayed,
    'bytes of them in the cursor': cursor.Lpool?.S.length ?? 0,
    'new messages flow': flows,
    'delivered later, at attempt 1': back.filter(({ attempt }) => attempt === 1).length,
  };
}

export async function benchDelayedRelease() {
  return [
    await delayMany('unordered', {}),
    await delayMany('broadcast', { group: { mode: 'broadcast' } }),
    await delayMany('ordered', { subscription: { ordered: true } }),
  ];
}
