import type { Context } from '../../shared/context/context.ts';
import type { Messenger } from '../../shared/context/outbound.ts';
import { functionCaller } from './lambda.ts';
import { snsMessenger } from './sns.ts';
import { webhookCaller } from './webhook.ts';

/** For the push function, which calls webhooks and functions. Its bundle needs no SNS client. */
export function withPushTargets(context: Context): Context {
  const post = webhookCaller(context.deployment.settings);
  return { ...context, outbound: { ...context.outbound, post, invoke: functionCaller() } };
}

/** For the jobs function, which sends alerts to webhooks and contacts. Its bundle needs no Lambda client. */
export function withAlertChannels(context: Context): Context {
  const { settings, alertTopicArn } = context.deployment;
  let sns: Messenger | undefined;
  const messenger = async (): Promise<Messenger> => (sns ??= snsMessenger(alertTopicArn));
  return { ...context, outbound: { ...context.outbound, post: webhookCaller(settings), messenger } };
}
