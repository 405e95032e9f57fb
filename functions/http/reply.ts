import { promisify } from 'node:util';
import { constants, gzip } from 'node:zlib';
import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2 } from 'aws-lambda';
import type { HeadraceError } from '../../shared/contract/errors.ts';
import { FRAME_TYPE, intoFrame, namesFrame } from '../../shared/contract/frame.ts';
import { type Route, statusOf } from '../../shared/contract/route.ts';

export type HttpResult = APIGatewayProxyStructuredResultV2;

const HEADERS = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };
/**
 * Bytes that leave AWS cost about ten times as much as the function's time to compress them, and API Gateway bills a
 * request and its response by the 512 KB. A smaller response hardly shrinks.
 */
const WORTH_COMPRESSING_CHARACTERS = 1024;
/** Base64 of up to this length fits a function's result. */
const FITTING_CHARACTERS = 5_000_000;
const ACCEPTS_GZIP = /(^|,)\s*gzip\s*(,|$|;\s*q=(1|0\.\d*[1-9]))/i;

const compress = promisify(gzip);

/** Builds the response in the format and encoding that the request's headers ask for. */
export async function reply(
  route: Route,
  response: unknown,
  asked: APIGatewayProxyEventV2['headers'],
): Promise<HttpResult> {
  if (!route.response) return { statusCode: statusOf(route), headers: HEADERS };
  const started = route.mayStartTask && (response as { task?: unknown }).task !== undefined;
  const [type, body] = represent(route, response, asked.accept);
  const result = { statusCode: started ? 202 : statusOf(route), headers: { ...HEADERS, 'content-type': type }, body };
  return compressed(result, asked);
}

/** Gzips a response if the request's headers allow that. */
export async function compressed(result: HttpResult, asked: APIGatewayProxyEventV2['headers']): Promise<HttpResult> {
  const { body = '' } = result;
  if (body.length < WORTH_COMPRESSING_CHARACTERS || !ACCEPTS_GZIP.test(asked['accept-encoding'] ?? '')) return result;
  const packed = await compress(body, { level: constants.Z_BEST_SPEED, chunkSize: body.length >> 1 });
  const encoded = packed.toString('base64');
  if (encoded.length > Math.max(body.length, FITTING_CHARACTERS)) return result;
  return {
    ...result,
    headers: { ...result.headers, 'content-encoding': 'gzip' },
    body: encoded,
    isBase64Encoded: true,
  };
}

function represent(route: Route, response: unknown, accept: string | undefined): [type: string, body: string] {
  if (route.mediaType) return [route.mediaType, response as string];
  if (route.framed === 'response' && namesFrame(accept))
    return [FRAME_TYPE, intoFrame(response as Parameters<typeof intoFrame>[0])];
  return ['application/json', JSON.stringify(response)];
}

export function problemResult(error: HeadraceError, more: Record<string, string> = {}): HttpResult {
  const headers: Record<string, string> = { ...HEADERS, ...more, 'content-type': 'application/problem+json' };
  if (error.retryable) headers['retry-after'] = `${Math.ceil(error.retryAfterSeconds ?? 1)}`;
  if (error.status === 401) headers['www-authenticate'] = 'Bearer';
  return { statusCode: error.status, headers, body: JSON.stringify(error.toProblem()) };
}
