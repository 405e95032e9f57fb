import * as z from 'zod';
import { defineTopic } from '../../client/index.ts';
import { parseJson } from '../../client/json.ts';
import { checkBody } from '../../client/typed/check.ts';
import { installRootKey } from '../../shared/admin/keys/commands.ts';
import { requireGroup } from '../../shared/catalog/lookup.ts';
import { countByReason, listDeadLetters } from '../../shared/dead-letters/list.ts';
import { system } from '../../shared/model/principal.ts';
import { dollars, Meter } from '../support/meter.ts';
import { counter, numbered, openShop } from '../support/shop.ts';
import { events } from './events.ts';
import { KEY, lambda } from './lambda.ts';

const [BATCH, REQUESTS] = [100, 10];
const EXPORTED = 25_000;

const FRAMES = [
  'priceOf (/srv/billing/dist/catalog/prices.js:88:11)',
  'Array.map (<anonymous>)',
  'totalOf (/srv/billing/dist/orders/total.js:23:28)',
  'InvoiceService.create (/srv/billing/dist/invoices/service.js:141:19)',
  'process.processTicksAndRejections (node:internal/process/task_queues:95:5)',
  'async Transaction.run (/srv/billing/node_modules/orm/lib/transaction.js:310:22)',
  'async Pool.withConnection (/srv/billing/node_modules/orm/lib/pool.js:57:14)',
  'async chargeOrder (/srv/billing/dist/handlers/charge-order.js:36:5)',
  'async withMetrics (/srv/billing/dist/support/metrics.js:19:12)',
  'async HandlerCall.run (/srv/billing/node_modules/headrace/dist/node.js:2210:7)',
];
const reason = 'Order 17 has no price';
const error = { type: 'TypeError', message: reason, stack: [`TypeError: ${reason}`, ...FRAMES].join('\n    at ') };

/** What settling costs in storage, for 1 KB messages in batches of 100. Every case makes the same requests. */
async function settling(name, maxAttempts, verb, failure = {}) {
  const { world, context, publish } = await openShop({ topic: { partitions: 1 }, subscription: { maxAttempts } });
  await installRootKey(context, KEY);
  const meter = new Meter();
  const settler = counter(world.process({ dynamodb: meter.dynamodb(world.dynamodb), blobs: meter.blobs(world.blobs) }));
  const puller = lambda(world, new Meter(), 'pull');
  const bodies = events(BATCH * REQUESTS);
  for (let n = 0; n < REQUESTS; n++) {
    await publish(bodies.splice(0, BATCH));
    const { messages } = await puller.post('/v1/groups/billing/pull', { consumer: 'worker', max: BATCH });
    if (messages.length !== BATCH) throw new Error(`${messages.length} of ${BATCH} messages arrived.`);
    await settler[verb](messages, failure);
  }
  if (world.events.some((event) => event.endsWith('failed'))) throw new Error(world.events.join(', '));
  const usage = meter.reset();
  const perMillion = (cost) => Number(((cost * 1e6) / (BATCH * REQUESTS)).toPrecision(3));
  return {
    case: name,
    'storage calls': usage.dynamodbCalls + usage.blobPuts + usage.blobGets,
    'write units': usage.writeUnits,
    '$/M storage': perMillion(dollars(usage)),
  };
}

export async function benchFailures() {
  return [
    await settling('ack', 1, 'ack'),
    await settling('retry, with a reason', 9, 'nack', { reason, delaySeconds: 3600 }),
    await settling('retry, with an error', 9, 'nack', { reason, error, delaySeconds: 3600 }),
    await settling('dead letter, with a reason', 1, 'nack', { reason }),
    await settling('dead letter, with an error', 1, 'nack', { reason, error }),
  ];
}

/** Counts and exports 25,000 small dead letters, each with an error and a reason of its own. */
export async function benchExport() {
  const { world, context, publish, pull, nack } = await openShop({ topic: { partitions: 1 } });
  for (let sent = 0; sent < EXPORTED; sent += 1000) {
    await publish(numbered(1000, (n) => ({ body: `${sent + n}` })));
    const messages = await pull({ max: 1000 });
    const failures = new Map(messages.map(({ receipt, body }) => [receipt, { reason: `Order ${body} has no price` }]));
    await nack(messages, { outcome: 'rejected', error, failures });
  }
  const meter = new Meter();
  const reader = world.process({ dynamodb: meter.dynamodb(world.dynamodb) });
  const group = await requireGroup(context, 'billing');
  const row = (name, rows, requests) => {
    const usage = meter.reset();
    return {
      case: name,
      rows,
      requests,
      'read units': usage.readUnits,
      '$ storage': Number(dollars(usage).toPrecision(2)),
    };
  };
  const counted = row('count by pattern', (await countByReason(reader, system, group, {})).patterns.length, 1);
  const exported = new Set();
  let [requests, pageToken] = [0, undefined];
  do {
    const page = await listDeadLetters(reader, system, group, { limit: 1000, pageToken });
    for (const { id } of page.messages) exported.add(id);
    [requests, pageToken] = [requests + 1, page.nextPageToken];
  } while (pageToken);
  return [counted, row('export', exported.size, requests)];
}

/** The CPU that a schema adds to each end. It adds no request. */
export function benchTyped() {
  const item = z.object({ sku: z.string(), quantity: z.int().positive(), price: z.number() });
  const orders = defineTopic('orders', z.object({ id: z.string(), customer: z.email(), items: z.array(item) }));
  const items = numbered(22).map((_, n) => ({ sku: `sku-${1000 + n}`, quantity: n + 1, price: 12.5 * n }));
  const body = JSON.stringify({ id: 'order-17', customer: 'ann@example.com', items });
  const runs = 50_000;
  const cases = {
    'message.json()': () => parseJson(body),
    'parsed and validated by zod': () => checkBody(orders, body),
  };
  return Object.entries(cases).map(([name, read]) => {
    const before = process.cpuUsage();
    for (let n = 0; n < runs; n++) read();
    return { case: name, bytes: body.length, 'µs of CPU': Math.round(process.cpuUsage(before).user / runs) };
  });
}
