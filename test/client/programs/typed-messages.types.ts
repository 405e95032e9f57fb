// Compiled, and never run, by typed-messages-types.test.ts.
import * as v from 'valibot';
import * as z from 'zod';
import {
  type ConsumeOptions,
  connect,
  type Delivery,
  defineTopic,
  type Handler,
  lambdaHandler,
  type Producer,
  type TypedDelivery,
  webhookReceiver,
} from '../../../client/node.ts';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
/** Compiles only if the value has exactly this type. */
declare function is<Expected>(): <Actual>(
  value: Actual,
  ...error: Same<Actual, Expected> extends true ? [] : [never]
) => void;

const queue = connect({ url: '' });
const orders = defineTopic(
  'orders',
  z.object({ at: z.string().transform((at) => new Date(at)), n: z.number().default(1) }),
);
const words = defineTopic(
  'words',
  v.pipeAsync(
    v.string(),
    v.transform((word) => word.length),
  ),
);
type Order = { at: Date; n: number };

const producer = queue.producer({ topic: orders, lingerMs: 1 });
await producer.send({ key: 'k', delaySeconds: 1, json: { at: 'today' } });
// @ts-expect-error: a producer takes the schema's input
await producer.send({ json: { at: new Date() } });
// @ts-expect-error: text is not typed
await producer.send('text');
// @ts-expect-error: the topic is fixed
await producer.send({ topic: 'other', json: { at: '' } });
const spool = await queue.bufferedProducer({ topic: words, spool: { path: '' } });
await spool.enqueue({ json: 'word' });
// @ts-expect-error: a number is its output
await spool.enqueue({ json: 4 });

await queue.consume('g', ({ data }) => is<Order>()(data), { topics: [orders], onError: (error) => error.code });
await queue.consumeBatches('g', (all) => is<number[]>()(all.map(({ data }) => data)), { topics: [words] });
await queue.consume('g', (message: TypedDelivery<typeof orders>) => message.ack(), { topics: [orders] });
// @ts-expect-error: without the definition, nothing would set `data`
await queue.consume('g', (message: TypedDelivery<typeof orders>) => message.ack());
for await (const message of queue.messages('g', { topics: [orders, words, 'raw'] })) {
  if (message.topic === 'orders') is<Order>()(message.data);
  else if (message.topic === words.name) is<number>()(message.data);
  // @ts-expect-error: it has no schema
  else void message.data;
}
lambdaHandler(({ data }, context: { functionName: string }) => [is<Order>()(data), context], { topics: [orders] });
webhookReceiver(({ data }) => is<Order | number>()(data), { secret: '', topics: [orders, words] });

// A program with no schema keeps its types.
declare const [handler, options]: [Handler, ConsumeOptions];
await queue.consume('g', handler, options);
await queue.consume('g', (message) => is<Delivery>()(message), { topics: ['orders'] });
is<Producer>()(queue.producer({ topic: 'orders' }));
is<ReturnType<typeof queue.producer>>()(queue.producer());

// So does one whose names come from a file, and are `any`.
const settings = JSON.parse('{}');
await queue.producer({ topic: settings.topic }).send('text');
await queue.producer(settings).send({ topic: 'other', body: 'text' });
await (await queue.bufferedProducer({ topic: settings.topic })).enqueue({ body: 'text' });
await queue.consume('g', (message) => is<Delivery>()(message), { topics: settings.topics });
await queue.consume('g', (message) => is<Delivery>()(message), settings);
for await (const message of queue.messages('g', { topics: [settings.topic] })) is<Delivery>()(message);
