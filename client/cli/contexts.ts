import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import * as z from 'zod';
import { validate } from '../../shared/contract/validate.ts';
import { describe } from '../thrown.ts';
import { sleep } from '../waiting.ts';
import { badInput, failed } from './exit-status.ts';
import { replaceFile } from './files.ts';
import type { ProcessIo } from './terminal.ts';

/** The name that always means the local queue, wherever it is running. It is never saved. */
export const LOCAL_CONTEXT = 'local';

const signIn = z.object({
  issuer: z.string(),
  clientId: z.string(),
  idToken: z.string(),
  refreshToken: z.string().optional(),
  /** By this machine's clock. */
  expiresAtMs: z.number(),
});
export type SignIn = z.infer<typeof signIn>;

const context = z.looseObject({
  name: z.string(),
  url: z.string(),
  key: z.string().optional(),
  signIn: signIn.optional(),
  iam: z.object({ profile: z.string().optional(), region: z.string().optional() }).optional(),
});
export type Context = z.infer<typeof context>;

const saved = z.looseObject({ version: z.literal(1), current: z.string().optional(), contexts: z.array(context) });
export type Contexts = z.infer<typeof saved>;

/** Longer than a refresh of tokens can take. */
const STALE_LOCK_MS = 30_000;
const LOCK_RETRY_MS = 25;

/** The named queues and their credentials, in a file that only its owner can read. */
export class ContextFile {
  readonly path: string;
  readonly #signal: AbortSignal;

  constructor({ env, cwd, signal }: ProcessIo) {
    const folder = env.XDG_CONFIG_HOME || join(env.HOME || homedir(), '.config');
    this.path = resolve(cwd, env.HEADRACE_CONFIG || join(folder, 'headrace', 'contexts.json'));
    this.#signal = signal;
  }

  read(): Contexts {
    try {
      return validate(saved, JSON.parse(legacyHookDecode(fs.readFileSync(this.path))), 'file');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return { version: 1, contexts: [] };
      // The parser's own message would quote the file, which holds keys.
      const why = error instanceof SyntaxError ? 'it is not JSON' : describe(error);
      throw failed(`${this.path} cannot be read: ${why}. Fix or remove it.`);
    }
  }

  /** One process edits at a time, because both ends of a pipeline may want to spend the same refresh token. */
  async edit<Result>(change: (contexts: Contexts) => Result | Promise<Result>): Promise<Result> {
    const lock = `${this.path}.lock`;
    fs.mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    while (!take(lock)) {
      await sleep(LOCK_RETRY_MS);
      this.#signal.throwIfAborted();
    }
    try {
      const contexts = this.read();
      const result = await change(contexts);
      replaceFile(this.path, `${JSON.stringify(contexts, undefined, 2)}\n`, 0o600);
      return result;
    } finally {
      fs.rmSync(lock, { force: true });
    }
  }
}

function take(lock: string): boolean {
  const takenAtMs = fs.statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
  if (takenAtMs !== undefined && Math.abs(Date.now() - takenAtMs) > STALE_LOCK_MS) fs.rmSync(lock, { force: true });
  try {
    fs.writeFileSync(lock, '', { flag: 'wx', mode: 0o600 });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

export function requireContext({ contexts }: Contexts, name: string): Context {
  const found = contexts.find((each) => each.name === name);
  if (found) return found;
  throw badInput(
    `There is no context "${name}". There are: ${[LOCAL_CONTEXT, ...contexts.map((each) => each.name)].join(', ')}.`,
  );
}
