import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect } from '@jest/globals';
import { connect } from '../../client/node.ts';
import { afterTest, until } from '../client/support/lifetime.ts';

/** A page's code blocks, in order. One whose first line is a comment that names a `file` has the rest as `content`. */
export function blocksOf(page: string) {
  return [...readFileSync(page, 'utf8').matchAll(/^```(\w+)\n([\s\S]*?)^```/gm)].map(([, language, code]) => {
    const [, file, content] = /^(?:\/\/|#) ([\w/-]+\.\w+)\n([\s\S]*)/.exec(code) ?? [];
    return { language, code, file, content };
  });
}

/** The packages that `npm install` lines name. */
export function packagesIn(script: string) {
  const words = [...script.matchAll(/^npm install (.*)/gm)].flatMap(([, line]) => line.split(' '));
  const { name, version } = JSON.parse(readFileSync('package.json', 'utf8'));
  const tarball = `../headrace/${name}-${version}.tgz`;
  return words.filter((word) => !word.startsWith('--')).map((word) => (word === tarball ? name : word));
}

/** A user's project outside the repository. Its packages are links, so only .ci/package tests a real install. */
export function projectIn(folder: string) {
  const env: NodeJS.ProcessEnv = { ...process.env, HOME: folder, HEADRACE_ADMIN_KEY: undefined, NO_COLOR: '1' };
  const write = (file: string, text: string) => writeFileSync(join(folder, file), text);
  write('package.json', '{ "type": "module" }');
  write('package-lock.json', '{}');

  function link(target: string, path: string) {
    const from = join(folder, 'node_modules', path);
    mkdirSync(dirname(from), { recursive: true });
    if (!existsSync(from)) symlinkSync(target, from);
  }

  function install(packages: string[]) {
    for (const name of packages) {
      const source = resolve(name === 'headrace' ? '.' : `node_modules/${name}`);
      const { bin = {} } = JSON.parse(readFileSync(join(source, 'package.json'), 'utf8'));
      link(source, name);
      for (const [command, file] of Object.entries<string>(typeof bin === 'string' ? { [name]: bin } : bin))
        link(join(source, file), `.bin/${command}`);
    }
  }

  // npx takes longer to start than most of what it runs here, and the CDK's validation takes 9 s to load.
  mkdirSync(join(folder, 'bin'));
  const npx = `#!/bin/sh
[ "$1" = --no-install ] && shift
command=$1; shift
case $command in
  tsx) exec node --import tsx "$@" ;;
  headrace) exec node node_modules/.bin/headrace "$@" ;;
  cdk) exec node_modules/.bin/cdk "$@" --no-validation --no-notices ;;
  *) exec "node_modules/.bin/$command" "$@" ;;
esac`;
  writeFileSync(join(folder, 'bin/npx'), npx, { mode: 0o755 });
  env.PATH = `${join(folder, 'bin')}:${env.PATH}`;

  /** Runs a script, with both of its streams as one, as in a terminal. A signal reaches a script of one command. */
  function start(script: string) {
    const line = /^[^\n&]+$/.test(script.trim()) ? `exec env ${script}` : script;
    const child = spawn('bash', ['-ec', `exec 2>&1\n${line}`], {
      cwd: folder,
      env,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (text) => {
      output += text;
    });
    const closed = once(child, 'close');
    afterTest(() => child.kill('SIGTERM') && closed);
    async function finish(signal?: NodeJS.Signals) {
      if (signal) child.kill(signal);
      const [status] = await closed;
      if (status !== 0) throw new Error(`${script}\nexited with ${status}:\n${output}`);
      return output;
    }
    async function printed(text: string) {
      await until(() => output.includes(text) || child.exitCode !== null);
      expect(output).toContain(text);
      return output;
    }
    return { finish, printed };
  }

  /** Starts a `headrace dev` command on a free port, and points later commands at it. */
  async function dev(command: string) {
    const running = start(`${command.trim()} --port 0`);
    const output = await running.printed('Ctrl-C stops it');
    const [url, portalLink] = [/ready at (\S+)/, /Portal: (\S+)/].map((pattern) => pattern.exec(output)[1]);
    const key = readFileSync(join(folder, '.headrace/admin-key'), 'utf8').trim();
    Object.assign(env, { HEADRACE_URL: url, HEADRACE_KEY: key });
    return { ...running, url, portalLink, admin: connect({ url, key }).admin };
  }

  return { folder, env, write, install, start, dev, run: (script: string) => start(script).finish() };
}

/** The packages and the examples of a project that has followed the tutorial to its end. */
export function projectWithExamples(folder: string) {
  const project = projectIn(folder);
  project.install(packagesIn(readFileSync('docs/tutorial.md', 'utf8')));
  cpSync('examples', join(folder, 'examples'), { recursive: true });
  return project;
}
