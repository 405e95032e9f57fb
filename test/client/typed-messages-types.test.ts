import { resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { start } from './support/programs.ts';

test('one definition types the producer and the handler', async () => {
  const flags =
    '--ignoreConfig --strict --noEmit --skipLibCheck --allowImportingTsExtensions --module nodenext --types node';
  const run = start(resolve('node_modules/.bin/tsc'), [
    ...flags.split(' '),
    'test/client/programs/typed-messages.types.ts',
  ]);
  expect([await run.ended, run.output.stdout]).toEqual([0, '']);
});
