import { expect, test } from '@jest/globals';
import { bundleBytes } from '../bench/bundles.ts';

test.each(['publish', 'pull', 'ack', 'ingest'])('the %s bundle is under 700 KB', (name) => {
  expect(bundleBytes(`dist/functions/${name}`)).toBeLessThan(700_000);
});

test.each([
  ['push', 750],
  ['sqs', 750],
  ['admin', 900],
  ['jobs', 920],
])('the %s bundle is under %d KB', (name, kilobytes) => {
  expect(bundleBytes(`dist/functions/${name}`)).toBeLessThan(kilobytes * 1000);
});
