import * as z from 'zod';
import {
  isJsonObject,
  type Operator,
  PatternError,
  type PatternPath,
  parseOperators,
  type Scalar,
} from './filter-operators.ts';
import { limits } from './limits.ts';

/**
 * An EventBridge event pattern over a message's `key`, `tag`, `headers` and JSON `body`.
 *
 * @example
 * const filter: FilterPattern = { body: { region: ['EU'], total: [{ numeric: ['>', 100] }] } };
 */
export interface FilterPattern {
  readonly [field: string]: FilterPattern | readonly (Scalar | { readonly [name: string]: unknown })[] | undefined;
}

/** What one object must satisfy. Each field has at most one nested clause, which one element of an array must meet whole. */
export type Clause = { readonly anyOf: readonly Clause[] } | { readonly allOf: readonly Field<Clause>[] };
export type Field<Nested> = { readonly name: string } & (
  | { readonly operators: readonly Operator[] }
  | { readonly nested: Nested }
);

/** One object of a pattern, as it was written, but with dotted names nested. */
interface PatternObject {
  readonly fields: readonly Field<PatternObject>[];
  readonly or?: readonly PatternObject[] | undefined;
}

const MESSAGE_PARTS = ['key', 'tag', 'headers', 'body'];

export const filterPattern = z
  .custom<FilterPattern>()
  .superRefine((pattern, context) => {
    try {
      parsePattern(pattern);
    } catch (error) {
      if (!(error instanceof PatternError)) throw error;
      context.addIssue({ code: 'custom', path: [...error.path], message: error.message });
    }
  })
  .meta({ type: 'object', format: 'event-pattern', additionalProperties: true });

/** Throws a `PatternError` with the path of the first fault. */
export function parsePattern(pattern: unknown): Clause {
  requireShallow(pattern, []);
  const root = parseObject(pattern, [], 0);
  if (new TextEncoder().encode(JSON.stringify(pattern)).length > limits.filterBytes)
    throw new PatternError([], `can be at most ${limits.filterBytes} bytes as compact JSON`);
  return expand([root], { conditions: 0 });
}

function tooDeep(path: PatternPath): PatternError {
  return new PatternError(path, `can be nested at most ${limits.filterDepth} deep`);
}

function requireShallow(value: unknown, path: PatternPath): void {
  if (typeof value !== 'object' || value === null) return;
  if (path.length === limits.filterDepth) throw tooDeep(path);
  for (const [step, each] of Array.isArray(value) ? value.entries() : Object.entries(value))
    requireShallow(each, [...path, step]);
}

/** `depth` is the number of fields between the message and this object. */
function parseObject(value: unknown, path: PatternPath, depth: number): PatternObject {
  const entries = isJsonObject(value) ? Object.entries(value).filter(([, each]) => each !== undefined) : [];
  if (entries.length === 0) throw new PatternError(path, 'give an object with at least one field');
  const fields = entries.flatMap(([name, each]) =>
    name === '$or' ? [] : parseField(name.split('.'), each, [...path, name], depth),
  );
  const { $or } = value as Record<string, unknown>;
  if ($or === undefined) return { fields };
  if (!Array.isArray($or) || $or.length < 2) throw new PatternError([...path, '$or'], 'list at least two patterns');
  return { fields, or: $or.map((each, index) => parseObject(each, [...path, '$or', index], depth)) };
}

function parseField(steps: readonly string[], value: unknown, path: PatternPath, depth: number): Field<PatternObject> {
  const [name = '', ...rest] = steps;
  if (depth === limits.filterDepth) throw tooDeep(path);
  if (depth === 0 && !MESSAGE_PARTS.includes(name))
    throw new PatternError(path, 'a message has key, tag, headers and body; put the fields of its JSON inside "body"');
  if (depth === 0 && (name === 'key' || name === 'tag') && (rest.length > 0 || isJsonObject(value)))
    throw new PatternError(path, `the ${name} is text; give a list, such as ["paid"] or [{"prefix": "eu-"}]`);
  if (rest.length > 0) return { name, nested: { fields: [parseField(rest, value, path, depth + 1)] } };
  // Read as fields, these would be valid and match nothing.
  if (name === 'anything-but')
    throw new PatternError(path, 'put the operator in a list, such as [{"anything-but": "a"}]');
  if (name === 'numeric' && Array.isArray(value) && /^[<>=]=?$/.test(String(value[0])) && typeof value[1] === 'number')
    throw new PatternError(path, 'put the operator in a list, such as [{"numeric": [">", 0]}]');
  if (Array.isArray(value)) return { name, operators: parseOperators(value, path) };
  if (isJsonObject(value)) return { name, nested: parseObject(value, path, depth + 1) };
  throw new PatternError(path, 'give a list of values or operators, such as ["paid"] or [{"prefix": "eu-"}]');
}

/**
 * The clause of an object that must match all of these. What stands beside an `$or` is repeated in each alternative,
 * so that conditions on one array meet in one nested clause wherever they were written.
 */
function expand(objects: readonly PatternObject[], total: { conditions: number }): Clause {
  const branching = objects.find(({ or }) => or);
  if (branching?.or) {
    const rest = objects.map((each) => (each === branching ? { fields: each.fields } : each));
    return { anyOf: branching.or.map((alternative) => expand([...rest, alternative], total)) };
  }
  const allOf: Field<Clause>[] = [];
  const nested = new Map<string, PatternObject[]>();
  for (const field of objects.flatMap(({ fields }) => fields)) {
    if ('nested' in field) nested.set(field.name, [...(nested.get(field.name) ?? []), field.nested]);
    else {
      allOf.push(field);
      total.conditions += countOf(field.operators);
    }
  }
  total.conditions += nested.size;
  if (total.conditions > limits.filterConditions) {
    const counting = 'what stands beside an $or counts once for each alternative';
    throw new PatternError([], `can have at most ${limits.filterConditions} conditions; ${counting}`);
  }
  for (const [name, parts] of nested) allOf.push({ name, nested: expand(parts, total) });
  return { allOf };
}

function countOf(operators: readonly Operator[]): number {
  return operators.reduce((sum, each) => sum + (each.kind === 'anything-but' ? each.operators.length : 1), 0);
}
