/*
 * What Headrace relies on in SNS. docs/internals/aws.md explains the sources in brackets.
 *
 * - A subject is one line of under 100 characters. A message is at most 256 KiB, and an SMS 1,600 characters. See
 *   outbound/sns.ts, alerts/channels.ts. [API]
 * - An address gets nothing until it confirms. Until then its subscription has an ARN and `PendingConfirmation`, and
 *   after some days it is deleted. See alerts/channels.ts. [API; sns-email-notifications,
 *   sns-delete-subscription-topic]
 * - A subscription that is gone is `NotFoundException`. See outbound/sns.ts. [API]
 * - A filter policy admits only messages whose attribute matches. See outbound/sns.ts. [sns-message-filtering]
 * - SMS is promotional unless marked `Transactional`. See outbound/sns.ts. [sms_publish-to-phone]
 * - A new account sends SMS only to verified numbers, and for $1 a month. A number can opt out. See the sms setting.
 *   [sns-sms-sandbox, channels-sms-awssupport-sender-id, sms_manage]
 */

import {
  CreateTopicCommand,
  GetSubscriptionAttributesCommand,
  PublishCommand,
  SNSClient,
  type SNSClientConfig,
  SubscribeCommand,
} from '@aws-sdk/client-sns';
import type { Messenger } from '../../shared/context/outbound.ts';
import { HeadraceError } from '../../shared/contract/errors.ts';
import { singleAttempt } from '../../shared/storage/aws/connections.ts';
import { withTimeout } from '../../shared/storage/aws/timeout.ts';
import { errorName } from '../../shared/storage/retry.ts';

/** SNS takes a subject of under 100 characters, on one line. */
const SUBJECT_CHARACTERS = 99;

/** All e-mail goes through one topic. Each address subscribes with a filter policy that admits only its own. */
export function snsMessenger(topicArn: string | undefined, config: SNSClientConfig = {}): Messenger {
  const sns = new SNSClient({ ...singleAttempt, ...config });
  const topic = (): string => {
    if (topicArn) return topicArn;
    throw new HeadraceError('unavailable', 'This deployment has no SNS topic for alerts.');
  };
  return {
    async subscribe(address): Promise<string> {
      const command = new SubscribeCommand({
        TopicArn: topic(),
        Protocol: 'email',
        Endpoint: address,
        Attributes: { FilterPolicy: JSON.stringify({ recipient: [address] }) },
        ReturnSubscriptionArn: true,
      });
      return (await about(address, (options) => sns.send(command, options))).SubscriptionArn as string;
    },
    async subscriptionState(id): ReturnType<Messenger['subscriptionState']> {
      const command = new GetSubscriptionAttributesCommand({ SubscriptionArn: id });
      try {
        const { Attributes } = await withTimeout((options) => sns.send(command, options));
        return Attributes?.PendingConfirmation === 'true' ? 'pending' : 'confirmed';
      } catch (error) {
        if (errorName(error) === 'NotFoundException') return 'gone';
        throw error;
      }
    },
    async email(address, subject, text): Promise<void> {
      const command = new PublishCommand({
        TopicArn: topic(),
        Subject: subject.slice(0, SUBJECT_CHARACTERS),
        Message: text,
        MessageAttributes: { recipient: { DataType: 'String', StringValue: address } },
      });
      await about(address, (options) => sns.send(command, options));
    },
    async sms(phone, text): Promise<void> {
      const command = new PublishCommand({
        PhoneNumber: phone,
        Message: text,
        MessageAttributes: { 'AWS.SNS.SMS.SMSType': { DataType: 'String', StringValue: 'Transactional' } },
      });
      await about(phone, (options) => sns.send(command, options));
    },
  };
}

/** Removes the contact from an error message, which is shown to users who may not see the contacts. */
function about<T>(contact: string, call: Parameters<typeof withTimeout<T>>[0]): Promise<T> {
  return withTimeout(call).catch((error: Error) => {
    if (error.message.includes(contact)) error.message = error.message.replaceAll(contact, 'the contact');
    throw error;
  });
}

/** Returns the topic's ARN, whether or not it existed. */
export async function createTopic(name: string, config: SNSClientConfig): Promise<string | undefined> {
  const sns = new SNSClient(config);
  return (await withTimeout((options) => sns.send(new CreateTopicCommand({ Name: name }), options))).TopicArn;
}
