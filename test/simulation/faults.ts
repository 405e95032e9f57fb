// The faults of a run. Storage calls stall for up to 9 s, are throttled, fail before a write, lose the reply, or time
// out and apply later. Reads get short pages, unprocessed keys, item N+1 without N, and stale queries. Processes die
// before any call or after any write.

import type { KeysAndAttributes, QueryOutput, WriteRequest } from '@aws-sdk/client-dynamodb';
import type { Clock } from '../../shared/lib/clock.ts';
import { compareText } from '../support/memory/attributes.ts';
import type { Input, StorageCall } from '../support/memory/calls.ts';
import { outages } from '../support/memory/errors.ts';
import type { SeededRandom } from '../support/memory/random.ts';
import type { FaultRates, Plan } from './plan.ts';
import { spillStepOf } from './spill-steps.ts';

const LONGEST_STALL_MS = 9000;
const WEAK_SPOT_FACTOR = 10;
/** Spills are few, and a process must die at each of their steps. */
const WEAK_SPILL_CRASHES = 0.05;
const OUTAGE_CALLS = 6;
const REPLICA_LAG_MS = 1000;

type Send = (input?: Input) => Promise<unknown>;

/** The request that a storage call is made for. */
export interface Caller {
  /** Whether its faults have stopped. */
  calm(): boolean;
  /** Ends the caller's process. */
  crash(): void;
  /** Told of each fault that it meets. */
  met(fault: string): void;
  /** Told that one of its writes will be applied at this time. */
  writesAt(time: number): void;
}

/** The way to storage: always slow, and until its caller is calm, as bad as DynamoDB, S3 and Lambda are allowed to be. */
export class Network {
  readonly #plan: Plan;
  readonly #clock: Clock;
  readonly #random: SeededRandom;
  readonly #outages = new WeakMap<Caller, (keyof FaultRates)[]>();
  readonly #writtenAt = new Map<string, number>();

  constructor(plan: Plan, clock: Clock, random: SeededRandom) {
    this.#plan = plan;
    this.#clock = clock;
    this.#random = random;
  }

  async carry(caller: Caller, call: StorageCall, send: Send): Promise<unknown> {
    if (caller.calm()) return this.#carryCalmly(caller, call, send);
    const spillStep = spillStepOf(call);
    const weak =
      `${call.operation} ${call.table} ${call.key}`.includes(this.#plan.weakSpot) ||
      (this.#plan.weakSpills && spillStep !== undefined);
    const crash = (when: 'before' | 'after') => {
      if (spillStep) caller.met(`crash ${when} a spill's ${spillStep}`);
      caller.crash();
    };
    const fated = this.#outages.get(caller)?.pop();
    const meets = (fault: keyof FaultRates): boolean => {
      if (caller.calm()) return false;
      const usual = Math.min(this.#plan.faults[fault] * (weak ? WEAK_SPOT_FACTOR : 1), 0.3);
      const rate = fault === 'crash' && spillStep && this.#plan.weakSpills ? WEAK_SPILL_CRASHES : usual;
      const met = fault === fated || this.#random.chance(rate);
      if (met) caller.met(fault);
      return met;
    };
    if (meets('outage')) {
      const fault = this.#random.pick(['throttle', 'failBefore', 'loseReply'] as const);
      this.#outages.set(caller, Array(OUTAGE_CALLS).fill(fault));
    }
    const stallMs = () => this.#random.pick([300, 3000, LONGEST_STALL_MS]);
    const delayMs = () => this.#random.integer(1, meets('stall') ? stallMs() : this.#plan.latencyMs);
    const sendAfter = async (ms: number) => {
      if (call.writes) caller.writesAt(this.#clock.now() + ms);
      await this.#clock.sleep(ms);
      if (call.writes) this.#writtenAt.set(call.key, this.#clock.now());
      return /^(query|batch)/.test(call.operation) && meets('partialRead') ? this.#inPart(call, send) : send();
    };
    const failure = async (error: Error) => {
      await this.#clock.sleep(delayMs());
      throw error;
    };
    if (meets('crash')) return crash('before');
    if (meets('throttle')) return failure(outages.throttle());
    if (meets('failBefore')) return failure(outages.serverError());
    if (call.writes && meets('applyLate')) {
      sendAfter(this.#random.integer(1, stallMs())).catch(() => {});
      return failure(outages.timeout());
    }
    try {
      return await sendAfter(delayMs());
    } finally {
      if (call.writes && meets('crash')) crash('after');
      await (meets('loseReply') ? failure(outages.timeout()) : this.#clock.sleep(delayMs()));
    }
  }

  /** With one delay instead of two, since calls that cannot fail are a good part of a run's cost. */
  async #carryCalmly(caller: Caller, call: StorageCall, send: Send): Promise<unknown> {
    const ms = this.#random.integer(1, this.#plan.latencyMs);
    if (call.writes) caller.writesAt(this.#clock.now() + ms);
    await this.#clock.sleep(ms);
    if (call.writes) this.#writtenAt.set(call.key, this.#clock.now());
    return send();
  }

  #inPart(call: StorageCall, send: Send): Promise<unknown> {
    if (call.operation !== 'query') return this.#partOfBatch(call, send);
    const { input } = call;
    if (!input.ConsistentRead) return this.#laggingQuery(send);
    if (this.#random.chance(0.5)) return this.#tornQuery(input, send);
    return send({ ...input, Limit: Math.min(input.Limit ?? Infinity, this.#random.integer(1, 3)) });
  }

  /** An eventually consistent query can miss any of the newest items. */
  async #laggingQuery(send: Send): Promise<QueryOutput> {
    const output = (await send()) as QueryOutput;
    const Items = output.Items?.filter(({ pk, sk }) => {
      const ageMs = this.#clock.now() - (this.#writtenAt.get(`${pk?.S} ${sk?.S}`) ?? 0);
      return ageMs > this.#random.integer(0, REPLICA_LAG_MS);
    });
    return { ...output, Items, Count: Items?.length };
  }

  /** A query reads no single instant: it can pass N's place before N is written, and then find N+1. */
  async #tornQuery(input: Input, send: Send): Promise<QueryOutput> {
    const early = (await send()) as QueryOutput;
    await this.#clock.sleep(this.#random.integer(1, 10 * this.#plan.latencyMs));
    const late = (await send()) as QueryOutput;
    const passed = this.#random.pick(late.Items ?? [])?.sk?.S;
    if (passed === undefined || early.LastEvaluatedKey) return early;
    const direction = input.ScanIndexForward === false ? -1 : 1;
    const behind = (item: { sk?: { S?: string } }) => direction * compareText(item.sk?.S ?? '', passed) < 0;
    const Items = [...(early.Items ?? []).filter(behind), ...(late.Items ?? []).filter((item) => !behind(item))];
    return Items.length > (input.Limit ?? Infinity) ? late : { ...late, Items, Count: Items.length };
  }

  async #partOfBatch({ table, input }: StorageCall, send: Send): Promise<unknown> {
    const request = input.RequestItems?.[table] as KeysAndAttributes | WriteRequest[];
    const all: unknown[] = Array.isArray(request) ? request : (request.Keys ?? []);
    const chosen = this.#random.pick(all);
    const left = all.filter((entry) => entry !== chosen && this.#random.chance(0.6));
    const batchOf = (part: unknown[]) => ({ [table]: Array.isArray(request) ? part : { ...request, Keys: part } });
    const output = await send({ RequestItems: batchOf(all.filter((entry) => !left.includes(entry))) } as Input);
    if (left.length === 0) return output;
    return { ...(output as object), [Array.isArray(request) ? 'UnprocessedItems' : 'UnprocessedKeys']: batchOf(left) };
  }
}
