import type { CommandDefinition } from '../command.ts';
import { bench } from './bench.ts';
import { consume } from './consume.ts';
import { contextCommands } from './contexts.ts';
import { cronCommands } from './crons.ts';
import { deliveryCommands } from './delivery.ts';
import { doctor } from './doctor.ts';
import { filterCommands } from './filters.ts';
import { groupCommands } from './groups.ts';
import { keyCommands } from './keys.ts';
import { messageCommands } from './messages.ts';
import { operationCommands } from './operations.ts';
import { publish } from './publish.ts';
import { read, tail } from './read.ts';
import { reportCommands } from './reports.ts';
import { retryCommands } from './retries.ts';
import { syncCommands } from './sync.ts';
import { topicCommands } from './topics.ts';

/** Every command but `dev`, under its heading in the help. */
export const sections: Readonly<Record<string, readonly CommandDefinition[]>> = {
  'Trying it out:': [bench],
  'Topics and groups:': [...topicCommands, ...filterCommands, ...groupCommands],
  'Messages:': [publish, consume, tail, read, ...messageCommands, ...cronCommands],
  'Positions and failures:': [...deliveryCommands, ...retryCommands],
  'Access:': [...contextCommands, ...keyCommands],
  'Operating:': [doctor, ...reportCommands, ...operationCommands],
  'Copying an environment:': syncCommands,
};

/** What the commands that share a first word are about. */
export const commandGroups: Readonly<Record<string, string>> = {
  topic: 'Create, list, change and delete topics',
  partition: 'Drain and remove partitions',
  group: 'Create, list, change, pause and delete groups',
  subscription: 'List and change subscriptions',
  message: 'Find a message, and see its delivery state',
  scheduled: 'List and cancel scheduled messages',
  crons: 'Publish messages on a schedule',
  'dead-letters': 'List, count, export and discard messages that are out of attempts',
  retries: 'List the messages that wait for a retry, and retry them now',
  task: 'Follow and cancel long redrives and discards',
  context: 'Save queues under names, and choose one',
  keys: 'Issue, list and revoke API keys',
  report: 'Report volume, cost and sizing advice',
  store: 'List, verify and drain stores',
  job: 'List and run the scheduled jobs',
  consistency: 'Check and repair the catalog, cursors and heads',
};
