import { base36 } from '../lib/base36.ts';
import { type Random, randomId } from '../lib/random.ts';
import { sortable } from '../lib/sortable.ts';

/** Where a message was first appended. A retry or a dead letter keeps it, and is shown under it. */
export interface Origin {
  readonly id: string;
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly publishedAt: number;
  /** Deliveries before it was moved. */
  readonly attempts: number;
  /** In a broadcast group, the one member that it is for. */
  readonly member?: string | undefined;
}

/** A message as a batch stores it. */
export interface Envelope {
  /** Its place in the request that published it, which is part of its id. */
  readonly index: number;
  readonly body: Buffer;
  /** Published as bytes, not as text. */
  readonly binary: boolean;
  readonly key?: string | undefined;
  readonly tag?: string | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** The partition that its publisher asked for. */
  readonly partition?: number | undefined;
  /** It is not delivered from this time on. */
  readonly expiresAt?: number | undefined;
  /** Known only while it is published. A batch does not store it. */
  readonly deduplicationId?: string | undefined;
  readonly origin?: Origin | undefined;
  /** Set where several timers shared an append. Elsewhere the id follows from the segment's token and `index`. */
  readonly id?: string | undefined;
}

/** A message read back from the log. */
export interface LogMessage {
  readonly envelope: Envelope;
  readonly origin: Origin;
  /** In the partition that it was read from, which for a retry is the fail topic's. */
  readonly offset: number;
}

const TIMER_MARK = 'x';
const ID = /^([0-9a-z]{20,32})-([0-9a-z]{2})(?:-([0-9a-z]{1,2})-([0-9a-z]{1,9}))?$/;

/** Names one publish. It begins with the time, so ids sort roughly by publish time. */
export function publishToken(random: Random, time: number): string {
  return sortable(time) + randomId(random, 12);
}

/** Names one timer. It begins with the due time, so the timer can be found from the id of any of its messages. */
export function timerToken(dueAt: number, unique: string): string {
  return sortable(dueAt) + TIMER_MARK + unique;
}

/** `<token>-<index>`, and then `-<partition>-<slot>` unless it was scheduled, when those were not yet known. */
export function messageId(token: string, index: number, place?: { partition: number; slot: number }): string {
  return messageIds(token, place)(index);
}

/** As `messageId`, for the many messages of one batch. */
export function messageIds(token: string, place?: { partition: number; slot: number }): (index: number) => string {
  const head = `${token}-`;
  const tail = !place || token[9] === TIMER_MARK ? '' : `-${place.partition.toString(36)}-${place.slot.toString(36)}`;
  return (index) => head + base36(index).padStart(2, '0') + tail;
}

export interface ParsedId {
  readonly token: string;
  readonly index: number;
  /** Undefined for a scheduled message, whose token names its timer. */
  readonly place: { readonly partition: number; readonly slot: number } | undefined;
}

export function parseMessageId(id: string): ParsedId | undefined {
  const [, token, index = '', partition, slot = ''] = ID.exec(id) ?? [];
  if (!token || (token[9] === TIMER_MARK) !== (partition === undefined)) return undefined;
  const place =
    partition === undefined
      ? undefined
      : { partition: Number.parseInt(partition, 36), slot: Number.parseInt(slot, 36) };
  return { token, index: Number.parseInt(index, 36), place };
}

/**
 * What a pull needs to know to select a message. It is cached separately from the body, so that a long lookahead fits.
 */
export interface MessageMetadata {
  readonly offset: number;
  readonly slot: number;
  /** The decoded size of its whole batch, which must be loaded to deliver it. */
  readonly batchBytes: number;
  /** The message's key. Messages without a key share the empty key, which keeps them in partition order. */
  readonly orderingKey: string;
  readonly tag: string | undefined;
  /** Deliveries before it was moved to the fail topic. */
  readonly priorAttempts: number;
  readonly member: string | undefined;
  readonly responseBytes: number;
  /** Set if the scan was given a filter, which the message does not match. */
  readonly filteredOut?: true;
  readonly expiry: Expiry | undefined;
}

/** When a message expires, and the place under which that is recorded: where it was first appended. */
export interface Expiry extends Pick<Origin, 'partition' | 'offset'> {
  readonly at: number;
}

export function hasExpired({ expiry }: MessageMetadata, now: number): boolean {
  return expiry !== undefined && expiry.at <= now;
}
