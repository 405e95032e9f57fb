import { randomUUID } from 'node:crypto';
import { measure } from './cost.ts';
import { lambda } from './lambda.ts';

const CASES = [
  { batch: 1, requests: 200 },
  { batch: 100, requests: 20 },
  { batch: 1000, requests: 4 },
];

/** Sends each batch `times` times, as the SDK would: each request has an idempotency key of its own. */
function publisher({ ids, times }, counted) {
  return (world, meter) => {
    const { post, bill } = lambda(world, meter, 'publish');
    async function publish(plain) {
      const messages = ids ? plain.map((message) => ({ ...message, deduplicationId: randomUUID() })) : plain;
      for (let sent = 0; sent < times; sent++) {
        const before = meter.usage;
        await post('/v1/topics/orders/messages', { messages }, { 'idempotency-key': randomUUID() });
        for (const name of ['dynamodbCalls', 'writeUnits', 'readUnits'])
          counted[name] = meter.usage[name] - before[name];
      }
    }
    return { publish, bill };
  };
}

/** The calls and units of the last publish, and the dollars for a million messages that are published, pulled and acked. */
export async function benchDeduplication() {
  const ways = {
    plain: { ids: false, times: 1 },
    ids: { ids: true, times: 1 },
    'ids, sent twice': { ids: true, times: 2 },
  };
  await measure({ batch: 100, requests: 10 }, publisher(ways.ids, {}));
  const rows = [];
  for (const each of CASES) {
    for (const [way, options] of Object.entries(ways)) {
      const counted = {};
      const cost = await measure(each, publisher(options, counted));
      rows.push({ batch: each.batch, way, ...counted, storage: cost['requests to storage'], 'all in': cost['all in'] });
    }
  }
  return rows;
}
