import { isScheduled, isStored, publishedBefore } from '../evidence/messages.ts';
import { labelOf } from '../labels.ts';
import type { Evidence } from './check.ts';

/** Guarantees 1 and 2: an acknowledged message is in the log, once, where every answer said it is. */
export function* storedOnce({ plan, sent: all, snapshot }: Evidence) {
  const ids = new Set(snapshot.log.map((message) => message.id));
  if (ids.size < snapshot.log.length) yield 'duplicated: two stored messages have one id';
  for (const sent of all.values()) {
    const [stored] = sent.copies;
    const places = sent.copies.map(({ partition, offset }) => `${partition}/${offset}`).join(' and ');
    if (sent.copies.length > 1) yield `duplicated: ${sent.label} is stored at ${places}`;
    const answers = sent.tries.flatMap(({ response }) => response?.results[sent.index] ?? []);
    if (new Set(answers.map((answer) => JSON.stringify(answer))).size > 1)
      yield `misplaced: the tries of ${sent.label} got different answers: ${JSON.stringify(answers)}`;
    const [answer] = answers;
    if (!answer || answer.duplicate) continue;
    if (!stored) yield `lost: ${sent.label} was acknowledged and is not in the log`;
    else {
      const { id, partition, offset } = isScheduled(sent) ? { ...stored, ...answer } : answer;
      // A publish that is partly stored can no longer be refused, so a partition that closes under it gives way.
      const asked = plan.upkeep.shrinks || plan.upkeep.drains ? partition : (sent.message.partition ?? partition);
      if (id !== stored.id || partition !== stored.partition || offset !== stored.offset || asked !== partition)
        yield `misplaced: ${sent.label} is at ${places} as ${stored.id}, but its answer was ${JSON.stringify(answer)}`;
    }
  }
}

/** Offsets rise, and follow the order in which messages were published. */
export function* appendOrder({ sent, snapshot: { log } }: Evidence) {
  for (const [index, message] of log.entries()) {
    const previous = log[index - 1];
    if (previous?.partition === message.partition && previous.offset >= message.offset)
      yield `reordered: offset ${message.offset} follows ${previous.offset} in partition ${message.partition}`;
  }
  const stored = [...sent.values()].filter(isStored);
  for (const a of stored)
    for (const b of stored)
      if (a.copies[0].partition === b.copies[0].partition && a.copies[0].offset > b.copies[0].offset)
        if (publishedBefore(a, b)) yield `reordered: ${a.label} was published before ${b.label} and is stored after it`;
}

/** A page holds all that the log will ever hold between its offsets: a reader never passes a slot that is filled later. */
export function* wholePages({ history, sent, snapshot }: Evidence) {
  for (const { number, request, response, end } of history.of('read')) {
    if (!response) continue;
    const expected = snapshot.log.filter(
      ({ partition, offset }) =>
        partition === request.partition && offset >= request.offset && offset < response.nextOffset,
    );
    const [got, owed] = [response.messages, expected].map((page) =>
      page
        .filter((m) => (sent.get(labelOf(m))?.trimmedAt ?? Infinity) > end)
        .map((m) => `${labelOf(m)}@${m.offset}`)
        .join(' '),
    );
    if (got !== owed) yield `skipped: read #${number} gave [${got}] where the log has [${owed}]`;
  }
}
