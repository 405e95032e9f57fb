import type { SubscriptionPartition } from '../../catalog/subscription-partitions.ts';
import type { HeldBack, PulledMessage } from '../../contract/delivery.ts';
import { choosesByKey } from '../../model/records.ts';
import type { PartitionSnapshot } from '../cursor/partition-snapshot.ts';
import { KnownPartitions } from './known-partitions.ts';
import type { PullBudget } from './message-selector.ts';
import type { PiggybackedAcks } from './piggybacked-acks.ts';
import type { Selection } from './select-messages.ts';

/** How long one pass over the partitions goes on filling a batch that has messages. */
const FILL_MS = 2000;
/** How long it goes on looking for a first message. */
const SEARCH_MS = 5000;
/** The share of its first lease that a pull may spend on getting more messages. */
const LEASE_SHARE = 0.1;

/** The messages that a pull has leased so far. */
export class PullBatch {
  readonly messages: PulledMessage[] = [];
  /** By id, every lease that the pull has tried to write, whether or not it learned the outcome. */
  readonly attemptedLeases = new Map<string, SubscriptionPartition>();
  readonly known = new KnownPartitions();
  readonly consumer: { readonly name: string; readonly digest: string };
  readonly leaseMs: number;
  readonly acks: PiggybackedAcks;
  /** The limit that the current pass over the partitions met last. */
  heldBack: HeldBack | undefined;
  /** Whether a partition that is pulled by key had messages that were due, whether or not their keys were free. */
  sawOrderedWork = false;
  /** Where the current pass left a message that must come alone. */
  #deferred: PartitionSnapshot | undefined;
  #budget: PullBudget;

  constructor(
    consumer: PullBatch['consumer'],
    leaseMs: number,
    limits: Omit<PullBudget, 'empty' | 'defersIsolated' | 'fillUntil' | 'searchUntil'>,
    acks: PiggybackedAcks,
  ) {
    this.acks = acks;
    this.consumer = consumer;
    this.leaseMs = leaseMs;
    this.#budget = { ...limits, empty: true, defersIsolated: false, fillUntil: 0, searchUntil: 0 };
  }

  get budget(): PullBudget {
    return this.#budget;
  }

  get isFull(): boolean {
    return this.#budget.messages <= 0;
  }

  /** Call this before each pass over the partitions. Until there are messages, each has its own time budget. */
  startPass(now: number, defersIsolated: boolean): void {
    this.heldBack = undefined;
    this.#deferred = undefined;
    const fillUntil = this.#budget.empty ? now + FILL_MS : this.#budget.fillUntil;
    this.#budget = { ...this.#budget, defersIsolated, fillUntil, searchUntil: now + SEARCH_MS };
  }

  /** Runs a pass that may add only this many of the messages for which there is room. */
  async takeAtMost(messages: number, pass: () => Promise<void>): Promise<void> {
    const spare = this.#budget.messages - messages;
    this.#budget = { ...this.#budget, messages };
    await pass();
    if (!this.messages[0]?.isolated) this.#budget = { ...this.#budget, messages: this.#budget.messages + spare };
  }

  /** An empty pull gives up only once a scan has run out of time, so that slow storage alone never leaves it empty. */
  isOutOfTime(now: number): boolean {
    return this.#budget.empty
      ? this.heldBack?.limit === 'time' && now >= this.#budget.searchUntil
      : now >= this.#budget.fillUntil;
  }

  /** If the pass found nothing but a message that must come alone, admits such messages, and returns where that one is. */
  admitDeferred(): PartitionSnapshot | undefined {
    if (!this.#budget.empty || !this.#deferred) return undefined;
    this.#budget = { ...this.#budget, defersIsolated: false };
    return this.#deferred;
  }

  /** Call this before writing a lease. */
  noteAttempt(subscriptionPartition: SubscriptionPartition, leaseId: string): void {
    this.attemptedLeases.set(leaseId, subscriptionPartition);
  }

  noteSelection(snapshot: PartitionSnapshot, { limit, selector }: Selection): void {
    const { subscription } = snapshot.resolved;
    this.sawOrderedWork ||= choosesByKey(subscription) && subscription.settings.delaySeconds === 0;
    if (limit) this.noteLimit(snapshot, limit);
    if (selector.deferredIsolated) this.#deferred ??= snapshot;
  }

  noteLimit({ log: { topic, partition } }: PartitionSnapshot, limit: HeldBack['limit']): void {
    this.heldBack = { limit, topic, partition };
  }

  /** Takes back messages that were added. The caller must release them. */
  withdraw(messages: readonly PulledMessage[]): void {
    const withdrawn = new Set(messages);
    this.messages.push(...this.messages.splice(0).filter((message) => !withdrawn.has(message)));
    const empty = this.messages.length === 0;
    this.#budget = { ...this.#budget, messages: this.#budget.messages + messages.length, empty };
  }

  add(messages: readonly PulledMessage[], bytes: number, deadline: number): void {
    this.messages.push(...messages);
    const left = messages[0]?.isolated ? 0 : this.#budget.messages - messages.length;
    this.#budget = {
      ...this.#budget,
      messages: left,
      bytes: this.#budget.bytes - bytes,
      empty: this.messages.length === 0,
      fillUntil: Math.min(this.#budget.fillUntil, deadline - this.leaseMs * (1 - LEASE_SHARE)),
    };
  }
}
