import type { Group } from '../../../shared/contract/groups.ts';
import type { Member } from '../../../shared/contract/members.ts';
import { description, table } from '../layout.ts';
import { routeCommand } from '../route-command.ts';
import { pluralize } from '../text.ts';
import { alertRows, auditRows, rebalanceRows, rotatedSecretOutput } from './shared-output.ts';

const subscriptionColumns = [
  'topic',
  'ordered',
  'paused',
  'maxAttempts',
  'retryDelaySeconds',
  'delaySeconds',
  'tags',
  'filter',
] as const;
const topicsOf = ({ subscriptions }: Group): string[] => subscriptions.map(({ topic }) => topic);
const assignedTo = ({ assigned }: Member): string =>
  assigned.map(({ topic, partitions }) => `${topic}/${partitions}`).join(' ');

function paused({ group, topic, partition }: { group: string; topic?: string; partition?: number }): string {
  return `${group}${topic ? ` on ${topic}` : ''}${partition === undefined ? '' : `, partition ${partition}`}`;
}

export const groupCommands = [
  routeCommand('createGroup', {
    usage: 'group create <name>',
    examples: ['billing', 'shipping --mode push --push-url https://example.com/hooks/orders'],
    say: ({ name, signingSecret }) =>
      `Created group ${name}.${signingSecret ? `\nIts signing secret, shown only now: ${signingSecret}` : ''}`,
  }),
  routeCommand('listGroups', {
    usage: 'group list',
    examples: ['', '--search payments'],
    rows: { list: 'groups', columns: ['name', 'mode', 'paused', 'team', ['topics', topicsOf]] },
  }),
  routeCommand('getGroup', {
    usage: 'group describe <group>',
    examples: ['billing'],
    say: ({ subscriptions, ...group }) => `${description(group)}\n\n${table(subscriptions, subscriptionColumns)}`,
  }),
  routeCommand('updateGroup', {
    usage: 'group update <group>',
    examples: ['billing --tracing --max-active-members none', 'shipping --push-concurrency 8'],
    say: ({ name }) => `Updated group ${name}.`,
  }),
  routeCommand('deleteGroup', {
    usage: 'group delete <group>',
    examples: ['billing'],
    confirm: ({ group }) => `Delete the group ${group}, with its subscriptions, positions, retries and dead letters?`,
    say: (_, { group }) => `Deleted group ${group}.`,
  }),
  routeCommand('pause', {
    usage: 'group pause <group>',
    examples: ['billing', 'billing --topic orders --partition 2'],
    say: (_, input) => `Paused ${paused(input)}.`,
  }),
  routeCommand('resume', {
    usage: 'group resume <group>',
    examples: ['billing'],
    say: (_, input) => `Resumed ${paused(input)}.`,
  }),
  routeCommand('listMembers', {
    usage: 'group members <group>',
    examples: ['billing'],
    rows: {
      list: 'members',
      columns: ['name', 'state', 'application', 'caller', 'address', 'lastSeenAt', ['assigned', assignedTo], 'report'],
    },
  }),
  routeCommand('forgetMember', {
    usage: 'group forget <group> <consumer>',
    examples: ['caches web-3'],
    confirm: ({ group, consumer }) => `Remove ${consumer} from ${group}, with any position that it has there?`,
    say: (_, { consumer }) => `Removed ${consumer}.`,
  }),
  routeCommand('rebalance', {
    usage: 'group rebalance <group>',
    examples: ['billing'],
    say: ({ movedPartitions, activeMembers }) =>
      `Moved ${pluralize(movedPartitions, 'partition')} among ${pluralize(activeMembers, 'member')}.`,
  }),
  routeCommand('refreshGroup', {
    usage: 'group refresh <group>',
    examples: ['billing'],
    say: (_, { group }) => `The consumers of ${group} refresh at their next pull.`,
  }),
  routeCommand('listGroupRebalances', { usage: 'group rebalances <group>', examples: ['billing'], ...rebalanceRows }),
  routeCommand('listGroupAlerts', {
    usage: 'group alerts <group>',
    examples: ['billing --state firing'],
    ...alertRows,
  }),
  routeCommand('listGroupAudit', { usage: 'group audit <group>', examples: ['billing --search seek'], ...auditRows }),
  routeCommand('getPushStatus', { usage: 'group push-status <group>', examples: ['shipping'] }),
  routeCommand('rotatePushSecret', {
    usage: 'group rotate-push-secret <group>',
    examples: ['shipping --overlap-seconds 1h'],
    ...rotatedSecretOutput,
  }),
  routeCommand('rotateGroupAlertSecret', {
    usage: 'group rotate-alert-secret <group>',
    examples: ['billing'],
    ...rotatedSecretOutput,
  }),

  routeCommand('subscribe', {
    usage: 'subscribe <group> <topic>',
    examples: [
      'billing orders',
      'billing orders --from earliest --ordered --max-attempts 5 --tags paid,refunded',
      `billing orders --filter '{"body":{"region":["EU"]}}'`,
    ],
    say: ({ group, topic, from }) => `Subscribed ${group} to ${topic}, from ${from}.`,
  }),
  routeCommand('unsubscribe', {
    usage: 'unsubscribe <group> <topic>',
    examples: ['billing orders'],
    confirm: ({ group, topic }) =>
      `Unsubscribe ${group} from ${topic}, and lose its position, retries and dead letters?`,
    say: (_, { group, topic }) => `Unsubscribed ${group} from ${topic}.`,
  }),
  routeCommand('listSubscriptions', {
    usage: 'subscription list <group>',
    examples: ['billing'],
    rows: { list: 'subscriptions', columns: subscriptionColumns },
  }),
  routeCommand('getSubscription', { usage: 'subscription describe <group> <topic>', examples: ['billing orders'] }),
  routeCommand('updateSubscription', {
    usage: 'subscription update <group> <topic>',
    examples: ['billing orders --concurrency 10 --retry-delay-seconds 1m', "billing orders --tags ''"],
    say: ({ group, topic }) => `Updated the subscription of ${group} to ${topic}.`,
  }),
];
