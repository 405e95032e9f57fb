import { groupBy } from '../../../shared/lib/collections.ts';
import type { History } from '../history.ts';
import type { Evidence } from './check.ts';

function duplicatesIn(history: History) {
  return history
    .of('publish')
    .flatMap(({ number, request, response }) =>
      (response?.results ?? [])
        .map((result, index) => ({ ...result, number, deduplicationId: request.messages[index]?.deduplicationId }))
        .filter(({ duplicate }) => duplicate),
    );
}

/** The scheduled messages that a duplicate stands for and that have yet to fire. Their own publish may have failed. */
export function unfiredOriginals(history: History, log: readonly { id: string }[]): string[] {
  return duplicatesIn(history)
    .filter(({ id, deliverAt }) => deliverAt && !log.some((message) => message.id === id))
    .map(({ id }) => `${id} has not fired`);
}

/** One message is stored for each deduplication id, and a duplicate's result says where that one is. */
export function* oneMessageAnId({ history, sent }: Evidence) {
  const stored = groupBy(
    [...sent.values()].filter(({ message, copies }) => message.deduplicationId && copies.length > 0),
    ({ message }) => message.deduplicationId,
  );
  for (const [id, all] of stored)
    if (all.length > 1) yield `id stored twice: ${all.map(({ label }) => label).join(' and ')} both have the id ${id}`;
  for (const { number, deduplicationId, ...result } of duplicatesIn(history)) {
    const first = stored.get(deduplicationId)?.[0]?.copies[0];
    const isAtPlace = result.deliverAt || (result.partition === first?.partition && result.offset === first?.offset);
    if (!first) yield `lost: #${number} was told that ${deduplicationId} is a duplicate, but nothing has that id`;
    else if (result.id !== first.id || !isAtPlace)
      yield `misplaced: ${deduplicationId} is stored as ${first.id}, but #${number} got ${JSON.stringify(result)}`;
  }
}
