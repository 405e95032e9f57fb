import * as z from 'zod';
import { invalidField } from '../../shared/contract/errors.ts';
import { FRAME_TYPE } from '../../shared/contract/frame.ts';
import { iamPrefix } from '../../shared/contract/iam.ts';
import type { Route } from '../../shared/contract/route.ts';
import type { Bytes } from '../../shared/contract/utf8.ts';
import { validate } from '../../shared/contract/validate.ts';
import { VERSION } from '../../shared/contract/version.ts';
import { Expiring } from '../expiring.ts';
import { unavailable } from '../failure.ts';
import { functionOption } from '../options.ts';
import { forwardAbort } from '../waiting.ts';
import { isLoopback } from './loopback.ts';
import { PollLimit } from './poll-limit.ts';
import { type Expected, ForeignResponseError, type ParsedResponse, parseResponse } from './response.ts';
import { iamRefusal, type Signer } from './signing.ts';
import type { HttpResponse, Transport } from './transport.ts';

type TokenProvider = () => string | undefined | Promise<string | undefined>;

export interface ConnectOptions {
  /** The queue's address, such as `http://127.0.0.1:4590`. */
  readonly url: string;
  /** An API key, or a function that is asked for the current bearer token before every request. */
  readonly key?: string | TokenProvider;
  /** In place of `key`: signs each request for IAM. See `headrace/aws`. */
  readonly signer?: Signer;
  /** Shown in the admin API beside this program's producers and consumers. */
  readonly application?: string;
  /** This program's version, such as its commit. The dead letters of its consumers show it. */
  readonly version?: string;
  /**
   * How long one request may take, not counting the wait of a long poll.
   * @default 35
   */
  readonly timeoutSeconds?: number;
}

const connectOptions = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: 'give an address such as http://127.0.0.1:4590' }),
  key: z.union([z.string(), functionOption<TokenProvider>()], 'give a string or a function').optional(),
  signer: functionOption<Signer>().optional(),
  application: z.string().max(200).optional(),
  version: z.string().max(200).optional(),
  timeoutSeconds: z.number().positive().max(3600).default(35),
});

export interface Call {
  readonly method: string;
  /** With its query string. */
  readonly path: string;
  readonly headers?: Record<string, string>;
  readonly body?: Bytes;
  /** How long the server was asked to wait. */
  readonly waitSeconds?: number;
  /** Shortens the connection's time-out. */
  readonly timeoutSeconds?: number;
  readonly expected: Expected & Pick<Route, 'access'>;
  /** Whether the response may come as a frame. */
  readonly acceptsFrame?: boolean;
  /** Set where someone waits for this one call. A wrong address then fails at once, and a change is not retried. */
  readonly interactive?: boolean;
  readonly signal?: AbortSignal;
}

const LABEL_CHARACTERS = 200;
const HEADER_TEXT = /^[\x20-\x7e\xa0-\xff]*$/;
/** How long an address at which Headrace has never answered may refuse requests before it counts as wrong. */
const WRONG_ADDRESS_AFTER_MS = 3000;

/**
 * Makes single requests. Every failure is a `HeadraceError`, except that an aborted call throws its signal's reason.
 *
 * A proxy's error page, redirect or truncated body is a retryable error. But until Headrace has responded once, a
 * redirect or a 4xx fails within seconds, because the `url` may be wrong.
 *
 * The SDK also adapts by itself if the network refuses compression or content types, cuts long polls short, or silently
 * drops idle connections.
 */
export class Connection {
  readonly transport: Transport;
  readonly host: string;
  readonly isLoopback: boolean;
  readonly pollLimit = new PollLimit();
  readonly #url: string;
  readonly #key: string | TokenProvider | undefined;
  readonly #signer: Signer | undefined;
  readonly #timeoutSeconds: number;
  readonly #headers: Record<string, string> = { 'headrace-client': `typescript/${VERSION}` };
  /** Set after a foreign response, since a proxy may refuse or relabel a content type that it does not know. */
  readonly #avoidsFrames = new Expiring<true>();
  #hasReachedQueue = false;
  #firstRefusalMs: number | undefined;

  constructor(options: ConnectOptions, transport: Transport) {
    const { url, key, signer, application, version, timeoutSeconds } = validate(connectOptions, options, 'options');
    if (key && signer) throw invalidField('signer', 'give a key or a signer, not both');
    const { origin, hostname, pathname } = new URL(url);
    this.transport = transport;
    this.host = hostname;
    this.isLoopback = isLoopback(hostname);
    this.#url = origin + pathname.replace(/\/+$/, '');
    this.#key = key;
    this.#signer = signer;
    this.#timeoutSeconds = timeoutSeconds;
    if (application) this.#headers['headrace-application'] = headerLabel(application);
    if (version) this.#headers['headrace-application-version'] = headerLabel(version);
  }

  async call<Answer>({ method, path, body, signal, ...call }: Call): Promise<Answer> {
    const seconds =
      Math.min(this.#timeoutSeconds, call.timeoutSeconds ?? this.#timeoutSeconds) + (call.waitSeconds ?? 0);
    const controller = new AbortController();
    const detach = forwardAbort(signal, controller);
    const timer = setTimeout(() => controller.abort(new Error(`no answer in ${seconds} s`)), seconds * 1000);
    const startedMs = performance.now();
    let parsed: ParsedResponse | undefined;
    try {
      const prefix = this.#signer && iamPrefix(call.expected);
      const url = this.#url + (prefix ?? '') + path;
      const signer = prefix ? this.#signer : undefined;
      const credentials = await unlessAborted(
        controller.signal,
        () => signer?.({ method, url, body }) ?? this.#bearer(),
      );
      const headers = { ...this.#headers, ...credentials, ...call.headers };
      if (body) headers['content-type'] ??= 'application/json';
      if (call.acceptsFrame && !this.#avoidsFrames.get()) headers.accept = FRAME_TYPE;
      const sentOnce = call.interactive && method !== 'GET';
      const response = await this.transport.exchange({
        method,
        url,
        headers,
        body,
        sentOnce,
        signal: controller.signal,
      });
      parsed = parseResponse(response, call.expected);
      if (!parsed) {
        const refusal = signer && iamRefusal(`${method} ${url.split('?')[0]}`, response);
        if (refusal) throw refusal;
        if (headers.accept) this.#avoidsFrames.set(true);
        throw new ForeignResponseError(url, response, this.#isFinal(response, call.interactive));
      }
      this.#hasReachedQueue = true;
      if ('error' in parsed) throw parsed.error;
      return parsed.result as Answer;
    } catch (error) {
      signal?.throwIfAborted();
      throw unavailable(`The request to ${this.#url} failed`, controller.signal.reason ?? error);
    } finally {
      clearTimeout(timer);
      detach();
      if (call.waitSeconds && !signal?.aborted) {
        const tookSeconds = (performance.now() - startedMs) / 1000;
        if (parsed) this.pollLimit.answered(tookSeconds);
        else this.pollLimit.failed(tookSeconds, call.waitSeconds);
      }
    }
  }

  /**
   * Whether a refusal that is not from Headrace should not be retried. Once Headrace has responded here, it is always
   * retried.
   */
  #isFinal({ status }: HttpResponse, interactive = false): boolean {
    if (interactive) return !this.#hasReachedQueue || status === 413;
    if (this.#hasReachedQueue || status >= 500 || status === 429 || status === 413) return false;
    this.#firstRefusalMs ??= performance.now();
    return performance.now() - this.#firstRefusalMs >= WRONG_ADDRESS_AFTER_MS;
  }

  async #bearer(): Promise<Record<string, string>> {
    const key = this.#key;
    const token = typeof key === 'function' ? await key() : key;
    // A key read from a file usually ends in a newline.
    const trimmed = token?.trim();
    if (!trimmed) return {};
    if (!HEADER_TEXT.test(trimmed)) throw invalidField('key', 'has a character that an HTTP header cannot carry');
    return { authorization: `Bearer ${trimmed}` };
  }
}

/** A token provider or a signer may never answer. */
function unlessAborted<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    work().then(resolve, reject);
  });
}

/** Percent-encodes what a header cannot carry, and drops whole characters that do not fit. */
function headerLabel(text: string): string {
  let label = '';
  for (const character of text.toWellFormed()) {
    const safe = /[ -$&-~]/.test(character) ? character : encodeURIComponent(character);
    if (label.length + safe.length > LABEL_CHARACTERS) break;
    label += safe;
  }
  return label;
}
