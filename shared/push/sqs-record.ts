import type { PulledMessage } from '../contract/delivery.ts';
import type { PushTarget } from '../contract/groups.ts';
import type { GroupRecord } from '../model/records.ts';
import { attributesOf, HEADER, receiveCountOf, sentAtOf, sequenceNumber } from '../sqs/headers.ts';
import { type MessageAttribute, md5OfAttributes, md5OfBody } from '../sqs/message-attributes.ts';
import { isOrdered } from './settle-batch.ts';

const TAG_ATTRIBUTE = 'headrace.tag';
/** A URL has no region. */
const DEFAULT_REGION = 'us-east-1';

/**
 * A message as Lambda's SQS trigger gives it. An ordered subscription's looks like one from a FIFO queue.
 *
 * `messageId` is always the message's own id, since the reply names messages by it. The queue's ARN has an account that
 * cannot exist, so a handler that calls SQS with it cannot touch a real queue.
 */
export function sqsRecord(group: GroupRecord, { functionArn }: PushTarget, message: PulledMessage): object {
  const { id, topic, key, tag, partition, headers = {} } = message;
  const [, awsPartition = 'aws', , region = DEFAULT_REGION] = functionArn?.split(':') ?? [];
  const isFifo = isOrdered(group, message);
  const queue = isFifo && !topic.endsWith('.fifo') ? `${topic}.fifo` : topic;
  const body = message.body ?? message.bodyBase64 ?? '';
  const attributes = attributesOf(tag ? { ...message, headers: { ...headers, [TAG_ATTRIBUTE]: tag } } : message);
  return {
    messageId: id,
    receiptHandle: id,
    body,
    attributes: {
      ApproximateReceiveCount: String(receiveCountOf(message)),
      SentTimestamp: String(sentAtOf(message)),
      SenderId: headers[HEADER.sender] ?? 'headrace',
      ApproximateFirstReceiveTimestamp: String(Date.parse(message.publishedAt)),
      AWSTraceHeader: headers[HEADER.trace],
      MessageGroupId: key,
      ...(isFifo && {
        MessageGroupId: key || `partition-${partition}`,
        MessageDeduplicationId: headers[HEADER.deduplicationId] ?? id,
        SequenceNumber: sequenceNumber(message),
      }),
    },
    messageAttributes: Object.fromEntries(attributes.map((attribute) => [attribute.name, eventAttribute(attribute)])),
    md5OfMessageAttributes: md5OfAttributes(attributes),
    md5OfBody: md5OfBody(body),
    eventSource: 'aws:sqs',
    eventSourceARN: `arn:${awsPartition}:sqs:${region}:000000000000:${queue}`,
    awsRegion: region,
  };
}

function eventAttribute({ type, value }: MessageAttribute): object {
  const field = type.startsWith('Binary') ? 'binaryValue' : 'stringValue';
  return { [field]: value, stringListValues: [], binaryListValues: [], dataType: type };
}
