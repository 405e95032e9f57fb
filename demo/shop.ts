import { connect } from '../client/node.ts';
import { sleep } from '../client/waiting.ts';
import { createCatalog } from './catalog.ts';
import { messagesOf } from './messages.ts';
import { runConsumers, startCarrier } from './workers.ts';

/** Published at once, so that the first look already finds a backlog and dead letters. */
const OPENING_ORDERS = 120;
const ORDER_EVERY_MS = 1000;
/** Four hours' worth. After these the shop is quiet, and its backlog drains. */
const LAST_ORDER = OPENING_ORDERS + 4 * 3600;
/** The local queue's own first run of these is a minute away. */
const OPENING_JOBS = ['statistics', 'lag-check', 'consistency-check'];

export interface ShopOptions {
  readonly url: string;
  readonly key: string;
  readonly signal: AbortSignal;
  /** Told once of each thing that the queue refuses, as when a visitor has deleted a group. The rest carries on. */
  readonly onRefusal: (detail: string) => void;
}

/** Fills an empty queue with a small shop, whose traffic flows until `signal` aborts. Then `closed` resolves. */
export async function openShop({ url, key, signal, onRefusal }: ShopOptions): Promise<{ closed: Promise<void> }> {
  const queue = connect({ url, key, application: 'demo-shop', version: '1.4.0' });
  const { admin } = queue;
  const told = new Set<string>();
  const tell = ({ message }: Error): void => {
    if (!told.has(message)) onRefusal(message);
    told.add(message);
  };
  const producer = queue.producer({ lingerMs: 20 });
  const placeOrder = async (number: number): Promise<void> => {
    await Promise.all(messagesOf(number).map((message) => producer.send(message).catch(tell)));
  };
  const trade = async (): Promise<void> => {
    for (let number = OPENING_ORDERS + 1; !signal.aborted; number++) {
      if (number <= LAST_ORDER) await placeOrder(number);
      await sleep(ORDER_EVERY_MS, signal);
    }
  };

  const secret = await createCatalog(admin);
  await admin.runJob({ job: 'statistics' });
  await Promise.all(Array.from({ length: OPENING_ORDERS }, (_, index) => placeOrder(index + 1)));
  await admin.runCron({ topic: 'sales', name: 'flash-sale' });
  const carrier = await startCarrier(secret);
  const parts = [trade(), ...runConsumers(queue, producer, signal)];
  const closed = Promise.all(parts.map((part) => part.catch(tell))).then(async () => {
    await producer.close();
    await carrier.close();
  });
  await admin.updateGroup({ group: 'shipping', push: { url: carrier.url } }).catch(tell);
  for (const job of OPENING_JOBS) await admin.runJob({ job }).catch(tell);
  return { closed };
}
