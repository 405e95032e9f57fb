import { isAscii, isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { unescape as unescaped } from 'node:querystring';
import type { HttpEvent } from '../../functions/http/payload.ts';

const TEXT_TYPE = /^\s*(text\/|application\/([\w.-]+\+)?(json|xml|javascript)\s*(;|$))/i;
const BEYOND_ASCII = /[\x80-\xff]/;

/** The event, in payload format 2.0, that an HTTP API makes of a request to its default route. */
export function toEvent(request: IncomingMessage, body: Buffer, passesBytes: boolean): HttpEvent {
  const [sentPath = '/', rawQueryString = ''] = (request.url ?? '/').split(/\?(.*)/s);
  const rawPath = decodedPath(sentPath);
  const sourceIp = request.socket.remoteAddress?.replace(/^::ffff:(?=\d+\.)/, '') ?? '';
  const { cookie, ...headers } = commaJoined(headerPairs(request.rawHeaders));
  headers['x-forwarded-for'] = [headers['x-forwarded-for'], sourceIp].filter(Boolean).join(', ');
  headers['x-forwarded-port'] = String(request.socket.localPort);
  headers['x-forwarded-proto'] = 'http';
  const encoding = encodingOf(body, headers);
  const isBase64Encoded = body.length > 0 && encoding === 'base64';
  const bodyBytes = passesBytes && isBase64Encoded ? body : undefined;
  const now = new Date();
  return {
    version: '2.0',
    routeKey: '$default',
    rawPath,
    rawQueryString,
    cookies: cookie?.split(/;\s*/),
    headers,
    queryStringParameters: rawQueryString ? commaJoined(new URLSearchParams(rawQueryString)) : undefined,
    requestContext: {
      accountId: '000000000000',
      apiId: 'local',
      domainName: headers.host ?? '',
      domainPrefix: 'local',
      http: {
        method: request.method ?? 'GET',
        path: rawPath,
        protocol: `HTTP/${request.httpVersion}`,
        sourceIp,
        userAgent: headers['user-agent'] ?? '',
      },
      requestId: randomUUID(),
      routeKey: '$default',
      stage: '$default',
      time: now.toUTCString().replace(/^\w+, (\d+) (\w+) (\d+) (\S+) GMT$/, '$1/$2/$3:$4 +0000'),
      timeEpoch: now.getTime(),
    },
    body: body.length > 0 && !bodyBytes ? body.toString(encoding) : undefined,
    isBase64Encoded,
    ...(passesBytes && { bodyBytes, acceptsBytes: true }),
  };
}

/** Despite its name, an HTTP API's `rawPath` is percent-decoded, and it ends at a `?` that decoding brings out. */
function decodedPath(path: string): string {
  return path.includes('%') ? (unescaped(path).split('?')[0] as string) : path;
}

/** The content type alone makes a body text, so one that is compressed under a text type is mangled. */
function encodingOf(body: Buffer, headers: Record<string, string>): BufferEncoding {
  if (!TEXT_TYPE.test(headers['content-type'] ?? '')) return 'base64';
  if (isAscii(body)) return 'latin1';
  // Other text that is not UTF-8 travels as base64, so that the function can refuse it rather than store it altered.
  return headers['content-encoding'] === 'gzip' || isUtf8(body) ? 'utf8' : 'base64';
}

function* headerPairs(raw: readonly string[]): Generator<[string, string]> {
  for (let index = 0; index < raw.length; index += 2) {
    const [name = '', value = ''] = raw.slice(index, index + 2);
    yield [name.toLowerCase(), BEYOND_ASCII.test(value) ? asUtf8(value) : value];
  }
}

/** Node reads headers as Latin-1, but most clients send UTF-8. */
function asUtf8(latin1: string): string {
  const bytes = Buffer.from(latin1, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : latin1;
}

function commaJoined(pairs: Iterable<[string, string]>): Record<string, string> {
  const joined = new Map<string, string>();
  for (const [name, value] of pairs) joined.set(name, joined.has(name) ? `${joined.get(name)},${value}` : value);
  return Object.fromEntries(joined);
}
