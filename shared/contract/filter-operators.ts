import * as z from 'zod';
import { limits } from './limits.ts';

export type Scalar = string | number | boolean | null;
export type PatternPath = readonly (string | number)[];

interface NumericRange {
  readonly min: number;
  readonly max: number;
  readonly includesMin: boolean;
  readonly includesMax: boolean;
}

/** One entry of a field's list in a pattern. The list's plain values make one `equals`, and its ranges one `cidr`. */
export type Operator =
  | { readonly kind: 'equals'; readonly values: readonly Scalar[] }
  | { readonly kind: 'prefix' | 'suffix'; readonly text: string; readonly ignoreCase: boolean }
  | { readonly kind: 'equals-ignore-case'; readonly text: string }
  | { readonly kind: 'cidr'; readonly ranges: readonly string[] }
  /** `pieces` is the literal text before, between and after the stars. */
  | { readonly kind: 'wildcard'; readonly pieces: readonly string[] }
  | ({ readonly kind: 'numeric' } & NumericRange)
  | { readonly kind: 'exists'; readonly exists: boolean }
  | { readonly kind: 'anything-but'; readonly operators: readonly Operator[] };

export class PatternError extends Error {
  readonly path: PatternPath;

  constructor(path: PatternPath, fix: string) {
    super(fix);
    this.path = path;
  }
}

const NEGATABLE = ['prefix', 'suffix', 'equals-ignore-case', 'wildcard'];
const OPERATORS = [...NEGATABLE, 'anything-but', 'numeric', 'cidr', 'exists'];

/** Reads a field's list. The field matches if any of the operators does. */
export function parseOperators(list: readonly unknown[], path: PatternPath): Operator[] {
  if (list.length === 0) throw new PatternError(path, 'list at least one value');
  const values = list.filter(isScalar);
  const operators = list.flatMap((entry, index) => (isScalar(entry) ? [] : parseOperator(entry, [...path, index])));
  const ranges = operators.flatMap((each) => (each.kind === 'cidr' ? each.ranges : []));
  const merged: Operator[] = operators.filter(({ kind }) => kind !== 'cidr');
  if (values.length > 0) merged.unshift({ kind: 'equals', values });
  if (ranges.length > 0) merged.push({ kind: 'cidr', ranges });
  return merged;
}

export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isScalar(value: unknown): value is Scalar {
  return value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
}

function parseOperator(entry: unknown, path: PatternPath): Operator {
  const [name, operand] = soleField(entry, path, OPERATORS);
  return operatorOf(name, operand, [...path, name]);
}

function soleField(entry: unknown, path: PatternPath, names: readonly string[]): [string, unknown] {
  const [field, extra] = isJsonObject(entry) ? Object.entries(entry) : [];
  if (field && !extra && names.includes(field[0])) return field;
  throw new PatternError(path, `give a value, or an object with exactly one of: ${names.join(', ')}`);
}

function operatorOf(kind: string, operand: unknown, path: PatternPath): Operator {
  switch (kind) {
    case 'prefix':
    case 'suffix': {
      if (!isJsonObject(operand)) return { kind, text: textOf(operand, path), ignoreCase: false };
      const [name, text] = soleField(operand, path, ['equals-ignore-case']);
      return { kind, text: textOf(text, [...path, name]), ignoreCase: true };
    }
    case 'equals-ignore-case':
      return { kind, text: textOf(operand, path) };
    case 'wildcard':
      return { kind, pieces: wildcardPieces(textOf(operand, path), path) };
    case 'numeric':
      return { kind, ...numericRange(operand, path) };
    case 'cidr':
      if (z.cidrv4().or(z.cidrv6()).safeParse(operand).success) return { kind, ranges: [operand as string] };
      throw new PatternError(path, 'give a range such as 10.0.0.0/24 or 2001:db8::/32');
    case 'exists':
      if (typeof operand === 'boolean') return { kind, exists: operand };
      throw new PatternError(path, 'give true or false');
    default:
      return { kind: 'anything-but', operators: excluded(operand, path) };
  }
}

function textOf(operand: unknown, path: PatternPath): string {
  if (typeof operand === 'string') return operand;
  throw new PatternError(path, 'give text');
}

function excluded(operand: unknown, path: PatternPath): Operator[] {
  if (!isJsonObject(operand)) {
    const values = [operand].flat();
    const areAll = (type: string): boolean =>
      values.every((value) => value === null || (typeof value === type && isScalar(value)));
    if (values.length > 0 && ['string', 'number'].some(areAll)) return parseOperators(values, path);
    throw new PatternError(path, 'give text, a number, or a list of only text or only numbers');
  }
  const [name, given] = soleField(operand, path, NEGATABLE);
  const place = [...path, name];
  const texts = [given].flat().map((each) => textOf(each, place));
  // Every text has the empty prefix and suffix, so no text could match.
  if (texts.length === 0 || (name.endsWith('fix') && texts.includes('')))
    throw new PatternError(place, 'cannot be empty');
  return texts.map((text) => operatorOf(name, text, place));
}

function wildcardPieces(text: string, path: PatternPath): string[] {
  if (text.length > limits.filterWildcardCharacters)
    throw new PatternError(path, `can have at most ${limits.filterWildcardCharacters} characters`);
  const pieces = [''];
  for (const token of text.match(/\\[*\\]|\*+|./gs) ?? []) {
    if (token === '\\') throw new PatternError(path, 'a backslash can escape only * or another backslash');
    if (token.startsWith('**')) throw new PatternError(path, 'two * cannot follow each other');
    pieces.push(token === '*' ? '' : `${pieces.pop()}${token.at(-1)}`);
  }
  return pieces;
}

function numericRange(operand: unknown, path: PatternPath): NumericRange {
  const list = Array.isArray(operand) ? operand : [];
  const bounds = list.length > 2 ? [list.slice(0, 2), list.slice(2)] : [list];
  const find = (...signs: string[]): unknown[] | undefined => bounds.find(([sign]) => signs.includes(sign));
  const [lower, upper] = [find('>', '>=', '='), find('<', '<=', '=')];
  const isValid = (bound: unknown[]): boolean =>
    (bound === lower || bound === upper) && bound.length === 2 && Number.isFinite(bound[1]);
  if (!bounds.every(isValid) || (bounds.length > 1 && find('=')))
    throw new PatternError(path, 'give a comparison such as ["=", 5], or a range such as [">", 0, "<=", 5]');
  const [min, max] = [Number(lower?.[1] ?? -Infinity), Number(upper?.[1] ?? Infinity)];
  if (lower !== upper && min >= max) throw new PatternError(path, 'the lower bound must be less than the upper bound');
  return { min, max, includesMin: lower?.[0] !== '>', includesMax: upper?.[0] !== '<' };
}
