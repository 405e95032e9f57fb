import { installRootKey } from '../../shared/admin/keys/commands.ts';
import { compete } from '../support/competing-workers.ts';
import { dollars, Meter } from '../support/meter.ts';
import { publishInBatches } from '../support/pull-scenarios.ts';
import { openShop } from '../support/shop.ts';
import { events } from './events.ts';
import { KEY, lambda } from './lambda.ts';

const JOBS = 3000;
const TENANTS = 30;
/** By default the SDK pulls 50 messages, but only 10 from a fair subscription. */
const CASES = [
  { name: 'plain', max: 50, subscription: {} },
  { name: 'maxInFlightPerKey 5', max: 50, subscription: { maxInFlightPerKey: 5 } },
  { name: 'fair', max: 50, subscription: { fair: true } },
  { name: 'fair', max: 10, subscription: { fair: true } },
];

/** One worker, whose every pull acks the one before. It stops after `lastKey`, or when nothing is left. */
async function consume({ subscription, max, partitions }, messages, lastKey?: string) {
  const shop = await openShop({ topic: { partitions }, subscription });
  await installRootKey(shop.context, KEY);
  await publishInBatches(shop, messages);
  const meter = new Meter();
  const { post, bill } = lambda(shop.world, meter, 'pull');
  const keys = [];
  let pulls = 0;
  for (let ack = []; (pulls === 0 || ack.length > 0) && !keys.includes(lastKey); pulls++) {
    const pulled = (await post('/v1/groups/billing/pull', { consumer: 'worker', max, ack })).messages;
    keys.push(...pulled.map(({ key }) => key));
    ack = pulled.map(({ receipt }) => receipt);
  }
  return { keys, pulls, usage: meter.usage, spent: dollars(meter.usage) + bill.gateway + bill.lambda };
}

/** Where one tenant's only job comes behind another's 3,000, and what it costs to consume a backlog of 30 tenants. */
export async function benchFairness() {
  const bodies = events(JOBS);
  const lone = [...bodies.map((body) => ({ body, key: 'big' })), { body: '{}', key: 'small' }];
  const mixed = bodies.map((body, n) => ({ body, key: `tenant-${n % TENANTS}` }));
  const rows = [];
  for (const partitions of [1, 8]) {
    for (const each of CASES) {
      const place = (await consume({ ...each, partitions }, lone, 'small')).keys.indexOf('small') + 1;
      const { keys, pulls, usage, spent } = await consume({ ...each, partitions }, mixed);
      if (keys.length !== JOBS) throw new Error(`${keys.length} of ${JOBS} messages arrived.`);
      rows.push({
        case: each.name,
        partitions,
        'pull size': each.max,
        'place of the lone job': place,
        'read units a pull': Number((usage.readUnits / pulls).toFixed(1)),
        'write units a pull': Number((usage.writeUnits / pulls).toFixed(1)),
        'dollars a million': Number(((spent * 1e6) / JOBS).toPrecision(2)),
      });
    }
  }
  return rows;
}

/** Workers that pull single 100 ms jobs from a fair subscription. Counts are for each job. */
export async function benchFairWorkers() {
  const rows = [];
  for (const [partitions, workers] of [
    [1, 20],
    [1, 200],
    [8, 200],
  ])
    rows.push({
      partitions,
      workers,
      ...(await compete({ subscription: { fair: true }, partitions, workers, jobs: 500 })),
    });
  return rows;
}
