import type { AttributeValue } from '@aws-sdk/client-dynamodb';

export type Value = string | number | boolean | Buffer | ReadonlySet<string>;
export type Item = Record<string, Value | undefined>;

function toAttribute(value: Value): AttributeValue {
  if (typeof value === 'string') return { S: value };
  if (typeof value === 'number') return { N: String(value) };
  if (typeof value === 'boolean') return { BOOL: value };
  return Buffer.isBuffer(value) ? { B: value } : { SS: [...value] };
}

export function toAttributes(item: Item): Record<string, AttributeValue> {
  const attributes: Record<string, AttributeValue> = {};
  for (const [name, value] of Object.entries(item)) if (value !== undefined) attributes[name] = toAttribute(value);
  return attributes;
}

export function fromAttributes(attributes: Record<string, AttributeValue>): Item {
  const item: Item = {};
  for (const [name, { S, N, BOOL, B, SS }] of Object.entries(attributes)) {
    if (N !== undefined) item[name] = Number(N);
    else if (B !== undefined) item[name] = Buffer.from(B.buffer, B.byteOffset, B.byteLength);
    else item[name] = SS ? new Set(SS) : (S ?? BOOL);
  }
  return item;
}

/** Gives out an expression's placeholders, so that no name or value is ever written into its text. */
export class Placeholders {
  readonly #names = new Map<string, string>();
  #nameOf: Record<string, string> | undefined;
  #values: Record<string, AttributeValue> | undefined;
  #valueCount = 0;

  name(name: string): string {
    const known = this.#names.get(name);
    if (known) return known;
    const placeholder = `#n${this.#names.size}`;
    this.#names.set(name, placeholder);
    this.#nameOf ??= {};
    this.#nameOf[placeholder] = name;
    return placeholder;
  }

  value(value: Value): string {
    const placeholder = `:v${this.#valueCount++}`;
    this.#values ??= {};
    this.#values[placeholder] = toAttribute(value);
    return placeholder;
  }

  toInput(): {
    ExpressionAttributeNames?: Record<string, string>;
    ExpressionAttributeValues?: Record<string, AttributeValue>;
  } {
    return { ExpressionAttributeNames: this.#nameOf, ExpressionAttributeValues: this.#values };
  }
}

/** One named part of a condition. */
export type Clause = (placeholders: Placeholders) => string;

export function exists(name: string): Clause {
  return (p) => `attribute_exists(${p.name(name)})`;
}

/** The attribute has this value, or, for undefined, is absent. */
export function is(name: string, value: Value | undefined): Clause {
  return (p) => (value === undefined ? `attribute_not_exists(${p.name(name)})` : `${p.name(name)} = ${p.value(value)}`);
}

export function compare(name: string, operator: '<' | '<=' | '>' | '>=' | '<>', value: string | number): Clause {
  return (p) => `${p.name(name)} ${operator} ${p.value(value)}`;
}

export function between(name: string, low: string | number, high: string | number): Clause {
  return (p) => `${p.name(name)} BETWEEN ${p.value(low)} AND ${p.value(high)}`;
}

export function beginsWith(name: string, prefix: string): Clause {
  return (p) => `begins_with(${p.name(name)}, ${p.value(prefix)})`;
}

export function either(first: Clause, second: Clause): Clause {
  return (p) => `(${first(p)} OR ${second(p)})`;
}

export const itemExists = exists('pk');
export const itemAbsent = is('pk', undefined);

export function allOf(clauses: readonly Clause[] | undefined, placeholders: Placeholders): string | undefined {
  return clauses?.length ? clauses.map((clause) => clause(placeholders)).join(' AND ') : undefined;
}

/** An attribute may appear in only one of these. All of them see the item as it was before the update. */
export interface Changes {
  /** Undefined removes the attribute. */
  readonly set?: Item;
  /** Target attribute to source attribute. */
  readonly copy?: Readonly<Record<string, string>>;
  /** Adds to a number or a set. */
  readonly add?: Readonly<Record<string, number | ReadonlySet<string>>>;
  /** Takes elements out of a set. */
  readonly subtract?: Readonly<Record<string, ReadonlySet<string>>>;
}

export function updateExpression({ set = {}, copy = {}, add = {}, subtract = {} }: Changes, p: Placeholders): string {
  const actions: Record<'SET' | 'REMOVE' | 'ADD' | 'DELETE', string[]> = { SET: [], REMOVE: [], ADD: [], DELETE: [] };
  for (const [name, source] of Object.entries(copy)) actions.SET.push(`${p.name(name)} = ${p.name(source)}`);
  for (const [name, value] of Object.entries(set)) {
    if (value === undefined) actions.REMOVE.push(p.name(name));
    else actions.SET.push(`${p.name(name)} = ${p.value(value)}`);
  }
  for (const [name, value] of Object.entries(add)) {
    // dynalite's ADD changes the value in place, which would change a copy of it too.
    if (Object.values(copy).includes(name)) actions.SET.push(`${p.name(name)} = ${p.name(name)} + ${p.value(value)}`);
    else actions.ADD.push(`${p.name(name)} ${p.value(value)}`);
  }
  for (const [name, value] of Object.entries(subtract)) actions.DELETE.push(`${p.name(name)} ${p.value(value)}`);
  return Object.entries(actions)
    .filter(([, parts]) => parts.length > 0)
    .map(([verb, parts]) => `${verb} ${parts.join(', ')}`)
    .join(' ');
}
