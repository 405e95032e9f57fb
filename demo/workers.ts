import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Handler, type Headrace, type Producer, type TypedDelivery, webhookReceiver } from '../client/node.ts';
import { sleep } from '../client/waiting.ts';
import { offersOf, orders } from './messages.ts';

/** The shop publishes about five page views a second, so a worker this slow falls ever further behind. */
const PAGE_VIEW_MS = 400;
/** Two at a time, this just keeps up with the big seller, whose backlog stays. */
const THUMBNAIL_MS = 2000;

/** Runs the shop's consumers until `signal` aborts. */
export function runConsumers(queue: Headrace, producer: Producer, signal: AbortSignal): Promise<void>[] {
  const done: Handler = () => undefined;
  const announce: Handler = (sale) => Promise.all(offersOf(sale.text()).map((offer) => producer.send(offer)));
  const consumers: [group: string, name: string, handler: Handler][] = [
    ['fraud-check', 'fraud-check-1', done],
    ['ledger', 'ledger-1', done],
    ['analytics', 'analytics-1', () => sleep(PAGE_VIEW_MS, signal)],
    ['mailer', 'mailer-1', done],
    ['campaigns', 'campaigns-1', announce],
    ['thumbnails', 'thumbnails-1', () => sleep(THUMBNAIL_MS, signal)],
    ['storefronts', 'storefront-eu', done],
    ['storefronts', 'storefront-us', done],
  ];
  // Billing's failures are shown in the portal, and would flood the terminal.
  const billing = { topics: [orders], signal, onError: (): void => undefined };
  return [
    ...['billing-1', 'billing-2'].map((name) => queue.consume('billing', charge, { ...billing, name })),
    ...consumers.map(([group, name, handler]) => queue.consume(group, handler, { name, signal })),
  ];
}

/** Some orders fail for good, some at every attempt, and some only at the first. */
async function charge(order: TypedDelivery<typeof orders>): Promise<void> {
  const { number, totalCents } = order.data;
  if (number % 11 === 0) {
    await order.reject(new RangeError(`Order ${number}: the card cannot pay ${totalCents} cents`));
    return;
  }
  if (number % 23 === 0) throw new Error(`Order ${number} has no tax rate`, { cause: { status: 503, error: 'Busy' } });
  if (number % 7 === 0 && order.attempt === 1) throw new Error('Payment gateway timed out');
}

/** A push target on 127.0.0.1, which checks each request's signature and accepts its messages. */
export async function startCarrier(secret: string): Promise<{ url: string; close(): Promise<void> }> {
  const server = createServer(webhookReceiver(() => undefined, { secret }).listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/parcels`,
    async close(): Promise<void> {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
