import * as z from 'zod';
import type { ServedSettings } from '../../shared/contract/delivery.ts';
import type { HeadraceError } from '../../shared/contract/errors.ts';
import { defaults, limits } from '../../shared/contract/limits.ts';
import { consumerName } from '../../shared/contract/members.ts';
import { type ConsumerSettings, consumerSettings } from '../../shared/contract/subscriptions.ts';
import { functionOption, signalOption } from '../options.ts';
import { type Topic, topicOption } from '../typed/topic.ts';

/** Settings that are left out follow the subscription's, and change when it does. */
export interface ConsumeOptions<Topics extends Topic = string> extends Partial<ConsumerSettings> {
  /** Stops the consumer: running handlers finish, the other messages are given back, and it leaves the group. */
  readonly signal?: AbortSignal;
  /**
   * How long a stopping consumer waits for its running handlers. After that it gives their messages back too.
   * @default no limit
   */
  readonly drainSeconds?: number;
  /**
   * Whether to pull ahead what the handlers are expected to start within 2 s. With `false` it pulls only for idle handlers,
   * as it always does from a `fair` subscription.
   * @default true
   */
  readonly prefetch?: boolean;
  /**
   * Whether to wait for wake-ups on a WebSocket while idle. With `false` it polls.
   * @default true
   */
  readonly wakeups?: boolean;
  /**
   * No two running consumers of a group may share a name. A broadcast group keeps a position for each name, so give a
   * lasting one there.
   * @default a random one
   */
  readonly name?: string;
  /** Only these of the group's subscriptions. Messages of a topic from `defineTopic` are validated and have `data`. */
  readonly topics?: readonly Topics[];
  /** Wait for messages on the server, which delivers them sooner and costs more when idle. */
  readonly lowLatency?: boolean;
  /** Stop as soon as all is handled and a pull finds nothing. */
  readonly stopWhenIdle?: boolean;
  /**
   * How long the messages of a crashed consumer stay unavailable to others. A running consumer renews its leases.
   * @default 30
   */
  readonly leaseSeconds?: number;
  /**
   * Called for each error that the consumer recovers from. A handler's error is its `cause`. By default they are
   * logged.
   */
  readonly onError?: (error: HeadraceError) => void;
}

export const consumeOptions = consumerSettings.partial().extend({
  signal: signalOption.optional(),
  drainSeconds: z.number().min(0).max(limits.leaseSeconds).optional(),
  prefetch: z.boolean().default(true),
  wakeups: z.boolean().default(true),
  name: consumerName.optional(),
  topics: z.array(topicOption).min(1).max(limits.subscriptionsPerGroup).optional(),
  lowLatency: z.boolean().default(false),
  stopWhenIdle: z.boolean().default(false),
  leaseSeconds: z.int().min(1).max(limits.leaseSeconds).default(defaults.leaseSeconds),
  onError: functionOption<(error: HeadraceError) => void>().optional(),
});
export type ResolvedConsumeOptions = z.output<typeof consumeOptions>;

export type TopicSettings = Omit<ServedSettings['subscriptions'][number], 'topic'>;

/** The settings to use until the first pull returns the subscriptions' own. */
const INITIAL_SETTINGS: TopicSettings = {
  ordered: true,
  concurrency: 1,
  pullBatchSize: defaults.pullMessages,
  handlerBatchSize: 1,
  batchWindowSeconds: 0,
  idleWaitSeconds: 5,
  handlerTimeoutSeconds: 0,
};

/** The consumer's own options win over the subscription's settings. A pull is large enough to occupy every handler. */
export function settingsFor(own: ResolvedConsumeOptions, served: TopicSettings = INITIAL_SETTINGS): TopicSettings {
  const concurrency = own.concurrency ?? served.concurrency;
  const handlerBatchSize = own.handlerBatchSize ?? served.handlerBatchSize;
  const enough = Math.min(limits.batchMessages, concurrency * handlerBatchSize);
  // Release 0.1.0 serves no window.
  const batchWindowSeconds = own.batchWindowSeconds ?? served.batchWindowSeconds ?? 0;
  const most = own.pullBatchSize ?? Math.max(served.pullBatchSize, enough);
  const wholeBatches = most - (most % handlerBatchSize);
  return {
    ordered: served.ordered,
    fair: served.fair,
    maxInFlightPerKey: served.maxInFlightPerKey,
    priority: served.priority,
    concurrency,
    handlerBatchSize,
    batchWindowSeconds,
    pullBatchSize: batchWindowSeconds > 0 && wholeBatches > 0 ? wholeBatches : most,
    idleWaitSeconds: own.idleWaitSeconds ?? served.idleWaitSeconds,
    handlerTimeoutSeconds: own.handlerTimeoutSeconds ?? served.handlerTimeoutSeconds,
  };
}

/** How long a request may hold up the next handler. After that the handler runs anyway, while its lease lasts. */
export function longestRequestWaitSeconds({ leaseSeconds }: ResolvedConsumeOptions): number {
  return Math.min(5, leaseSeconds / 4);
}
