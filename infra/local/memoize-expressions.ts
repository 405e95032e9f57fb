import { LRUCache } from 'lru-cache';

interface Context {
  readonly attrNames?: Readonly<Record<string, string>>;
  readonly attrVals?: Readonly<Record<string, object>>;
  readonly unusedAttrNames: Record<string, true>;
  readonly unusedAttrVals: Record<string, true>;
  compare(operator: 'GT', a: object, b: object): boolean;
}

/** One of dynalite's parsers. It returns a tree with the names and values in it, or the text of an error. */
export type Parse = (expression: string, options: { context: Context }) => unknown;
type Build = (context: Context) => unknown;

const TEMPLATES = 500;
/** Whether these are valid depends on more than the types of their values. */
const JUDGED_BY_VALUE = /between|attribute_type/i;
const RANGE = / BETWEEN (:\w+) AND (:\w+)/g;

/** The expression without its ranges whose bounds are in order, which are valid if the bounds' types agree. */
function withoutOrderedRanges(expression: string, { attrVals = {}, compare }: Context): string {
  return expression.replace(RANGE, (range, from, to) => {
    const [low, high] = [attrVals[from], attrVals[to]];
    return low && high && !compare('GT', low, high) ? ' ' : range;
  });
}

/**
 * Parsing is the largest part of what a write costs dynalite, and Headrace sends the same few expressions again and
 * again. So each is parsed once for each combination of value types, and then only filled in.
 */
export function memoizeParser(parse: Parse): Parse {
  const templates = new LRUCache<string, Build>({ max: TEMPLATES });
  return (expression, { context }) => {
    const { attrNames = {}, attrVals = {} } = context;
    const names = Object.values(attrNames);
    if (JUDGED_BY_VALUE.test(withoutOrderedRanges(expression, context)) || new Set(['', ...names]).size <= names.length)
      return parse(expression, { context });
    let key = `${expression}\n${Object.keys(attrNames)}\n`;
    for (const placeholder in attrVals) for (const type in attrVals[placeholder]) key += `${placeholder} ${type} `;
    const known = templates.get(key);
    if (known) return known(context);

    const standIns = Object.fromEntries(Object.keys(attrNames).map((placeholder) => [placeholder, placeholder]));
    const tree = parse(expression, { context: { ...context, attrNames: standIns } });
    if (typeof tree === 'string') return parse(expression, { context });
    const build = builderOf(
      tree,
      new Map(Object.entries(attrVals).map(([placeholder, value]) => [value, placeholder])),
    );
    templates.set(key, build);
    return build(context);
  };
}

function builderOf(node: unknown, placeholders: ReadonlyMap<unknown, string>): Build {
  const placeholder = placeholders.get(node);
  if (placeholder) {
    return ({ attrVals, unusedAttrVals }) => {
      delete unusedAttrVals[placeholder];
      return attrVals?.[placeholder];
    };
  }
  if (typeof node === 'string' && node.startsWith('#')) {
    return ({ attrNames, unusedAttrNames }) => {
      delete unusedAttrNames[node];
      return attrNames?.[node];
    };
  }
  if (typeof node !== 'object' || node === null) return () => node;
  if (Array.isArray(node)) {
    const elements = node.map((element) => builderOf(element, placeholders));
    return (context) => elements.map((build) => build(context));
  }
  const members = Object.entries(node).map(
    (member) => member.map((part) => builderOf(part, placeholders)) as [Build, Build],
  );
  const prototype = Object.getPrototypeOf(node);
  return (context) => {
    const copy = Object.create(prototype);
    for (const [name, value] of members) copy[name(context) as string] = value(context);
    return copy;
  };
}
