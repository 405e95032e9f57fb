import * as z from 'zod';
import { type ErrorCode, HeadraceError, problem } from '../../shared/contract/errors.ts';
import { fromFrame, namesFrame } from '../../shared/contract/frame.ts';
import type { Route } from '../../shared/contract/route.ts';
import { fromUtf8 } from '../../shared/contract/utf8.ts';
import type { HttpResponse } from './transport.ts';

/** What a route returns when it succeeds. */
export type Expected = Pick<Route, 'response' | 'mediaType'>;

export type ParsedResponse = { readonly result: unknown } | { readonly error: HeadraceError };

/** Returns nothing unless the response is Headrace's own, and whole. */
export function parseResponse(response: HttpResponse, expected: Expected): ParsedResponse | undefined {
  const { status, contentType, bytes } = response;
  try {
    if (status < 200 || status > 299) {
      const { type, code, detail, field, rule, retryAfterSeconds } = problem.parse(JSON.parse(fromUtf8(bytes)));
      if (!type.startsWith('urn:headrace:')) return undefined;
      return { error: new HeadraceError(code as ErrorCode, detail, { status, field, rule, retryAfterSeconds }) };
    }
    if (!expected.response) return status === 204 ? { result: undefined } : undefined;
    if (expected.mediaType)
      return essence(contentType) === essence(expected.mediaType) ? { result: fromUtf8(bytes) } : undefined;
    if (namesFrame(contentType)) return { result: fromFrame(bytes, JSON.parse) };
    const result = JSON.parse(fromUtf8(bytes));
    return resembles(result, expected.response) ? { result } : undefined;
  } catch {
    return undefined;
  }
}

function essence(mediaType = ''): string | undefined {
  return mediaType.split(';')[0]?.trim().toLowerCase();
}

const requiredFields = new WeakMap<z.ZodType, readonly string[]>();

/** Half of the required fields are enough, since a server of another release may lack a few. */
function resembles(result: unknown, schema: z.ZodType): boolean {
  if (typeof result !== 'object' || result === null) return false;
  if (!(schema instanceof z.ZodObject)) return true;
  let required = requiredFields.get(schema);
  if (!required) {
    required = Object.keys(schema.shape).filter((name) => !schema.shape[name].safeParse(undefined).success);
    requiredFields.set(schema, required);
  }
  return required.filter((name) => name in result).length * 2 >= required.length;
}

const CODES_BY_STATUS: Record<number, ErrorCode> = {
  401: 'unauthenticated',
  403: 'forbidden',
  404: 'route_not_found',
  413: 'request_too_large',
  429: 'throttled',
};

/**
 * Something in front of the queue answered: a proxy, API Gateway, a captive portal or another program altogether.
 * That says nothing of the topic, the group, the key or the messages, nor of whether the request reached the queue.
 */
export class ForeignResponseError extends HeadraceError {
  /** The status as it was received. `status` is the one that decides whether to retry. */
  readonly httpStatus: number;

  /** With `final`, a redirect or a 4xx is not retryable. Otherwise every status is. */
  constructor(url: string, { status, contentType, proxy }: HttpResponse, final: boolean) {
    const keepsStatus = status === 429 || status >= 500 || (final && (status < 200 || status > 299) && status !== 408);
    // A 413 keeps its code even when it is retryable, so that the caller can send less.
    const code =
      (keepsStatus && status < 500) || status === 413 ? (CODES_BY_STATUS[status] ?? 'invalid_request') : 'unavailable';
    const what = `${status}${contentType ? ` (${essence(contentType)?.slice(0, 80)})` : ''}`;
    const detail = `${url} answered ${what}${proxy ? ` through the proxy ${proxy}` : ''}${adviceFor(status)}`;
    super(code, detail, { status: keepsStatus ? status : 503 });
    this.httpStatus = status;
  }
}

function adviceFor(status: number): string {
  if (status >= 500 || status === 408 || status === 429) return '';
  if (status === 407) return "; give the proxy's user name and password in its URL";
  if (status === 413) return '; a proxy or gateway limits the size of requests';
  return ', which is not a response of Headrace; check the address and the key, and any proxy in between';
}
