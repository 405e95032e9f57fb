import * as z from 'zod';
import { badInput } from './exit-status.ts';
import { parseNumber, parseTime } from './values.ts';

/** What the command line needs to know of a field of a schema. */
export interface Field {
  /** With a dot for a field of a nested object, such as `push.url`. */
  readonly path: string;
  readonly kind: 'boolean' | 'number' | 'time' | 'text' | 'object' | 'json';
  readonly list: boolean;
  /** Each use of a list's flag is one item, commas and all. */
  readonly verbatim: boolean;
  readonly required: boolean;
  readonly nullable: boolean;
  /** Literal values that the field accepts, whatever its kind. */
  readonly words: readonly string[];
  readonly fallback: unknown;
  readonly description: string;
}

/** The schema, and all that it wraps, pipes from or offers as a choice. */
function layersOf(schema: z.core.$ZodType): z.ZodType[] {
  const own = schema as z.ZodType;
  if (own instanceof z.ZodUnion) return [own, ...own.options.flatMap(layersOf)];
  if (own instanceof z.ZodPipe) return [own, ...layersOf(own.in)];
  const wraps =
    own instanceof z.ZodOptional ||
    own instanceof z.ZodNullable ||
    own instanceof z.ZodDefault ||
    own instanceof z.ZodArray;
  return wraps ? [own, ...layersOf(own.unwrap())] : [own];
}

export function fieldsOf(schema: z.core.$ZodType | undefined, parent = ''): Field[] {
  const object = schema && layersOf(schema).find((layer) => layer instanceof z.ZodObject);
  return Object.entries<z.ZodType>(object?.shape ?? {}).flatMap(([name, own]) => {
    const layers = layersOf(own);
    const has = (type: string): boolean => layers.some((layer) => layer.def.type === type);
    const isTime = layers.some((layer) => layer instanceof z.ZodISODateTime);
    const isJson = layers.some((layer) => layer.meta()?.format === 'event-pattern');
    const kind = (['object', 'boolean', 'number'] as const).find(has) ?? (has('literal') ? 'boolean' : undefined);
    const field: Field = {
      path: parent + name,
      kind: kind ?? (isTime ? 'time' : isJson ? 'json' : 'text'),
      list: has('array'),
      verbatim: own.meta()?.verbatim === true,
      required: !parent && !has('optional') && !has('default'),
      nullable: has('nullable'),
      words: layers.flatMap((layer) => (layer instanceof z.ZodEnum ? layer.options.map(String) : [])),
      fallback: layers.find((layer) => layer instanceof z.ZodDefault)?.def.defaultValue,
      description: layers.find((layer) => layer.description)?.description ?? '',
    };
    return kind === 'object' ? [field, ...fieldsOf(own, `${field.path}.`)] : [field];
  });
}

/** The value that `text` gives a field, or for a list the items that it adds. `none` clears what can be cleared. */
export function parseField(field: Field, text: string, flag: string): unknown {
  if (text === 'none' && (field.nullable || field.path.includes('.'))) return null;
  if (!field.list) return parseItem(field, text, flag);
  if (field.verbatim) return [text];
  const items = text.split(/(?<!\\),/).map((item) => item.trim().replaceAll('\\,', ','));
  return items.filter(Boolean).map((item) => parseItem(field, item, flag));
}

function parseItem({ kind, path, words }: Field, text: string, flag: string): unknown {
  if (words.includes(text) || kind === 'json' || (kind === 'text' && words.length === 0)) return text;
  if (kind === 'number') return parseNumber(path, text, flag);
  const time = kind === 'time' ? parseTime(text) : undefined;
  if (time) return time;
  const times = kind === 'time' ? ['a time such as 2030-01-31T09:00:00Z, 2030-01-31, -15m or +30d'] : [];
  throw badInput(`${flag}: give ${[...words, ...times].join(' or ')}, not "${text}"`);
}
