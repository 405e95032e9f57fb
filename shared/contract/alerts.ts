import * as z from 'zod';
import {
  anyTopicName,
  flag,
  groupParams,
  messagePlace,
  name,
  nextPageToken,
  pageQuery,
  time,
  topicParams,
} from './fields.ts';
import { rotatedSecret, rotateSecretBody } from './push.ts';
import type { Routes } from './route.ts';

export const alertLimits = {
  remindSeconds: 3600,
  /** How long a resolved alert is listed. */
  historySeconds: 30 * 86_400,
  /** How long the notification that an alert is resolved is retried. */
  retrySeconds: 86_400,
  webhookTimeoutSeconds: 5,
  detailCharacters: 1000,
} as const;

const kind = z.enum(['lag', 'age', 'deadLetters', 'members', 'retention', 'quota', 'unreadable']);
export type AlertKind = z.infer<typeof kind>;

export const alert = z
  .object({
    id: z.string().describe('Identifies one firing. It stays the same through reminders and the resolution.'),
    kind,
    state: z.enum(['firing', 'resolved']),
    group: z.string().optional(),
    topic: z.string().optional(),
    detail: z.string(),
    oldest: messagePlace.optional().describe('In a lag, age or retention alert, the oldest unfinished message.'),
    firedAt: time,
    resolvedAt: time.optional(),
    notifiedAt: time.optional().describe('When a notification last reached a contact.'),
    notificationError: z.string().optional().describe('Why the latest notification has not reached every contact.'),
  })
  .meta({ id: 'Alert' });
export type Alert = z.infer<typeof alert>;

const filter = {
  ...pageQuery,
  newestFirst: flag.optional().describe('Lists firing alerts from the last to fire, not by kind and subject.'),
  state: alert.shape.state.optional().describe('By default both, the firing ones first.'),
  kind: kind.optional(),
  topic: anyTopicName.optional(),
};
const alertQuery = z.strictObject({ ...filter, group: name.optional() });
export type AlertQuery = z.infer<typeof alertQuery>;

const alertPage = z.object({ alerts: z.array(alert), nextPageToken });
export type AlertPage = z.infer<typeof alertPage>;

export const alertRoutes = {
  listAlerts: {
    method: 'GET',
    path: '/v1/alerts',
    summary: 'List firing alerts, then resolved ones from the last to fire',
    access: 'view',
    query: alertQuery,
    response: alertPage,
  },
  listGroupAlerts: {
    method: 'GET',
    path: '/v1/groups/{group}/alerts',
    summary: "List a group's alerts",
    access: 'viewGroup',
    params: groupParams,
    query: z.strictObject(filter),
    response: alertPage,
  },
  rotateGroupAlertSecret: {
    method: 'POST',
    path: '/v1/groups/{group}/alerts/rotate-secret',
    summary: 'Make or replace the secret that signs alerts to the webhooks of a group and its subscriptions',
    access: 'ownGroup',
    params: groupParams,
    body: rotateSecretBody,
    response: rotatedSecret,
  },
  rotateTopicAlertSecret: {
    method: 'POST',
    path: '/v1/topics/{topic}/alerts/rotate-secret',
    summary: "Make or replace the secret that signs alerts to a topic's webhook",
    access: 'ownTopic',
    params: topicParams,
    body: rotateSecretBody,
    response: rotatedSecret,
  },
} as const satisfies Routes;
