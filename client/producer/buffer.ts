import type { HeadraceError } from '../../shared/contract/errors.ts';
import { limits } from '../../shared/contract/limits.ts';
import type { NewMessage } from '../../shared/contract/messages.ts';
import type { Encoded } from './encode.ts';
import type { ResolvedSendingOptions } from './options.ts';
import type { Sender } from './sender.ts';

/** An event that a buffered producer reports after `enqueue` has returned. `detail` describes it in a sentence. */
export type ProducerReport = { readonly detail: string } & (
  | {
      /** Sending or the disk failed, and will be tried again. Nothing is lost. */
      readonly type: 'stalled';
      readonly error: HeadraceError;
    }
  | {
      /**
       * The server will never take this message. A spool keeps it in `file`, which does not count towards `maxBytes`
       * and is never emptied.
       */
      readonly type: 'refused';
      readonly topic: string;
      readonly message: NewMessage;
      readonly error: HeadraceError;
      readonly file?: string;
    }
  | {
      /** The producer closed with these in memory. Those that were on their way may be stored. */
      readonly type: 'unsent';
      readonly topic: string;
      readonly messages: readonly NewMessage[];
    }
  | {
      /** Part of a spool file failed its checksum, as a record interrupted by a crash does, and was skipped. */
      readonly type: 'damaged';
      readonly file: string;
      readonly bytes: number;
    }
  | {
      /**
       * These messages are being sent again without the protection of their first idempotency key: after 24 hours,
       * after damage, or in parts.
       */
      readonly type: 'possibleDuplicates';
      readonly topic: string;
      readonly count: number;
    }
);

/** Where a buffered producer keeps messages until they are stored: memory, or a spool. */
export interface MessageBuffer {
  /** Messages accepted and not yet stored or refused. */
  readonly pending: number;
  /** Takes the message, or returns false if there is no room for it now. */
  offer(message: Encoded): boolean;
  /** Resolves once the accepted messages are durable, for a buffer in which accepting them is not enough. */
  committed(): Promise<void> | undefined;
  /** Resolves true once all that was taken so far is stored or refused, or false on an abort. */
  flush(signal?: AbortSignal): Promise<boolean>;
  /** Called after the sender was stopped. Rejects if messages are lost by closing. */
  close(): Promise<void>;
}

export interface BufferContext {
  readonly sending: ResolvedSendingOptions;
  readonly sender: Sender;
  report(report: ProducerReport): void;
  /** Called when room has been freed. */
  onRoom(): void;
}

/** Whether this failure affects only one topic. It is still retried: the topic may be created, or its quota raised. */
export function concernsTopic({ code, retryAfterSeconds }: HeadraceError): boolean {
  if (retryAfterSeconds !== undefined) return true;
  return code === 'topic_not_found' || code === 'forbidden' || code === 'quota_exceeded';
}

/** Shorter waits for a topic's rate limit are the normal way to keep to it. */
const STALLING_WAIT_SECONDS = 5;

export function isStall({ retryAfterSeconds = STALLING_WAIT_SECONDS }: HeadraceError): boolean {
  return retryAfterSeconds >= STALLING_WAIT_SECONDS;
}

export function stalled(error: HeadraceError): ProducerReport {
  return { type: 'stalled', error, detail: `Messages are kept and will be sent later: ${error.message}` };
}

export function refused(topic: string, json: string, error: HeadraceError, file?: string): ProducerReport {
  const detail = `A message for ${topic} was refused${file ? ` and set aside in ${file}` : ''}: ${error.message}`;
  return { type: 'refused', topic, message: JSON.parse(json), error, file, detail };
}

export function possibleDuplicates(topic: string, count: number, why: string): ProducerReport {
  return {
    type: 'possibleDuplicates',
    topic,
    count,
    detail: `${count} messages for ${topic} may be stored twice: ${why}`,
  };
}

/** Longer than any backoff and request, so that a key cannot expire between the check and the server. */
const WINDOW_MARGIN_MS = 120_000;

/** Returns a check to make before each repeat of a request. It reports once, when the key may have expired. */
export function watchWindow(context: BufferContext, topic: string, count: number, firstTriedMs: number): () => void {
  let reported = false;
  return () => {
    if (reported || Date.now() - firstTriedMs < limits.idempotencyWindowSeconds * 1000 - WINDOW_MARGIN_MS) return;
    reported = true;
    context.report(possibleDuplicates(topic, count, 'they were first sent longer ago than the idempotency window'));
  };
}
