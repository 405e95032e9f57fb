import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { IdleWait } from '../../client/consumer/idle-wait.ts';
import { Changes } from '../../client/waiting.ts';
import { UNHEARD_MS } from '../../shared/contract/wakeups.ts';

const EMPTY = { messages: [], stale: [], subscriptions: [] };
const LONGEST_POLL_MS = 5000;

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** An idle consumer whose connection is under way, on a fake clock. */
async function connecting() {
  let socket = null;
  const connection = {
    call: async () => ({ url: 'ws://127.0.0.1' }),
    transport: { listen: (_, listener) => new Promise(() => (socket = listener)) },
  };
  const member = { connection, group: 'g', consumer: 'c', options: { wakeups: true }, changes: new Changes() };
  const idleWait = new IdleWait(member);
  idleWait.afterPull(EMPTY, { emptyPulls: 9, isBusy: false });
  await jest.advanceTimersByTimeAsync(1);
  /** Makes an empty pull, and returns how long the next one waits. */
  async function pause(meanwhile = () => {}) {
    const startedMs = performance.now();
    idleWait.beforePull();
    const ended = idleWait.wait(EMPTY, LONGEST_POLL_MS, () => false, new AbortController().signal);
    const pausedMs = ended.then(() => performance.now() - startedMs);
    meanwhile();
    await jest.advanceTimersByTimeAsync(2 * LONGEST_POLL_MS);
    return pausedMs;
  }
  return { socket, pause };
}

test('a connection that opens during a pause ends it once publishers know of the connection', async () => {
  const { socket, pause } = await connecting();
  expect(await pause(socket.onOpen)).toBeCloseTo(UNHEARD_MS, -1);
});

test('a connection that opens late does not lengthen the pause', async () => {
  const { socket, pause } = await connecting();
  expect(await pause(() => setTimeout(socket.onOpen, 4000))).toBe(LONGEST_POLL_MS);
});

test('after a wake-up for a message that is not due, it asks within a second when to come back', async () => {
  const { socket, pause } = await connecting();
  await pause(socket.onOpen);
  socket.onText('{"quietMs":0}');
  expect([await pause(), await pause()]).toEqual([1000, LONGEST_POLL_MS]);
});
