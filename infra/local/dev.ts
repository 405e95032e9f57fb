import { resolve } from 'node:path';
import { HeadraceError } from '../../shared/contract/errors.ts';
import { applyLocally } from './apply-document.ts';
import { ADMIN_KEY_FILE } from './data-folder.ts';
import { type Flags, parseFlags, USAGE } from './flags.ts';
import { type FollowedFile, followFile } from './follow-file.ts';
import { type LocalFunctions, localFunctionArn, withLocalFunctions } from './function-targets.ts';
import { DEFAULT_HOST } from './gateway.ts';
import { ModuleFunction } from './module-function.ts';
import { type LocalQueue, startLocalQueue } from './runtime.ts';
import { exposureMessage, revokedKeyMessage, startupMessage } from './startup-message.ts';
import { tuneV8 } from './tune-v8.ts';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
const PARENT_CHECK_MS = 250;

/**
 * `npm start` and `headrace dev`: runs a local queue, and resolves once a signal has stopped it.
 * If it cannot start, it says why and sets `process.exitCode`. `argv` holds only the flags.
 */
export async function runDev(argv: readonly string[]): Promise<void> {
  try {
    const flags = parseFlags(argv);
    if (flags.help) return console.log(USAGE);
    tuneV8();
    const adminKey = process.env.HEADRACE_ADMIN_KEY;
    const starting = startWithProject({ ...flags, adminKey });
    const told = stopRequested();
    const local = await Promise.race([starting, told]);
    const file = resolve(flags.data, ADMIN_KEY_FILE);
    if (local && flags.host !== DEFAULT_HOST) console.log(exposureMessage(flags.host));
    if (local?.adminKeyRevoked) console.log(revokedKeyMessage(local.url, adminKey ? undefined : file));
    else if (local)
      console.log(
        startupMessage(local.url, adminKey ? undefined : { key: local.adminKey, file }, Boolean(flags.apply)),
      );
    await told;
    await (await starting).stop();
    console.log('Headrace stopped.');
  } catch (error) {
    if (!(error instanceof HeadraceError)) throw error;
    console.error(`Headrace cannot start. ${error.message}`);
    process.exitCode = 1;
  }
}

/** Starts the queue with the user's modules and file, and resolves once those are loaded and applied. */
async function startWithProject({ apply, prune, modules: targets, ...options }: Flags): Promise<LocalQueue> {
  const environment = (): Record<string, string> => ({ HEADRACE_URL: local.url, HEADRACE_KEY: local.adminKey });
  const modules = [...targets].map(([name, target]) => ({ name, module: new ModuleFunction(target, environment) }));
  const functions: LocalFunctions = new Map(modules.map(({ name, module }) => [name, module.invoke.bind(module)]));
  const local: LocalQueue = await startLocalQueue({
    ...options,
    wrapOutbound: (outbound) => withLocalFunctions(outbound, functions),
  });
  let followed: FollowedFile | undefined;
  const stop = async (): Promise<void> => {
    await followed?.stop();
    await local.stop();
    for (const { module } of modules) module.stop();
  };
  try {
    if (apply) followed = followFile(apply, (document) => applyLocally(local.context, document, { functions, prune }));
    await followed?.applied;
    await Promise.all(modules.map(({ module }) => module.load()));
  } catch (error) {
    await stop();
    throw error;
  }
  for (const [name, { file }] of targets) console.log(`${file} is the function ${localFunctionArn(name)}`);
  return { ...local, stop };
}

function stopRequested(): Promise<undefined> {
  return new Promise((stop) => {
    // The listeners stay, because under npm one Ctrl-C arrives twice: from the terminal, and forwarded.
    for (const signal of SIGNALS) process.on(signal, () => stop(undefined));
    // npm forwards a signal to the shell that runs its script, and some shells die without passing it on.
    if (process.env.npm_lifecycle_event !== 'start') return;
    const parent = process.ppid;
    setInterval(() => process.ppid !== parent && stop(undefined), PARENT_CHECK_MS).unref();
  });
}
