/**
 * What a target's reply says about a batch. A reply acks only the messages that it is known not to fail:
 *
 * - a list of failures that is fully understood fails those messages, and acks the rest;
 * - a reply that has nothing to do with failures, such as "OK", acks the batch;
 * - anything in between fails the call.
 *
 * The detail of a failure is shown to people who may not read messages, so it never quotes the reply.
 */
import * as z from 'zod';
import type { WebhookReply } from '../context/outbound.ts';
import { errorDetails, type FailedConsumer } from '../contract/error-details.ts';
import { limits } from '../contract/limits.ts';
import { pushLimits } from '../contract/push.ts';
import { cutText } from '../contract/reason.ts';
import type { ReportedFailure } from '../delivery/settle/return-messages.ts';
import { type Failure, failureOfStatus } from '../effects/outbound-call.ts';

/** What the target said of a message that it could not handle. */
interface ListedFailure extends ReportedFailure {
  /** False asks for a dead letter at once. */
  readonly retry?: false | undefined;
  /** Asks for the message again after this long, without using an attempt. */
  readonly releaseDelaySeconds?: number | undefined;
}

export interface BatchResult {
  /** By message id. */
  readonly failed: ReadonlyMap<string, ListedFailure>;
  /** What the target calls itself. */
  readonly consumer?: FailedConsumer | undefined;
}

/** How often a reply may be wrapped in a JSON string or a proxy result. */
const MAX_WRAPPINGS = 3;

const LIST_KEY = /^(failed|batch_?item_?failures|item_?identifier)$/i;
const LIST_KEYS_IN_JSON = /[{,]\s*"(failed|batchItemFailures)"\s*:/g;
const LIST_IN_TEXT = /(failed|batch_?item_?failures)(\W|&quot;){0,8}\[\s*[^\s\]]/i;
/** Captures the word after a list's name, past the punctuation and opening tags of XML, YAML or a form. */
const FIRST_ENTRY = /(?:failed|batch_?item_?failures|item_?identifier)(?:<\w{1,20}>|[\s:=>"'-]){1,40}([\w-]+)/gi;
const STARTS_LIKE_JSON = /^["[\s]*\{|^\[\s*"/;
/** Control characters that text does not have, and that compressed data or UTF-16 read as UTF-8 does. */
const NOT_TEXT = /[^\P{Cc}\t\n\f\r\x80-\x9f]/u;

/** With a value that is not valid, the message fails as usual. */
const releaseDelaySeconds = z.int().min(1).max(limits.retryDelaySeconds).optional().catch(undefined);
// A mistake in what only describes a failure must not make a reply unclear.
const label = z.string().transform((text) => cutText(text, 200));
const failedEntry = z.union([
  z.string().transform((id) => ({ id, reason: undefined, retry: undefined })),
  z.object({
    id: z.string(),
    reason: z.string().nullish(),
    retry: z.literal(false).optional().catch(undefined),
    releaseDelaySeconds,
    error: errorDetails.optional().catch(undefined),
  }),
]);
const failureLists = z.object({
  failed: z.array(failedEntry).nullish(),
  batchItemFailures: z.array(z.object({ itemIdentifier: z.string() })).nullish(),
  consumer: z.object({ name: label, version: label.optional() }).optional().catch(undefined),
});

/** What a function behind API Gateway returns. */
const proxyResult = z.object({
  statusCode: z.union([z.int(), z.string().transform(Number)]).pipe(z.int().min(200).max(599)),
  body: z.unknown().optional(),
  isBase64Encoded: z.unknown().optional(),
});

/** How a server encodes its replies is no message's doing, so most of these count as an outage. */
const UNREADABLE: Record<NonNullable<WebhookReply['unreadable']>, Failure> = {
  cutShort: { detail: 'The connection closed before the end of the reply.', mayBeMessageFault: true },
  partial: { detail: 'The reply has status 206, so it is incomplete.', mayBeMessageFault: false },
  tooLarge: { detail: `The reply is larger than ${pushLimits.replyBytes} bytes.`, mayBeMessageFault: false },
  encoding: {
    detail: 'The reply could not be decompressed. Use gzip, deflate, br or no encoding.',
    mayBeMessageFault: false,
  },
};

/** Reads the body of a 2xx, or a function's result. `sent` has the ids of the batch. */
export function readReply(
  { body, unreadable }: Pick<WebhookReply, 'body' | 'unreadable'>,
  sent: ReadonlySet<string>,
): BatchResult | Failure {
  return unreadable ? UNREADABLE[unreadable] : readText(body, sent, 0);
}

/** The target may be trying to fail a message, so this counts like a 500. */
function misunderstood(detail: string): Failure {
  return { detail, mayBeMessageFault: true };
}

const MISPLACED_LIST = misunderstood(
  'The reply seems to list failed messages, but not as a top-level "failed" or "batchItemFailures" in JSON.',
);

function readText(body: string, sent: ReadonlySet<string>, wrappings: number): BatchResult | Failure {
  if (wrappings > MAX_WRAPPINGS) return misunderstood(`The reply is wrapped more than ${MAX_WRAPPINGS} times.`);
  const text = body.trim();
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    if (NOT_TEXT.test(text)) return { detail: 'The reply is not text. Send UTF-8.', mayBeMessageFault: false };
    if (STARTS_LIKE_JSON.test(text)) return misunderstood('The reply is malformed JSON.');
    return listsInText(text, sent) ? MISPLACED_LIST : { failed: new Map() };
  }
  // `JSON.parse` keeps only the last of two equal keys.
  const keys = [...descendants(json)].filter(({ key }) => key === 'failed' || key === 'batchItemFailures');
  if ((text.match(LIST_KEYS_IN_JSON)?.length ?? 0) > keys.length)
    return misunderstood('The reply has the same list of failed messages twice.');
  if (typeof json === 'string') return readText(json, sent, wrappings + 1);
  if (typeof json === 'object' && json !== null && !Array.isArray(json)) return readObject(json, sent, wrappings);
  return listsInJson(json, sent) ? MISPLACED_LIST : { failed: new Map() };
}

function readObject(json: object, sent: ReadonlySet<string>, wrappings: number): BatchResult | Failure {
  const lists = failureLists.safeParse(json).data;
  if (!lists) {
    return misunderstood(
      'The reply\'s "failed" must be a list of ids or {id, reason}, and "batchItemFailures" a list of {itemIdentifier}.',
    );
  }
  const failed = new Map<string, ListedFailure>();
  for (const { itemIdentifier } of lists.batchItemFailures ?? []) failed.set(itemIdentifier, {});
  for (const { id, reason, ...rest } of lists.failed ?? [])
    failed.set(id, { ...rest, reason: reason || failed.get(id)?.reason });
  if ([...failed.keys()].some((id) => !sent.has(id)))
    return misunderstood('The reply lists as failed an id that was not in the request.');

  const proxy = proxyResult.safeParse(json).data;
  const inner = proxy ? readProxyResult(proxy, sent, wrappings) : { failed: [], consumer: undefined };
  if (!('failed' in inner)) return inner;
  const rest = { ...json, failed: undefined, batchItemFailures: undefined, ...(proxy && { body: undefined }) };
  if (listsInJson(rest, sent)) return MISPLACED_LIST;
  return { failed: new Map([...inner.failed, ...failed]), consumer: lists.consumer ?? inner.consumer };
}

function readProxyResult(
  { statusCode, body, isBase64Encoded }: z.infer<typeof proxyResult>,
  sent: ReadonlySet<string>,
  wrappings: number,
): BatchResult | Failure {
  const failure = failureOfStatus(statusCode);
  if (failure) return { ...failure, detail: `The reply has "statusCode": ${statusCode}.` };
  if (typeof body !== 'string') return readText(JSON.stringify(body ?? null), sent, wrappings + 1);
  return readText(isBase64Encoded === true ? Buffer.from(body, 'base64').toString() : body, sent, wrappings + 1);
}

/** Whether text that is not JSON holds a list of failures, as when a warning was printed before the JSON. */
function listsInText(text: string, sent: ReadonlySet<string>): boolean {
  if ([...text.matchAll(FIRST_ENTRY)].some(([, word = '']) => sent.has(word))) return true;
  return LIST_IN_TEXT.test(text) && (text.match(/[0-9a-z-]+/g) ?? []).some((word) => sent.has(word));
}

/** Whether a message of the batch is listed as failed at any depth, or under another spelling of a list's name. */
function listsInJson(json: unknown, sent: ReadonlySet<string>): boolean {
  for (const { key, value, inList } of descendants(json)) {
    if (inList && sent.has(key)) return true;
    if (typeof value === 'string' && ((inList && sent.has(value)) || listsInText(value, sent))) return true;
  }
  return false;
}

/** Every value within parsed JSON. It does not recurse, since the target decides how deep that is. */
function* descendants(json: unknown): Generator<{ key: string; value: unknown; inList: boolean }> {
  const waiting = [{ key: '', value: json, inList: false }];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    yield next;
    if (typeof next.value !== 'object' || next.value === null) continue;
    for (const [key, value] of Object.entries(next.value))
      waiting.push({ key, value, inList: next.inList || LIST_KEY.test(key) });
  }
}
