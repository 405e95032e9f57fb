import * as z from 'zod';
import { defineTopic, type OutgoingMessage } from '../client/node.ts';

const PRODUCTS = ['teapot', 'desk-lamp', 'notebook', 'umbrella', 'wool-socks', 'cutting-board', 'plant-pot'];
const CUSTOMERS = 80;
/** Beyond what a double holds, to show that no digit is lost on the way to the portal. */
const FIRST_ORDER_ID = 9_007_199_254_740_993n;
const REMINDER_DELAY_SECONDS = 1800;
/** The mailer sends one offer a second, so a sale ends before every customer has heard of it. */
const SALE_SECONDS = 50;

/** What billing needs of an order. */
export const orders = defineTopic('orders', z.object({ number: z.int(), totalCents: z.int().positive() }));

/** What the shop publishes around its `number`th order. */
export function messagesOf(number: number): OutgoingMessage[] {
  const product = PRODUCTS[number % PRODUCTS.length];
  const key = `customer-${(number * 7) % CUSTOMERS}`;
  const orderId = FIRST_ORDER_ID + BigInt(number);
  const totalCents = 450 + ((number * 1370) % 9000);
  const views = Array.from({ length: 3 + (number % 5) }, (_, view) => ({
    topic: 'page-views',
    key: `visit-${number}`,
    json: { path: `/products/${PRODUCTS[(number + view) % PRODUCTS.length]}`, secondsOnPage: 4 + view * 9 },
  }));
  // An old version of the app sends the total as text, which billing's schema refuses.
  const total = number % 39 ? totalCents : `${totalCents}`;
  const payment = {
    topic: 'payments',
    key,
    tag: number % 13 ? 'charge' : 'refund',
    deduplicationId: `payment-${number}`,
    json: { orderId, amountCents: totalCents },
  };
  const every = (period: number, message: OutgoingMessage): OutgoingMessage[] => (number % period ? [] : [message]);
  return [
    {
      topic: 'orders',
      key,
      tag: number % 4 ? 'standard' : 'gift',
      headers: { channel: number % 3 ? 'web' : 'app' },
      json: { orderId, number, items: [{ product, quantity: 1 + (number % 3) }], totalCents: total, currency: 'EUR' },
    },
    payment,
    ...every(4, payment),
    { topic: 'photos', key: 'big-seller', body: `${product}-${number}.jpg` },
    ...every(10, { topic: 'photos', key: `seller-${number % 7}`, body: `${product}.jpg` }),
    ...every(8, { topic: 'sign-in-codes', key, body: `${100_000 + ((number * 7919) % 900_000)}` }),
    ...views,
    ...every(5, { topic: 'price-changes', key: product, body: `${product} now costs ${totalCents} cents` }),
    ...every(6, { topic: 'reminders', key, json: { orderId }, delaySeconds: REMINDER_DELAY_SECONDS }),
    ...every(3, { topic: 'shelf-scans', body: Uint8Array.from({ length: 40 }, (_, at) => number * 31 + at * 7) }),
  ];
}

/** What the shop publishes when a sale starts. */
export function offersOf(sale: string): OutgoingMessage[] {
  return Array.from({ length: CUSTOMERS }, (_, customer) => ({
    topic: 'offers',
    key: `customer-${customer}`,
    body: `${sale}, for the next ${SALE_SECONDS} seconds`,
    expiresInSeconds: SALE_SECONDS,
  }));
}
