import * as z from 'zod';
import { code, quantity, table } from './markdown.ts';

type Schema = z.core.JSONSchema.JSONSchema;

/** A table of an object's fields. `defaults` has the defaults that the schema itself does not declare. */
export function fieldTable(object: z.ZodObject, defaults: Readonly<Record<string, unknown>> = {}): string {
  const { properties = {} } = z.toJSONSchema(object, { io: 'input', unrepresentable: 'any' });
  const rows = Object.entries(properties as Record<string, Schema>).map(([name, field]) => [
    code(name),
    defaultText(name, defaults[name] ?? field.default),
    rangeText(name, field),
    (field.description ?? '').replace(/ Default: .*/, ''),
  ]);
  return table(['Name', 'Default', 'Values', 'Meaning'], rows);
}

function defaultText(name: string, value: unknown): string {
  if (typeof value === 'number') return quantity(name, value);
  return value === undefined || value === '' || typeof value === 'object' ? '' : code(String(value));
}

function rangeText(name: string, field: Schema): string {
  const { anyOf, minimum = 0, maximum, maxItems, maxLength } = field;
  if (anyOf) return anyOf.flatMap((choice) => rangeText(name, choice) || []).join(', ');
  if (field.enum) return field.enum.map((word) => code(String(word))).join(', ');
  if (field.format === 'date-time') return 'a time';
  if (maxItems) return `a list of up to ${quantity('', maxItems)}`;
  if (maxLength) return `up to ${quantity('', maxLength)} characters`;
  if (maximum === undefined || maximum === Number.MAX_SAFE_INTEGER) return '';
  return `${quantity(name, minimum)} to ${quantity(name, maximum)}`;
}
