import { buffer } from 'node:stream/consumers';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import * as z from 'zod';
import { name } from '../../../shared/contract/fields.ts';
import { connect } from '../../node.ts';
import { describe } from '../../thrown.ts';
import { command } from '../command.ts';
import { LOCAL_CONTEXT, requireContext } from '../contexts.ts';
import { badInput, failed } from '../exit-status.ts';
import { table } from '../layout.ts';
import { findLocalQueue } from '../local-queue.ts';
import { openBrowser, signInByBrowser } from '../sign-in/browser.ts';
import { revoke } from '../sign-in/issuer.ts';
import { normalUrl } from '../target.ts';

const newName = name.refine((given) => given !== LOCAL_CONTEXT, `"${LOCAL_CONTEXT}" always means the local queue`);

export const contextCommands = [
  command({
    usage: 'context add <name> <address>',
    summary: "Save a queue's address under a name, with a key if one is given",
    examples: [
      'staging https://staging.example.com --use',
      'prod https://queue.example.com --key-stdin < key.txt',
      'ops https://queue.example.com --iam --profile ops --region eu-west-1',
    ],
    input: z.object({
      name: newName,
      address: z.string(),
      keyStdin: z.boolean().default(false).describe('Read its API key from standard input.'),
      profile: z.string().min(1).optional().describe('With --iam: the AWS profile to sign as.'),
      region: z.string().min(1).optional().describe("With --iam: the deployment's region, if its address has none."),
      use: z.boolean().default(false).describe('Make it the current context.'),
    }),
    async run({ name, address, keyStdin, profile, region, use }, session): Promise<void> {
      const { contexts, flags, io, terminal } = session;
      const url = normalUrl(address, '<address>');
      if (flags.iam && (keyStdin || flags.apiKey !== undefined)) throw badInput('Give --iam or a key, not both.');
      if (!flags.iam && (profile || region)) throw badInput('--profile and --region need --iam.');
      const iam = flags.iam ? { profile, region } : undefined;
      if (!flags.yes && contexts.read().contexts.some((each) => each.name === name)) {
        await terminal.confirm(`Replace the context ${name}, and forget its credentials?`);
      }
      const key = keyStdin ? legacyHookDecode(await buffer(io.stdin)).trim() : flags.apiKey;
      if (key !== undefined && !/^[ -~]+$/.test(key)) throw badInput('Give the key alone, on one line.');
      await contexts.edit((saved) => {
        saved.contexts = [...saved.contexts.filter((each) => each.name !== name), { name, url, key, iam }];
        if (use) saved.current = name;
      });
      await session.show(
        { name, url },
        () => `Saved ${name}.${use ? '' : ` Use it with --context ${name}, or "headrace context use ${name}".`}`,
      );
    },
  }),
  command({
    usage: 'context use <name>',
    summary: 'Choose the queue that commands go to',
    examples: ['prod', LOCAL_CONTEXT],
    input: z.object({ name }),
    async run({ name }, session): Promise<void> {
      await session.contexts.edit((saved) => {
        saved.current = name === LOCAL_CONTEXT ? undefined : requireContext(saved, name).name;
      });
      await session.show({ current: name }, () => `Commands now go to ${name}.`);
      if (session.io.env.HEADRACE_URL) session.terminal.note('warning: HEADRACE_URL is set, and takes precedence.');
    },
  }),
  command({
    usage: 'context list',
    summary: 'List the contexts, without their keys',
    examples: [''],
    input: z.object({}),
    async run(_, session): Promise<void> {
      const { contexts: saved, current = LOCAL_CONTEXT } = session.contexts.read();
      const local = { name: LOCAL_CONTEXT, url: findLocalQueue(session.io.cwd, session.flags.data)?.url };
      const contexts = [
        { ...local, credential: local.url && 'key' },
        ...saved.map(({ name, url, key, signIn, iam }) => ({
          name,
          url,
          credential: signIn ? 'login' : iam ? 'iam' : key && 'key',
        })),
      ].map((each) => ({ ...each, current: each.name === current }));
      await session.show({ contexts }, () => table(contexts));
    },
  }),
  command({
    usage: 'context remove <name>',
    summary: 'Forget a context and its credentials',
    examples: ['staging'],
    input: z.object({ name: newName }),
    async run({ name }, session): Promise<void> {
      const { key } = requireContext(session.contexts.read(), name);
      if (key && !session.flags.yes)
        await session.terminal.confirm(`Forget ${name} and its key, which cannot be shown again?`);
      await session.contexts.edit((saved) => {
        saved.contexts = saved.contexts.filter((each) => each.name !== name);
        if (saved.current === name) saved.current = undefined;
      });
      await session.show({}, () => `Removed ${name}.`);
    },
  }),
  command({
    usage: 'login',
    summary: 'Sign in with a browser, and make that queue the current context',
    examples: ['--url https://queue.example.com --name prod', '--context prod --no-browser'],
    input: z.object({
      name: newName.optional().describe("For a new context. By default, the queue's host."),
      browser: z.boolean().default(true).describe('Only print the address to open.'),
      port: z
        .int()
        .min(0)
        .max(65_535)
        .default(4591)
        .describe('The issuer must allow http://localhost:<port>/callback.'),
    }),
    async run(flags, session): Promise<void> {
      const { target, terminal, signal, contexts } = session;
      const { url } = target;
      const name =
        flags.name ??
        target.context ??
        new URL(url).host
          .replace(/[^\w.-]/g, '-')
          .replace(/^\W+/, '')
          .slice(0, 80);
      if (contexts.read().contexts.some((each) => each.name === name && each.url !== url)) {
        throw badInput(`The context "${name}" is another queue's. Choose another --name.`);
      }
      const { signIn: client } = await connect({ url }).admin.health({}, { signal });
      if (!client) throw failed(`${url} has no sign-in. Use an API key.`);
      const visit = (address: string): void => {
        terminal.note(`Sign in to ${url} at:\n\n${address}\n`);
        if (flags.browser) openBrowser(address);
      };
      const signIn = await signInByBrowser(client, flags.port, visit, signal);
      const me = await connect({ url, key: signIn.idToken }).admin.getMe({}, { signal });
      await contexts.edit((saved) => {
        const earlier = saved.contexts.find((each) => each.name === name && each.url === url);
        saved.contexts = [...saved.contexts.filter((each) => each.name !== name), { ...earlier, name, url, signIn }];
        saved.current = name;
      });
      await session.show({ context: name, ...me }, () => `Signed in as ${me.name}. Commands now go to ${name}.`);
      if (target.keySource?.startsWith('HEADRACE_'))
        terminal.note(`warning: ${target.keySource} is set, and takes precedence.`);
    },
  }),
  command({
    usage: 'logout',
    summary: 'Forget the sign-in, and have the issuer revoke it',
    examples: ['', '--context prod'],
    input: z.object({}),
    async run(_, session): Promise<void> {
      const { context: name, url } = session.target;
      const signIn = await session.contexts.edit(({ contexts }) => {
        const context = contexts.find((each) => each.name === name);
        const ended = context?.signIn;
        delete context?.signIn;
        return ended;
      });
      try {
        await session.show({ signedOut: signIn !== undefined }, () =>
          signIn ? `Signed out of ${url}.` : `Nobody was signed in to ${url}.`,
        );
      } finally {
        // Even if the output failed, because no later run has the token.
        if (signIn) await revoke(signIn).catch(notRevoked);
      }
    },
  }),
];

function notRevoked(error: unknown): never {
  throw failed(`The sign-in is forgotten here, but the issuer did not revoke it: ${describe(error)}`);
}
