import { brotliCompressSync } from 'node:zlib';
import { parse } from '@swc/core';
import { build } from 'esbuild';

const OPENAPI_FILE = 'openapi.json.br';

/** Every node of a syntax tree, parents first. */
function* nodesOf(node) {
  if (node.type) yield node;
  for (const child of Object.values(node)) if (child && typeof child === 'object') yield* nodesOf(child);
}

/** An edit whose `changesOf(tree)` yields `[start, end, text]`. A change inside an earlier one is dropped. */
function syntaxEdit(name, files, changesOf) {
  async function apply(source) {
    const changes = [...changesOf(await parse(source, { syntax: 'typescript' }))].sort(([a], [b]) => a - b);
    // swc counts bytes, from 1.
    const bytes = Buffer.from(` ${source}`);
    let [edited, position] = ['', 1];
    for (const [start, end, text] of changes) {
      if (start < position) continue;
      edited += bytes.toString('utf8', position, start) + text;
      position = end;
    }
    return edited + bytes.toString('utf8', position);
  }
  return { name, files, apply };
}

const CONTRACT = /\/shared\/contract\/[\w-]+\.ts$/;

/** Only the OpenAPI document, the CLI and the manual read what `.describe(…)` and `.meta(…)` say of a schema. */
const withoutDescriptions = syntaxEdit('schema descriptions', CONTRACT, function* (tree) {
  for (const { type, callee, arguments: given, span } of nodesOf(tree)) {
    if (type !== 'CallExpression' || given.length !== 1) continue;
    if (['describe', 'meta'].includes(callee.property?.value)) yield [callee.object.span.end, span.end, ''];
  }
});

/** Nor does a function read a route's summary, or more of its response than whether it has one. */
const withoutResponses = syntaxEdit('route summaries and responses', CONTRACT, function* (tree) {
  for (const { type, properties } of nodesOf(tree)) {
    if (type !== 'ObjectExpression') continue;
    const values = Object.fromEntries(properties.map(({ key, value }) => [key?.value, value]));
    if (!values.method || !values.path || !values.summary) continue;
    yield [values.summary.span.start, values.summary.span.end, "''"];
    if (values.response) yield [values.response.span.start, values.response.span.end, 'true'];
  }
});

/** esbuild cannot tell that making a schema has no side effect, so it would keep all of an imported file's. */
const pureConstants = syntaxEdit('unused schemas', CONTRACT, function* (tree) {
  for (const statement of tree.body) {
    for (const { init } of (statement.declaration ?? statement).declarations ?? []) {
      if (
        !init ||
        ![...nodesOf(init)].some(({ type }) => ['CallExpression', 'MemberExpression', 'SpreadElement'].includes(type))
      )
        continue;
      if (init.type === 'ArrowFunctionExpression') continue;
      yield [init.span.start, init.span.start, '/* @__PURE__ */ (() => ('];
      yield [init.span.end, init.span.end, '))()'];
    }
  }
});

/** The document is made once, from the unedited contract, and `admin` reads it from a file. */
const storedOpenApi = {
  name: 'OpenAPI document',
  files: /\/shared\/contract\/openapi\.ts$/,
  apply: () => `
    import { readFileSync } from 'node:fs';
    import { brotliDecompressSync } from 'node:zlib';
    export function openApiDocument() {
      return JSON.parse(brotliDecompressSync(readFileSync(new URL('${OPENAPI_FILE}', import.meta.url))));
    }`,
};

export const contractEdits = [withoutDescriptions, withoutResponses, pureConstants, storedOpenApi];

/** The file that belongs beside the `admin` bundle. */
export async function openApiFile() {
  const contents = `
    import { openApiDocument } from './shared/contract/openapi.ts';
    import { routes } from './shared/contract/routes.ts';
    export default JSON.stringify(openApiDocument(routes));`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: '.' },
    bundle: true,
    format: 'esm',
    write: false,
  });
  const { default: json } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  return { name: OPENAPI_FILE, bytes: brotliCompressSync(json) };
}
