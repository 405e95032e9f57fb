import { createGroupBody, groupDefaults, pushTarget } from '../../shared/contract/groups.ts';
import { subscribeBody, subscriptionDefaults } from '../../shared/contract/subscriptions.ts';
import { createTopicBody, topicDefaults } from '../../shared/contract/topics.ts';
import { deploymentSettings } from '../../shared/model/deployment.ts';
import { fieldTable } from './fields.ts';

export function settingsPage(): string[] {
  return [
    '# Settings',
    'A setting has the same name in the HTTP API, the SDK, the CDK and sync documents. In the CLI, `retentionSeconds` is\n' +
      '`--retention-seconds`, and `push.url` is `--push-url`. A change takes effect everywhere within 5 seconds.',
    '## Topic',
    fieldTable(createTopicBody.omit({ name: true }), topicDefaults),
    '## Group',
    fieldTable(createGroupBody.omit({ name: true }), groupDefaults),
    '## Push target',
    "These are the fields of a group's `push`.",
    fieldTable(pushTarget),
    '## Subscription',
    fieldTable(subscribeBody.omit({ topic: true }), subscriptionDefaults),
    '## Deployment',
    'Give these in the `settings` prop of the CDK construct. `headrace settings` shows those of a running deployment.',
    fieldTable(deploymentSettings),
  ];
}
