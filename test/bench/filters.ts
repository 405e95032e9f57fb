import { installRootKey } from '../../shared/admin/keys/commands.ts';
import { limits } from '../../shared/contract/limits.ts';
import { messageFilter } from '../../shared/model/message-filter.ts';
import { dollars, Meter } from '../support/meter.ts';
import { openShop } from '../support/shop.ts';
import { events } from './events.ts';
import { KEY, lambda } from './lambda.ts';

const BATCH = 100;
const MESSAGES = 10_000;
const FILTERS = {
  'no filter': null,
  'all match': { body: { type: [{ prefix: 'order.' }] } },
  'an eighth match': { body: { address: { city: ['Osaka'] } } },
  'few match': { body: { items: { priceCents: [{ numeric: ['>=', 19_950] }] } } },
};

/** The consumer's side alone, in a process that has read nothing. It either keeps up, or starts after the last publish. */
async function measure(name, keepsUp) {
  const shop = await openShop({ subscription: { filter: FILTERS[name] } });
  await installRootKey(shop.context, KEY);
  const meter = new Meter();
  const { post, bill } = lambda(shop.world, meter, 'pull');
  const bodies = events(MESSAGES);
  let [ack, pulls, delivered] = [[], 0, 0];
  const pull = async () => {
    const { messages } = await post('/v1/groups/billing/pull', { consumer: 'worker', max: BATCH, ack });
    ack = messages.map(({ receipt }) => receipt);
    delivered += messages.length;
    pulls++;
  };
  for (let sent = 0; sent < MESSAGES; sent += BATCH) {
    await shop.publish(bodies.slice(sent, sent + BATCH));
    if (keepsUp) await pull();
  }
  while ((await shop.lag()).lag > 0) await pull();
  const { dynamodbCalls, blobGets } = meter.usage;
  const perMillion = (cost) => Number(((cost * 1e6) / MESSAGES).toPrecision(2));
  return {
    case: `${name}, ${keepsUp ? 'keeping up' : 'backlog'}`,
    delivered,
    pulls,
    'storage calls': dynamodbCalls + blobGets,
    'Lambda (modelled)': perMillion(bill.lambda),
    'dollars a million published': perMillion(dollars(meter.usage) + bill.gateway + bill.lambda),
  };
}

function timed(name, pattern, bodies) {
  const filter = messageFilter(pattern);
  const messages = bodies.map((body) => ({ body: Buffer.from(body) }));
  const before = process.cpuUsage();
  const matched = messages.filter(filter.matches).length;
  const { user, system } = process.cpuUsage(before);
  return { case: name, matched, 'CPU µs a message': Math.round((user + system) / messages.length) };
}

/** What consuming 1 KB events in batches of 100 costs with a filter and without, and the time that matching takes. */
export async function benchFilters() {
  const rows = [];
  for (const keepsUp of [true, false]) for (const name of Object.keys(FILTERS)) rows.push(await measure(name, keepsUp));
  const longList = `{"a":[${'0,'.repeat(limits.messageBytes / 2 - 5)}0]}`;
  const $or = Array.from({ length: limits.filterConditions - 1 }, (_, n) => ({ a: [n + 1] }));
  console.table([
    timed('1 KB events', FILTERS['few match'], events(MESSAGES)),
    timed('4 MiB list of digits, one condition', { body: $or[0] }, [longList]),
    timed('4 MiB list of digits, the most conditions', { body: { $or } }, [longList]),
  ]);
  return rows;
}
