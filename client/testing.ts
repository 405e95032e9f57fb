import * as z from 'zod';
import { limits } from '../shared/contract/limits.ts';
import type { SyncDocumentInput } from '../shared/contract/sync.ts';
import { validate } from '../shared/contract/validate.ts';
import { connect, type Headrace } from './node.ts';
import { functionOption } from './options.ts';

type Handler = (event: never, context: never) => unknown;

export interface TestQueueOptions {
  /**
   * The topics and groups to start with: a sync document, or the name of a JSON or YAML file that has one. Every field
   * counts, `partitions` and `push.url` too.
   */
  readonly document?: string | SyncDocumentInput;
  /** Lambda handlers, by the name of the group in `document` that pushes to each. */
  readonly functions?: Readonly<Record<string, Handler>>;
}

export interface TestQueue {
  /** For the code under test to connect to. */
  readonly url: string;
  /** An admin key. */
  readonly key: string;
  /** Connected with that key. */
  readonly queue: Headrace;
  /** The time by the queue's clock. */
  now(): Date;
  /**
   * Moves the queue's clock forward, runs each job that became due once, and resolves once the queue has done that
   * work. Your test's `Date`, timers and signatures keep the real time.
   *
   * Before and after the move, it waits up to 5 s for the queue's own work, including push calls. It does not wait for
   * your consumers, whose leases can expire. A retry that is scheduled during one move becomes due in a later one.
   *
   * With crons, the clock moves in up to 100 steps of at least 30 minutes, and publishes every tick on the way. Crons
   * treat the rest of a longer move as an outage.
   */
  advanceClock(seconds: number): Promise<void>;
  /** Stops the queue and deletes its data. */
  stop(): Promise<void>;
}

const testQueueOptions = z.strictObject({
  document: z.custom<string | SyncDocumentInput>().optional(),
  functions: z.record(z.string(), functionOption<Handler>()).default({}),
});
const advance = z.object({
  seconds: z
    .number()
    .min(0)
    .max(10 * limits.retentionSeconds),
});

/**
 * Starts a queue in this process, on a free port of 127.0.0.1. It runs the code that is deployed, and needs neither AWS
 * nor Docker.
 *
 * @example
 * const { queue, advanceClock, stop } = await startTestQueue({ document: 'queue.yaml' });
 * await queue.producer({ topic: 'orders' }).send({ body: 'later', delaySeconds: 3600 });
 * await advanceClock(3600);
 * await stop();
 */
export async function startTestQueue(options: TestQueueOptions = {}): Promise<TestQueue> {
  const { document, functions } = validate(testQueueOptions, options, 'options');
  const { startQueueForTests } = await import('../infra/local/test-queue.ts');
  const local = await startQueueForTests(document, functions);
  const { url, adminKey: key, context, stop } = local;
  return {
    url,
    key,
    queue: connect({ url, key }),
    now: () => new Date(context.clock.now()),
    advanceClock: async (seconds) => local.advance(Math.round(validate(advance, { seconds }).seconds * 1000)),
    stop,
  };
}
