const DEFAULT_CONCURRENCY = 16;

/**
 * Maps `items` through `work`, at most `concurrency` at a time. After a failure it starts no more, and throws only once
 * all that it started has ended: a Lambda is frozen when it returns, so nothing may be left running.
 */
export async function inParallel<T, R>(
  items: readonly T[],
  work: (item: T, index: number) => Promise<R>,
  concurrency = DEFAULT_CONCURRENCY,
): Promise<R[]> {
  // Most requests have one partition, and this is on their path several times.
  if (items.length === 1) return [await work(items[0] as T, 0)];
  const results: R[] = [];
  const failures: unknown[] = [];
  const waiting = items.entries();
  const worker = async (): Promise<void> => {
    for (const [index, item] of waiting) {
      if (failures.length > 0) return;
      try {
        results[index] = await work(item, index);
      } catch (error) {
        failures.push(error);
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(concurrency, items.length) }, worker));
  if (failures.length > 0) throw failures[0];
  return results;
}
