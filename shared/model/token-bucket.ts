// A rate limit is a token bucket, stored as one number: the time at which it was empty. It fills by itself as the
// clock moves on, and taking tokens moves that time forward. Times are whole microseconds, so that adding them is exact.

const SECOND = 1_000_000;
/** A bucket that has been full for this long starts again, so that silence does not end in a burst. */
const SILENCE = 2 * SECOND;

export interface TokenBucket {
  /** Names the stored bucket. */
  readonly id: string;
  readonly perSecond: number;
  /** What it holds when it is new, or after a silence. */
  readonly initialTokens: number;
}

export interface BucketLevel {
  /** Negative after an overdraft. */
  readonly tokens: number;
  readonly emptyAt: number;
  /** A stored time before this is out of date, since the bucket has overflowed. */
  readonly earliestEmptyAt: number;
}

export function toMicroseconds(ms: number): number {
  return Math.round(ms * 1000);
}

/** In microseconds. */
export function refillTime({ perSecond }: TokenBucket, tokens: number): number {
  return Math.ceil((tokens * SECOND) / perSecond);
}

/** A bucket holds a second's worth and one more, so that a caller who comes up to a second late loses nothing. */
export function levelOf(bucket: TokenBucket, storedEmptyAt: number | undefined, now: number): BucketLevel {
  const earliestEmptyAt = now - SECOND - refillTime(bucket, 1);
  const emptyAt =
    storedEmptyAt === undefined || storedEmptyAt < earliestEmptyAt - SILENCE
      ? now - refillTime(bucket, bucket.initialTokens)
      : Math.max(storedEmptyAt, earliestEmptyAt);
  // Rounded to thousandths, since a product of floats may fall just short of a whole token.
  return { tokens: Math.round(((now - emptyAt) * bucket.perSecond) / 1000) / 1000, emptyAt, earliestEmptyAt };
}
