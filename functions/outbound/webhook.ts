import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import * as http from 'node:http';
import * as https from 'node:https';
import type { LookupFunction } from 'node:net';
import type { Outbound, WebhookCall } from '../../shared/context/outbound.ts';
import { HeadraceError } from '../../shared/contract/errors.ts';
import { addressRefusal, type TargetPolicy, urlRefusal } from '../../shared/effects/url-policy.ts';
import { readResponseBody } from './response-body.ts';

const IDLE_SOCKET_MS = 4000;

export type Resolver = (hostname: string) => Promise<LookupAddress[]>;

const systemResolver: Resolver = (hostname) => lookup(hostname, { all: true });

/**
 * The socket connects only to addresses that passed the check, without a second lookup. This prevents DNS rebinding.
 */
export function guardedLookup(policy: TargetPolicy, protocol: string, resolve: Resolver): LookupFunction {
  return (hostname, { all }, answer) => {
    resolve(hostname).then(
      (found) => {
        const refusals = found.map(({ address }) => addressRefusal(policy, protocol, address));
        const allowed = found.filter((_, index) => !refusals[index]);
        const [first] = allowed;
        if (!first) answer(refused(refusals[0] ?? 'its name has no address'), []);
        else if (all) answer(null, allowed);
        else answer(null, first.address, first.family);
      },
      (error) => answer(error, []),
    );
  };
}

function refused(why: string): HeadraceError {
  return new HeadraceError('address_refused', `The URL is refused: ${why}.`);
}

/** Posts to users' URLs. It follows no redirect, and reads the body of a 2xx only. */
export function webhookCaller(policy: TargetPolicy): Outbound['post'] {
  const pooling = { keepAlive: true, timeout: IDLE_SOCKET_MS };
  const plain = new http.Agent({ ...pooling, lookup: guardedLookup(policy, 'http:', systemResolver) });
  const secure = new https.Agent({ ...pooling, lookup: guardedLookup(policy, 'https:', systemResolver) });
  return async (call) => {
    const url = new URL(call.url);
    // A literal address is never looked up, so it is checked here.
    const refusal = urlRefusal(policy, url);
    if (refusal) throw refused(refusal);
    const response = await (url.protocol === 'https:' ? send(https, secure, call) : send(http, plain, call));
    const reply = { status: response.statusCode ?? 0, retryAfter: response.headers['retry-after'] };
    if (reply.status >= 200 && reply.status < 300) return { ...reply, ...(await readResponseBody(response)) };
    response.destroy();
    return { ...reply, body: '' };
  };
}

function send(
  transport: Pick<typeof http, 'request'>,
  agent: http.Agent,
  call: WebhookCall,
  mayRepeat = true,
): Promise<http.IncomingMessage> {
  const { url, body, signal } = call;
  const headers = { 'accept-encoding': 'identity', ...call.headers };
  return new Promise((resolve, reject) => {
    let answer: http.IncomingMessage | undefined;
    const request = transport.request(url, { method: 'POST', headers, agent, signal }, (response) => {
      answer = response;
      resolve(response);
    });
    request.on('error', (error: NodeJS.ErrnoException) => {
      // Node would end a body that has no declared length as if it were whole.
      if (answer && !answer.complete) answer.destroy(error);
      // The target may have closed a kept socket just as it was used again, which is no failure of the target's.
      const wasStale = !answer && request.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(error.code ?? '');
      if (wasStale && mayRepeat) resolve(send(transport, agent, call, false));
      else reject(error);
    });
    request.on('upgrade', (_response, socket) => {
      socket.destroy();
      reject(new HeadraceError('unavailable', 'The target returned 101.'));
    });
    request.end(body);
  });
}
