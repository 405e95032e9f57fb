import { bestEffort, type Context } from '../context/context.ts';
import type { PulledMessage, PullRequest } from '../contract/delivery.ts';
import type { PushTarget } from '../contract/groups.ts';
import { limits } from '../contract/limits.ts';
import { measureLag } from '../delivery/cursor/lag.ts';
import { chunks } from '../lib/collections.ts';
import { activeSubscriptions, type GroupRecord } from '../model/records.ts';
import { groups } from '../storage/catalog.ts';
import { CATALOG_CACHE_MS } from '../storage/collection.ts';
import type { PushProgress, TargetHealth } from '../storage/push.ts';
import { callTarget } from './call-target.ts';
import type { MemberRequests } from './member-requests.ts';
import { burstSize, rateLimitedUntil, secondsToNextPull } from './rate-limit.ts';
import { countThatFit } from './request-body.ts';
import { SKEW_MS } from './runner-lease.ts';
import {
  chooseProbe,
  firstOfEachKey,
  isLastAttempt,
  outcomesOf,
  receiptsOf,
  settleBatch,
  settleByResult,
} from './settle-batch.ts';
import {
  afterFailure,
  afterSuccess,
  backedOffUntil,
  chargeFor,
  type FailedCall,
  healthOf,
  knownToFail,
} from './target-health.ts';

const MEMBER = 'push';
/** A message's lease outlasts its call by this, for settling it. */
const SETTLE_SECONDS = 15;
/** The first probe is chosen among this many messages besides the culprits, and each later one among twice as many. */
const PROBE_CHOICE = 8;
/**
 * A message that expires between its pull and its call is still sent for this long. The oldest messages of a backlog
 * are always about to expire, so with no grace every batch could be given back.
 */
const EXPIRY_GRACE_MS = 1000;

/** What a pull found. `all` is as many messages as it asked for. */
export interface DispatchResult {
  readonly found: 'none' | 'some' | 'all';
  /** Set if messages were left on purpose, for a batch to fill or a subscription's rate limit: when to pull again. */
  readonly waitSeconds?: number | undefined;
}

/** What was decided before a pull. */
interface SendPlan {
  readonly health: TargetHealth;
  /** Messages in one call. */
  readonly size: number;
  readonly leaseSeconds: number;
  readonly mayCall: () => boolean;
}

/** Delivers a group's messages to its target: pulls, calls the target, and acks or nacks by the response. */
export class PushDispatcher {
  readonly #context: Context;
  readonly #requests: MemberRequests;
  readonly #calls = new Set<Promise<unknown>>();
  #health: TargetHealth | undefined;
  #lastSend: PushProgress['lastSend'];
  /** The call in flight must stay the only one. */
  #exclusive = false;
  /** This many messages are sent one at a time, to find which message of a failed batch caused the failure. */
  #singly = 0;
  #hasPulled = false;
  /** Aborted, and replaced, whenever a call ends. */
  #ended = new AbortController();
  /** When a call last ended. */
  settledAt = 0;

  constructor(context: Context, requests: MemberRequests, { health, lastSend }: PushProgress) {
    this.#context = context;
    this.#requests = requests;
    this.#health = health;
    this.#lastSend = lastSend;
  }

  get progress(): PushProgress {
    return { health: this.#health, lastSend: this.#lastSend };
  }

  get isBusy(): boolean {
    return this.#calls.size > 0;
  }

  get callEnded(): AbortSignal {
    return this.#ended.signal;
  }

  async finish(): Promise<void> {
    await Promise.all(this.#calls);
  }

  /** When the backoff and the rate limit next allow a call. */
  readyAt(target: PushTarget): number {
    return Math.max(backedOffUntil(healthOf(this.#health, target)), rateLimitedUntil(this.#lastSend, target));
  }

  hasRoom(target: PushTarget): boolean {
    const alone = this.#exclusive || healthOf(this.#health, target).level > 0;
    return this.#calls.size < (alone ? 1 : target.concurrency);
  }

  /** Pulls what there is room for and starts its calls, if `mayCall` still agrees by then. */
  async dispatch(group: GroupRecord, target: PushTarget, mayCall: () => boolean): Promise<DispatchResult> {
    // With no subscriptions, a pull would reload the group, and could return ordered messages that this code treats as
    // unordered.
    if (activeSubscriptions(group).length === 0) return { found: 'none' };
    this.#health = healthOf(this.#health, target);
    const { level, culprits } = this.#health;
    const size = this.#singly > 0 ? 1 : target.batchSize;
    // A key's messages must stay in one batch, which they do if a pull is not split.
    const batches = group.subscriptions.some(({ ordered }) => ordered) ? 1 : target.concurrency - this.#calls.size;
    const wanted =
      level > 0 ? culprits.length + PROBE_CHOICE * 2 ** (level - 1) : Math.min(size * batches, burstSize(target));
    const request: PullRequest = {
      consumer: MEMBER,
      max: Math.min(wanted, limits.batchMessages),
      waitSeconds: 0,
      leaseSeconds: target.timeoutSeconds + SETTLE_SECONDS,
      // A probe does not wait for a batch.
      batchWindow: level > 0 ? undefined : { messages: Math.min(size, wanted) },
      wakeups: this.#hasPulled ? undefined : 'woken',
    };
    this.#hasPulled = true;
    const health = this.#health;
    const { messages, batchReadyInSeconds, retryAfterSeconds } = await this.#requests.pull(
      this.#context,
      group,
      request,
      {
        application: 'headrace',
      },
    );
    const limitedSeconds = retryAfterSeconds && secondsToNextPull(group, retryAfterSeconds);
    if (messages.length === 0) return { found: 'none', waitSeconds: limitedSeconds ?? batchReadyInSeconds };
    await this.#send(group, target, messages, { health, size, leaseSeconds: request.leaseSeconds, mayCall });
    return messages.length < request.max ? { found: 'some', waitSeconds: limitedSeconds } : { found: 'all' };
  }

  /** Starts the calls for a pull's messages, and releases those that cannot be sent. */
  async #send(
    group: GroupRecord,
    target: PushTarget,
    pulled: readonly PulledMessage[],
    { health, size, leaseSeconds, mayCall }: SendPlan,
  ): Promise<void> {
    const context = this.#context;
    const { extend } = this.#requests;
    let messages = pulled;
    const isolated = messages.some((message) => message.isolated);
    if (isolated && this.isBusy) {
      await this.finish();
      if ((await extend(context, group, { receipts: receiptsOf(messages), leaseSeconds })).length > 0) return;
    }
    let probe: FailedCall['probe'];
    if (health.level > 0) {
      context.logEvent('push probed its target');
      const chosen = chooseProbe(group, messages, knownToFail(health));
      await settleBatch(context, this.#requests, group, {
        released: messages.filter((message) => message !== chosen.message),
      });
      [messages, probe] = [[chosen.message], chosen.probe];
    }
    const fitting = countThatFit(group, target, messages);
    await settleBatch(context, this.#requests, group, { released: messages.slice(fitting) });
    messages = messages.slice(0, fitting);
    const latest = await bestEffort(context, 'reading a group', () => this.#confirmGroup(group, messages));
    // Nothing may be awaited between this check and the calls, or the leases could expire in between.
    const now = context.clock.now();
    const hasTime = messages.every(
      ({ leaseExpiresAt }) => Date.parse(leaseExpiresAt) > now + target.timeoutSeconds * 1000,
    );
    const isStale = messages.some(({ expiresAt }) => expiresAt && Date.parse(expiresAt) + EXPIRY_GRACE_MS <= now);
    if (!latest || !mayCall() || !hasTime || isStale || this.readyAt(target) > now) {
      await settleBatch(context, this.#requests, group, { released: messages });
      return;
    }
    // A secret may have been rotated during the pull.
    const signing = { ...group, signingSecrets: latest.signingSecrets };
    this.#exclusive = isolated;
    this.#lastSend = { at: now, messages: messages.length };
    this.#singly = Math.max(0, this.#singly - messages.length);
    for (const batch of chunks(messages, size)) this.#start(() => this.#deliver(signing, target, batch, probe));
  }

  /**
   * The group as it was after these messages were published, or undefined if it had been deleted by then. So a target
   * never gets a message that was published for a later group of the same name. A backlog needs no extra read.
   */
  async #confirmGroup({ id, name }: GroupRecord, messages: readonly PulledMessage[]): Promise<GroupRecord | undefined> {
    const newest = Math.max(...messages.map(({ publishedAt }) => Date.parse(publishedAt)));
    const maxAgeMs = Math.min(CATALOG_CACHE_MS, this.#context.clock.now() - newest - SKEW_MS);
    const latest = await groups.cached(this.#context, name, maxAgeMs);
    return latest?.id === id && !latest.deleting ? latest : undefined;
  }

  /** If settling fails, the messages come again when their leases run out. */
  #start(delivery: () => Promise<void>): void {
    const call = bestEffort(this.#context, 'settling a push', delivery).then(() => {
      this.#calls.delete(call);
      this.settledAt = this.#context.clock.now();
      this.#ended.abort();
      this.#ended = new AbortController();
    });
    this.#calls.add(call);
  }

  async #deliver(
    group: GroupRecord,
    target: PushTarget,
    batch: readonly PulledMessage[],
    probe: FailedCall['probe'],
  ): Promise<void> {
    const context = this.#context;
    const ids = batch.map(({ id }) => id);
    const { doubted } = healthOf(this.#health, target);
    const outcome = await callTarget(context, group, target, batch);
    if ('failed' in outcome) {
      this.#learn(target, (health) => afterSuccess(health, { ids, doubted }, context.clock.now()));
      return settleByResult(context, this.#requests, group, batch, outcome);
    }
    if (context.stopping.aborted) return settleBatch(context, this.#requests, group, { released: batch });

    const lone = batch.length === 1 && this.#calls.size === 1 && (await this.#holdsOneMessage(group));
    const call = { ids, leadingIds: firstOfEachKey(group, batch).map(({ id }) => id), probe, lone };
    const before = this.#learn(target, (health) => afterFailure(health, outcome, call, context.clock.now()));
    const charge = before ? chargeFor(before, outcome, call) : 'none';
    const outcomes = outcomesOf(group, batch, (message) =>
      charge === 'all' || (charge === 'spareLast' && !isLastAttempt(group, message)) ? 'nacked' : 'released',
    );
    if (outcome.mayBeMessageFault && batch.length > 1 && batch.some((message) => isLastAttempt(group, message))) {
      this.#singly = Math.max(this.#singly, batch.length);
    }
    const delaySeconds = outcome.retryAfterMs && outcome.retryAfterMs / 1000;
    return settleBatch(context, this.#requests, group, outcomes, {
      reason: outcome.detail,
      error: outcome.error,
      delaySeconds,
    });
  }

  async #holdsOneMessage(group: GroupRecord): Promise<boolean> {
    return (await bestEffort(this.#context, 'measuring lag', () => measureLag(this.#context, group)))?.lag === 1;
  }

  /** Returns the health as it was, or undefined if the call was to a target that has been replaced since. */
  #learn(target: PushTarget, edit: (health: TargetHealth) => TargetHealth): TargetHealth | undefined {
    const before = healthOf(this.#health, target);
    if (before !== this.#health) return undefined;
    this.#health = edit(before);
    return before;
  }
}
