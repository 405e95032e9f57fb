import { table } from '../layout.ts';
import { routeCommand } from '../route-command.ts';

const volume = ['totalMessages', 'dailyMessages', 'storedBytes', 'estimatedMonthlyUsd'] as const;

function freshness({ live, asOf }: { live: boolean; asOf?: string }): string | undefined {
  if (live) return undefined;
  return asOf ? `As of ${asOf}.` : 'Nothing has been measured yet.';
}

export const reportCommands = [
  routeCommand('getBacklog', {
    usage: 'backlog',
    examples: ['', '--sort lagSeconds --limit 10'],
    rows: {
      list: 'groups',
      columns: [
        'group',
        'lag',
        'lagSeconds',
        'inFlight',
        'retrying',
        'deadLetters',
        'consumedPerSecond',
        'trend',
        'drainSeconds',
        'paused',
        ['stall', (row) => row.stall?.cause],
      ],
    },
    say: freshness,
  }),
  routeCommand('getGroupBacklog', { usage: 'group backlog <group>', examples: ['billing'] }),
  routeCommand('getTopicTraffic', {
    usage: 'topic traffic <topic>',
    examples: ['orders --step hour'],
    rows: { list: 'points' },
  }),
  routeCommand('getGroupTraffic', {
    usage: 'group traffic <group>',
    examples: ['billing --step day'],
    rows: { list: 'points' },
  }),
  routeCommand('listProducers', {
    usage: 'topic producers <topic>',
    examples: ['orders'],
    rows: { list: 'producers', columns: ['application', 'address', 'language', 'version', 'caller', 'lastSeenAt'] },
  }),
  routeCommand('getTopicReport', {
    usage: 'report topics',
    examples: ['', '--advice grow'],
    rows: {
      list: 'topics',
      columns: [
        'topic',
        'partitions',
        ...volume,
        ['advice', ({ advice }) => (advice.change === 0 ? 'keep' : `${advice.action} to ${advice.partitions}`)],
      ],
    },
    say: freshness,
  }),
  routeCommand('getPartitionReport', {
    usage: 'report partitions',
    examples: ['--topic orders'],
    rows: { list: 'partitions', columns: ['topic', 'partition', 'store', 'writable', ...volume] },
    say: freshness,
  }),
  routeCommand('getStoreReport', {
    usage: 'report stores',
    examples: [''],
    rows: { list: 'stores', columns: ['store', 'kind', 'topics', 'partitions', ...volume] },
    say: freshness,
  }),
  routeCommand('getCostReport', {
    usage: 'report cost',
    examples: [''],
    rows: { list: 'items', columns: ['item', 'estimatedMonthlyUsd', 'description'] },
    say: (report) =>
      [
        table(report.teams, ['team', 'estimatedMonthlyUsd']),
        `About $${report.estimatedMonthlyUsd.toFixed(2)} a month. ${report.method}`,
        report.transferMonthlyUsd >= 0.01 &&
          `Data transfer adds $${report.transferMonthlyUsd.toFixed(2)} if every caller is outside AWS.`,
        freshness(report),
      ]
        .filter(Boolean)
        .join('\n\n'),
  }),
  routeCommand('listFunctions', {
    usage: 'functions',
    examples: [''],
    rows: {
      list: 'functions',
      columns: ['name', 'health', 'version', 'concurrency', 'invocations', 'errors', 'meanDurationMs', 'lastSeenAt'],
    },
    say: ({ throttles }) => table(throttles, ['table', ['throttledCalls', ({ calls }) => calls]]),
  }),
  routeCommand('listSettings', {
    usage: 'settings',
    examples: [''],
    rows: { list: 'settings', columns: ['name', 'kind', 'default', 'value', 'description'] },
  }),
  routeCommand('getMetrics', { usage: 'metrics', examples: ['--search orders'], say: (text) => text.trimEnd() }),
];
