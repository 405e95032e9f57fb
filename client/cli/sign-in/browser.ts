import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Issuer, OidcClient, OidcTokens } from '../../oidc.ts';
import { describe } from '../../thrown.ts';
import { Changes } from '../../waiting.ts';
import type { SignIn } from '../contexts.ts';
import { failed } from '../exit-status.ts';
import { toSignIn, withIssuer } from './issuer.ts';

const WAIT_MINUTES = 10;
const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

/** The authorisation code flow with PKCE. `visit` gets the address at which the user signs in. */
export function signInByBrowser(
  client: OidcClient,
  port: number,
  visit: (url: string) => void,
  signal: AbortSignal,
): Promise<SignIn> {
  return withIssuer(client, async (issuer) => toSignIn(client, await signIn(issuer, port, visit, signal)));
}

async function signIn(
  issuer: Issuer,
  port: number,
  visit: (url: string) => void,
  signal: AbortSignal,
): Promise<OidcTokens> {
  let state: string | undefined;
  const changes = new Changes();
  let reply: URLSearchParams | undefined;
  const server = createServer((request, response) => {
    const [path, query] = (request.url ?? '').split('?');
    const params = new URLSearchParams(query);
    const isOurs = path === '/callback' && params.get('state') === state;
    response.writeHead(isOurs ? 200 : 404, {
      'content-type': 'text/plain; charset=utf-8',
      'cache-control': 'no-store',
    });
    response.end(
      isOurs
        ? 'You can close this page and return to the terminal.'
        : 'This is not the sign-in that Headrace is waiting for.',
    );
    if (isOurs) reply ??= params;
    changes.notify();
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error) => {
    throw failed(`Port ${port} is needed for the issuer's reply: ${describe(error)}`);
  });
  try {
    const redirectUri = `http://localhost:${(server.address() as AddressInfo).port}/callback`;
    const { url, attempt } = await issuer.beginSignIn(redirectUri);
    state = attempt.state;
    visit(url.href);
    await changes.until(() => reply !== undefined, { ms: WAIT_MINUTES * 60_000, signal });
    signal.throwIfAborted();
    if (!reply) throw failed(`Nobody signed in within ${WAIT_MINUTES} minutes.`);
    return await issuer.finishSignIn(redirectUri, attempt, reply);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

/** Fails silently, since the address is printed too. */
export function openBrowser(url: string): void {
  const [program = 'xdg-open', ...args] = OPENERS[process.platform] ?? [];
  spawn(program, [...args, url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
