import * as z from 'zod';
import { readInputFile } from './input-file.ts';
import type { Session } from './session.ts';

/** The pattern that `--filter` gives: as JSON, or as the name of a JSON or YAML file, with or without an `@` before it. */
export async function readFilter(text: string, session: Session): Promise<unknown> {
  // Loaded on demand, so that other commands do not wait for the YAML parser.
  const { openDataFile } = await import('../sync/data-file.ts');
  const file = text.replace(/^@/, '');
  const data = /^\s*([[{]|$)/.test(text)
    ? openDataFile(Buffer.from(text), '--filter')
    : openDataFile(await readInputFile(file, session), file);
  return data.read(z.unknown());
}
