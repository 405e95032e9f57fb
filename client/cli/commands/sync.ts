import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import * as z from 'zod';
import { type ApplyResult, type SyncDocument, syncRoutes } from '../../../shared/contract/sync.ts';
import { losesMessages, revokingChanges } from '../../sync/destructive-changes.ts';
import { command } from '../command.ts';
import { replaceFile } from '../files.ts';
import { readInputFile } from '../input-file.ts';
import type { Session } from '../session.ts';
import { jsonLine, pluralize, terminalSafeLine } from '../text.ts';

const SIGNS = { create: '+', update: '~', delete: '-' } as const;
const output = z
  .string()
  .default('-')
  .describe('JSON if its name ends in .json, else YAML. By default, standard output.');

/** Loaded on demand, so that other commands do not wait for the YAML parser. */
function loadSync(): Promise<typeof import('../../sync/index.ts')> {
  return import('../../sync/index.ts');
}

export const syncCommands = [
  command({
    usage: 'export [file]',
    summary: syncRoutes.exportDocument.summary,
    operations: ['exportDocument'],
    examples: ['queue.yaml', '--team payments --json'],
    input: z.object({ file: output, ...syncRoutes.exportDocument.query.shape }),
    async run({ file, team }, session): Promise<void> {
      const document = await session.admin.exportDocument({ team }, { signal: session.signal });
      if (team && document.topics.length + document.groups.length === 0)
        session.terminal.note(`warning: no topic or group belongs to the team "${terminalSafeLine(team)}".`);
      await save(document, file, session);
    },
  }),
  command({
    usage: 'apply <file>',
    summary: syncRoutes.applyDocument.summary,
    operations: ['applyDocument'],
    examples: [
      'queue.yaml --dry-run',
      'queue.yaml --prune --yes --plan-id 5f0c9a1e7b3d48c2a6e1f09b7d2c4e83',
      'queue.yaml --include contacts,owners',
      'queue.yaml --include-on-create',
      'headrace --context staging export | headrace --context prod apply -',
    ],
    input: syncRoutes.applyDocument.body
      .omit({ document: true })
      .extend({ file: z.string().describe('JSON or YAML. "-" is standard input.') }),
    async run({ file, ...options }, session): Promise<void> {
      const { terminal, signal, flags } = session;
      const { parseDocument, applyToEnd } = await loadSync();
      const document = parseDocument(await readInputFile(file, session), file === '-' ? 'The input' : file);
      const apply = (dryRun: boolean, planId = options.planId): Promise<ApplyResult> =>
        session.admin.applyDocument({ ...options, document, dryRun, planId }, { signal });
      const plan = options.dryRun || flags.yes ? undefined : await apply(true);
      if (plan && losesMessages(plan, options.prune)) {
        await terminal.confirm(`${diffOf(plan)}\nThis deletes messages or shortens their retention. Continue?`);
      } else if (plan && revokingChanges(plan).length > 0) {
        await terminal.confirm(`${diffOf(plan)}\nThis stops deliveries to the groups that lose access. Continue?`);
      }
      // An older server returns no planId, and would refuse the field.
      const result = await applyToEnd(
        () => apply(options.dryRun, plan?.planId),
        ({ changes, remaining }) => terminal.progress(`${changes.length} changes made, ${remaining} to go`),
      );
      await session.show(result, () => diffOf(result));
    },
  }),
  command({
    usage: 'convert-pmq <topics> <groups> <subscriptions> [file]',
    summary: "Convert PMQ's three exports into a document for apply",
    examples: ['topics.json groups.json subscriptions.json queue.yaml'],
    input: z.object({ topics: z.string(), groups: z.string(), subscriptions: z.string(), file: output }),
    async run({ file, ...files }, session): Promise<void> {
      const { document, notes } = (await loadSync()).convertPmq({
        topics: await readInputFile(files.topics, session),
        groups: await readInputFile(files.groups, session),
        subscriptions: await readInputFile(files.subscriptions, session),
      });
      await save(document, file, session);
      for (const note of notes) session.terminal.note(`note: ${terminalSafeLine(note)}`);
    },
  }),
];

async function save(document: SyncDocument, file: string, session: Session): Promise<void> {
  const { flags, terminal, io } = session;
  const text = (await loadSync()).formatDocument(document, flags.json || /\.json$/i.test(file) ? 'json' : 'yaml');
  if (file === '-') return io.stdout.isTTY ? terminal.print(text.trimEnd()) : terminal.write(text);
  const path = resolve(io.cwd, file);
  if (existsSync(path) && !flags.yes) await terminal.confirm(`Overwrite ${file}?`);
  replaceFile(path, text);
  const { topics, groups } = document;
  await session.show(
    { file, topics: topics.length, groups: groups.length },
    () => `Wrote ${pluralize(topics.length, 'topic')} and ${pluralize(groups.length, 'group')} to ${file}.`,
  );
}

function diffOf({ changes, remaining, notes, dryRun, planId }: ApplyResult): string {
  const lines = changes.flatMap(({ action, kind, name, fields }) => [
    `${SIGNS[action]} ${kind} ${name}`,
    ...fields.map(
      ({ field, before, after = null }) =>
        `    ${field}: ${before === undefined ? '' : `${jsonLine(before)} → `}${jsonLine(after)}`,
    ),
  ]);
  const total = changes.length + remaining;
  const unlisted = remaining > 0 ? `, ${remaining} of them not listed` : '';
  const summary =
    total === 0 ? 'Nothing to change.' : `${pluralize(total, 'change')} ${dryRun ? 'to make' : 'made'}${unlisted}.`;
  const plan = dryRun && total > 0 && planId ? [`plan id: ${terminalSafeLine(planId)}`] : [];
  return [...lines, ...notes.map((note) => `note: ${terminalSafeLine(note)}`), ...plan, summary].join('\n');
}
