import { connectAws } from 'headrace/aws';
import { bulkMail, urgentMail } from './jobs.ts';

const queue = connectAws();
const bulk = queue.producer({ topic: bulkMail });
const urgent = queue.producer({ topic: urgentMail });

// The key is the tenant. Sends that start together share one request.
const tenants = ['big', 'big', 'big', 'small'];
await Promise.all(tenants.map((key, n) => bulk.send({ key, json: { to: `${n}@${key}.example`, subject: 'News' } })));

await bulk.send({ json: { to: 'new@example.com', subject: 'Rate us' }, delaySeconds: 86_400 });

// A double click sends one mail, and a code that is 10 minutes old is not sent at all.
const json = { to: 'user@busy.example', subject: 'Your code' };
await urgent.send({ json, deduplicationId: 'sign-in-17', expiresInSeconds: 600 });
await urgent.send({ json, deduplicationId: 'sign-in-17', expiresInSeconds: 600 });
