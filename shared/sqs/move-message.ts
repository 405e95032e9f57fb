import type { Context } from '../context/context.ts';
import type { PulledMessage } from '../contract/delivery.ts';
import { ack } from '../delivery/settle/ack.ts';
import { readReceipts } from '../model/receipt.ts';
import { publish } from '../publish/publish.ts';
import { HEADER, messageIdOf, receiveCountOf, sentAtOf } from './headers.ts';
import type { SqsQueue } from './lookup.ts';
import { pinnedView } from './pinned.ts';
import { isFifo } from './queue-attributes.ts';

const HISTORY: readonly string[] = [HEADER.sentAt, HEADER.messageId, HEADER.receives, HEADER.source];

/** The message's headers without its SQS history, as a move task sends it. */
export function freshHeaders({ headers = {} }: PulledMessage): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HISTORY.includes(name)));
}

/**
 * The headers for the dead-letter queue. As in SQS, the message keeps its id and, unless the queue is FIFO, its age.
 * The receive that moves it is not counted.
 */
export function deadHeaders(source: SqsQueue, message: PulledMessage): Record<string, string> {
  return {
    ...freshHeaders(message),
    [HEADER.messageId]: messageIdOf(message),
    [HEADER.receives]: String(receiveCountOf(message) - 1),
    [HEADER.source]: source.name,
    ...(isFifo(source.attributes)
      ? { [HEADER.deduplicationId]: messageIdOf(message) }
      : { [HEADER.sentAt]: String(sentAtOf(message)) }),
  };
}

/**
 * Publishes a leased message to another queue, and only then acks it. The idempotency key comes from the message and
 * its cursor's epoch, so a crash between the two stores it once, and a replay stores it again.
 */
export async function forward(
  context: Context,
  { from, to }: { from: SqsQueue; to: SqsQueue },
  message: PulledMessage,
  headers: Record<string, string>,
): Promise<void> {
  const { id, receipt, body, bodyBase64, key, tag, expiresAt } = message;
  const leases = readReceipts(from.group, [receipt]);
  const epoch = 'invalidAt' in leases ? 0 : leases[0]?.epoch;
  const options = { idempotencyKey: `sqs ${from.group.id} ${epoch} ${id}`, fingerprint: 'sqs' };
  await publish(
    pinnedView(context, 'topic', to.topic),
    to.topic.name,
    [{ body, bodyBase64, key, tag, headers, expiresAt }],
    options,
  );
  await ack(context, from.group, [receipt]);
}
