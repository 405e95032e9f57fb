import { ok } from '../support/api.ts';
import type { Session } from './session.ts';

/** What every read of stored things answers, by path. Later versions may add fields, and must keep these. */
export async function recordAnswers({ api }: Session, jobIds: string[]) {
  const under = (parent: string, ...paths: string[]) => paths.map((path) => `/v1/${parent}${path}`);
  const paths = [
    ...under(
      '',
      'topics?includeFailTopics=true',
      'groups',
      'partitions',
      'keys',
      'audit?limit=25',
      'alerts',
      'alerts?state=resolved',
      'rebalances',
      'consistency',
    ),
    ...under(
      'topics/',
      'reminders/scheduled',
      'jobs/traffic',
      'past/traffic?step=hour',
      'jobs/audit',
      'jobs/producers',
      'orders/messages?key=a',
    ),
    ...under('groups/', 'billing/traffic', 'hooks/push', 'past/tasks', 'past/lag'),
    ...['billing', 'ledger', 'screens'].flatMap((group) => under(`groups/${group}/`, 'lag', 'members', 'dead-letters')),
    ...jobIds.slice(0, 6).map((id) => `/v1/groups/billing/subscriptions/jobs/messages/${id}/trace`),
  ];
  const answers = {};
  for (const path of paths) answers[path] = await ok(api('GET', path));
  return answers;
}
