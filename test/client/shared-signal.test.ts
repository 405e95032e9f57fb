import { getEventListeners } from 'node:events';
import { expect, test } from '@jest/globals';
import { until } from './support/lifetime.ts';
import { useQueue } from './support/queue.ts';

const setUp = useQueue();

test('consumers that share a signal add one listener to it, and all stop with it', async () => {
  const { queue, group, requests } = await setUp();
  const stop = new AbortController();
  const { signal } = stop;
  const consuming = Array.from({ length: 12 }, () => queue.consume(group, () => {}, { signal }));
  await queue.consume(group, () => {}, { signal, stopWhenIdle: true });
  await until(() => requests('pull').length > 12);
  const listeners = getEventListeners(signal, 'abort').length;
  stop.abort();
  await Promise.all(consuming);
  expect([listeners, getEventListeners(signal, 'abort')]).toEqual([1, []]);
});
