import { isUtf8 } from 'node:buffer';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { HeadraceError } from '../../shared/contract/errors.ts';
import { fromFrame } from '../../shared/contract/frame.ts';
import { limits } from '../../shared/contract/limits.ts';
import { bodyOf, type HttpEvent, type Payload } from './payload.ts';

const inflate = promisify(gunzip);

/** No array of the contract is longer. A longer one is refused before each of its elements is validated. */
const MAX_ARRAY_LENGTH = 10_000;
/** Parsing this much costs little whatever its shape. */
const SMALL_CHARACTERS = 2 * 1024 * 1024;

type Request = Payload & Pick<HttpEvent, 'headers'>;

/** The request's JSON, whatever its content type says. */
export async function readJson(request: Request): Promise<unknown> {
  return parseJson(await readText(request));
}

/**
 * The request's frame. Its bodies are stored as the bytes that they are, so they are not decoded: each is an empty
 * string in the document, and is in `utf8Bodies` at its message's index.
 */
export async function readFrame(request: Request): Promise<{ document: unknown; utf8Bodies: Buffer[] }> {
  const frame = await readUtf8(request);
  const utf8Bodies: Buffer[] = [];
  const document = fromFrame(frame, parseJson, (start, end, index) => {
    utf8Bodies[index] = frame.subarray(start, end);
    return '';
  });
  return { document, utf8Bodies };
}

/** An empty body is an empty object. */
function parseJson(given: string): unknown {
  const text = given.replace(/^\uFEFF/, '');
  if (text.length > SMALL_CHARACTERS) requireBoundedJson(text);
  let value: unknown;
  try {
    value = text.trim() === '' ? {} : JSON.parse(text);
  } catch (error) {
    requireBoundedJson(text);
    // The parser's own message quotes the body.
    const position = /position (\d+)/.exec((error as Error).message)?.[1];
    throw new HeadraceError('invalid_json', `body: not valid JSON${position ? `, at character ${position}` : ''}`);
  }
  requireShallow(value, 0, 'body');
  return value;
}

async function readText(request: Request): Promise<string> {
  const isPlain = !request.isBase64Encoded && !isGzipped(request);
  return isPlain ? (request.body ?? '') : (await readUtf8(request)).toString();
}

async function readUtf8(request: Request): Promise<Buffer> {
  if (isGzipped(request) && !request.isBase64Encoded)
    throw new HeadraceError('invalid_request', 'body: send gzip with Content-Type: application/octet-stream');
  const sent = bodyOf(request);
  const bytes = isGzipped(request) ? await unzip(sent) : sent;
  if (!isUtf8(bytes)) throw new HeadraceError('invalid_json', 'body: not valid UTF-8; send bytes as bodyBase64');
  return bytes;
}

function isGzipped({ headers }: Request): boolean {
  const encoding = headers['content-encoding']?.trim().toLowerCase() || 'identity';
  if (encoding === 'identity' || encoding === 'gzip') return encoding === 'gzip';
  throw new HeadraceError('unsupported_encoding', 'Content-Encoding: send gzip, or none', {
    field: 'Content-Encoding',
  });
}

async function unzip(bytes: Buffer): Promise<Buffer> {
  try {
    return await inflate(bytes, { maxOutputLength: limits.inflatedBodyBytes, chunkSize: 256 * 1024 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_BUFFER_TOO_LARGE')
      throw new HeadraceError('invalid_request', 'body: not valid gzip');
    throw new HeadraceError(
      'request_too_large',
      `body: over ${limits.inflatedBodyBytes} bytes once gzip is undone; send fewer messages`,
    );
  }
}

function tooDeep(): HeadraceError {
  return new HeadraceError(
    'invalid_json',
    `body: JSON is nested deeper than ${limits.jsonDepth}; send a message's body as a string`,
  );
}

/** Refuses text whose parsing would take much time or memory, without parsing it. */
function requireBoundedJson(text: string): void {
  let [depth, values] = [0, 0];
  for (let index = 0, inString = false; index < text.length; index++) {
    const character = text[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === '\\' ? 1 : 0;
    else if (character === ',' && ++values > limits.jsonValues)
      throw new HeadraceError('invalid_json', `body: over ${limits.jsonValues} JSON values`);
    else if ((character === '[' || character === '{') && ++depth > limits.jsonDepth) throw tooDeep();
    else if (character === ']' || character === '}') depth--;
  }
}

function requireShallow(value: unknown, depth: number, field: string): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth === limits.jsonDepth) throw tooDeep();
  if (Array.isArray(value)) {
    if (value.length > MAX_ARRAY_LENGTH)
      throw new HeadraceError('invalid_request', `${field}: far too many elements (${value.length})`, { field });
    for (const element of value) requireShallow(element, depth + 1, field);
  } else {
    for (const name in value) requireShallow((value as Record<string, unknown>)[name], depth + 1, name.slice(0, 80));
  }
}
