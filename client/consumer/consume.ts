import { name as groupName } from '../../shared/contract/fields.ts';
import { routes } from '../../shared/contract/routes.ts';
import { validate } from '../../shared/contract/validate.ts';
import { randomHex } from '../bytes.ts';
import { listener, unavailable } from '../failure.ts';
import type { Connection } from '../http/connection.ts';
import { callRoute } from '../http/operation.ts';
import { type Topic, typedByName } from '../typed/topic.ts';
import { backoffMs, Changes, forwardAbort, sleep } from '../waiting.ts';
import { IdleWait } from './idle-wait.ts';
import { Inbox } from './inbox.ts';
import { Renewer } from './lease-renewer.ts';
import { type ConsumeOptions, consumeOptions } from './options.ts';
import { Prefetch } from './prefetch.ts';
import { Puller } from './puller.ts';
import { ReceiptLimit } from './receipt-limit.ts';
import type { ConsumerSession } from './session.ts';
import { Settler } from './settler.ts';
import { type Work, Workers } from './workers.ts';

/** How long a stopping consumer tries to settle, and then to leave. After that, leases run out by themselves. */
const SHUTDOWN_SECONDS = 5;
const LEAVE_TRIES = 4;

/** Runs one consumer until it is stopped: then it ends its poll, drains, settles and leaves, in that order. */
export async function consume(
  connection: Connection,
  group: string,
  work: Work,
  given: ConsumeOptions<Topic>,
): Promise<void> {
  const options = validate(consumeOptions, given, 'options');
  const member: ConsumerSession = {
    connection,
    options,
    typedTopics: typedByName(given.topics),
    group: validate(groupName, group, 'group'),
    consumer: options.name ?? `consumer-${randomHex(6)}`,
    session: randomHex(16),
    changes: new Changes(),
    receiptLimit: new ReceiptLimit(),
    report: listener(options.onError, (error) => error.message),
  };
  if (options.signal?.aborted) return;
  const stop = new AbortController();
  const drained = new AbortController();
  const detach = forwardAbort(options.signal, stop);
  const settler = new Settler(member, () => renewer.doubt());
  const inbox = new Inbox(member, settler);
  const workers = new Workers(member, inbox, settler, work, stop.signal, (aheadMs, wait) =>
    renewer.catchUp(aheadMs, wait),
  );
  const renewer: Renewer = new Renewer(member, inbox, workers);
  const renewing = renewer.run(drained.signal);
  const prefetch = new Prefetch(member, inbox, workers);
  const releasing = prefetch.releaseOverdue(stop.signal);
  const idleWait = new IdleWait(member);
  const isBusy = (): boolean => [...inbox.settings.keys()].some((topic) => prefetch.pullSize(topic) === 0);
  const listening = idleWait.run(isBusy, stop.signal);
  let refused = true;
  try {
    await new Puller(member, inbox, workers, settler, prefetch, idleWait).run(stop.signal);
    refused = false;
  } finally {
    detach();
    stop.abort();
    inbox.releaseWaiting();
    await workers.drain();
    drained.abort();
    await Promise.all([renewing, releasing, listening]);
    await settler.close(SHUTDOWN_SECONDS * 1000);
    await leave(member, !refused).catch((error) => refused || member.report(error));
  }
}

async function leave({ connection, group, consumer, session }: ConsumerSession, retries: boolean): Promise<void> {
  const endMs = performance.now() + SHUTDOWN_SECONDS * 1000;
  for (let tries = 1; ; tries++) {
    const timeoutSeconds = Math.ceil((endMs - performance.now()) / 1000);
    try {
      await callRoute(connection, routes.leave, { group, consumer, session }, { timeoutSeconds });
      return;
    } catch (thrown) {
      const error = unavailable('Leaving the group failed', thrown);
      const waitMs = backoffMs(tries);
      if (!retries || !error.retryable || tries === LEAVE_TRIES || performance.now() + waitMs >= endMs) throw error;
      await sleep(waitMs);
    }
  }
}
