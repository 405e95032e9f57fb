import type { SubscriptionProps } from 'aws-cdk-lib/aws-sns-subscriptions';
import * as z from 'zod';
import { type Selector, type SourceFormat, sourceSettings } from '../../../shared/contract/sources.ts';

/** What to take from each event. A selector is a JSON path such as `'$.detail.id'`, `{ attribute }` or `{ value }`. */
interface Selectors {
  /** @default the source's own key, if it has one */
  readonly key?: Selector;
  /** @default the source's own kind of event, if it has one */
  readonly tag?: Selector;
  /** Besides the message attributes and `headrace.source-id`. */
  readonly headers?: Readonly<Record<string, Selector>>;
  /** An event with nothing there is a dead letter. @default the whole event */
  readonly body?: Selector;
  /** Stores each `headrace.source-id` once in the topic's deduplication window, for a write each. @default false */
  readonly deduplicate?: boolean;
}

export interface SourceOptions extends Selectors {
  /** Tells apart two sources from one place to one topic. Changing it replaces the source's queues. */
  readonly id?: string;
  /** How long Lambda gathers a batch, 0 to 300. Longer is cheaper. @default 5; `addIngestQueue` 20; none if FIFO */
  readonly batchWindowSeconds?: number;
  /** Batches in progress at once, 2 to 1,000, so that a backlog leaves concurrency for the API. @default 10 */
  readonly maxConcurrency?: number;
}

export interface SnsSourceOptions
  extends SourceOptions,
    Pick<SubscriptionProps, 'filterPolicy' | 'filterPolicyWithMessageBody'> {}

export interface QueueSourceOptions extends Omit<SourceOptions, 'id'> {
  /** The service whose events the queue holds. With `sqs`, a message is taken as it is. @default 'sqs' */
  readonly format?: SourceFormat;
}

export interface IngestQueueOptions extends SourceOptions, QueueSourceOptions {
  /** A FIFO queue keeps each message group's order, but is read 10 messages at a time. @default false */
  readonly fifo?: boolean;
}

export interface StreamSourceOptions extends Selectors {
  /** How long Lambda gathers a batch, 0 to 300. @default 1 */
  readonly batchWindowSeconds?: number;
  /** The changes to publish. An outbox wants only `INSERT`. @default all */
  readonly eventNames?: readonly ('INSERT' | 'MODIFY' | 'REMOVE')[];
  /** `latest` may miss changes that are made during the deploy. @default 'earliest' */
  readonly from?: 'earliest' | 'latest';
}

export const sourceDefaults = {
  queueWindowSeconds: 5,
  /** Of `addIngestQueue`, which is chosen for its price. On a quiet queue, Lambda may wait this long with any window. */
  ingestWindowSeconds: 20,
  streamWindowSeconds: 1,
  maxConcurrency: 10,
} as const;

const common = sourceSettings
  .pick({ key: true, tag: true, headers: true, body: true, deduplicate: true })
  .extend({ batchWindowSeconds: z.int().min(0).max(300).optional() });
const source = common.extend({
  id: z
    .string()
    .regex(/^[\w-]{1,64}$/, 'give up to 64 letters, digits, "-" and "_"')
    .optional(),
  maxConcurrency: z.int().min(2).max(1000).optional(),
});
const queue = source.extend({ format: sourceSettings.shape.format.optional() });

export const optionSchemas = {
  source,
  queue: queue.omit({ id: true }),
  ingestQueue: queue.extend({ fifo: z.boolean().optional() }),
  stream: common.extend({
    eventNames: z
      .array(z.enum(['INSERT', 'MODIFY', 'REMOVE']))
      .min(1)
      .optional(),
    from: z.enum(['earliest', 'latest']).optional(),
  }),
};
