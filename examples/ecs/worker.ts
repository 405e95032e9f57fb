import { setTimeout as sleep } from 'node:timers/promises';
import { connectAws } from 'headrace/aws';

const stop = new AbortController();
for (const name of ['SIGTERM', 'SIGINT']) process.on(name, () => stop.abort());

await connectAws().consume('renderer', (message, { signal }) => render(message.text(), signal), {
  signal: stop.signal,
  drainSeconds: 110,
});
console.log('Stopped');

/** Stands in for slow work. The signal aborts if the handler times out or loses its lease. */
async function render(invoice: string, signal: AbortSignal): Promise<void> {
  console.log(`Rendering ${invoice}`);
  await sleep(3000, undefined, { signal });
  console.log(`Rendered ${invoice}`);
}
