import { wordsOf } from '../../client/cli/command.ts';
import { sections } from '../../client/cli/commands/all.ts';
import { statuses } from '../../shared/contract/errors.ts';
import type { Access } from '../../shared/contract/route.ts';
import { type Operation, routes } from '../../shared/contract/routes.ts';
import { scopesFor } from '../../shared/contract/scopes.ts';
import { code, table } from './markdown.ts';

/** The page's sections, in order. Those without a heading are named after the scopes that allow their routes. */
const HEADINGS: Record<Access, string | undefined> = {
  publish: undefined,
  consume: undefined,
  readTopic: undefined,
  operate: undefined,
  view: undefined,
  viewTopic: undefined,
  viewGroup: undefined,
  ownTopic: 'Topic owner',
  ownGroup: 'Group owner',
  user: 'Any signed-in user',
  admin: code('admin'),
  authenticated: 'Any key',
  anonymous: 'No key',
};

export function routesPage(): string[] {
  const codes = Object.entries(statuses);
  return [
    '# Routes and errors',
    'Routes are grouped by the [scope or person](access.md) that may call them. If a route has a command,\n' +
      '[Commands](commands.md) says what both do. `GET /v1/openapi.json` describes every route and field.',
    ...(Object.keys(HEADINGS) as Access[]).flatMap(sectionOf),
    '## Error codes',
    table(
      ['Status', 'Codes'],
      [...new Set(Object.values(statuses))].map((status) => [
        String(status),
        codes.flatMap(([name, own]) => (own === status ? code(name) : [])).join(', '),
      ]),
    ),
  ];
}

function sectionOf(access: Access): string[] {
  const scopes = scopesFor(access, { topic: '', group: '' }).map(code);
  const rows = (Object.keys(routes) as Operation[])
    .map((operation) => ({ ...routes[operation], command: commandFor(operation) }))
    .filter((route) => route.access === access)
    .toSorted((a, b) => Number(a.path > b.path) - Number(a.path < b.path))
    .map(({ method, path, summary, command }) => [code(`${method} ${path}`), command ? code(command) : summary]);
  return [`## ${HEADINGS[access] ?? scopes.join(' or ')}`, table(['Route', 'Command or purpose'], rows)];
}

/** The command that calls this route, if it has the route's summary as its own. */
function commandFor(operation: Operation): string | undefined {
  const found = Object.values(sections)
    .flat()
    .find(({ operations, summary }) => operations?.includes(operation) && summary === routes[operation].summary);
  return found && wordsOf(found).join(' ');
}
