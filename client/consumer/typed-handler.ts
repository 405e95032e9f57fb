import { HeadraceError } from '../../shared/contract/errors.ts';
import { failureOf } from '../thrown.ts';
import { attachData } from '../typed/check.ts';
import type { TypedTopic } from '../typed/topic.ts';
import type { ConsumerHandler, Delivery } from './delivery.ts';
import type { HeldMessage, Inbox } from './inbox.ts';

/**
 * Wraps one call of a handler, whose deliveries are those of `held`, so that it gets only the valid ones. An invalid
 * message is rejected. One whose validator threw is nacked, since another attempt may pass.
 */
export function typedHandler(
  handler: ConsumerHandler<Delivery[]>,
  topic: TypedTopic,
  held: readonly HeldMessage[],
  { inbox, report }: { readonly inbox: Inbox; readonly report: (error: HeadraceError) => void },
): ConsumerHandler<Delivery[]> {
  return async (deliveries, context) => {
    const results = await Promise.allSettled(deliveries.map((delivery) => attachData(topic, delivery)));
    for (const [index, result] of results.entries()) {
      const message = held[index] as HeldMessage;
      const isChecked = result.status === 'fulfilled';
      if ((isChecked && !result.value) || !inbox.held.has(message)) continue;
      const cause = isChecked ? result.value : result.reason;
      const { reason, error } = failureOf(cause);
      const what = `Message ${message.wire.id} ${isChecked ? 'is a dead letter' : 'could not be validated'}`;
      report(new HeadraceError(isChecked ? 'invalid_request' : 'internal', `${what}: ${reason}`, { cause }));
      // The stack of an invalid message is the SDK's own, and says nothing.
      inbox.settle(
        message,
        isChecked ? { verb: 'reject', reason, error: { ...error, stack: undefined } } : { verb: 'nack', reason, error },
      );
    }
    // In an ordered subscription, a failure has also given back the later messages of its key.
    const valid = deliveries.filter((_, index) => inbox.held.has(held[index] as HeldMessage));
    return valid.length > 0 ? handler(valid, context) : undefined;
  };
}
