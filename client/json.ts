import { HeadraceError } from '../shared/contract/errors.ts';
import { randomHex } from './bytes.ts';
import { describe } from './thrown.ts';

const MAY_BE_UNSAFE = /\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** Longer integers take quadratic time to convert, and are left to `JSON.parse`. */
const INTEGER = /^-?\d{16,4096}$/;

/**
 * `JSON.parse`, except that an integer too large for a `number` becomes a `bigint` instead of being rounded.
 *
 * @example
 * parseJson('{"id":9007199254740993}'); // { id: 9007199254740993n }
 */
export function parseJson<T = unknown>(text: string): T {
  try {
    const plain = JSON.parse(text);
    if (!MAY_BE_UNSAFE.test(text)) return plain;
    // Large integers cross the parser as strings, behind a mark that no document can foresee.
    const mark = randomHex(16);
    const marked = text.replace(STRING_OR_NUMBER, (token) =>
      INTEGER.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token,
    );
    if (marked.length === text.length) return plain;
    return JSON.parse(marked, (_, value) =>
      typeof value === 'string' && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
    );
  } catch (cause) {
    throw new HeadraceError('invalid_json', `The text is not JSON: ${describe(cause)}`, { cause });
  }
}

/**
 * `JSON.stringify`, except that a `bigint` is written as its digits.
 *
 * @example
 * stringifyJson({ id: 9007199254740993n }); // '{"id":9007199254740993}'
 */
export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value) ?? stringifyWithBigints(value);
  } catch {
    return stringifyWithBigints(value);
  }
}

/** A replacer is several times slower than none, so this is only for what the plain call could not write. */
function stringifyWithBigints(value: unknown): string {
  let mark = '';
  let text: string | undefined;
  try {
    text = JSON.stringify(value, (_, part) => {
      if (typeof part !== 'bigint') return part;
      mark ||= randomHex(16);
      return `${mark}${part}`;
    });
  } catch (cause) {
    throw new HeadraceError('invalid_json', `The value has no JSON form: ${describe(cause)}`, { cause });
  }
  if (text === undefined) throw new HeadraceError('invalid_json', `A value of type ${typeof value} has no JSON form`);
  return mark ? text.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1') : text;
}
