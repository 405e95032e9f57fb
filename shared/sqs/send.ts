import * as z from 'zod';
import type { Context } from '../context/context.ts';
import { HeadraceError } from '../contract/errors.ts';
import type { NewMessage, PublishResult } from '../contract/messages.ts';
import { digest } from '../lib/digest.ts';
import type { TopicRecord } from '../model/records.ts';
import { recordProducer } from '../monitoring/producers.ts';
import type { FifoDeduplication } from '../publish/deduplication.ts';
import { publish } from '../publish/publish.ts';
import { requirePublishRate } from '../publish/rate-limit.ts';
import type { SqsCall } from './call.ts';
import { invalidParameter, missingParameter, outcomeOf, SqsError, toSqsError } from './errors.ts';
import { HEADER, sequenceNumber, toHeaders } from './headers.ts';
import { sqsLimits } from './limits.ts';
import type { Target } from './lookup.ts';
import {
  attributeBytes,
  isSqsText,
  type MessageAttribute,
  md5OfAttributes,
  md5OfBody,
  readAttributes,
  wireAttributes,
} from './message-attributes.ts';
import { parseInput, token } from './parameters.ts';
import { withTarget } from './pinned.ts';
import { wasPurged } from './purge.ts';
import { type Attributes, isFifo } from './queue-attributes.ts';

const sendEntry = z.object({
  MessageBody: z.string(),
  DelaySeconds: z.int().min(0).max(sqsLimits.delaySeconds).optional(),
  MessageAttributes: wireAttributes.optional(),
  MessageSystemAttributes: wireAttributes.optional(),
  MessageGroupId: token.optional(),
  MessageDeduplicationId: token.optional(),
});
type SendEntry = z.infer<typeof sendEntry>;
const fifoIds = z.object({ MessageGroupId: z.unknown().optional(), MessageDeduplicationId: z.unknown().optional() });

interface Prepared {
  readonly message: NewMessage;
  readonly bytes: number;
  readonly digests: object;
}

/** Sends the entries that are valid, and returns an outcome for each, in order. */
export function sendMessages(
  call: SqsCall,
  name: string,
  entries: readonly unknown[],
  { isBatch = false } = {},
): Promise<(object | SqsError)[]> {
  return withTarget(call, name, 'send', (pinned, target) => {
    if (isBatch) requireFifoIds(target.attributes, entries);
    return sendTo(pinned, target, entries);
  });
}

async function sendTo(
  call: SqsCall,
  { name, topic, attributes }: Target,
  entries: readonly unknown[],
): Promise<(object | SqsError)[]> {
  const { context, caller, address } = call;
  if (!topic) throw new SqsError('UnsupportedOperation', `"${name}" is a group. Send to the URL of one of its topics.`);
  const prepared = await Promise.all(
    entries.map((entry) => outcomeOf(() => prepare(call, attributes, parseInput(sendEntry, entry)))),
  );
  const valid = prepared.filter((each): each is Prepared => !(each instanceof SqsError));
  const bytes = valid.reduce((sum, each) => sum + each.bytes, 0);
  if (bytes > sqsLimits.messageBytes) {
    const detail = `Batch requests cannot be longer than ${sqsLimits.messageBytes} bytes. You have sent ${bytes} bytes.`;
    throw new SqsError('BatchRequestTooLong', detail);
  }
  if (valid.length === 0) return prepared;
  await requirePublishRate(context, topic, valid.length);
  const fifo = isFifo(attributes);
  const messages = valid.map(({ message }) => message);
  const results = await (fifo ? publishInTurn(context, name, topic, valid) : publish(context, topic.name, messages));
  await recordProducer(context, topic.name, { application: undefined, client: 'sqs', address, caller: caller.name });
  return prepared.map((each) => {
    if (each instanceof SqsError) return each;
    const result = results[valid.indexOf(each)] as PublishResult | SqsError;
    if (result instanceof SqsError) return result;
    return { MessageId: result.id, ...each.digests, SequenceNumber: fifo ? sequenceNumber(result) : undefined };
  });
}

/**
 * Each has a slot of its own, since release 0.1.0 would fill a slot that it finds in a record with that one message.
 * After a failure none is sent, or it would overtake the one that failed.
 */
async function publishInTurn(
  context: Context,
  name: string,
  topic: TopicRecord,
  entries: readonly Prepared[],
): Promise<(PublishResult | SqsError)[]> {
  const results: PublishResult[] = [];
  const fifo: FifoDeduplication = {
    windowSeconds: sqsLimits.deduplicationSeconds,
    isForgotten: (earlier) => wasPurged(context, name, topic.id, earlier),
  };
  for (const { message } of entries) {
    try {
      results.push(...(await publish(context, topic.name, [message], { fifo })));
    } catch (error) {
      // While nothing is sent, the whole request can fail, which clients retry by themselves.
      if (results.length === 0 || !(error instanceof HeadraceError)) throw error;
      context.logEvent('FIFO batch cut short', error);
      return entries.map((_, index) => results[index] ?? toSqsError(error));
    }
  }
  return results;
}

function prepare({ context, caller, traceHeader }: SqsCall, settings: Attributes, entry: SendEntry): Prepared {
  const { MessageBody: body, MessageGroupId: key } = entry;
  if (body === '') throw missingParameter('MessageBody');
  if (!isSqsText(body))
    throw new SqsError('InvalidMessageContents', 'The message body has a character that SQS does not allow.');
  const attributes = readAttributes(entry.MessageAttributes);
  const system = systemAttributesOf(entry);
  const bytes = Buffer.byteLength(body) + attributeBytes(attributes);
  if (bytes > Number(settings.MaximumMessageSize))
    throw invalidParameter('MessageBody', `Message must be shorter than ${settings.MaximumMessageSize} bytes`);
  const deduplicationId = deduplicationIdOf(settings, entry);
  const scope = settings.DeduplicationScope === 'messageGroup' ? key : '';
  const scopedId = deduplicationId && `sqs ${digest(`${scope} ${deduplicationId}`, 64)}`;
  const delaySeconds = isFifo(settings) ? 0 : (entry.DelaySeconds ?? Number(settings.DelaySeconds));
  const headers = toHeaders(attributes, {
    [HEADER.sender]: caller.id,
    [HEADER.trace]: system[0]?.value ?? usableTraceHeader(traceHeader),
    [HEADER.deduplicationId]: deduplicationId,
    [HEADER.sentAt]: delaySeconds > 0 ? String(context.clock.now()) : undefined,
  });
  return {
    message: { body, key, headers, delaySeconds, deduplicationId: scopedId },
    bytes,
    digests: {
      MD5OfMessageBody: md5OfBody(body),
      MD5OfMessageAttributes: md5OfAttributes(attributes),
      MD5OfMessageSystemAttributes: md5OfAttributes(system),
    },
  };
}

function systemAttributesOf({ MessageSystemAttributes }: SendEntry): MessageAttribute[] {
  const attributes = readAttributes(MessageSystemAttributes);
  const most = sqsLimits.traceHeaderCharacters;
  if (attributes.some(({ name, type, value }) => name !== 'AWSTraceHeader' || type !== 'String' || value.length > most))
    throw invalidParameter(
      'MessageSystemAttributes',
      `the only one is AWSTraceHeader, a String of at most ${most} characters`,
    );
  return attributes;
}

/** Instrumentation or a proxy adds this header, not the program, so a bad one is left out and fails no send. */
function usableTraceHeader(header: string | undefined): string | undefined {
  return header && header.length <= sqsLimits.traceHeaderCharacters ? header : undefined;
}

/** As in SQS, one entry without its ids fails a whole FIFO batch, and always as `InvalidParameterValue`. */
function requireFifoIds(settings: Attributes, entries: readonly unknown[]): void {
  if (!isFifo(settings)) return;
  for (const entry of entries) {
    const missing = missingFifoId(settings, parseInput(fifoIds, entry));
    if (missing) throw new SqsError('InvalidParameterValue', missing.message);
  }
}

function missingFifoId(settings: Attributes, entry: z.infer<typeof fifoIds>): SqsError | undefined {
  if (entry.MessageGroupId === undefined) return missingParameter('MessageGroupId');
  if (entry.MessageDeduplicationId !== undefined || settings.ContentBasedDeduplication === 'true') return undefined;
  const reason = 'The queue should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided';
  return invalidParameter('MessageDeduplicationId', reason);
}

function deduplicationIdOf(settings: Attributes, entry: SendEntry): string | undefined {
  const { MessageDeduplicationId: given, DelaySeconds, MessageBody } = entry;
  if (!isFifo(settings)) {
    if (given !== undefined) throw invalidParameter('MessageDeduplicationId', 'it is not valid for this queue type');
    return undefined;
  }
  const missing = missingFifoId(settings, entry);
  if (missing) throw missing;
  if (DelaySeconds) throw invalidParameter('DelaySeconds', 'it is not valid for this queue type');
  return given ?? digest(MessageBody, 64);
}
