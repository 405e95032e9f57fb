import type http from 'node:http';
import { promisify } from 'node:util';
import { brotliDecompress, constants, gunzip, gzip, inflate } from 'node:zlib';
import { describe } from '../thrown.ts';
import { ConnectionPool, LONGEST_IDLE_MS } from './connection-pool.ts';
import { proxyFor } from './proxy-settings.ts';
import type { HttpRequest, HttpResponse, Transport } from './transport.ts';

/** Less than the idle time-out of any common server or proxy. */
const SAFE_IDLE_MS = 1000;
/** Far more than any response of Headrace, before or after decompression. */
const LARGEST_RESPONSE_BYTES = 128 * 1024 * 1024;
const pack = promisify(gzip);
const decoders = { gzip: promisify(gunzip), deflate: promisify(inflate), br: promisify(brotliDecompress) };

async function exchange({ url, method, headers, body, signal, sentOnce }: HttpRequest): Promise<HttpResponse> {
  const target = new URL(url);
  const proxy = proxyFor(target);
  const pool = await ConnectionPool.for(target, proxy);
  pool.closeIdle(sentOnce ? SAFE_IDLE_MS : LONGEST_IDLE_MS);
  const outgoing = pool.request(target, method, { ...headers, 'accept-encoding': 'gzip' }, signal);
  // Node would send the body of a DELETE with no length.
  if (body) outgoing.setHeader('content-length', body.length);
  try {
    return { ...(await send(outgoing, body)), proxy: proxy?.origin };
  } catch (error) {
    // A firewall that dropped this idle connection has dropped the others too, and each would cost a retry.
    if (outgoing.reusedSocket) pool.closeIdle(0);
    if (!proxy) throw error;
    const { code } = error as NodeJS.ErrnoException;
    throw Object.assign(new Error(`${describe(error)}, through the proxy ${proxy.origin}`), { code });
  } finally {
    // A proxy may answer before it has read the request, and never read the rest.
    if (!outgoing.writableFinished) outgoing.destroy();
  }
}

function send(outgoing: http.ClientRequest, body: Uint8Array | undefined): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    outgoing.on('error', reject).on('response', (response) => read(response).then(resolve, reject));
    outgoing.on('proxyConnect', ({ statusCode: status }: { statusCode: number }) => {
      if (status !== 200) resolve({ status, contentType: undefined, bytes: new Uint8Array() });
    });
    outgoing.end(body);
  });
}

async function read(response: http.IncomingMessage): Promise<HttpResponse> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response) {
    length += chunk.length;
    if (length > LARGEST_RESPONSE_BYTES) throw new Error(`the response has over ${LARGEST_RESPONSE_BYTES} bytes`);
    chunks.push(chunk);
  }
  const bytes = await decode(Buffer.concat(chunks), response.headers['content-encoding']);
  const { statusCode: status = 0, headers } = response;
  return { status, contentType: headers['content-type'], bytes, headers };
}

/**
 * Proxies drop `Content-Encoding`, keep it on a body that they have decompressed, and compress a second time. Every
 * body of Headrace is UTF-8, which cannot start as gzip does, so for gzip the bytes decide and the header does not.
 */
async function decode(received: Buffer, contentEncoding = ''): Promise<Buffer> {
  const options = { chunkSize: 4 * received.length + constants.Z_MIN_CHUNK, maxOutputLength: LARGEST_RESPONSE_BYTES };
  const outermost = contentEncoding.toLowerCase().split(',').at(-1)?.trim();
  let bytes = received;
  if (outermost === 'br' || outermost === 'deflate')
    bytes = await decoders[outermost](bytes, options).catch(() => received);
  for (let layers = 0; layers < 2 && bytes[0] === 0x1f && bytes[1] === 0x8b; layers++)
    bytes = await decoders.gzip(bytes, options);
  return bytes;
}

/** Costs a fraction of the processor time that `fetch` and `CompressionStream` take in Node, and honours proxies. */
export const nodeTransport: Transport = {
  exchange,
  // Loaded on demand, since a producer never needs it.
  listen: async (url, listener) => (await import('../wakeups/node-socket.ts')).listen(url, listener),
  // Large chunks, because each one is a trip to the thread pool and back.
  gzip: (bytes) => pack(bytes, { level: constants.Z_BEST_SPEED, chunkSize: Math.max(1024, bytes.length >> 1) }),
};
