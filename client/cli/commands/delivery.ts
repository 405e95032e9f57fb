import * as z from 'zod';
import type { DeadLetterCounts, DeadLetterRunResult } from '../../../shared/contract/dead-letters.ts';
import type { LookaheadFull, PartitionLag, SeekResult } from '../../../shared/contract/positions.ts';
import { sleep } from '../../waiting.ts';
import { bodyColumn, type Column, table } from '../layout.ts';
import { routeCommand } from '../route-command.ts';
import type { Session } from '../session.ts';
import { jsonLine, pluralize, terminalSafeLine } from '../text.ts';
import { formatSeconds } from '../values.ts';
import { exportDeadLetters } from './export-dead-letters.ts';
import { DEFAULT_ROWS } from './shared-output.ts';

const TASK_POLL_MS = 500;
const waiting = z.object({ wait: z.boolean().default(true).describe('Do not wait for a task to end.') });

const lagColumns: Column<PartitionLag>[] = [
  ...(['topic', 'partition', 'position', 'endOffset', 'lag'] as const),
  'lagSeconds',
  ...(['inFlight', 'expired', 'paused'] as const),
  ['consumer', ({ member, assignee }) => member ?? assignee],
];

const LOOKAHEAD_CAUSES: Record<LookaheadFull['cause'], string> = {
  inFlight: 'is with a consumer',
  retrying: 'is waiting to be retried',
  deadLetter: 'is a dead letter: redrive or discard it',
};

function placeOf({ topic, partition, member }: PartitionLag): string {
  return `${topic} partition ${partition}${member === undefined ? '' : ` for ${terminalSafeLine(member)}`}`;
}

function keyLimitNote(row: PartitionLag): string {
  if (!row.atKeyLimit) return '';
  const { key, keys, waiting } = row.atKeyLimit;
  const most = key === undefined ? '' : ` Key ${jsonLine(key)} has the most.`;
  const what = `${pluralize(waiting, 'message')} of ${pluralize(keys, 'key')}`;
  return `\nmaxInFlightPerKey holds back ${what} in ${placeOf(row)}.${most}`;
}

function lookaheadNote(row: PartitionLag): string {
  if (!row.lookaheadFull) return '';
  const { key, offset, cause, waiting } = row.lookaheadFull;
  const what = `${pluralize(waiting, 'unfinished message')}${key === undefined ? '' : ` of key ${jsonLine(key)}`}`;
  return `\nThe lookahead of ${placeOf(row)} is full, with ${what}. Offset ${offset} ${LOOKAHEAD_CAUSES[cause]}.`;
}

function effectOf({ replayed, matching, skipped, deadLetters }: SeekResult): string {
  const passing =
    matching === replayed
      ? ''
      : `, of which ${matching?.toLocaleString('en-US') ?? 'an unknown number'} will be delivered`;
  const dead = deadLetters > 0 ? ` (${deadLetters} of them dead letters)` : '';
  return `${pluralize(replayed, 'message')} replayed${dead}${passing}, ${skipped.toLocaleString('en-US')} skipped`;
}

function countsTable({ patterns, reasons }: DeadLetterCounts): string {
  // Release 0.1.0 counts no patterns.
  if (!patterns) return table(reasons, ['count', 'reason']);
  const rows = table(patterns, ['count', ['reason', (row) => (row.reasons > 1 ? row.pattern : row.example)]]);
  return patterns.some(({ reasons }) => reasons > 1) ? `${rows}\n\nSelect a row that has * with --pattern.` : rows;
}

function matchedOf({ matched, complete }: DeadLetterRunResult): string {
  return `${complete ? '' : 'at least '}${pluralize(matched, 'dead letter')}`;
}

async function followTask<Run extends DeadLetterRunResult>(
  run: Run,
  { wait }: Record<string, unknown>,
  { admin, terminal, signal }: Session,
): Promise<Run> {
  let { task } = run;
  while (task && !task.endedAt && wait !== false) {
    const { group, id, done, total, error } = task;
    terminal.progress(`${done} of ${total} done${error ? `, trying again after: ${error}` : ''}`);
    await sleep(TASK_POLL_MS, signal);
    if (signal.aborted) terminal.note(`The task is still running. To stop it: headrace task cancel ${group} ${id}`);
    task = await admin.getTask({ group, id }, { signal });
  }
  return { ...run, task };
}

function outcomeOf(run: DeadLetterRunResult, verb: string, byRequest: number): string {
  const { task } = run;
  if (run.dryRun) return `Found ${matchedOf(run)}. Nothing was changed.`;
  if (task && !task.endedAt)
    return `Started a task for ${matchedOf(run)}. To follow it: headrace task describe ${task.group} ${task.id}`;
  return `${verb} ${pluralize(byRequest + (task?.done ?? 0), 'dead letter')}.`;
}

function faultOf({ task, notFound = [] }: DeadLetterRunResult): string | undefined {
  if (task?.state === 'cancelled') return 'The task was cancelled before its end.';
  return notFound.length > 0 ? `These are not dead letters: ${notFound.join(', ')}` : undefined;
}

export const deliveryCommands = [
  routeCommand('getLag', {
    usage: 'lag <group>',
    examples: ['billing', 'billing --topic orders --json'],
    say: ({ lag, lagSeconds, inFlight, retrying, partitions, failPartitions, truncated }) =>
      `${table([...partitions, ...failPartitions.filter((each) => each.lag > 0)], lagColumns)}\n\n` +
      `Lag ${lag}, oldest ${formatSeconds(lagSeconds)}, ${inFlight} in flight, ${retrying} waiting to be retried.` +
      (truncated ? '\nOnly the positions with the most lag are listed. Give --topic or --member to see others.' : '') +
      (partitions.some((each) => each.leasesFull)
        ? '\nSo many leases are open that no more are given until some end.'
        : '') +
      ([...partitions, ...failPartitions].some((each) => each.rateLimited)
        ? "\nMessages wait for a subscription's maxMessagesPerSecond."
        : '') +
      [...partitions, ...failPartitions].map((row) => keyLimitNote(row) + lookaheadNote(row)).join(''),
  }),
  routeCommand('seek', {
    usage: 'seek <group> <topic>',
    short: { partition: 'p' },
    examples: [
      'billing orders --to earliest',
      'billing orders --time -2h --dry-run',
      'billing orders -p 2 --offset 1500',
    ],
    confirm: async (input, { admin }) =>
      input.dryRun
        ? undefined
        : `Move ${input.group} on ${input.topic}, with ${effectOf(await admin.seek({ ...input, dryRun: true }))}?`,
    rows: { list: 'partitions' },
    say: (result) => `${result.dryRun ? 'Nothing was changed. A seek would have' : 'Moved, with'} ${effectOf(result)}.`,
  }),
  routeCommand('listDeadLetters', {
    usage: 'dead-letters list <group>',
    isDefault: true,
    examples: ['billing', 'billing --topic orders --from -1d --json'],
    limit: DEFAULT_ROWS,
    rows: { list: 'messages', columns: ['id', 'topic', 'key', 'attempts', 'deadAt', 'reason', bodyColumn] },
  }),
  routeCommand('countDeadLetters', {
    usage: 'dead-letters count <group>',
    examples: ['billing', "billing --search 'no price'"],
    say: (counts) =>
      `${countsTable(counts)}\n\n${counts.complete ? '' : 'At least '}${pluralize(counts.total, 'dead letter')}.`,
  }),
  exportDeadLetters,
  routeCommand('discard', {
    usage: 'dead-letters discard <group>',
    examples: ["billing --reason 'It has no id'", 'billing --all --yes'],
    extra: waiting,
    confirm: async (input, { admin }) =>
      input.dryRun
        ? undefined
        : `Remove ${matchedOf(await admin.discard({ ...input, dryRun: true }))} of ${input.group} for good?`,
    follow: followTask,
    say: (run) => outcomeOf(run, 'Discarded', run.discarded),
    fault: faultOf,
  }),
  routeCommand('redrive', {
    usage: 'redrive <group>',
    examples: [
      'billing --all',
      "billing --pattern 'Order * has no price'",
      'billing --topic orders --from -1h --dry-run',
      'billing --all --rate-per-second 50',
    ],
    extra: waiting,
    follow: followTask,
    say: (run) => outcomeOf(run, 'Redrove', run.redriven),
    fault: faultOf,
  }),
  routeCommand('listTasks', {
    usage: 'task list <group>',
    examples: ['billing'],
    rows: { list: 'tasks', columns: ['id', 'kind', 'state', 'done', 'total', 'createdBy', 'createdAt', 'error'] },
  }),
  routeCommand('getTask', { usage: 'task describe <group> <id>', examples: ['billing 0mfz3k2a9c41'] }),
  routeCommand('cancelTask', {
    usage: 'task cancel <group> <id>',
    examples: ['billing 0mfz3k2a9c41'],
    say: ({ state, done, total }) => `The task is ${state}, with ${done} of ${total} done.`,
  }),
];
