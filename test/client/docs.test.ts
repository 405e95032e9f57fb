import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { build } from 'esbuild';
import { startTestQueue } from '../../client/testing.ts';
import { pages as allPages, codeBlocks } from '../support/manual.ts';
import { afterTest, temporaryFolder, until } from './support/lifetime.ts';
import { start } from './support/programs.ts';

/*
 * Every TypeScript example that imports the SDK must compile, and run to its end without a word on stderr.
 * A page's examples run in order against a queue of their own, found by HEADRACE_URL and HEADRACE_KEY or by the default
 * local address. Unless the page creates topics itself, the group `billing` subscribes to `orders`, which has a message.
 * An example that waits for SIGTERM or SIGINT is sent it once it has printed something.
 * The tutorial's files import each other, so test/examples runs those.
 */
const FOLDER = resolve('.cache/examples');
const ENTRIES = { headrace: resolve('client/node.ts'), 'headrace/testing': resolve('client/testing.ts') };

const pages = allPages
  .filter((page) => page !== 'docs/tutorial.md')
  .map((page) => ({
    page,
    examples: codeBlocks(page, 'ts')
      .filter((code) => /from ['"]headrace(\/testing)?['"]/.test(code))
      .map((code, index) => ({ code, file: join(FOLDER, `${page.replace(/\W/g, '-')}-${index + 1}`) })),
  }))
  .filter(({ examples }) => examples.length > 0);

beforeAll(() => {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER, { recursive: true });
  for (const { code, file } of pages.flatMap(({ examples }) => examples)) writeFileSync(`${file}.ts`, code);
});

test('the examples type-check', async () => {
  expect(pages.map(({ page }) => page)).toContain('docs/reference/sdk.md');
  const paths = Object.fromEntries(Object.entries(ENTRIES).map(([name, file]) => [name, [file]]));
  const declarations = readdirSync('infra', { recursive: true, encoding: 'utf8' }).filter((f) => f.endsWith('.d.ts'));
  const include = ['*.ts', ...declarations.map((file) => resolve('infra', file))];
  const config = { extends: resolve('tsconfig.json'), compilerOptions: { paths, noUnusedLocals: false }, include };
  writeFileSync(join(FOLDER, 'tsconfig.json'), JSON.stringify(config));
  const run = start(resolve('node_modules/.bin/tsc'), ['-p', FOLDER]);
  expect([await run.ended, run.output.stdout]).toEqual([0, '']);
});

test.each(pages)('the examples of $page run', async ({ examples }) => {
  const { url, key, queue, stop } = await startTestQueue();
  afterTest(stop);
  if (!examples.some(({ code }) => code.includes('createTopic') && !code.includes('headrace/testing'))) {
    await queue.admin.createTopic({ name: 'orders' });
    await queue.admin.createGroup({ name: 'billing' });
    await queue.admin.subscribe({ group: 'billing', topic: 'orders' });
    await queue.producer({ topic: 'orders' }).send({ json: { id: 1 } });
  }
  const env = { ...process.env, HEADRACE_URL: url, HEADRACE_KEY: key, HEADRACE_ADMIN_KEY: key };
  const cwd = temporaryFolder();
  for (const { code, file } of examples) {
    const contents = code
      .replace(/http:\/\/(127\.0\.0\.1|localhost):4590/g, url)
      .replace(/(?<=from )['"](headrace(?:\/testing)?)['"]/g, (_, name: 'headrace') => JSON.stringify(ENTRIES[name]));
    const stdin = { contents, loader: 'ts', resolveDir: FOLDER } as const;
    await build({ stdin, outfile: `${file}.mjs`, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
    const { child, output, ended } = start(process.execPath, [`${file}.mjs`], { cwd, env });
    const signal = /SIGTERM|SIGINT/.exec(code)?.[0];
    await until(() => child.exitCode !== null || (signal && output.stdout));
    if (signal) child.kill(signal as NodeJS.Signals);
    expect({ file, status: await ended, stderr: output.stderr }).toEqual({ file, status: 0, stderr: '' });
  }
});
