import type * as work from './work.ts';

export interface ScheduledJob {
  readonly name: string;
  readonly everyMinutes: number;
  /** The name of its code in `work.ts`. */
  readonly run: keyof typeof work;
  /** Shown by the API, the CLI and the portal. */
  readonly description: string;
}

/** Every job. Each invokes the `jobs` function with `{ job: name }`: by an EventBridge rule, or locally by a timer. */
export const scheduledJobs: readonly ScheduledJob[] = [
  {
    name: 'timers',
    everyMinutes: 1,
    run: 'timersJob',
    description: 'Runs crons, and fires the due scheduled messages and retries of topics that nobody is pulling.',
  },
  {
    name: 'member-expiry',
    everyMinutes: 1,
    run: 'memberExpiryJob',
    description:
      'Removes members that have stopped calling from their groups, and later forgets them. Also runs crons.',
  },
  {
    name: 'rebalancer',
    everyMinutes: 5,
    run: 'rebalancerJob',
    description: "Spreads each group's partitions evenly over its members.",
  },
  {
    name: 'tasks',
    everyMinutes: 1,
    run: 'tasksJob',
    description: 'Runs long tasks, such as a large redrive.',
  },
  {
    name: 'push',
    everyMinutes: 1,
    run: 'pushJob',
    description: 'Wakes push groups, and idle consumers, that have messages waiting.',
  },
  {
    name: 'cleaner',
    everyMinutes: 5,
    run: 'cleanerJob',
    description: 'Applies retention, and removes what deletions and failed writers left behind.',
  },
  {
    name: 'statistics',
    everyMinutes: 1,
    run: 'statisticsJob',
    description: 'Samples rates and volumes for the reports.',
  },
  {
    name: 'lag-check',
    everyMinutes: 1,
    run: 'lagCheckJob',
    description: 'Raises and resolves alerts on lag, message age and dead letters.',
  },
  {
    name: 'member-check',
    everyMinutes: 5,
    run: 'memberCheckJob',
    description: 'Finds subscriptions with no live member, for the backlog, and alerts on groups with too few.',
  },
  {
    name: 'capacity-check',
    everyMinutes: 15,
    run: 'capacityCheckJob',
    description: 'Moves writers off read-only stores, and grows topics that have `autoGrow`.',
  },
  {
    name: 'consistency-check',
    everyMinutes: 1440,
    run: 'consistencyCheckJob',
    description: 'Looks for orphaned or mismatched catalog entries, cursors and heads.',
  },
];
