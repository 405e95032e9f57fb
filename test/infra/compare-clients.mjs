// Bundles client-calls.mjs as the functions are bundled, with and without the edits, and prints what each one saw.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { functionBundle } from '../../scripts/build/functions.mjs';
import { awsSdkEdits } from '../../scripts/trim/aws-sdk.mjs';
import { editSources } from '../../scripts/trim/edits.mjs';

const folder = await mkdtemp(join(tmpdir(), 'headrace-clients-'));

async function outcomes(name, edits) {
  const outdir = join(folder, name);
  const { plugin } = editSources(edits);
  await build({ ...functionBundle, entryPoints: { index: 'test/infra/client-calls.mjs' }, outdir, plugins: [plugin] });
  return (await import(pathToFileURL(join(outdir, 'index.mjs')))).default;
}

try {
  console.log(JSON.stringify({ edited: await outcomes('edited', awsSdkEdits), whole: await outcomes('whole', []) }));
} finally {
  await rm(folder, { recursive: true });
}
