import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { generatedPages } from '../../scripts/docs/pages.ts';
import { codeBlocks, pages } from '../support/manual.ts';
import { startProcess, temporaryFolder } from '../support/process.ts';

test("the README's program runs in a clone, and again", async () => {
  const folder = temporaryFolder();
  const queue = await startProcess(folder.path);
  try {
    const [program] = codeBlocks('README.md', 'js');
    const args = ['--input-type=module', '--eval', program.replace('http://127.0.0.1:4590', queue.url)];
    const env = { ...process.env, HEADRACE_KEY: readFileSync(join(folder.path, 'admin-key'), 'utf8').trim() };
    const printed = { stdout: '{ total: 42 }\n', stderr: '' };
    expect(await promisify(execFile)(process.execPath, args, { env })).toEqual(printed);
    expect(await promisify(execFile)(process.execPath, args, { env })).toEqual(printed);
  } finally {
    await queue.stop();
    folder.remove();
  }
});

test("the HTTP API page's lines publish, pull and ack a message, and all of that outlives a restart", async () => {
  const folder = temporaryFolder();
  const data = join(folder.path, '.headrace');
  let queue = await startProcess(data);
  try {
    const [lines] = codeBlocks('docs/reference/api.md', 'sh');
    const script = lines.replace('http://127.0.0.1:4590', queue.url);
    const { stdout } = await promisify(execFile)('sh', ['-c', script], { cwd: folder.path });
    const [pulled, acked] = stdout
      .trim()
      .split('\n')
      .slice(-2)
      .map((line) => JSON.parse(line));
    expect(pulled.messages).toMatchObject([{ body: 'hello' }]);
    expect(acked).toEqual({ stale: [] });
    await queue.stop();
    queue = await startProcess(data);
    expect((await queue.api('GET', '/v1/topics/greetings/partitions/0/messages')).body.messages).toMatchObject([
      { body: 'hello' },
    ]);
    expect((await queue.api('GET', '/v1/groups/readers/lag')).body.lag).toBe(0);
  } finally {
    await queue.stop();
    folder.remove();
  }
});

test.each(Object.entries(generatedPages()))('%s is what `npm run docs` writes', (page, text) => {
  expect(readFileSync(page, 'utf8')).toBe(text);
});

function anchorsOf(page) {
  const headings = readFileSync(page, 'utf8').match(/^#+ .*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/^#+ |[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('every link between the pages leads somewhere, and the README or the index leads to every page', () => {
  const links = pages.flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, file, anchor]) => ({
      page,
      target: file ? join(dirname(page), file) : page,
      anchor,
    })),
  );
  expect(
    links.filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))),
  ).toEqual([]);
  const listed = links.filter(({ page }) => page.endsWith('README.md')).map(({ target }) => target);
  expect(pages.slice(1).filter((page) => !listed.includes(page))).toEqual([]);
});

test('every source file that a page names exists', () => {
  const files = ['shared', 'functions', 'infra', 'client', 'web', 'test', 'scripts', 'examples', 'demo'].flatMap(
    (folder) => readdirSync(folder, { recursive: true }).map((file) => `/${folder}/${file}`),
  );
  const named = pages.flatMap(
    (page) => readFileSync(page, 'utf8').match(/(?<=`)[\w.-]+\/[\w/.-]+\.(tsx?|mjs)(?=`)/g) ?? [],
  );
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((name) => !files.some((file) => file.endsWith(`/${name}`)))).toEqual([]);
});
