import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { limits } from '../../../shared/contract/limits.ts';
import { randomHex } from '../../bytes.ts';
import { describe } from '../../thrown.ts';
import { Changes } from '../../waiting.ts';
import { command } from '../command.ts';
import { failed } from '../exit-status.ts';
import { table } from '../layout.ts';
import type { Session } from '../session.ts';
import { pluralize } from '../text.ts';

const BODY_POOL_BYTES = 2 * limits.messageBytes;
const OUTSTANDING_BYTES = 32 * 1024 * 1024;

const input = z.object({
  messages: z.int().min(1).max(10_000_000).default(10_000),
  bodyBytes: z.int().min(1).max(limits.messageBytes).default(1000).describe('Random base64 text.'),
  partitions: z.int().min(1).max(limits.partitions).default(1),
  batchSize: z.int().min(1).max(limits.batchMessages).default(limits.batchMessages).describe('Messages in a request.'),
  inFlight: z.int().min(1).max(64).default(4).describe('Publish requests at once.'),
});
type Flags = z.infer<typeof input>;

export const bench = command({
  usage: 'bench',
  summary: 'Time publishing and consuming, on a topic and a group that it makes and then deletes',
  short: { messages: 'n' },
  examples: ['', '-n 100000 --body-bytes 200 --partitions 4', '-n 500 --batch-size 1 --in-flight 1'],
  input,
  async run(flags, session): Promise<void> {
    const { admin, terminal } = session;
    if (session.signedIn) {
      throw failed(
        'A sign-in cannot publish. Run "headrace keys create bench --scopes admin", and give its key as HEADRACE_KEY or --api-key.',
      );
    }
    const name = `bench-${randomHex(4)}`;
    const description = 'Made by headrace bench, which deletes it when it ends.';
    const leftOver = (kind: string) => (error: unknown) =>
      terminal.note(`warning: the ${kind} ${name} is left over: ${describe(error)}`);
    await admin.createTopic({ name, description, partitions: flags.partitions });
    try {
      await admin.createGroup({ name, description, alerts: false });
      try {
        await admin.grantGroup({ topic: name, group: name });
        await admin.subscribe({ group: name, topic: name });
        const phases = [
          await timed('publish', flags, () => publishAll(name, flags, session)),
          await timed('consume', flags, () => consumeAll(name, flags, session)),
        ];
        await session.show({ url: session.target.url, ...flags, phases }, () => table(phases));
      } finally {
        await admin.deleteGroup({ group: name }).catch(leftOver('group'));
      }
    } finally {
      await admin.deleteTopic({ topic: name }).catch(leftOver('topic'));
    }
  },
});

async function timed(phase: string, { messages, bodyBytes }: Flags, work: () => Promise<object>): Promise<object> {
  const startedMs = performance.now();
  const figures = await work();
  const seconds = (performance.now() - startedMs) / 1000;
  const megabytesPerSecond = (messages * bodyBytes) / 1e6 / seconds;
  return {
    phase,
    messages,
    seconds,
    messagesPerSecond: Math.round(messages / seconds),
    megabytesPerSecond,
    ...figures,
  };
}

/** A latency is from `send` until stored, with only as many messages outstanding as the requests can carry. */
async function publishAll(topic: string, flags: Flags, { queue, terminal, signal }: Session): Promise<object> {
  const { messages, bodyBytes, batchSize, inFlight } = flags;
  const producer = queue.producer({ topic, batchSize, maxInFlight: inFlight });
  const pool = randomBytes(BODY_POOL_BYTES).toString('base64');
  const window = Math.min(batchSize * inFlight, Math.ceil(OUTSTANDING_BYTES / bodyBytes));
  const latenciesMs = new Float32Array(messages);
  const changes = new Changes();
  let fault: unknown;
  for (let index = 0; index < messages && !fault && !signal.aborted; index++) {
    const start = (index * bodyBytes) % (pool.length - bodyBytes);
    const sentMs = performance.now();
    producer
      .send(pool.slice(start, start + bodyBytes))
      .then(
        () => {
          latenciesMs[index] = performance.now() - sentMs;
        },
        (error) => {
          fault = error;
        },
      )
      .then(() => changes.notify());
    await changes.until(() => producer.stats().pending < window);
    terminal.progress(`Publishing: ${index} of ${messages}`);
  }
  await producer.close();
  signal.throwIfAborted();
  if (fault) throw fault;
  latenciesMs.sort();
  const percentile = (share: number): number => Math.round(latenciesMs[Math.ceil(share * messages) - 1] ?? 0);
  return { p50Ms: percentile(0.5), p99Ms: percentile(0.99) };
}

async function consumeAll(
  group: string,
  { messages, batchSize }: Flags,
  { queue, terminal, signal }: Session,
): Promise<object> {
  let received = 0;
  const count = (batch: unknown[]): void => {
    received += batch.length;
    terminal.progress(`Consuming: ${received} of ${messages}`);
  };
  await queue.consumeBatches(group, count, {
    ...{ signal, stopWhenIdle: true, concurrency: 1, pullBatchSize: batchSize, handlerBatchSize: batchSize },
    onError: (error) => terminal.note(`warning: ${error.message}`),
  });
  signal.throwIfAborted();
  if (received < messages) throw failed(`Only ${received} of ${pluralize(messages, 'message')} arrived.`);
  return {};
}
