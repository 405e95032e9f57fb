/*
 * The Lambda bundles are kept small by edits to source files as esbuild reads them. An edit is `{ name, files, apply }`:
 * `files` is a pattern for paths, and `apply(source, path)` returns the new source.
 */
import { readFile } from 'node:fs/promises';

/**
 * Returns an esbuild plugin that makes the edits, and a check to call after the builds. The check throws if an edit
 * changed no file, which means that a library has changed under it.
 */
export function editSources(edits) {
  const unused = new Set(edits);
  const results = new Map();

  async function load(path) {
    const matching = edits.filter(({ files }) => files.test(path.replaceAll('\\', '/')));
    if (matching.length === 0) return undefined;
    let contents = await readFile(path, 'utf8');
    for (const edit of matching) {
      const edited = await edit.apply(contents, path);
      if (edited !== contents) unused.delete(edit);
      contents = edited;
    }
    return { contents, loader: 'default' };
  }

  return {
    plugin: {
      name: 'edit-sources',
      setup(bundler) {
        bundler.onLoad({ filter: /./, namespace: 'file' }, ({ path }) => {
          if (!results.has(path)) results.set(path, load(path));
          return results.get(path);
        });
      },
    },
    checkAllApplied() {
      const names = [...unused].map(({ name }) => name).join('; ');
      if (names) throw new Error(`These edits in scripts/trim/ changed nothing. Update or remove them: ${names}.`);
    },
  };
}

export function replace(name, files, pattern, replacement) {
  return { name, files, apply: (source) => source.replace(pattern, replacement) };
}

/** Replaces each export of the files by `leftOut`, which the build injects. */
export function leaveOut(name, files) {
  const apply = (source) =>
    [...source.matchAll(/^export (?:class|const|(?:async )?function\*?) (\w+)/gm)]
      .map(([, exported]) => `export const ${exported} = leftOut;`)
      .join('\n');
  return { name, files, apply };
}
