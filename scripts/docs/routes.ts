import { statuses } from '../../shared/contract/errors.ts';
import type { Access, Route } from '../../shared/contract/route.ts';
import { routes } from '../../shared/contract/routes.ts';
import { scopesFor } from '../../shared/contract/scopes.ts';
import { code, table } from './markdown.ts';

/** Who may call the routes that no scope of a key allows. */
const WITHOUT_SCOPE: Partial<Record<Access, string>> = {
  anonymous: 'no key',
  authenticated: 'any key',
  user: 'user',
  ownTopic: 'owner',
  ownGroup: 'owner',
};

export function routesPage(): string[] {
  const rows = Object.values<Route>(routes)
    .toSorted((a, b) => Number(a.path > b.path) - Number(a.path < b.path))
    .map(({ method, path, summary, access }) => [code(`${method} ${path}`), summary, callersOf(access)]);
  const codes = Object.entries(statuses);
  return [
    '# Routes and errors',
    '`GET /v1/openapi.json` describes every field of these routes. The last column lists who may call a route: the\n' +
      '[scopes](access.md) that allow a key to call it, any signed-in user, or an owner of the topic or group.',
    table(['Route', 'Purpose', 'Needs'], rows),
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

function callersOf(access: Access): string {
  const scopes = scopesFor(access, { topic: '', group: '' });
  return scopes.map(code).join(', ') || (WITHOUT_SCOPE[access] ?? code('admin'));
}
