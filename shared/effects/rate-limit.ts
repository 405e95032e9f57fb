import { bestEffort, type Context } from '../context/context.ts';
import { levelOf, refillTime, type TokenBucket, toMicroseconds } from '../model/token-bucket.ts';
import { deposit, getEmptyAt, withdraw } from '../storage/token-buckets.ts';

/** One to find that another process has restarted the bucket, one to find fewer tokens, and one to take those. */
const TRIES = 3;

interface TokenRequest {
  /** With fewer in the bucket, none are taken. */
  readonly least: number;
  readonly most: number;
  /** Takes `most` even if the bucket has fewer. Later callers wait until that is paid off. */
  readonly overdraws?: boolean;
}

export interface Grant {
  readonly tokens: number;
  /** When the bucket will hold this many, if nobody else takes any. */
  readyAt(tokens: number): number;
}

/** Takes tokens from a bucket that all processes share. It costs a read, and a write if there are enough. */
export async function takeTokens(
  context: Context,
  bucket: TokenBucket,
  { least, most, overdraws }: TokenRequest,
): Promise<Grant> {
  // With a later time at each try, a busy bucket that stays full would have overflowed again before every write.
  const now = toMicroseconds(context.clock.now());
  const grant = (tokens: number, emptyAt: number): Grant => ({
    tokens,
    readyAt: (wanted) => Math.ceil((emptyAt + refillTime(bucket, wanted)) / 1000),
  });
  for (let tries = 0; tries < TRIES; tries++) {
    const storedEmptyAt = await getEmptyAt(context, bucket.id);
    const level = levelOf(bucket, storedEmptyAt, now);
    if (level.tokens < least) return grant(0, level.emptyAt);
    const covered = overdraws ? least : Math.min(most, Math.floor(level.tokens));
    const tokens = overdraws ? most : covered;
    const [cost, latestEmptyAt] = [refillTime(bucket, tokens), now - refillTime(bucket, covered)];
    const emptyAt = await withdraw(context, bucket.id, { storedEmptyAt, level, cost, latestEmptyAt });
    if (emptyAt !== undefined) return grant(tokens, emptyAt);
  }
  return grant(0, now);
}

/** Returns tokens that were taken and not used. If that fails, they are lost. */
export async function returnTokens(context: Context, bucket: TokenBucket, tokens: number): Promise<void> {
  context.logEvent('tokens returned');
  await bestEffort(context, 'returning tokens', () => deposit(context, bucket.id, refillTime(bucket, tokens)));
}

/** Whether callers take the tokens as fast as they come, so that the bucket does not overflow. */
export async function isDrained(context: Context, bucket: TokenBucket): Promise<boolean> {
  const storedEmptyAt = await getEmptyAt(context, bucket.id);
  const { emptyAt, tokens } = levelOf(bucket, storedEmptyAt, toMicroseconds(context.clock.now()));
  return emptyAt === storedEmptyAt && tokens < 1 + bucket.perSecond / 2;
}
