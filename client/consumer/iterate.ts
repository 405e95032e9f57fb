import type { Connection } from '../http/connection.ts';
import type { Topic } from '../typed/topic.ts';
import { warnOfUnknownOptions } from '../unknown-options.ts';
import { Changes, forwardAbort } from '../waiting.ts';
import { consume } from './consume.ts';
import type { Delivery, HandlerContext } from './delivery.ts';
import { type ConsumeOptions, consumeOptions } from './options.ts';

export type MessagesOptions<Topics extends Topic = string> = Omit<
  ConsumeOptions<Topics>,
  'concurrency' | 'handlerBatchSize'
>;

const KNOWN_OPTIONS = Object.keys(consumeOptions.omit({ concurrency: true, handlerBatchSize: true }).shape);

interface Iteration {
  readonly message: Delivery;
  finish(): void;
}

/** Makes the body of the caller's loop the handler of a consumer. */
export async function* iterate(
  connection: Connection,
  group: string,
  options: MessagesOptions<Topic>,
): AsyncGenerator<Delivery, void> {
  // Any other unknown option is refused.
  const { concurrency, handlerBatchSize } = options as ConsumeOptions;
  warnOfUnknownOptions('messages()', { concurrency, handlerBatchSize }, KNOWN_OPTIONS);
  const stop = new AbortController();
  const detach = forwardAbort(options.signal, stop);
  const changes = new Changes();
  const iterations: Iteration[] = [];
  let ended = false;
  const handler = (messages: Delivery[], context: HandlerContext): Promise<void> =>
    new Promise((finish) => {
      const behindHungIteration = iterations.length > 0;
      for (const message of messages) {
        const iteration = { message, finish };
        iterations.push(iteration);
        if (behindHungIteration) context.signal.addEventListener('abort', () => releaseUnseen(iteration));
      }
      changes.notify();
    });
  // While the loop is still busy with a message that timed out, the next can time out too, without ever being seen.
  const releaseUnseen = (iteration: Iteration): void => {
    if (iterations.indexOf(iteration) < 1) return;
    iterations.splice(iterations.indexOf(iteration), 1);
    void iteration.message.release();
    iteration.finish();
  };
  const running = consume(
    connection,
    group,
    { handler, batches: false, countsAsStart: () => iterations.length === 0 },
    { ...options, concurrency: 1, signal: stop.signal },
  );
  const end = (): void => {
    ended = true;
    changes.notify();
  };
  running.then(end, end);
  try {
    while (!ended && !stop.signal.aborted) {
      await changes.until(() => ended || iterations.length > 0, { signal: stop.signal });
      const [iteration] = iterations;
      if (!iteration || stop.signal.aborted) continue;
      yield iteration.message;
      iterations.shift();
      iteration.finish();
    }
  } finally {
    detach();
    // A `break` and a throw look the same from here. If no attempt were used, a message that always throws would repeat
    // for ever.
    if (!stop.signal.aborted)
      void iterations[0]?.message.nack({ reason: 'The loop was left by a throw, break or return' });
    stop.abort();
    for (const { message, finish } of iterations) {
      void message.release();
      finish();
    }
    await running;
  }
}
