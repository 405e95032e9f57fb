// Reads a thrown value. Anything can be thrown: a cycle, a revoked proxy, an object whose getters throw, or an error of
// another realm, which `instanceof` misses. Nothing here throws, and the work is bounded.
import { boundDetails, type ErrorDetails, redactText } from '../shared/contract/error-details.ts';
import { limits } from '../shared/contract/limits.ts';

const NO_MESSAGE = 'an error with no message';
const SHOWN = { depth: 3, entries: 12, characters: 200 };
const SECRET_NAME = /authorization|cookie|password|secret|token|api.?key/i;

/** A property of any value, or undefined if reading it throws. */
export function propertyOf(value: unknown, name: string): unknown {
  try {
    return (value as Record<string, unknown> | null | undefined)?.[name];
  } catch {
    return undefined;
  }
}

function textOf(value: unknown, name: string): string | undefined {
  const text = propertyOf(value, name);
  return typeof text === 'string' && text ? text : undefined;
}

/** Describes a thrown value in one phrase. */
export function describe(thrown: unknown): string {
  const code = textOf(propertyOf(thrown, 'cause'), 'code');
  const words = messageOf(thrown).slice(0, 2 * limits.errorMessageCharacters);
  return code ? `${words} (${code})` : words;
}

/** What the queue is told of a thrown value. */
export function failureOf(thrown: unknown): { reason: string; error: ErrorDetails } {
  const message = textOf(thrown, 'message') ?? '';
  // A stack begins with the message, and a long one would leave no room for the frames.
  const stack = textOf(thrown, 'stack')?.replace(message, () => redactText(message, SHOWN.characters));
  const causes = causesOf(thrown).map(summaryOf);
  return {
    reason: redactText(describe(thrown), limits.reasonCharacters),
    error: boundDetails({ ...summaryOf(thrown), stack, causes: causes.length > 0 ? causes : undefined }),
  };
}

function messageOf(thrown: unknown): string {
  if (typeof thrown === 'function') return 'a function';
  if (typeof thrown !== 'object' || thrown === null) return String(thrown) || NO_MESSAGE;
  const firstInside = propertyOf(propertyOf(thrown, 'errors'), '0');
  const own = textOf(thrown, 'message') ?? textOf(thrown, 'code') ?? textOf(firstInside, 'message');
  return own ?? fieldsOf(thrown) ?? NO_MESSAGE;
}

function summaryOf(thrown: unknown): ErrorDetails {
  if (typeof thrown !== 'object' || thrown === null)
    return { type: thrown === null ? 'null' : typeof thrown, message: messageOf(thrown) };
  const isError = textOf(thrown, 'stack') !== undefined;
  // An error that came through JSON has a name and a message, but may have no stack.
  const name = isError || textOf(thrown, 'message') ? textOf(thrown, 'name') : undefined;
  // A subclass that sets no name has that of `Error`.
  const type = (name !== 'Error' && name) || textOf(propertyOf(thrown, 'constructor'), 'name') || 'Object';
  return { type, message: (!isError && fieldsOf(thrown)) || messageOf(thrown) };
}

/** The chain of `cause`, with the members of each `AggregateError`, nearest first. */
function causesOf(thrown: unknown): unknown[] {
  const found = new Set([thrown]);
  for (const error of found) {
    const members = propertyOf(error, 'errors');
    const inside = Array.from({ length: limits.errorCauses }, (_, index) =>
      typeof members === 'object' ? propertyOf(members, `${index}`) : undefined,
    );
    for (const cause of [propertyOf(error, 'cause'), ...inside])
      if (cause !== undefined && cause !== null && found.size <= limits.errorCauses) found.add(cause);
  }
  return [...found].slice(1);
}

/** An object's fields in the style of JSON, or undefined if it has none. */
function fieldsOf(thrown: object): string | undefined {
  const shown = show(thrown, []);
  return shown === '{}' || shown === '…' ? undefined : shown;
}

function show(value: unknown, parents: readonly object[]): string {
  if (typeof value === 'string') return JSON.stringify(redactText(value, SHOWN.characters));
  if (typeof value !== 'object' || value === null) return typeof value === 'function' ? '…' : String(value);
  if (parents.length === SHOWN.depth || parents.includes(value) || ArrayBuffer.isView(value)) return '…';
  const inner = (each: unknown): string => show(each, [...parents, value]);
  try {
    if (Array.isArray(value)) return `[${value.slice(0, SHOWN.entries).map(inner)}]`;
    if (Object.prototype.toString.call(value) === '[object Date]') return JSON.stringify(value);
    const message = parents.length > 0 && textOf(value, 'stack') && textOf(value, 'message');
    if (message) return inner(message);
    const entries: string[] = [];
    // Inherited getters count, such as the `status` of a `Response`.
    for (const name in value) {
      const held = propertyOf(value, name);
      if (held === undefined || typeof held === 'function') continue;
      if (entries.push(`${inner(name)}:${SECRET_NAME.test(name) ? '"…"' : inner(held)}`) === SHOWN.entries) break;
    }
    return `{${entries}}`;
  } catch {
    return '…';
  }
}
