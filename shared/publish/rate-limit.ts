import type { Context } from '../context/context.ts';
import { HeadraceError } from '../contract/errors.ts';
import { takeTokens } from '../effects/rate-limit.ts';
import type { TopicRecord } from '../model/records.ts';

/**
 * Counts messages against the topic's `maxMessagesPerSecond`. If the limit does not admit them within `waitMs`, it
 * throws a 429. One token admits a batch of any size, so small publishes cannot starve a large one.
 */
export async function requirePublishRate(
  context: Context,
  { id, name, settings }: TopicRecord,
  messages: number,
  waitMs = 0,
): Promise<void> {
  const perSecond = settings.maxMessagesPerSecond;
  if (perSecond === null || messages === 0) return;
  const { clock } = context;
  // A changed limit has a new bucket, so raising it ends the wait after a large batch.
  const bucket = { id: `${id}#${perSecond}`, perSecond, initialTokens: Math.max(1, perSecond) };
  for (const giveUpAt = clock.now() + waitMs; ; ) {
    const grant = await takeTokens(context, bucket, { least: 1, most: messages, overdraws: true });
    if (grant.tokens > 0) return;
    const ms = Math.max(1, grant.readyAt(1) - clock.now());
    if (clock.now() + ms > giveUpAt) {
      context.logEvent('publish rate limited');
      const detail = `Topic "${name}" accepts ${perSecond} messages a second. Retry in ${Math.ceil(ms / 1000)} s, or raise its maxMessagesPerSecond.`;
      throw new HeadraceError('throttled', detail, { retryAfterSeconds: ms / 1000 });
    }
    await clock.sleep(ms);
  }
}
