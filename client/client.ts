import { type Admin, createAdmin } from './admin.ts';
import { consume } from './consumer/consume.ts';
import type { ConsumerHandler, Delivery, TypedDelivery } from './consumer/delivery.ts';
import { iterate, type MessagesOptions } from './consumer/iterate.ts';
import type { ConsumeOptions } from './consumer/options.ts';
import { Connection, type ConnectOptions } from './http/connection.ts';
import type { Transport } from './http/transport.ts';
import type { ReceivedMessage } from './message.ts';
import { checkHandler } from './options.ts';
import { BufferedProducer, type OpenSpool } from './producer/buffered.ts';
import type { BufferedProducerOptions } from './producer/buffered-options.ts';
import type { OutgoingTo } from './producer/encode.ts';
import { Producer, type ProducerOptions } from './producer/producer.ts';
import { type ReadOptions, readPartition } from './reader.ts';
import type { Topic } from './typed/topic.ts';
import { TopicWakeups } from './wakeups/topic-wakeups.ts';

/** A queue, as `connect` returns it. It holds nothing that needs closing. */
export class Headrace {
  readonly admin: Admin;
  readonly #connection: Connection;
  readonly #openSpool: OpenSpool;
  /** By topic. The readers of its partitions share a connection. */
  readonly #topicWakeups = new Map<string, { readers: number; wakeups: TopicWakeups }>();

  constructor(options: ConnectOptions, transport: Transport, openSpool: OpenSpool) {
    this.#connection = new Connection(options, transport);
    this.#openSpool = openSpool;
    this.admin = createAdmin(this.#connection);
  }

  /**
   * A producer whose `send` resolves once the message is stored.
   *
   * @example
   * const producer = queue.producer({ topic: 'orders' });
   * await producer.send({ key: 'customer-7', json: { total: 42 } });
   */
  producer<To extends Topic = string>(options: ProducerOptions<To> = {}): Producer<OutgoingTo<To>> {
    return new Producer(this.#connection, options);
  }

  /**
   * A producer whose `enqueue` returns at once, even with the queue down. With a spool, it first takes over what an
   * earlier process left unsent, and rejects with `in_use` if that process is still running.
   *
   * @example
   * const producer = await queue.bufferedProducer({ topic: 'sales', spool: { path: '/var/spool/till' } });
   * await producer.enqueue({ json: { sale: 1250 } });
   * await producer.close();
   */
  bufferedProducer<To extends Topic = string>(
    options: BufferedProducerOptions<To> = {},
  ): Promise<BufferedProducer<OutgoingTo<To>>> {
    return BufferedProducer.open(this.#connection, options, this.#openSpool);
  }

  /**
   * Handles a group's messages until `signal` aborts. A message is acked when its handler returns, and nacked when it
   * throws or times out. It retries through outages, and rejects only if the queue refuses it, for example for an
   * unknown group.
   *
   * @example
   * await queue.consume('billing', async (message) => charge(message.json()), { signal });
   */
  async consume<Topics extends Topic = string>(
    group: string,
    handler: ConsumerHandler<TypedDelivery<NoInfer<Topics>>>,
    options: ConsumeOptions<Topics> = {},
  ): Promise<void> {
    checkHandler(handler);
    const one: ConsumerHandler<Delivery[]> = ([message], context) =>
      message && handler(message as TypedDelivery<Topics>, context);
    await consume(this.#connection, group, { handler: one, batches: false }, options);
  }

  /**
   * Like `consume`, with up to `handlerBatchSize` messages of one topic at a time. Returning or throwing settles those
   * that the handler did not settle itself.
   *
   * @example
   * await queue.consumeBatches('warehouse', (messages) => insertRows(messages), { handlerBatchSize: 100, signal });
   */
  async consumeBatches<Topics extends Topic = string>(
    group: string,
    handler: ConsumerHandler<TypedDelivery<NoInfer<Topics>>[]>,
    options: ConsumeOptions<Topics> = {},
  ): Promise<void> {
    checkHandler(handler);
    await consume(this.#connection, group, { handler: handler as ConsumerHandler<Delivery[]>, batches: true }, options);
  }

  /**
   * A group's messages, one at a time. Each is acked when the loop's body ends. Leaving the loop by `break`, `return`
   * or a throw nacks the message in hand, unless it was settled or `signal` has aborted.
   *
   * @example
   * for await (const message of queue.messages('billing', { signal })) console.log(message.text());
   */
  messages<Topics extends Topic = string>(
    group: string,
    options: MessagesOptions<Topics> = {},
  ): AsyncGenerator<TypedDelivery<Topics>, void> {
    return iterate(this.#connection, group, options) as AsyncGenerator<TypedDelivery<Topics>, void>;
  }

  /**
   * One partition's messages in order, with no group and no acks.
   *
   * @example
   * for await (const message of queue.read('orders', { partition: 2, from: 1500 })) console.log(message.offset);
   */
  async *read(topic: string, options: ReadOptions = {}): AsyncGenerator<ReceivedMessage, void> {
    const shared = this.#topicWakeups.get(topic) ?? {
      readers: 0,
      wakeups: new TopicWakeups(this.#connection.transport, this.admin, topic),
    };
    this.#topicWakeups.set(topic, shared);
    shared.readers++;
    try {
      yield* readPartition(this.admin, topic, options, shared.wakeups);
    } finally {
      if (--shared.readers === 0 && this.#topicWakeups.delete(topic)) shared.wakeups.close();
    }
  }
}
