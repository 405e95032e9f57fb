import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { bodyOf, type HttpEvent, type HttpResult } from '../../functions/http/payload.ts';
import { HeadraceError, invalidField } from '../../shared/contract/errors.ts';
import { limits } from '../../shared/contract/limits.ts';
import { toEvent } from './event.ts';
import { fitsLambda } from './payload.ts';
import type { WebSocketApi } from './websocket-api.ts';
import { WebSocketUpgradesOnly } from './websocket-upgrades.ts';

export const DEFAULT_HOST = '127.0.0.1';
/** What an HTTP API takes of request line and headers. */
const HEADER_BYTES = 10_240;
/** Longer than clients keep an idle connection, so that none is closed just as a request sets out on it. */
const KEEP_ALIVE_MS = 120_000;

export type Result = HttpResult;
/** `hangUp` aborts if the caller will not get the result. */
export type Responder = (event: HttpEvent, hangUp?: AbortSignal) => Promise<Result>;

export interface GatewayOptions {
  readonly port: number;
  /** An IP address. @default 127.0.0.1 */
  readonly host?: string | undefined;
  readonly respond: Responder;
  /** Passes binary bodies and frames as `bodyBytes`, which Lambda cannot. The size limits stay the same. */
  readonly passesBytes?: boolean;
  readonly webSockets?: WebSocketApi;
  /** Called for a failure that the caller only sees as a 500. */
  readonly onFailure: (error: unknown) => void;
  /** @default API Gateway's 30 s */
  readonly timeoutMs?: number;
}

export interface Gateway {
  readonly url: string;
  /** Takes no more requests, and cuts off those that are still unanswered after `graceMs`. */
  close(graceMs: number): Promise<void>;
}

interface Reply extends Pick<Result, 'statusCode' | 'headers' | 'cookies'> {
  readonly body: Buffer;
}

/** Stands in for an HTTP API in front of Lambda, with the size and time limits of both. */
export async function startGateway(options: GatewayOptions): Promise<Gateway> {
  const { port, host = DEFAULT_HOST, onFailure, webSockets, timeoutMs = limits.gatewaySeconds * 1000 } = options;
  const server = createServer({
    IncomingMessage: WebSocketUpgradesOnly,
    maxHeaderSize: HEADER_BYTES,
    keepAliveTimeout: KEEP_ALIVE_MS,
    requestTimeout: limits.gatewaySeconds * 1000,
  });
  server.on('request', async (request, response) => {
    const answer = (reply: Reply): void => send(request, response, reply, !server.listening);
    const hangUp = new AbortController();
    response.on('close', () => response.writableFinished || hangUp.abort());
    try {
      const respond: Responder = (event) => options.respond(event, hangUp.signal);
      answer(await serve(request, respond, timeoutMs, options.passesBytes));
    } catch (error) {
      hangUp.abort();
      if (response.destroyed) return;
      if (!(error instanceof HeadraceError) || error.code === 'internal') onFailure(error);
      answer(problemReply(error));
    }
  });
  if (webSockets) server.on('upgrade', (request, socket, head) => void webSockets.upgrade(request, socket, head));
  await once(server.listen(port, host), 'listening').catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === 'EADDRNOTAVAIL') throw invalidField('--host', `${host} is not an address of this machine`);
    const why = cause.code === 'EADDRINUSE' ? 'is already in use' : `cannot be opened (${cause.code})`;
    throw new HeadraceError('in_use', `Port ${port} ${why}. Choose another with --port.`, { cause });
  });
  return {
    url: urlOf(server.address() as AddressInfo),
    async close(graceMs): Promise<void> {
      webSockets?.close();
      const timer = setTimeout(() => server.closeAllConnections(), graceMs);
      await once(server.close(), 'close');
      clearTimeout(timer);
    },
  };
}

/** A server on every address is reached from this machine at the loopback one. */
export function urlOf({ address, port }: Pick<AddressInfo, 'address' | 'port'>): string {
  if (address === '0.0.0.0' || address === '::') return `http://${DEFAULT_HOST}:${port}`;
  return `http://${isIPv6(address) ? `[${address}]` : address}:${port}`;
}

async function serve(
  request: IncomingMessage,
  respond: Responder,
  timeoutMs: number,
  passesBytes = false,
): Promise<Reply> {
  const result = await inTime(respond(await readEvent(request, passesBytes)), timeoutMs);
  const body = bodyOf(result);
  // Not a 413, which would promise that the request changed nothing.
  if (!fitsLambda(result, body)) throw new HeadraceError('internal', "The response exceeds Lambda's 6 MB.");
  return { ...result, body };
}

/** A function of its own, so that a body is not kept in two forms while the request runs. */
async function readEvent(request: IncomingMessage, passesBytes: boolean): Promise<HttpEvent> {
  const body = await readBody(request);
  const event = toEvent(request, body, passesBytes);
  if (!fitsLambda(event, body)) throw tooLarge();
  return event;
}

/** Stops keeping a body as soon as it cannot fit. */
function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    if (Number(request.headers['content-length']) > limits.lambdaPayloadBytes) return reject(tooLarge());
    const chunks: Buffer[] = [];
    let bytes = 0;
    const keep = (chunk: Buffer): void => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes <= limits.lambdaPayloadBytes) return;
      request.off('data', keep);
      chunks.length = 0;
      reject(tooLarge());
    };
    request.on('data', keep).on('error', reject);
    request.on('end', () => resolve(Buffer.concat(chunks.splice(0))));
  });
}

function inTime(result: Promise<Result>, timeoutMs: number): Promise<Result> {
  return new Promise((resolve, reject) => {
    const detail = `There was no answer within ${timeoutMs / 1000} s. The request may still take effect. Try again.`;
    const timer = setTimeout(() => reject(new HeadraceError('unavailable', detail)), timeoutMs);
    result.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function send(request: IncomingMessage, response: ServerResponse, reply: Reply, closing: boolean): void {
  const { statusCode = 200, headers = {}, cookies, body } = reply;
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, String(value));
  if (cookies) response.setHeader('set-cookie', cookies);
  if (closing) response.setHeader('connection', 'close');
  if (statusCode !== 204 && statusCode !== 304) response.setHeader('content-length', body.length);
  response.writeHead(statusCode);
  if (request.complete) {
    response.end(body);
  } else {
    // Closing on a client that is still sending resets the connection, and it would never read this answer.
    // So the rest of its body is read and dropped, for as long as the server's request time-out allows.
    response.write(body);
    request.on('end', () => response.end()).resume();
  }
}

function tooLarge(): HeadraceError {
  return new HeadraceError(
    'request_too_large',
    `The request is too large: with its body escaped as JSON or base64 it must fit Lambda's ${limits.lambdaPayloadBytes} bytes. ` +
      'Send fewer messages, gzip the request, or give text with many quotes or control characters as bodyBase64.',
  );
}

function problemReply(error: unknown): Reply {
  const known = error instanceof HeadraceError ? error : new HeadraceError('internal', 'The function failed.');
  return {
    statusCode: known.status,
    headers: { 'content-type': 'application/problem+json' },
    body: Buffer.from(JSON.stringify(known.toProblem())),
  };
}
