// Fails if a route, field, export, flag, prop, output or logical id of `release.yaml` is gone, or callers must give
// something more. It compares names, not types or limits.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { buildCurrent, buildRelease, newBuildFolder, removeBuild } from './builds.ts';
import { readSurface } from './surface/read.ts';
import { readRecord } from './surface/record.ts';
import { breakingChanges } from './surface/surface.ts';

const BUILD_MS = 300_000;
const released = readRecord().surface;

test(
  'everything that the release offers is still there, and nothing more is required',
  async () => {
    const build = await buildCurrent();
    const current = await readSurface(build).finally(() => removeBuild(build));
    expect(breakingChanges(released, current)).toEqual([]);
  },
  BUILD_MS,
);

describe('the check, given a build of the release in which names were changed,', () => {
  const renames = [
    ['a route', '/v1/groups/{group}/release', 'routes: POST:/v1/groups/{group}/release is gone'],
    ['a request field', 'overlapSeconds', 'rotate-secret request: overlapSeconds is gone'],
    ['a response field', 'leaseExpiresAt', '/pull response.messages: leaseExpiresAt is gone'],
    ['a query parameter', 'includeFailTopics', 'GET /v1/topics: query:includeFailTopics is gone'],
    ['a header', 'idempotency-key', '/messages: header:idempotency-key is gone'],
    ['an enum value', 'broadcast', 'POST /v1/groups request.mode: =broadcast is gone'],
    ['an error code', 'topic_closed', 'headrace ErrorCode: =topic_closed is gone'],
    ['a newly required field', 'receipts', '/ack request: receiptsX is newly required'],
    ['an exported value', 'startTestQueue', 'exports of headrace/testing: startTestQueue is gone'],
    ['an export for browsers', 'verifyWebhook', 'exports of headrace[default]: verifyWebhook is gone'],
    ['an exported type', 'SpoolOptions', 'exports of headrace[node]: type:SpoolOptions is gone'],
    ['a class member', 'consumeBatches', 'headrace Headrace: consumeBatches is gone'],
    ['a command', 'convert-pmq', 'headrace: convert-pmq is gone'],
    ['a flag', '--api-key', 'headrace: --api-key is gone'],
    ['a flag of the local runtime', 's3-endpoint', 'headrace dev: --s3-endpoint is gone'],
    ['a CDK prop', 'recoveryDays', 'headrace/cdk HeadraceProps: recoveryDays is gone'],
    ['a logical id', 'Catalog', 'stack HeadraceData: QueueDataCatalog5B72FD59:AWS::DynamoDB::'],
  ];
  const escaped = renames.map(([, name]) => name.replace(/[{}]/g, '\\$&'));
  const anyName = new RegExp(`(?<!\\w)(${escaped.join('|')})(?!\\w)`, 'g');
  let build: string;
  let breaks: string[];

  beforeAll(async () => {
    build = newBuildFolder();
    const release = await buildRelease(readRecord().commit);
    for (const name of ['package.json', 'cdk.json', 'dist'])
      cpSync(join(release, name), join(build, name), { recursive: true });
    for (const file of readdirSync(join(build, 'dist'), { recursive: true, encoding: 'utf8' })) {
      const path = join(build, 'dist', file);
      if (/^[^/]+\.js$|\.d\.ts$/.test(file)) writeFileSync(path, readFileSync(path, 'utf8').replace(anyName, '$1X'));
    }
    breaks = breakingChanges(released, await readSurface(build));
  }, BUILD_MS);
  afterAll(() => removeBuild(build));

  test.each(renames)('reports %s', (_kind, _name, report) => {
    expect(breaks).toContainEqual(expect.stringContaining(report));
  });

  test('takes the new names for additions, unless callers must give them', () => {
    expect(breaks.filter((report) => /X\b/.test(report) && !report.endsWith('receiptsX is newly required'))).toEqual(
      [],
    );
  });
});

test('a checkout without the history of the release says how to get it', async () => {
  await expect(buildRelease('0'.repeat(40))).rejects.toThrow('git fetch --unshallow');
});
