import type { TypedDelivery } from 'headrace';
import { connectAws } from 'headrace/aws';
import { bulkMail, urgentMail } from './jobs.ts';

/** Stands in for your mail service. Throwing retries the job. */
async function send({ data, attempt }: TypedDelivery<typeof urgentMail | typeof bulkMail>): Promise<void> {
  console.log(`${data.subject} to ${data.to}, attempt ${attempt}`);
  if (data.to.endsWith('@busy.example') && attempt === 1) throw new Error('The mail server is busy');
}

const stop = new AbortController();
for (const name of ['SIGTERM', 'SIGINT']) process.on(name, () => stop.abort());

await connectAws().consume('mailer', send, { topics: [urgentMail, bulkMail], signal: stop.signal });
