import type { Context } from '../context/context.ts';
import { forRequest } from '../context/request.ts';
import { type CronMessage, cronHeaders } from '../contract/crons.ts';
import { isoTime } from '../contract/fields.ts';
import { limits } from '../contract/limits.ts';
import type { PublishResult } from '../contract/messages.ts';
import type { CronRecord, Tick } from '../model/cron.ts';
import { type PublishOptions, publish } from '../publish/publish.ts';
import { pin } from '../storage/pins.ts';

/** Stores the tick's message once, however often this is called before the tick's deadline. */
export function publishTick(
  context: Context,
  cron: CronRecord,
  message: CronMessage,
  { at, deadline }: Tick,
): Promise<PublishResult> {
  // A topic that has taken the name since must not get the message.
  const view = forRequest(context, context.stopping);
  pin(view, 'topic', cron.topic, cron.topicId);
  const windowSeconds = Math.ceil((deadline - at) / 1000) + limits.idempotencyWindowSeconds;
  const options = { idempotencyKey: `cron ${cron.id} tick ${at}`, windowSeconds };
  return publishOne(view, cron, message, { [cronHeaders.time]: isoTime(at) }, options);
}

/** Publishes the cron's message outside its schedule, even while it is paused. */
export function publishNow(context: Context, cron: CronRecord, idempotencyKey?: string): Promise<PublishResult> {
  const headers = { [cronHeaders.time]: isoTime(context.clock.now()), [cronHeaders.manual]: 'true' };
  // A repeated request has another time in its headers, and is the same request all the same.
  const options = { idempotencyKey: idempotencyKey && `cron ${cron.id} run ${idempotencyKey}`, fingerprint: 'run' };
  return publishOne(context, cron, cron.settings.message, headers, options);
}

async function publishOne(
  context: Context,
  { topic, name }: CronRecord,
  message: CronMessage,
  added: Record<string, string>,
  options: PublishOptions,
): Promise<PublishResult> {
  const headers = { ...message.headers, [cronHeaders.name]: name, ...added };
  const [result] = await publish(context, topic, [{ ...message, headers }], { ...options, sizeAccepted: true });
  return result as PublishResult;
}
