import type { PulledMessage, ServedSettings } from '../../shared/contract/delivery.ts';
import type { Outcome } from './delivery.ts';
import { settingsFor, type TopicSettings } from './options.ts';
import type { ConsumerSession } from './session.ts';
import type { Settlement, Settler } from './settler.ts';

/**
 * A leased message. It is waiting, then running, and is held until it has an outcome or its lease is lost. Times are
 * of this process's monotonic clock, since the server's need not agree with any clock here.
 */
export interface HeldMessage {
  readonly wire: PulledMessage;
  /** In an ordered subscription: its topic and key, or its topic and partition if it has no key. */
  readonly orderingKey: string | undefined;
  /** Counts the messages that this consumer received. */
  readonly sequence: number;
  readonly pull: number;
  /** Its pull, or the one before, brought a whole `pullBatchSize`. */
  readonly backlogged: boolean;
  readonly receivedMs: number;
  renewedMs: number;
  /** Whether the queue has been told that a handler took it. */
  startReported?: boolean;
  settlement: Settlement | undefined;
  /** Set while a handler has it. */
  onLost: (() => void) | undefined;
}

interface Arrival {
  /** How many of a topic's messages to keep. A pull has one size for all topics. */
  readonly limitOf: (topic: string) => number;
  readonly backlogged: boolean;
  /** When its leases are taken to have begun. */
  readonly renewedMs: number;
}

const PREFETCH_BYTES = 32 * 1024 * 1024;

/** The messages that a consumer holds, and the settings of the subscriptions they came from. */
export class Inbox {
  readonly held = new Set<HeldMessage>();
  /** By topic, oldest first. */
  readonly waiting = new Map<string, Set<HeldMessage>>();
  readonly settings = new Map<string, TopicSettings>();
  /** A message that may kill the process. Nothing more is pulled while it is held. */
  isolated: HeldMessage | undefined;
  /** Counts the settled messages that had a place under `maxInFlightPerKey`. */
  freedPlaces = 0;
  /** The subscriptions differ in priority, so they share their handlers and their pulls. */
  hasPriorities = false;
  /** The topics of the last pull that brought messages. */
  recentTopics: readonly string[] = [];
  readonly #member: ConsumerSession;
  readonly #settler: Settler;
  #waitingBytes = 0;
  #received = 0;
  #pulls = 0;
  #refreshedAt: string | undefined;

  constructor(member: ConsumerSession, settler: Settler) {
    this.#member = member;
    this.#settler = settler;
  }

  get waitingCount(): number {
    return [...this.waiting.values()].reduce((sum, queue) => sum + queue.size, 0);
  }

  settingsOf(topic?: string): TopicSettings {
    return this.settings.get(topic ?? '') ?? settingsFor(this.#member.options);
  }

  /** Whether at most half of a full pull of the topic is waiting, and the prefetch size limit is not reached. */
  hasRoomFor(topic: string, pullBatchSize = this.settingsOf(topic).pullBatchSize): boolean {
    const waiting = this.waiting.get(topic)?.size ?? 0;
    return !this.isolated && this.#waitingBytes < PREFETCH_BYTES && waiting <= pullBatchSize / 2;
  }

  /** Takes on the settings in a response. If an owner has refreshed the group, it gives back what is waiting. */
  follow({ subscriptions, refreshedAt }: ServedSettings): void {
    const { options } = this.#member;
    this.settings.clear();
    for (const served of subscriptions) {
      if (options.topics?.includes(served.topic) ?? true) this.settings.set(served.topic, settingsFor(options, served));
    }
    this.hasPriorities = new Set([...this.settings.values()].map(({ priority }) => priority)).size > 1;
    if (refreshedAt !== this.#refreshedAt) this.releaseWaiting();
    this.#refreshedAt = refreshedAt;
  }

  /** Keeps a pull's messages, and releases those beyond a topic's limit. */
  receive(messages: readonly PulledMessage[], { limitOf, backlogged, renewedMs }: Arrival): void {
    const pull = this.#pulls++;
    const receivedMs = performance.now();
    const room = new Map<string, number>();
    const surplus: HeldMessage[] = [];
    for (const wire of messages) {
      const orderingKey = this.settingsOf(wire.topic).ordered
        ? `${wire.topic} ${wire.key === undefined ? wire.partition : `=${wire.key}`}`
        : undefined;
      const message: HeldMessage = {
        wire,
        orderingKey,
        sequence: this.#received++,
        pull,
        backlogged,
        renewedMs,
        receivedMs,
        settlement: undefined,
        onLost: undefined,
      };
      const left = room.get(wire.topic) ?? limitOf(wire.topic);
      room.set(wire.topic, left - 1);
      this.held.add(message);
      this.waiting.set(wire.topic, (this.waiting.get(wire.topic) ?? new Set<HeldMessage>()).add(message));
      this.#waitingBytes += sizeOf(message);
      // A second isolated message would be blamed for the first.
      if (left <= 0 || (wire.isolated && this.isolated)) surplus.push(message);
      else if (wire.isolated) this.isolated = message;
    }
    if (room.size > 0) this.recentTopics = [...room.keys()];
    for (const message of surplus) this.settle(message, { verb: 'release' });
  }

  stopWaiting(message: HeldMessage): void {
    if (this.waiting.get(message.wire.topic)?.delete(message)) this.#waitingBytes -= sizeOf(message);
  }

  /** Gives a message its outcome, unless it has one or is no longer held. */
  settle(message: HeldMessage, outcome: Outcome): void {
    if (!this.held.has(message)) return;
    this.#forget(message);
    // Only a dead letter keeps an error, and `needsStart` marks a last attempt. Nacks with none share requests more often.
    const sent = outcome.verb === 'nack' && !message.wire.needsStart ? { ...outcome, error: undefined } : outcome;
    message.settlement = this.#settler.add(message.wire.receipt, sent);
    if (message.wire.key && this.settings.get(message.wire.topic)?.maxInFlightPerKey) this.freedPlaces++;
    // Until its outcome is recorded, a crash would make a dead letter of it.
    if (message.startReported) this.#settler.sendSoon();
    if (outcome.verb === 'ack') return;
    // When a message is nacked or released, the server also takes back the later ones with its key, so they must not
    // run here.
    for (const later of this.#followers(message)) {
      this.#forget(later);
      if (outcome.verb === 'reject') this.#settler.add(later.wire.receipt, { verb: 'release' });
    }
  }

  /** Drops a message whose receipt is stale, and those that must not overtake it. */
  lose(message: HeldMessage): void {
    if (!this.held.has(message)) return;
    for (const lost of [message, ...this.#followers(message)]) {
      this.#forget(lost);
      lost.onLost?.();
    }
  }

  releaseWaiting(): void {
    for (const queue of this.waiting.values()) for (const message of queue) this.settle(message, { verb: 'release' });
  }

  #followers({ orderingKey, pull, sequence }: HeldMessage): HeldMessage[] {
    if (orderingKey === undefined) return [];
    return [...this.held].filter(
      (other) => other.orderingKey === orderingKey && other.pull === pull && other.sequence > sequence,
    );
  }

  #forget(message: HeldMessage): void {
    this.stopWaiting(message);
    this.held.delete(message);
    // The pull's response outlives its messages, and each garbage collection would copy their bodies.
    message.wire.body = undefined;
    if (this.isolated === message) this.isolated = undefined;
  }
}

function sizeOf({ wire }: HeldMessage): number {
  return (wire.body ?? wire.bodyBase64 ?? '').length;
}
