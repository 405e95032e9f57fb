import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test } from '@jest/globals';
import { UNUSED_METHODS } from '../../scripts/trim/zod.mjs';
import { bundleBytes } from '../bench/bundles.ts';

const PER_MESSAGE = ['publish', 'pull', 'ack', 'ingest'];
const names = readdirSync('functions/lambda').map((file) => basename(file, '.ts'));

test.each(names.map((name) => [name, PER_MESSAGE.includes(name) ? 700 : 750] as const))(
  'the %s bundle is under %d KB',
  (name, kilobytes) => {
    expect(bundleBytes(`dist/functions/${name}`)).toBeLessThan(kilobytes * 1000);
  },
);

test('the AWS clients address, sign, check and fail alike with and without the edits that make them smaller', () => {
  const { edited, whole } = JSON.parse(
    execFileSync(process.execPath, ['test/infra/compare-clients.mjs'], { encoding: 'utf8' }),
  );
  expect(edited).toEqual(whole);
  expect(edited).toMatchObject({
    'address in eu-west-1, plain': { result: { url: 'https://blobs.s3.eu-west-1.amazonaws.com/' } },
    put: { request: { path: '/blobs/a/1', body: 'body' } },
    'get with a good sha256': { result: 'body' },
    'get with a bad crc32': { error: { message: expect.stringContaining('Checksum mismatch') } },
    'missing blob': { error: { name: 'NoSuchKey' } },
    'failed condition': { error: { name: 'ConditionalCheckFailedException', Item: { pk: { S: 'a' } } } },
    'missing subscription': { error: { name: 'NotFoundException' } },
    'throttled function': { error: { name: 'TooManyRequestsException', retryAfterSeconds: '2' } },
  });
});

test('no function calls a method of zod that its bundle lacks', () => {
  const call = new RegExp(`\\.(${UNUSED_METHODS.join('|')})\\(`);
  const sources = ['shared', 'functions'].flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.ts'))
      .map((file) => `${folder}/${file}`),
  );
  expect(sources.filter((file) => call.test(readFileSync(file, 'utf8')))).toEqual([]);
});

test('the build fails if an edit changes nothing', () => {
  const program = `
    import { editSources, replace } from './scripts/trim/edits.mjs';
    import { build } from 'esbuild';
    const { plugin, checkAllApplied } = editSources([
      replace('current', /empty-module/, 'export', ' export'),
      replace('outdated', /empty-module/, 'no such text', ''),
    ]);
    await build({ entryPoints: ['scripts/empty-module.mjs'], write: false, plugins: [plugin] });
    checkAllApplied();`;
  const run = () => execFileSync(process.execPath, ['--input-type=module', '-e', program], { stdio: 'pipe' });
  expect(run).toThrow('Update or remove them: outdated.');
});
