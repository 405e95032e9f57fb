import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { wordsOf } from '../../client/cli/command.ts';
import { commandGroups, sections } from '../../client/cli/commands/all.ts';
import { HeadraceError } from '../../shared/contract/errors.ts';
import { matchPath, type Route } from '../../shared/contract/route.ts';
import { routes } from '../../shared/contract/routes.ts';
import { validate } from '../../shared/contract/validate.ts';
import { refusal, serve } from '../client/support/http.ts';
import { codeBlocks, pages } from '../support/manual.ts';
import { cliWith } from './harness.ts';

const definitions = Object.values(sections).flat();
const nameOf = (definition: (typeof definitions)[number]) => wordsOf(definition).join(' ');

test('every admin route has a command', () => {
  const covered = definitions.flatMap(({ operations = [] }) => operations as string[]);
  const admin = Object.entries<Route>(routes).filter(([, route]) => (route.function ?? 'admin') === 'admin');
  expect(admin.map(([name]) => name).filter((name) => !covered.includes(name))).toEqual([]);
});

test('every command has help with examples, and is in the manual', async () => {
  const { ok } = cliWith();
  const manual = readFileSync('docs/reference/commands.md', 'utf8');
  for (const name of [...definitions.map(nameOf), ...Object.keys(commandGroups)]) {
    expect(await ok(`${name} --help`)).toMatch(new RegExp(`Examples:\\n[^]*headrace ${name}`));
    const [first, second = first] = name.split(' ');
    expect(manual).toMatch(new RegExp(`\`${first}\\b.*(\\b${second}\\b|(?<=${second}))`));
  }
});

test('the commands in the manual exist, with their flags', async () => {
  const { ok } = cliWith();
  const lines = pages
    .flatMap((page) => codeBlocks(page, 'sh'))
    .flatMap((block) => block.match(/(?<=(?:^|npx |\| )headrace )(?!dev\b)[^#\n]*/gm) ?? []);
  expect(lines.length).toBeGreaterThan(40);
  for (const line of lines) {
    const words = line.replace(/^--context \S+ /, '');
    const name = definitions.map(nameOf).find((each) => `${words} `.startsWith(`${each} `));
    expect({ line, name }).toEqual({ line, name: expect.any(String) });
    const flags = (await ok(`${name} --help`)).match(/--[\w-]+/g);
    expect({ line, unknown: (line.match(/--[\w-]+/g) ?? []).filter((flag) => !flags.includes(flag)) }).toEqual({
      line,
      unknown: [],
    });
  }
});

test("each example of an admin command makes a request that its route's schemas accept", async () => {
  const server = await serve(({ method, path, text }) => {
    const { pathname, searchParams } = new URL(path, 'http://127.0.0.1');
    const route = Object.values<Route>(routes).find((each) => each.method === method && matchPath(each, pathname));
    try {
      if (route?.params) validate(route.params, matchPath(route, pathname));
      if (route?.query) validate(route.query, Object.fromEntries(searchParams));
      if (route?.body) validate(route.body, JSON.parse(text));
      return refusal(new HeadraceError('conflict', route ? 'accepted' : 'no route'));
    } catch (error) {
      return refusal(error as HeadraceError);
    }
  });
  const { run } = cliWith();
  // Those that name another queue, or need a file or a shell, are left to the tests of their commands.
  const lines = definitions
    .filter(({ operations }) => operations)
    .flatMap((definition) => definition.examples.map((example) => `${nameOf(definition)} ${example}`))
    .filter((line) => !/--url|--context|\.ya?ml|\.json|[>|]/.test(line));
  expect(lines.length).toBeGreaterThan(80);
  for (const line of lines) {
    expect({ line, ...(await run(`${line} --yes --url ${server.url}`)) }).toMatchObject({
      line,
      status: 1,
      stderr: expect.stringContaining('accepted'),
    });
  }
});

test('every command that deletes asks first, and without a terminal deletes nothing', async () => {
  // Every field of the route's response is 999, so each dry run finds something to delete.
  const server = await serve(({ method, path }) => {
    const route = Object.values<Route>(routes).find((each) => each.method === method && matchPath(each, path));
    const fields = Object.keys((route?.response as { shape?: object } | undefined)?.shape ?? {});
    return { status: 200, text: JSON.stringify(Object.fromEntries(fields.map((name) => [name, 999]))) };
  });
  const { run } = cliWith({ HEADRACE_URL: server.url });
  const deleting = definitions.filter(({ operations = [] }) =>
    operations.some((name) => routes[name].method === 'DELETE' || /^(purge|discard|seek|rotate)/.test(name)),
  );
  const lines = deleting.map((each) => `${nameOf(each)} ${each.examples[0]}`);
  for (const line of [...lines, 'topic update orders --retention-seconds 60', 'consistency check --repair']) {
    expect({ line, ...(await run(line)) }).toMatchObject({ line, status: 2, stderr: expect.stringContaining('--yes') });
  }
  expect(server.seen.filter(({ method, text }) => method !== 'GET' && !text.includes('"dryRun":true'))).toEqual([]);
});

test.each([
  ['', 'Usage'],
  ['topik list', 'Did you mean topic?'],
  ['topic create', "missing required argument 'name'"],
  ['topic create a b', 'too many arguments'],
  ['topic create a --partition 2', 'Did you mean --partitions?'],
  ['topic create a --retention-seconds 3weeks', '--retention-seconds: give seconds, or a duration'],
  ['topic update a', 'Give a setting to change'],
  ['keys create a', "required option '--scopes"],
  ['seek a b --time 2030-01-31T09:00', '--time: give a time such as'],
  ['consume a -n 0', '--count: '],
  ['topic list --url queue.example.com', '--url: give an address'],
])('"%s" ends with status 2 and says %j', async (line, words) => {
  expect(await cliWith().run(line)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(words) });
});
