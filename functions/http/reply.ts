import { promisify } from 'node:util';
import { constants, gzip } from 'node:zlib';
import type { HeadraceError } from '../../shared/contract/errors.ts';
import { FRAME_TYPE, intoFrame, namesFrame } from '../../shared/contract/frame.ts';
import { type Route, statusOf } from '../../shared/contract/route.ts';
import type { HttpEvent, HttpResult } from './payload.ts';

const HEADERS = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };
/**
 * Bytes that leave AWS cost about ten times as much as the function's time to compress them, and API Gateway bills a
 * request and its response by the 512 KB. A smaller response hardly shrinks.
 */
const WORTH_COMPRESSING_LENGTH = 1024;
/** Base64 of up to this length fits a function's result. */
const FITTING_CHARACTERS = 5_000_000;
const ACCEPTS_GZIP = /(^|,)\s*gzip\s*(,|$|;\s*q=(1|0\.\d*[1-9]))/i;

const compress = promisify(gzip);

/** Builds the response in the format and encoding that the request's headers ask for. */
export async function reply(
  route: Route,
  response: unknown,
  asked: HttpEvent['headers'],
  acceptsBytes = false,
): Promise<HttpResult> {
  if (!route.response) return { statusCode: statusOf(route), headers: HEADERS };
  const started = route.mayStartTask && (response as { task?: unknown }).task !== undefined;
  const [type, body] = represent(route, response, asked);
  const result = { statusCode: started ? 202 : statusOf(route), headers: { ...HEADERS, 'content-type': type }, body };
  return compressed(result, asked, acceptsBytes);
}

export function wantsFrame(route: Route, asked: HttpEvent['headers']): boolean {
  return route.framed === 'response' && namesFrame(asked.accept);
}

/** Gzips a response if the request's headers allow that. Its body is text, or the UTF-8 of text. */
export async function compressed(
  { body = '', ...result }: Omit<HttpResult, 'body'> & { readonly body?: string | Buffer | undefined },
  asked: HttpEvent['headers'],
  acceptsBytes = false,
): Promise<HttpResult> {
  if (body.length >= WORTH_COMPRESSING_LENGTH && ACCEPTS_GZIP.test(asked['accept-encoding'] ?? '')) {
    const packed = await compress(body, { level: constants.Z_BEST_SPEED, chunkSize: body.length >> 1 });
    const encoded = packed.toString('base64');
    const headers = { ...result.headers, 'content-encoding': 'gzip' };
    if (encoded.length <= Math.max(body.length, FITTING_CHARACTERS))
      return { ...result, headers, body: encoded, isBase64Encoded: true };
  }
  if (acceptsBytes && typeof body !== 'string') return { ...result, bodyBytes: body };
  return { ...result, body: body.toString() };
}

function represent(
  route: Route,
  response: unknown,
  asked: HttpEvent['headers'],
): [type: string, body: string | Buffer] {
  if (route.mediaType) return [route.mediaType, response as string];
  if (wantsFrame(route, asked)) return [FRAME_TYPE, intoFrame(response as Parameters<typeof intoFrame>[0])];
  return ['application/json', JSON.stringify(response)];
}

export function problemResult(error: HeadraceError, more: Record<string, string> = {}): HttpResult {
  const headers: Record<string, string> = { ...HEADERS, ...more, 'content-type': 'application/problem+json' };
  if (error.retryable) headers['retry-after'] = `${Math.ceil(error.retryAfterSeconds ?? 1)}`;
  if (error.status === 401) headers['www-authenticate'] = 'Bearer';
  return { statusCode: error.status, headers, body: JSON.stringify(error.toProblem()) };
}
