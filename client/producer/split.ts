import { HeadraceError } from '../../shared/contract/errors.ts';
import type { PublishRequest } from './publish-call.ts';
import type { Publisher, PublishOutcome, Retrying } from './publisher.ts';

/*
 * A batch that is too large is halved until its first part is accepted. The other parts follow in order, each as its
 * own batch.
 *
 * The first part keeps the batch's idempotency key. So the server stores at most one of the batch and its halvings,
 * whichever responses were lost and whichever requests arrive late, and refuses the others with a conflict.
 *
 * The halvings depend only on the number of messages. So a spool's next owner finds the one that was stored by trying
 * each, and from there makes the same parts with the same keys, without any record on disk.
 *
 * A single message that stays too large fails with `request_too_large`.
 *
 * If a proxy's limit is lowered just after a batch was stored and its response was lost, `send` fails with a retryable
 * error, and a buffered producer reports `possibleDuplicates`. If the first message alone is over the new limit, it is
 * refused, and the others are stored again with no report.
 */

/** How often a request that has used its key, and has since become too large, is tried before the key is given up. */
const MOST_ROUNDS = 5;

type Settled = Extract<PublishOutcome, { type: 'stored' | 'refused' }>;

/** Stores the longest halving of the request that passes, or names a message that never will. */
export async function publishPrefix(
  publisher: Publisher,
  request: PublishRequest,
  retrying: Retrying,
  onPossibleDuplicates: ((count: number, why: string) => void) | undefined,
): Promise<Settled> {
  const { messages, idempotencyKey } = request;
  /** The lengths that the key may have been used for. */
  const candidates = new Set(halvings(messages.length));
  let conflict: HeadraceError | undefined;
  for (let round = 1; ; round++) {
    let tooLarge: Extract<PublishOutcome, { type: 'tooLarge' }> | undefined;
    for (const length of candidates) {
      const outcome = await publisher.publish({ ...request, messages: messages.slice(0, length) }, retrying, round > 1);
      if (outcome.type === 'stored' || outcome.type === 'refused') return outcome;
      if (outcome.type === 'tooLarge') {
        tooLarge = outcome;
      } else {
        conflict = outcome.error;
        candidates.delete(length);
      }
    }
    if (!tooLarge) {
      // The key was used for none of them, which lasts until it expires.
      await retrying.backOff(conflict as HeadraceError, round);
      for (const length of halvings(messages.length)) candidates.add(length);
      continue;
    }
    if (!conflict) return { type: 'refused', index: 0, error: tooLarge.error };
    // A request that is now too large reached the server before. It may be half stored, and only a repeat finishes it.
    if (round >= MOST_ROUNDS && tooLarge.certain && onPossibleDuplicates) {
      onPossibleDuplicates(Math.max(...candidates), 'they reached the queue once, and are too large to repeat unsplit');
      return publishPrefix(
        publisher,
        { ...request, idempotencyKey: `${idempotencyKey}+` },
        retrying,
        onPossibleDuplicates,
      );
    }
    const detail = `The messages may be stored, and the request cannot be repeated. ${tooLarge.error.message}`;
    await retrying.backOff(new HeadraceError('unavailable', detail, { cause: tooLarge.error }), round);
  }
}

/** The second halves that are left, in order, once the first `stored` messages are. */
export function remainingParts<M>(messages: readonly M[], stored: number): M[][] {
  const ends = halvings(messages.length).filter((length) => length > stored);
  return ends.reverse().map((end) => messages.slice(Math.ceil(end / 2), end));
}

/** For 5 messages: 5, 3, 2 and 1. */
function halvings(count: number): number[] {
  return count > 1 ? [count, ...halvings(Math.ceil(count / 2))] : [count];
}
