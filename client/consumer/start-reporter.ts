import type { HeldMessage, Inbox } from './inbox.ts';
import { longestRequestWaitSeconds } from './options.ts';
import type { ConsumerSession } from './session.ts';
import type { Settler } from './settler.ts';

/** A handler that ends sooner than this needs no report, because its outcome says more. */
const QUICK_HANDLER_MS = 20;

/**
 * Tells the queue which last attempts a handler has taken. If this process dies, only those become dead letters.
 *
 * A report that is sent before its handler is called is safe only while no other handler runs: another could kill the
 * process in between. So beside other handlers the report follows the call. A message that kills the process before
 * its report has gone comes back `isolated`, and is then reported first.
 *
 * So a message that crashes a busy worker can run once more than `maxAttempts`, as it can when a report fails.
 */
export class StartReporter {
  readonly #member: ConsumerSession;
  readonly #inbox: Inbox;
  readonly #settler: Settler;
  readonly #stop: AbortSignal;
  readonly #countsAsStart: () => boolean;
  #previous: readonly HeldMessage[] | undefined;

  constructor(member: ConsumerSession, inbox: Inbox, settler: Settler, stop: AbortSignal, countsAsStart = () => true) {
    this.#member = member;
    this.#inbox = inbox;
    this.#settler = settler;
    this.#stop = stop;
    this.#countsAsStart = countsAsStart;
  }

  /** Reports before the handler is called, and drops what is stale. No other handler may run until this has ended. */
  async reportFirst(topic: string, messages: readonly HeldMessage[]): Promise<void> {
    const due = this.#unreported(messages);
    if (due.length === 0) return;
    const timeoutSeconds = longestRequestWaitSeconds(this.#member.options);
    const previous = this.#previous;
    // Synchronous handlers always run alone, so reporting first would cost one request for each message of a backlog.
    const reportsAfterCall =
      previous !== undefined &&
      this.#inbox.settingsOf(topic).concurrency > 1 &&
      due.every(({ backlogged, wire }) => backlogged && !wire.isolated);
    this.#previous = reportsAfterCall ? [] : due;
    if (reportsAfterCall) {
      // No report will carry the ack of the message that was reported last.
      if (previous.length > 0) await this.#settler.flush({ ms: timeoutSeconds * 1000, signal: this.#stop });
      return;
    }
    const receipts = due.map(({ wire }) => wire.receipt);
    const stale = await this.#settler.startNow(receipts, { signal: this.#stop, timeoutSeconds });
    // The report may still have been recorded. Skipping the handler could then dead-letter messages that never started.
    if (!stale) return;
    for (const message of due) {
      if (stale.includes(message.wire.receipt)) this.#inbox.lose(message);
      else message.startReported = true;
    }
  }

  /** Reports in a moment what is still unreported, unless the returned function is called before that. */
  reportLater(messages: readonly HeldMessage[]): () => void {
    const due = this.#unreported(messages);
    if (due.length === 0) return () => {};
    const timer = setTimeout(() => {
      for (const message of due.filter((each) => this.#inbox.held.has(each))) {
        message.startReported = true;
        this.#settler.add(message.wire.receipt, { verb: 'start' });
      }
    }, QUICK_HANDLER_MS);
    return () => clearTimeout(timer);
  }

  #unreported(messages: readonly HeldMessage[]): HeldMessage[] {
    return this.#countsAsStart() ? messages.filter(({ wire, startReported }) => wire.needsStart && !startReported) : [];
  }
}
