import { invalidField } from '../shared/contract/errors.ts';
import { Headrace } from './client.ts';
import type { ConnectOptions } from './http/connection.ts';
import { webTransport } from './http/transport.ts';

export { type ErrorCode, HeadraceError } from '../shared/contract/errors.ts';
export type { FilterPattern } from '../shared/contract/filter-pattern.ts';
export type { PublishResult } from '../shared/contract/messages.ts';
export type { PushEvent, PushEventMessage } from '../shared/contract/push.ts';
export { type Admin, type AdminInput, type AdminOutput, pages } from './admin.ts';
export type {
  BatchHandler,
  ConsumerContext,
  Delivery,
  Handler,
  HandlerContext,
  TypedDelivery,
} from './consumer/delivery.ts';
export type { MessagesOptions } from './consumer/iterate.ts';
export type { ConsumeOptions } from './consumer/options.ts';
export type { Signer } from './http/signing.ts';
export { parseJson, stringifyJson } from './json.ts';
export type { ReceivedMessage } from './message.ts';
export type { ProducerReport } from './producer/buffer.ts';
export type { BufferedProducer } from './producer/buffered.ts';
export type { BufferedProducerOptions, SpoolOptions } from './producer/buffered-options.ts';
export type { OutgoingMessage } from './producer/encode.ts';
export type { Producer, ProducerOptions } from './producer/producer.ts';
export type { ProducerStats } from './producer/sender.ts';
export type { ReadOptions } from './reader.ts';
export { defineTopic, type TypedTopic } from './typed/topic.ts';
export { type LambdaHandlerOptions, lambdaHandler, type PushReply } from './webhook/lambda-handler.ts';
export { type WebhookReceiver, type WebhookReceiverOptions, webhookReceiver } from './webhook/receiver.ts';
export { type PushedMessage, verifyWebhook, type WebhookOptions, type WebhookRequest } from './webhook/verify.ts';
export type { ConnectOptions, Headrace };

/**
 * Returns a client for a queue. It makes no request until it is used.
 *
 * @example
 * const queue = connect({ url: 'https://queue.example.com', key: async () => session.accessToken() });
 */
export function connect(options: ConnectOptions): Headrace {
  return new Headrace(options, webTransport, () => {
    throw invalidField('spool', 'needs Node; leave it out to buffer in memory');
  });
}
