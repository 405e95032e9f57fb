import { crc32 } from 'node:zlib';
import { bestEffort, type Context } from '../context/context.ts';
import { groupBy, sumOf } from '../lib/collections.ts';
import { reasonPattern } from '../model/reason-pattern.ts';
import { addFailures, FAILURE_BUCKETS, type FailureBucket, removeMinutes } from '../storage/failures.ts';

/** The commonest reason is that of this many minutes, up to the latest failure. */
const REASON_MINUTES = 5;
/** Older minutes are removed once there are this many, which takes a second write. */
const OLD_MINUTES = 10;

/** Counts failed deliveries for monitoring. It costs one write, and a count that cannot be written is dropped. */
export async function countFailures(
  context: Context,
  subscriptionId: string,
  failures: Omit<FailureBucket, 'minutes'>,
): Promise<void> {
  if (failures.failed === 0) return;
  const ref = { subscriptionId, bucket: crc32(reasonPattern(failures.reason)) % FAILURE_BUCKETS };
  const now = Math.floor(context.clock.now() / 60_000);
  await bestEffort(context, 'counting failures', async () => {
    const { minutes } = await addFailures(context, ref, now, failures);
    const old = minutes.map(([minute]) => minute).filter((minute) => minute <= now - REASON_MINUTES);
    if (old.length >= OLD_MINUTES) await removeMinutes(context, ref, old);
  });
}

export function commonestReason(buckets: readonly FailureBucket[]): string | undefined {
  const all = buckets.flatMap(({ reason, minutes }) => minutes.map(([minute, failed]) => ({ reason, minute, failed })));
  const latest = all.reduce((most, { minute }) => Math.max(most, minute), 0);
  const recent = all.filter(({ minute }) => minute > latest - REASON_MINUTES);
  return [...groupBy(recent, ({ reason }) => reason)]
    .map(([reason, counts]) => ({ reason, failed: sumOf(counts, ({ failed }) => failed) }))
    .sort((a, b) => b.failed - a.failed)[0]?.reason;
}
