import * as z from 'zod';
import { type Rule, rule } from './rules.ts';

export const statuses = {
  invalid_request: 400,
  invalid_json: 400,
  invalid_receipt: 400,
  unauthenticated: 401,
  forbidden: 403,
  address_refused: 403,
  topic_closed: 403,
  not_found: 404,
  route_not_found: 404,
  topic_not_found: 404,
  partition_not_found: 404,
  group_not_found: 404,
  subscription_not_found: 404,
  method_not_allowed: 405,
  conflict: 409,
  already_exists: 409,
  in_use: 409,
  declared_in_code: 409,
  idempotency_conflict: 409,
  partition_read_only: 409,
  limit_reached: 409,
  quota_exceeded: 409,
  message_too_large: 413,
  request_too_large: 413,
  unsupported_encoding: 415,
  throttled: 429,
  internal: 500,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof statuses;

export const problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.string().describe('Stable: programs may rely on it.'),
    detail: z.string(),
    retryable: z.boolean().describe('Whether the same request may succeed later.'),
    retryAfterSeconds: z.number().optional().describe("On a 429 from a topic's rate limit: when to publish again."),
    field: z.string().optional().describe('The path of the field at fault, such as `messages[2].body`.'),
    rule: rule.optional().describe('The rule that `field` broke, for a client that words its own errors.'),
  })
  .meta({ id: 'Problem' });
export type Problem = z.infer<typeof problem>;

/** Every failure that Headrace reports, on the server and in the SDK. */
export class HeadraceError extends Error {
  override readonly name = 'HeadraceError';
  readonly code: ErrorCode;
  readonly status: number;
  /** Whether the same request may succeed later. */
  readonly retryable: boolean;
  readonly field: string | undefined;
  /** The rule that `field` broke, if it is a common one such as a maximum. */
  readonly rule: Rule | undefined;
  /** Set if a topic's rate limit refused a publish: when to send it again. */
  readonly retryAfterSeconds?: number | undefined;

  constructor(
    code: ErrorCode,
    detail: string,
    options: { field?: string; rule?: Rule; status?: number; retryAfterSeconds?: number; cause?: unknown } = {},
  ) {
    super(detail, { cause: options.cause });
    this.code = code;
    this.status = options.status ?? statuses[code];
    this.retryable = this.status === 429 || this.status >= 500;
    this.field = options.field;
    this.rule = options.rule;
    this.retryAfterSeconds = options.retryAfterSeconds;
  }

  /** The error as an RFC 9457 document. */
  toProblem(): Problem {
    const { code, status, retryable, field, rule, retryAfterSeconds } = this;
    const title = code.replaceAll('_', ' ');
    return {
      type: `urn:headrace:error:${code}`,
      title,
      status,
      code,
      detail: this.message,
      retryable,
      retryAfterSeconds,
      field,
      rule,
    };
  }
}

export function invalidField(field: string, fix: string): HeadraceError {
  return new HeadraceError('invalid_request', `${field}: ${fix}`, { field });
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is HeadraceError {
  return error instanceof HeadraceError && codes.includes(error.code);
}
