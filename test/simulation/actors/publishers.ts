import { isoTime } from '../../../shared/contract/fields.ts';
import type { NewMessage } from '../../../shared/contract/messages.ts';
import { orderBody } from '../filters.ts';
import { TAGS, type TopicPlan } from '../plan.ts';
import type { Actor, Stage } from './actor.ts';
import { giveDeduplicationIds } from './deduplication.ts';
import { someExpiry } from './expiry.ts';

/** Too much for an item even when compressed, and little enough that no batch is compressed off the main thread. */
const BLOB_BYTES = 4500;
/** In a bulky request no message needs a blob, but its partitions together do, and so they share one. */
const BULKY_BYTES = 900;

function makeMessage(stage: Stage, topic: TopicPlan, label: string, bulky: boolean): NewMessage {
  const { random, plan, now } = stage;
  const message: NewMessage = someExpiry(stage);
  if (plan.filtered && !bulky && random.chance(0.7)) message.body = orderBody(random, label);
  else if (!bulky && random.chance(0.85)) message.body = `${label} é😀 {"id":9007199254740993}`;
  else {
    const bytes = random.bytes(bulky ? BULKY_BYTES : random.chance(0.3) ? BLOB_BYTES : 20);
    message.bodyBase64 = Buffer.concat([Buffer.from(`${label} `), bytes]).toString('base64');
  }
  if (random.chance(0.7)) message.key = random.pick(plan.keys);
  else if (random.chance(0.2)) message.partition = random.integer(0, topic.partitions - 1);
  if (random.chance(0.8)) message.tag = random.pick(TAGS);
  if (random.chance(0.1)) message.headers = { label };
  if (random.chance(0.04)) message.delaySeconds = random.integer(1, 8);
  else if (random.chance(0.03)) message.deliverAt = isoTime(now() + random.integer(-1000, 8000));
  return message;
}

/** Due within a moment of each other. With keys each has a timer, and they share an append; without, they share a timer. */
function dueTogether(stage: Stage, topic: TopicPlan, label: string): NewMessage[] {
  const { random, now } = stage;
  const [from, keyed] = [now() + random.integer(500, 4000), random.chance(0.6)];
  return Array.from({ length: keyed ? 5 : 12 }, (_, n) => {
    const { delaySeconds: _delay, key, ...message } = makeMessage(stage, topic, `${label}.${n}`, false);
    return { ...message, ...(keyed && key && { key }), deliverAt: isoTime(from + n) };
  });
}

async function runPublisher(stage: Stage, topic: TopicPlan, number: number): Promise<void> {
  const name = `${topic.name[0]}${number}`;
  const { random, call, calm, pause } = stage;
  for (let batch = 0; !calm(); batch++) {
    const label = `${name}.${batch}`;
    const large = random.chance(0.015);
    const bulky = random.chance(large ? 0.3 : 0.04);
    const length = large ? 40 : bulky ? 8 : random.pick([1, 1, 2, 3, 6]);
    const messages = random.chance(0.03)
      ? dueTogether(stage, topic, label)
      : Array.from({ length }, (_, n) => makeMessage(stage, topic, `${label}.${n}`, bulky));
    giveDeduplicationIds(stage, messages);
    // The topics' publishers use the same keys, which must not be taken for each other's.
    const idempotencyKey = random.chance(0.7) ? `${number}.${batch}` : undefined;
    const send = () => call(name, 'publish', { topic: topic.name, messages, idempotencyKey });
    const insist = async () => {
      for (let tries = 0; !(await send()) && tries < 10; tries++) await pause(1000);
    };
    // Without a key a second try could store a second copy, so there is none.
    if (!idempotencyKey) await send();
    else if (random.chance(0.1)) await send();
    // A client that gave up waiting sends again while its first try still runs, or has just ended.
    else await Promise.all([insist(), random.chance(0.35) && pause(random.pick([50, 3000])).then(insist)]);
    await pause(random.pick([20, 1500, 2500]));
  }
}

export const publishers: Actor = {
  ends: true,
  run: (stage) =>
    Promise.all(
      stage.plan.topics.flatMap((topic) =>
        Array.from({ length: topic.publishers }, (_, n) => runPublisher(stage, topic, n)),
      ),
    ),
};
