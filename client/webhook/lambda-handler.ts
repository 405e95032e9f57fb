import { invalidField } from '../../shared/contract/errors.ts';
import type { PushEvent } from '../../shared/contract/push.ts';
import { validate } from '../../shared/contract/validate.ts';
import { checkHandler } from '../options.ts';
import type { MessageOf, Topic } from '../typed/topic.ts';
import { type FailedMessage, handleBatch, type PushHandlerOptions, pushHandlerOptions } from './handle-batch.ts';
import { type PushedMessage, pushedMessages } from './verify.ts';

export type LambdaHandlerOptions<Topics extends Topic = string> = PushHandlerOptions<Topics>;

/** What a function target returns. The listed messages have failed, and the others are acked. */
export interface PushReply {
  readonly failed: readonly FailedMessage[];
  /** Who handled them, for their dead letters. */
  readonly consumer?: PushHandlerOptions<Topic>['consumer'];
}

/**
 * Makes the Lambda handler of a push group's function. It handles the messages in turn, and reports each one that threw
 * with the error's message as its reason. `context` is Lambda's.
 *
 * @example
 * export const handler = lambdaHandler((message) => ship(message.json()));
 */
export function lambdaHandler<Context = unknown, Topics extends Topic = string>(
  handler: (message: MessageOf<PushedMessage, NoInfer<Topics>>, context: Context) => unknown,
  options: LambdaHandlerOptions<Topics> = {},
): (event: PushEvent, context?: Context) => Promise<PushReply> {
  checkHandler(handler);
  validate(pushHandlerOptions, options, 'options');
  return async (event, context) => {
    // Returning would ack whatever the event holds.
    if (!Array.isArray(event?.messages))
      throw invalidField('event', 'give the event of a push group whose push.format is "headrace"');
    const handle = (message: PushedMessage): unknown =>
      handler(message as MessageOf<PushedMessage, Topics>, context as Context);
    const failed = await handleBatch(pushedMessages(event), handle, options);
    const { functionName: name, functionVersion: version } = (context ?? {}) as Record<string, string | undefined>;
    const consumer = options.consumer ?? (name ? { name, version } : undefined);
    return consumer && failed.some(({ error }) => error) ? { failed, consumer } : { failed };
  };
}
