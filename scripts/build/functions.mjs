import { readdir, rm, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { nodeBundle } from '../node-bundle.mjs';
import { awsSdkEdits } from '../trim/aws-sdk.mjs';
import { contractEdits, openApiFile } from '../trim/contract.mjs';
import { editSources } from '../trim/edits.mjs';
import { zodEdits } from '../trim/zod.mjs';

/** esbuild's options for every function. */
export const functionBundle = {
  ...nodeBundle,
  outExtension: { '.js': '.mjs' },
  minify: true,
  // What is imported on first use is then not even compiled at a cold start.
  splitting: true,
  inject: ['./scripts/trim/left-out.mjs'],
  alias: {
    '@aws-sdk/credential-provider-node': './scripts/lambda-credentials.mjs',
    // The SDK loads this parser of user agents only in a browser.
    bowser: './scripts/empty-module.mjs',
  },
};

/** Bundles each `functions/lambda/<name>.ts` into `dist/functions/<name>/`, with all that it needs. */
export default async function buildFunctions() {
  const files = (await readdir('functions/lambda')).filter((file) => file.endsWith('.ts'));
  const { plugin, checkAllApplied } = editSources([...awsSdkEdits, ...zodEdits, ...contractEdits]);
  await Promise.all(files.map((file) => buildFunction(file.slice(0, -3), plugin)));
  checkAllApplied();
  const { name, bytes } = await openApiFile();
  await writeFile(`dist/functions/admin/${name}`, bytes);
}

async function buildFunction(name, plugin) {
  const outdir = `dist/functions/${name}`;
  const entryPoints = { index: `functions/lambda/${name}.ts` };
  const { metafile } = await build({ ...functionBundle, entryPoints, outdir, metafile: true, plugins: [plugin] });
  // Chunks are named for their content, so those of an earlier build would stay, and be deployed.
  const chunks = (await readdir(outdir)).filter((file) => file.endsWith('.mjs')).map((file) => `${outdir}/${file}`);
  await Promise.all(chunks.filter((file) => !metafile.outputs[file]).map((file) => rm(file, { force: true })));
}
