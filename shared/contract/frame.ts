import { invalidField } from './errors.ts';
import { fromUtf8, toUtf8 } from './utf8.ts';

/**
 * A frame is a document with `messages` whose bodies need no escaping, which is most of what JSON costs: the document
 * on one line, where a `body` may be its length in bytes; a line feed; and those bodies in UTF-8, end to end.
 */
export const FRAME_TYPE = 'application/vnd.headrace.frame';

const LINE_FEED = 0x0a;

/** Whether a `Content-Type` or `Accept` header names frames. */
export function namesFrame(header: string | undefined): boolean {
  return header?.toLowerCase().includes(FRAME_TYPE) ?? false;
}

export interface FramedMessage {
  body?: unknown;
  /** In place of `body`: its text as UTF-8, which a frame takes without decoding it. */
  utf8Body?: Uint8Array | undefined;
}

/** Modifies the document: it removes the bodies, because copying the messages would double the cost. Needs Node. */
export function intoFrame(document: { readonly messages: readonly FramedMessage[] }): Buffer<ArrayBuffer> {
  const bodies: Uint8Array[] = [];
  for (const message of document.messages) {
    const bytes = typeof message.body === 'string' ? toUtf8(message.body) : message.utf8Body;
    if (!bytes) continue;
    bodies.push(bytes);
    message.body = bytes.length;
    message.utf8Body = undefined;
  }
  return Buffer.concat([toUtf8(`${JSON.stringify(document)}\n`), ...bodies]);
}

/**
 * The document of a frame that is valid UTF-8, with its bodies in place. Its shape is for the caller to check.
 * `readBody` gives the `body` of the message at `index`, from that body's range in the frame.
 */
export function fromFrame(
  frame: Uint8Array,
  parse: (json: string) => unknown,
  readBody = (start: number, end: number, _index: number): string => fromUtf8(frame, start, end),
): unknown {
  const lineEnd = frame.indexOf(LINE_FEED);
  if (lineEnd < 0) throw invalidField('body', 'a frame needs a line feed after its JSON');
  const document = parse(fromUtf8(frame, 0, lineEnd));
  const messages = (document as { messages?: unknown } | null)?.messages;
  let start = lineEnd + 1;
  for (const [index, message] of Array.isArray(messages) ? messages.entries() : []) {
    if (typeof message?.body !== 'number') continue;
    const end = start + message.body;
    if (!Number.isInteger(message.body) || end < start || end > frame.length || continuesCharacter(frame[end]))
      throw invalidField(`messages[${index}].body`, "in a frame, give the length of the body's UTF-8 in bytes");
    message.body = readBody(start, end, index);
    start = end;
  }
  if (start < frame.length) throw invalidField('body', 'the frame has extra bytes after its last body');
  return document;
}

function continuesCharacter(byte = 0): boolean {
  return (byte & 0xc0) === 0x80;
}
