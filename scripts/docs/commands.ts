import type { CommandDefinition } from '../../client/cli/command.ts';
import { sections } from '../../client/cli/commands/all.ts';
import { kebabCase } from '../../client/cli/text.ts';
import { scheduledJobs } from '../../functions/jobs/scheduled-jobs.ts';
import { USAGE } from '../../infra/local/flags.ts';
import type { Operation } from '../../shared/contract/routes.ts';
import { code, quantity, table } from './markdown.ts';

/** The operations whose flags are a section of the settings page. */
const SETTINGS: Partial<Record<Operation, string>> = {
  createTopic: 'topic',
  updateTopic: 'topic',
  createGroup: 'group',
  updateGroup: 'group',
  subscribe: 'subscription',
  updateSubscription: 'subscription',
};

export function commandsPage(): string[] {
  return [
    '# Commands',
    '`headrace <command> --help` explains each flag and gives examples. Lists also take `--limit` and `--page-token`.\n' +
      '[The command line](cli.md) has what all commands share.',
    ...Object.entries(sections).flatMap(([heading, definitions]) => [
      `## ${heading.replace(/:$/, '')}`,
      table(
        ['Command', 'Purpose', 'Flags'],
        definitions.map((definition) => [code(definition.usage), definition.summary, flagsOf(definition)]),
      ),
    ]),
    '## Scheduled jobs',
    '`job run` takes these names.',
    table(
      ['Job', 'Runs every', 'Purpose'],
      scheduledJobs.map(({ name, everyMinutes, description }) => [
        code(name),
        quantity('seconds', everyMinutes * 60),
        description,
      ]),
    ),
    '## `dev`',
    `\`\`\`text\n${USAGE}\n\`\`\``,
  ];
}

function flagsOf({ usage, fields, operations = [] }: CommandDefinition): string {
  const kind = operations.map((operation) => SETTINGS[operation]).find(Boolean);
  if (kind) return `[Settings](settings.md#${kind})`;
  const paging = fields.some(({ path }) => path === 'pageToken') ? ['limit', 'pageToken'] : [];
  const argumentNames = usage.split(' ').flatMap((word) => (/^[<[]/.test(word) ? word.slice(1, -1) : []));
  return fields
    .filter(({ path, kind }) => kind !== 'object' && ![...paging, ...argumentNames].includes(path))
    .map(({ path, fallback }) => code(`--${fallback === true ? 'no-' : ''}${kebabCase(path)}`))
    .join(' ');
}
