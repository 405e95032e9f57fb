/**
 * Each deduplication id has a publish record, which names the slot or the timer that its message is to be stored in:
 *
 * 1. Look the ids up. An id is a duplicate if the slot or timer that its record names holds the message. Otherwise,
 *    once that place is void, the id is free (`stored-results.ts`).
 * 2. Choose slots or a timer for the messages with free ids, and claim each id by swapping its record.
 * 3. Store the messages, but only if every claim was won. Otherwise void the place, and start again.
 *
 * A place is written once, so it alone decides whether a claim counts. A publish that failed or stalled holds no id for
 * good, and one that waits for another holds no claim that the other needs.
 */
import type { Context } from '../context/context.ts';
import type { NewMessage, PublishResult } from '../contract/messages.ts';
import { inParallel } from '../lib/concurrency.ts';
import { randomId } from '../lib/random.ts';
import type { TopicRecord } from '../model/records.ts';
import {
  type AppendPlan,
  getPublishRecord,
  getPublishRecords,
  type PublishKey,
  type PublishRecord,
  swapPublishRecord,
} from '../storage/publish-records.ts';
import { CONFLICT, retryOnConflict } from '../storage/retry-on-conflict.ts';
import { storedResults } from './stored-results.ts';

const CLAIMS_AT_ONCE = 64;
/** After a lost round, the next takes this many times fewer messages. */
const SHRINK_FACTOR = 4;

/** The ids of an SQS FIFO queue have its own window, and the keys and fingerprint that release 0.1.0 gave them. */
export interface FifoDeduplication {
  readonly windowSeconds: number;
  /** Asked only when an id is found in use. If it returns true, that earlier publish counts as expired. */
  readonly isForgotten: (earlier: AppendPlan) => Promise<boolean>;
}

/** Where the message with this index is about to be stored. */
export interface Claim extends Pick<AppendPlan, 'token' | 'placements'>, Pick<PublishRecord, 'scheduled'> {
  readonly index: number;
}

/** The deduplication ids of one attempt at a publish. Messages are named by their index in the request. */
export class Deduplication {
  /** For each message that repeats an id of the same request, the first with that id. */
  readonly repeats = new Map<number, number>();
  readonly windowMs: number;
  readonly #context: Context;
  readonly #topic: TopicRecord;
  readonly #fifo: FifoDeduplication | undefined;
  readonly #startedAt: number;
  readonly #ids = new Map<number, string>();
  /** The ids that were found free, each with the revision of the record that a claim must replace. */
  readonly #free = new Map<number, { readonly revision: string | undefined; readonly losses: number }>();
  readonly #duplicates = new Map<number, PublishResult>();
  /** A publish that won one id has probably taken others too, so after each loss the free ids are looked up again. */
  #losses = 0;

  constructor(context: Context, topic: TopicRecord, messages: readonly NewMessage[], fifo?: FifoDeduplication) {
    this.#context = context;
    this.#topic = topic;
    this.#fifo = fifo;
    this.#startedAt = context.clock.now();
    this.windowMs = (fifo?.windowSeconds ?? topic.settings.deduplicationWindowSeconds) * 1000;
    const firsts = new Map<string, number>();
    for (const [index, { deduplicationId }] of messages.entries()) {
      if (deduplicationId === undefined) continue;
      const first = firsts.get(deduplicationId);
      if (first !== undefined) this.repeats.set(index, first);
      else {
        firsts.set(deduplicationId, index);
        this.#ids.set(index, deduplicationId);
      }
    }
  }

  /** The first results of those of these messages that are stored already. The others may then be claimed. */
  async findDuplicates(indexes: readonly number[]): Promise<Map<number, PublishResult>> {
    const losses = this.#losses;
    const unknown = indexes.filter(
      (index) => this.#ids.has(index) && !this.#duplicates.has(index) && this.#free.get(index)?.losses !== losses,
    );
    const records = await getPublishRecords(
      this.#context,
      unknown.map((index) => this.#keyOf(index)),
    );
    const live = await inParallel(records, async (record) => ((await this.#isLive(record)) ? record : undefined));
    const results = await storedResults(this.#context, this.#topic, live);
    for (const [position, index] of unknown.entries()) {
      const result = results[position];
      if (live[position] && !result) this.#context.logEvent('deduplication id taken over');
      if (result) this.#duplicates.set(index, result);
      else this.#free.set(index, { revision: records[position]?.plan.revision, losses });
    }
    return new Map(
      indexes.flatMap((index) => {
        const result = this.#duplicates.get(index);
        return result ? [[index, result]] : [];
      }),
    );
  }

  /** Whether every claim was won. If not, the caller must void their places. A message with no id needs no claim. */
  async claim(claims: readonly Claim[]): Promise<boolean> {
    const idOf = ({ index }: Claim): string => this.#ids.get(index) as string;
    const [first, ...others] = claims
      .filter(({ index }) => this.#ids.has(index))
      .sort((a, b) => (idOf(a) < idOf(b) ? -1 : 1));
    // Publishes of the same ids, in any order, meet at this first claim, so one of them wins all.
    let won = !first || (await this.#claimOne(first));
    await inParallel(
      others,
      async (claim) => {
        if (won && !(await this.#claimOne(claim))) won = false;
      },
      CLAIMS_AT_ONCE,
    );
    for (const { index } of claims) this.#free.delete(index);
    if (won) return true;
    this.#losses++;
    this.#context.logEvent('deduplication id lost');
    return false;
  }

  async #claimOne({ index, token, placements, scheduled }: Claim): Promise<boolean> {
    const context = this.#context;
    const key = this.#keyOf(index);
    const time = context.clock.now();
    const plan = { token, time, revision: randomId(context.random), placements };
    const record = { fingerprint: this.#fifo ? 'sqs' : 'any', expiresAt: time + this.windowMs, plan, scheduled };
    if (await swapPublishRecord(context, key, this.#free.get(index)?.revision, record)) return true;
    // A write that was repeated may have been refused because of its own first try.
    return (await getPublishRecord(context, key))?.plan.revision === plan.revision;
  }

  #keyOf(index: number): PublishKey {
    const [topicId, id] = [this.#topic.id, this.#ids.get(index) as string];
    return this.#fifo ? { topicId, idempotencyKey: id } : { topicId, deduplicationId: id };
  }

  /** A shorter window applies to the records that exist. A longer one cannot, since TTL may have removed some. */
  async #isLive(record: PublishRecord | undefined): Promise<boolean> {
    if (!record || Math.min(record.expiresAt, record.plan.time + this.windowMs) <= this.#startedAt) return false;
    return !(await this.#fifo?.isForgotten(record.plan));
  }
}

/** A round is `lost` to another publish of its ids, or to a reader that found it too slow. A resize makes it `refused`. */
export type RoundOutcome = 'done' | 'stored' | 'lost' | 'refused';

/** Runs rounds that each store up to `limit` messages. After a lost one they are smaller, so that one gets through. */
export async function inRounds(
  context: Context,
  messages: number,
  round: (limit: number) => Promise<RoundOutcome>,
): Promise<void> {
  for (let limit = messages, isDone = false; !isDone; limit = Math.min(2 * limit, messages)) {
    isDone = await retryOnConflict(context, 'these deduplication ids', async () => {
      const outcome = await round(limit);
      if (outcome === 'lost') limit = Math.ceil(limit / SHRINK_FACTOR);
      return outcome === 'lost' || outcome === 'refused' ? CONFLICT : outcome === 'done';
    });
  }
}
