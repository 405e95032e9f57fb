import { loadDocument } from '../../client/sync/document-file.ts';
import type { SyncDocumentInput } from '../../shared/contract/sync.ts';
import { advanceClock } from './advance-clock.ts';
import { applyLocally } from './apply-document.ts';
import { CallTracker } from './call-tracker.ts';
import { inProcessFunction, withLocalFunctions } from './function-targets.ts';
import { MovableClock } from './movable-clock.ts';
import { PushClock } from './push-clock.ts';
import { type LocalQueue, startLocalQueue } from './runtime.ts';

const LONGEST_WAIT_MS = 5000;

interface QueueForTests extends LocalQueue {
  advance(ms: number): Promise<void>;
}

/** The runtime of `startTestQueue`. */
export async function startQueueForTests(
  source: string | SyncDocumentInput | undefined,
  handlers: Readonly<Record<string, (event: never, context: never) => unknown>>,
): Promise<QueueForTests> {
  const document = loadDocument(source ?? { version: 1 });
  const functions = new Map(Object.entries(handlers).map(([name, handler]) => [name, inProcessFunction(handler)]));
  const clock = new MovableClock();
  const pushClock = new PushClock(clock);
  const [calls, targetCalls] = [new CallTracker(), new CallTracker()];
  // A wake-up does not end a runner's sleep, so a queue with no call under way may still have messages to push.
  const finishWork = async (): Promise<void> => {
    const endAt = performance.now() + LONGEST_WAIT_MS;
    let seen: number | undefined;
    while ((await calls.quiet(endAt)) && seen !== targetCalls.started && pushClock.endSleeps())
      seen = targetCalls.started;
  };
  const local = await startLocalQueue({
    clock,
    pushClock,
    stores: document.topics.flatMap(({ store }) => (store ? { name: store, kind: 'normal' } : [])),
    wrapDynamoDb: (dynamodb) => calls.track(dynamodb),
    wrapBlobs: (blobs) => calls.track(blobs),
    wrapOutbound: (outbound) => calls.track(targetCalls.track(withLocalFunctions(outbound, functions))),
  });
  try {
    await applyLocally(local.context, document, { functions });
  } catch (error) {
    await local.stop();
    throw error;
  }
  return {
    ...local,
    async advance(ms): Promise<void> {
      await advanceClock(local.context, clock, ms, finishWork);
      // An idle consumer sleeps by its own clock until the next message is due.
      if (ms > 0) local.disconnectWaiters();
      await finishWork();
    },
  };
}
