import type { Admin, AdminInput } from '../client/node.ts';

const DAY_SECONDS = 86_400;
/** With these the cleaner keeps the demo's folder small, however long it runs. */
const SMALL = { retentionSeconds: DAY_SECONDS, maxPartitionBytes: 16 * 1024 * 1024 };

const TOPICS: AdminInput<'createTopic'>[] = [
  { name: 'orders', partitions: 4, team: 'checkout', description: 'Orders as they are placed, keyed by customer' },
  { name: 'payments', partitions: 2, team: 'finance', description: 'Charges and refunds. Some are reported twice' },
  { name: 'page-views', partitions: 3, team: 'growth', description: 'What visitors look at', lagAlertMessages: 200 },
  { name: 'price-changes', team: 'catalog', description: 'New prices, for every storefront' },
  { name: 'reminders', team: 'growth', description: 'Scheduled requests for a review' },
  { name: 'shelf-scans', team: 'warehouse', description: 'Binary readings from the barcode scanners' },
  { name: 'photos', team: 'catalog', description: 'Product photos as they are uploaded, keyed by seller' },
  { name: 'sales', team: 'growth', description: 'A cron starts a flash sale every minute' },
  { name: 'offers', team: 'growth', description: 'Mail about a flash sale, which expires when the sale ends' },
  { name: 'sign-in-codes', team: 'checkout', description: 'Mail that a customer is waiting for' },
];

type Subscribing = Omit<AdminInput<'subscribe'>, 'group'>;

const GROUPS: (AdminInput<'createGroup'> & { readonly subscriptions: Subscribing[] })[] = [
  {
    name: 'billing',
    team: 'finance',
    description: 'Charges each order. Some cards are refused',
    tracing: true,
    subscriptions: [{ topic: 'orders', maxAttempts: 3, retryDelaySeconds: 2, deadLetterRetentionSeconds: DAY_SECONDS }],
  },
  {
    name: 'fraud-check',
    team: 'finance',
    description: 'Reviews web orders over 80 euros',
    subscriptions: [
      { topic: 'orders', filter: { headers: { channel: ['web'] }, body: { totalCents: [{ numeric: ['>', 8000] }] } } },
    ],
  },
  {
    name: 'ledger',
    team: 'finance',
    description: "Books each customer's payments in order",
    subscriptions: [{ topic: 'payments', ordered: true }],
  },
  {
    name: 'analytics',
    team: 'growth',
    description: 'Counts page views, and cannot keep up',
    subscriptions: [{ topic: 'page-views', concurrency: 1, pullBatchSize: 5 }],
  },
  {
    name: 'mailer',
    team: 'growth',
    description: 'Sends sign-in codes first, and offers as fast as the mail service allows',
    subscriptions: [
      { topic: 'sign-in-codes', priority: 9 },
      { topic: 'orders', tags: ['gift'] },
      { topic: 'reminders' },
      { topic: 'offers', maxMessagesPerSecond: 1 },
    ],
  },
  {
    name: 'campaigns',
    team: 'growth',
    description: 'Writes an offer to each customer when a sale starts',
    subscriptions: [{ topic: 'sales' }],
  },
  {
    name: 'thumbnails',
    team: 'catalog',
    description: "Resizes photos. One seller's bulk upload does not delay the others",
    subscriptions: [{ topic: 'photos', fair: true, maxInFlightPerKey: 2 }],
  },
  {
    name: 'storefronts',
    mode: 'broadcast',
    team: 'catalog',
    description: 'Every storefront refreshes its own prices',
    subscriptions: [{ topic: 'price-changes' }],
  },
  {
    name: 'shipping',
    mode: 'push',
    team: 'warehouse',
    description: "Pushes orders to the carrier's webhook",
    subscriptions: [{ topic: 'orders' }],
  },
];

/** Creates the shop's topics, groups, cron and keys, and returns the secret that signs the push group's requests. */
export async function createCatalog(admin: Admin): Promise<string> {
  for (const topic of TOPICS) await admin.createTopic({ ...SMALL, open: true, ...topic });
  let secret = '';
  for (const { subscriptions, ...group } of GROUPS) {
    secret = (await admin.createGroup({ alerts: true, ...group })).signingSecret ?? secret;
    for (const subscription of subscriptions) await admin.subscribe({ group: group.name, ...subscription });
  }
  await admin.createCron({ topic: 'sales', name: 'flash-sale', cron: '* * * * *', message: { body: '20% off' } });
  await admin.createKey({ name: 'checkout', scopes: ['publish:orders', 'publish:payments'] });
  await admin.createKey({ name: 'dashboards', scopes: ['monitor'] });
  return secret;
}
