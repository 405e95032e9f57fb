import { bestEffort, type Context } from '../context/context.ts';
import { digest } from '../lib/digest.ts';
import { topics } from '../storage/catalog.ts';
import { type ProducerRecord, producersOf } from '../storage/producers.ts';

const RECORD_EVERY_MS = 60_000;

/** Remembers who publishes to a topic, at most once a minute for each. */
export async function recordProducer(
  context: Context,
  topicName: string,
  producer: Omit<ProducerRecord, 'lastSeenAt'>,
): Promise<void> {
  const identity = JSON.stringify(producer);
  await bestEffort(context, 'noting a producer', async () => {
    const topic = await topics.cached(context, topicName);
    if (!topic || !context.rateLimiters.producerRecords.tryAcquire(`${topic.id} ${identity}`, RECORD_EVERY_MS)) return;
    await producersOf(topic.id).put(context, digest(identity, 24), { ...producer, lastSeenAt: context.clock.now() });
  });
}
