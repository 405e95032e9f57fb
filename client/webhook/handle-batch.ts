import * as z from 'zod';
import type { ErrorDetails } from '../../shared/contract/error-details.ts';
import { HeadraceError } from '../../shared/contract/errors.ts';
import { limits } from '../../shared/contract/limits.ts';
import { pushLimits } from '../../shared/contract/push.ts';
import { utf8Length } from '../../shared/contract/utf8.ts';
import { listener } from '../failure.ts';
import { functionOption } from '../options.ts';
import { describe, failureOf } from '../thrown.ts';
import { startProcessSpan } from '../tracing.ts';
import { attachData } from '../typed/check.ts';
import { isTyped, type Topic, topicOption, typedByName } from '../typed/topic.ts';
import { type PushedMessage, releaseDelays } from './verify.ts';

/** What the Lambda wrapper and the webhook receiver have in common. */
export interface PushHandlerOptions<Topics extends Topic> {
  /**
   * The topics that the handler takes. Messages of one from `defineTopic` are validated and have `data`. A message of
   * a topic that is not listed fails.
   */
  readonly topics?: readonly Topics[];
  /** What dead letters call this handler. For a Lambda function, the default is its name and version. */
  readonly consumer?: { readonly name: string; readonly version?: string | undefined };
  /** Called for each message that failed, and each request that was refused. By default they are logged. */
  readonly onError?: (error: HeadraceError) => void;
}

export const pushHandlerOptions = z.strictObject({
  topics: z.array(topicOption).min(1).max(limits.subscriptionsPerGroup).optional(),
  consumer: z.strictObject({ name: z.string().min(1).max(200), version: z.string().max(200).optional() }).optional(),
  onError: functionOption<(error: HeadraceError) => void>().optional(),
});

export interface FailedMessage {
  readonly id: string;
  readonly reason: string;
  /** Set for an invalid message, which becomes a dead letter at once. */
  readonly retry?: false;
  /** Set for a message that its handler released. It comes again after this long, and uses no attempt. */
  readonly releaseDelaySeconds?: number;
  /** Set if the message becomes a dead letter. */
  readonly error?: ErrorDetails;
}

/** Leaves room in a reply for the ids and reasons of a whole batch. */
const ERROR_BYTES = pushLimits.replyBytes / 4;
const RELEASED = 'The handler released it.';
const NOT_HANDLED = 'An earlier message with the same key failed.';

/** Handles pushed messages in turn, and returns those that failed. In order, a failure also fails the rest of its key. */
export async function handleBatch(
  messages: readonly PushedMessage[],
  handler: (message: PushedMessage) => unknown,
  { ordered, topics, onError }: PushHandlerOptions<Topic> & { readonly ordered?: boolean },
): Promise<FailedMessage[]> {
  const report = listener(onError, (error) => error.message);
  const typed = typedByName(topics);
  const names = topics?.map((topic) => (isTyped(topic) ? topic.name : topic));
  const failed: FailedMessage[] = [];
  const blockedKeys = new Set<string>();
  let errorBytes = 0;
  for (const message of messages) {
    const { id, topic, key, partition } = message;
    const orderingKey = JSON.stringify([topic, key ?? partition]);
    if (blockedKeys.has(orderingKey)) {
      failed.push({ id, reason: NOT_HANDLED });
      continue;
    }
    const span = startProcessSpan([message]);
    let invalid: HeadraceError | undefined;
    try {
      if (names && !names.includes(topic)) throw new Error(`Topic "${topic}" is not among the handler's topics`);
      const definition = typed.get(topic);
      invalid = definition && (await attachData(definition, message));
      if (invalid) throw invalid;
      releaseDelays.set(message, undefined);
      await (span ? span.run(() => handler(message)) : handler(message));
      const releaseDelaySeconds = releaseDelays.get(message);
      if (releaseDelaySeconds) {
        failed.push({ id, reason: RELEASED, releaseDelaySeconds });
        if (message.ordered || ordered) blockedKeys.add(orderingKey);
      }
    } catch (cause) {
      span?.fail(cause);
      const { reason, error } = failureOf(cause);
      const what = invalid ? `Message ${id} is a dead letter` : `Handling message ${id} failed`;
      report(new HeadraceError(invalid ? 'invalid_request' : 'internal', `${what}: ${describe(cause)}`, { cause }));
      // The stack of an invalid message is the SDK's own, and says nothing.
      if (invalid) error.stack = undefined;
      const dies = invalid !== undefined || message.attempt >= (message.maxAttempts ?? Number.POSITIVE_INFINITY);
      if (dies) errorBytes += utf8Length(JSON.stringify(error));
      failed.push({
        id,
        reason,
        ...(invalid && { retry: false }),
        ...(dies && errorBytes <= ERROR_BYTES && { error }),
      });
      if (message.ordered || (ordered && !invalid)) blockedKeys.add(orderingKey);
    } finally {
      releaseDelays.delete(message);
      span?.end();
    }
  }
  return failed;
}
