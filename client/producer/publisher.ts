import { HeadraceError, hasCode } from '../../shared/contract/errors.ts';
import type { PublishResult } from '../../shared/contract/messages.ts';
import { randomHex } from '../bytes.ts';
import { Expiring } from '../expiring.ts';
import { unavailable } from '../failure.ts';
import type { Connection } from '../http/connection.ts';
import { ForeignResponseError } from '../http/response.ts';
import { hasQueuedAt } from './encode.ts';
import { type Encoding, PLAIN_JSON, type PublishCall, type PublishRequest, publishCall } from './publish-call.ts';

/** The final outcome of a request, after any retries. */
export type PublishOutcome =
  | { readonly type: 'stored'; readonly results: readonly PublishResult[] }
  /** The server will never take the message at `index`, and has stored none of the others. */
  | { readonly type: 'refused'; readonly index: number; readonly error: HeadraceError }
  /** The idempotency key was used for other messages. */
  | { readonly type: 'conflict'; readonly error: HeadraceError }
  /** An earlier attempt may have been stored. Only a 413 is `certain`: a reset may have been a lost response. */
  | { readonly type: 'tooLarge'; readonly error: HeadraceError; readonly certain: boolean };

export interface Retrying {
  readonly signal: AbortSignal;
  /** Waits for the next attempt, or throws `error` if there is to be none. */
  backOff(error: HeadraceError, failures: number): Promise<void>;
}

/** Proxies allow more than this unless told otherwise, so only a 413 shows that a smaller request is too large. */
const SMALL_BODY_BYTES = 64 * 1024;
/** How often a request must fail, while an empty one passes, to count as too large. Splitting is harmless; refusing is not. */
const FAILURES_FOR_SIZE = { batch: { certain: 1, reset: 2 }, single: { certain: 3, reset: 5 } };
/** How proxies refuse a content type or encoding. */
const ENCODING_STATUSES = [400, 403, 406, 415, 501];
const POSITION = /^messages\[(\d+)\]\.?:? ?/;

/** Sends one request until it has an outcome, and learns which sizes and encodings the network lets through. */
export class Publisher {
  readonly #connection: Connection;
  readonly #preferred: Encoding;
  readonly #counts: { requests: number; sentBytes: number };
  readonly #needsPlainJson = new Expiring<true>();
  readonly #sizeLimit = new Expiring<{ bytes: number; outcome: PublishOutcome }>();

  constructor(connection: Connection, compress: boolean | undefined, counts: { requests: number; sentBytes: number }) {
    this.#connection = connection;
    this.#preferred = { frames: true, gzip: compress ?? !connection.isLoopback };
    this.#counts = counts;
  }

  /** Unless told to `insist`, it does not send a batch as large as one that was too large a short while ago. */
  async publish(request: PublishRequest, { signal, backOff }: Retrying, insist: boolean): Promise<PublishOutcome> {
    const single = request.messages.length === 1;
    let call = await this.#prepare(request);
    const limit = this.#sizeLimit.get();
    if (limit && call.body.length >= limit.bytes && !single && !insist) return limit.outcome;
    let sizeFailures = 0;
    for (let failures = 1; ; ) {
      const { result: error, bytes } = await this.#attempt(request, call, signal);
      if (!(error instanceof HeadraceError)) return { type: 'stored', results: error };
      const decided = serverDecision(error, request.messages.length);
      if (decided) return decided;
      const certain = error instanceof ForeignResponseError && error.httpStatus === 413;
      const suspect = certain || (bytes >= SMALL_BODY_BYTES && isReset(error));
      sizeFailures = suspect && (await this.#passesWhenEmpty(request.topic, signal)) ? sizeFailures + 1 : 0;
      if (sizeFailures >= FAILURES_FOR_SIZE[single ? 'single' : 'batch'][certain ? 'certain' : 'reset']) {
        const outcome = { type: 'tooLarge', error: tooLarge(bytes, error), certain } as const;
        const known = this.#sizeLimit.get()?.bytes ?? Number.POSITIVE_INFINITY;
        if (bytes < known) this.#sizeLimit.set({ bytes: Math.max(SMALL_BODY_BYTES, bytes), outcome });
        return outcome;
      }
      if (single && sizeFailures > 0 && this.#needsPlainJson.get()) {
        // Compressed, the message might fit.
        this.#needsPlainJson.set(undefined);
        call = await this.#prepare(request);
      }
      try {
        await backOff(error, failures);
      } catch (thrown) {
        // With no retries left, one 413 has to do.
        if (certain && sizeFailures > 0) return { type: 'tooLarge', error: tooLarge(bytes, error), certain };
        throw thrown;
      }
      if (error.retryAfterSeconds === undefined) failures++;
      // Its `sentAt` is out of date.
      if (request.messages.some(hasQueuedAt)) call = await this.#prepare(request);
    }
  }

  #prepare(request: PublishRequest): Promise<PublishCall> {
    return publishCall(request, this.#needsPlainJson.get() ? PLAIN_JSON : this.#preferred, this.#connection.transport);
  }

  /** Makes the call, and makes it again as plain JSON if its encoding may be what failed. */
  async #attempt(
    request: PublishRequest,
    call: PublishCall,
    signal: AbortSignal,
  ): Promise<{ result: PublishResult[] | HeadraceError; bytes: number }> {
    let bytes = call.body.length;
    let result = await this.#send(call, request.messages.length, signal);
    if (result instanceof HeadraceError && !call.isPlainJson && mayConcernEncoding(result)) {
      const plain = await publishCall(request, PLAIN_JSON, this.#connection.transport);
      bytes = plain.body.length;
      result = await this.#send(plain, request.messages.length, signal);
      if (Array.isArray(result)) this.#needsPlainJson.set(true);
    }
    if (Array.isArray(result) && bytes >= (this.#sizeLimit.get()?.bytes ?? 0)) this.#sizeLimit.set(undefined);
    return { result, bytes };
  }

  async #send(call: PublishCall, count: number, signal: AbortSignal): Promise<PublishResult[] | HeadraceError> {
    signal.throwIfAborted();
    this.#counts.requests++;
    this.#counts.sentBytes += call.body.length;
    try {
      const { results } = await this.#connection.call<{ results: PublishResult[] }>({ ...call, signal });
      if (results.length === count && results.every(({ id }) => typeof id === 'string')) return results;
      throw new Error('the answer does not list the messages');
    } catch (thrown) {
      signal.throwIfAborted();
      return unavailable('The publish failed', thrown);
    }
  }

  /** Tells a limit on size from an outage. The server refuses a publish of no messages, which shows that it arrived. */
  async #passesWhenEmpty(topic: string, signal: AbortSignal): Promise<boolean> {
    const request = { topic, messages: [], idempotencyKey: randomHex(16) };
    const result = await this.#send(await publishCall(request, PLAIN_JSON, this.#connection.transport), 0, signal);
    return !(result instanceof ForeignResponseError || (result instanceof HeadraceError && result.retryable));
  }
}

/** Nothing, if the fault lies with the key, the topic, the network or the moment. */
function serverDecision(error: HeadraceError, count: number): PublishOutcome | undefined {
  if (error instanceof ForeignResponseError) return undefined;
  if (![400, 409, 413].includes(error.status) || error.code === 'quota_exceeded') return undefined;
  if (error.code === 'idempotency_conflict') return { type: 'conflict', error };
  const index = Number(POSITION.exec(error.field ?? '')?.[1]);
  if (index < count) return { type: 'refused', index, error: withoutPosition(error) };
  return error.status === 413 ? { type: 'tooLarge', error, certain: true } : undefined;
}

/** The caller gave one message, so its place in a batch means nothing to them. */
function withoutPosition({ code, message, field, status }: HeadraceError): HeadraceError {
  return new HeadraceError(code, message.replace(POSITION, ''), {
    status,
    field: field?.replace(POSITION, '') || undefined,
  });
}

/** The SDK sends only well-formed bodies. If the server cannot read one, a proxy has changed it or its headers. */
function mayConcernEncoding(error: HeadraceError): boolean {
  if (error instanceof ForeignResponseError) return ENCODING_STATUSES.includes(error.httpStatus);
  if (error.code === 'invalid_request') return error.message.startsWith('body:');
  return hasCode(error, 'invalid_json', 'unsupported_encoding');
}

/** A proxy that refuses a body often closes the connection before its 413 can be read. `fetch` hides the reason. */
function isReset({ cause }: HeadraceError): boolean {
  const { code, name } = (cause ?? {}) as { code?: string; name?: string };
  return code === 'ECONNRESET' || code === 'EPIPE' || name === 'TypeError';
}

function tooLarge(bytes: number, cause: HeadraceError): HeadraceError {
  const detail = `A request of ${bytes} bytes does not get through to the queue, though smaller ones do. Raise the size limit of the proxy in between. ${cause.message}`;
  return new HeadraceError('request_too_large', detail, { cause });
}
