import { readdir, readFile, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { nodeBundle } from '../node-bundle.mjs';

/** Each client of the AWS SDK imports its whole `package.json`, for the version in its user agent. */
const versionsOnly = {
  name: 'versions-only',
  setup(bundler) {
    bundler.onLoad({ filter: /@aws-sdk[\\/]client-[\w-]+[\\/]package\.json$/ }, async ({ path }) => {
      const { version } = JSON.parse(await readFile(path, 'utf8'));
      return { contents: JSON.stringify({ version }), loader: 'json' };
    });
  },
};

/**
 * Each client describes all of its service's operations in one file, with keys such as `[_xN]` that name a constant
 * string. esbuild keeps any object with a computed key, so this writes the strings out, and unused operations are dropped.
 */
const literalSchemaKeys = {
  name: 'literal-schema-keys',
  setup(bundler) {
    bundler.onLoad({ filter: /@aws-sdk[\\/]client-[\w-]+[\\/]dist-es[\\/]schemas[\\/]/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      const strings = new Map([...source.matchAll(/^const (_\w+) = (".*");$/gm)].map(([, name, text]) => [name, text]));
      return { contents: source.replace(/\[(_\w+)\](?=:)/g, (key, name) => strings.get(name) ?? key) };
    });
  },
};

/** Bundles each `functions/lambda/<name>.ts` into `dist/functions/<name>/`, with all that it needs. */
export default async function buildFunctions() {
  const files = (await readdir('functions/lambda')).filter((file) => file.endsWith('.ts'));
  await Promise.all(files.map((file) => buildFunction(file.slice(0, -3))));
}

async function buildFunction(name) {
  const outdir = `dist/functions/${name}`;
  const { metafile } = await build({
    ...nodeBundle,
    entryPoints: { index: `functions/lambda/${name}.ts` },
    outdir,
    outExtension: { '.js': '.mjs' },
    minify: true,
    // What is imported on first use is then not even compiled at a cold start.
    splitting: true,
    metafile: true,
    plugins: [versionsOnly, literalSchemaKeys],
    alias: {
      '@aws-sdk/credential-provider-node': './scripts/lambda-credentials.mjs',
      // The SDK loads this parser of user agents only in a browser.
      bowser: './scripts/empty-module.mjs',
    },
  });
  // Chunks are named for their content, so those of an earlier build would stay, and be deployed.
  const written = (await readdir(outdir)).map((file) => `${outdir}/${file}`);
  await Promise.all(written.filter((file) => !metafile.outputs[file]).map((file) => rm(file, { force: true })));
}
