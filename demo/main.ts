import { parseArgs } from 'node:util';
import { signInLink } from '../infra/local/portal.ts';
import { startLocalQueue } from '../infra/local/runtime.ts';
import { openShop } from './shop.ts';

const USAGE = `Runs a Headrace queue with a small shop's traffic, in a folder that is removed when it stops.

  --port <number>  Port on 127.0.0.1 (default: any free one)`;

const WHERE_TO_LOOK = `  Groups > fraud-check     A filter on each order's headers and body
  Groups > mailer          Sign-in codes have priority. Offers have a rate limit, and many expire
  Groups > thumbnails      Sellers take turns, and the big one is at its limit per key
  Topics > sales > Crons   A cron starts a flash sale every minute
  Topics > payments        Every fourth is sent twice and stored once: as many messages as in orders
  Dead letters > billing   Failures grouped by reason, with stacks, and orders that the schema refused`;

function portOf(args: string[]): number {
  const { port } = parseArgs({ args, options: { port: { type: 'string', default: '0' } } }).values;
  if (/^\d+$/.test(port) && Number(port) <= 65_535) return Number(port);
  throw new Error(`--port: give a number from 0 to 65535, not "${port}"`);
}

async function runDemo(port: number): Promise<void> {
  const stopper = new AbortController();
  // The listeners stay, because under npm one Ctrl-C arrives twice: from the terminal, and forwarded.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopper.abort());
  const local = await startLocalQueue({ port });
  try {
    console.log('Opening the shop…');
    const { closed } = await openShop({
      url: local.url,
      key: local.adminKey,
      signal: stopper.signal,
      onRefusal: (detail) => console.warn(`A part of the shop was refused: ${detail}`),
    });
    console.log(`The demo is ready at ${local.url}

Portal: ${signInLink(local.url, local.adminKey)}

${WHERE_TO_LOOK}

Ctrl-C stops it, and removes its data.`);
    await closed;
  } finally {
    await local.stop();
  }
  console.log('The demo stopped.');
}

try {
  await runDemo(portOf(process.argv.slice(2)));
} catch (error) {
  console.error(`The demo cannot run. ${error instanceof Error ? error.message : error}\n\n${USAGE}`);
  process.exitCode = 1;
}
