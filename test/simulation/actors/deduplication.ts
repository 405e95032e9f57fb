import type { NewMessage } from '../../../shared/contract/messages.ts';
import type { Stage } from './actor.ts';

const IDS_A_SECOND = 4;

/**
 * In a fifth of the runs, most messages get one of the few ids that all publishers use at that moment. So batches
 * repeat ids and overlap in any order, and a repeat has another body, key and delay than the first.
 */
export function giveDeduplicationIds({ plan, random, now }: Stage, messages: NewMessage[]): void {
  if (plan.faultsMs % 5 !== 0) return;
  const latest = Math.floor((now() * IDS_A_SECOND) / 1000 / plan.slowness);
  for (const message of messages)
    if (random.chance(0.7)) message.deduplicationId = `${latest - random.integer(0, 5 + messages.length)}`;
}
