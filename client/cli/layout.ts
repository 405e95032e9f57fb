import { jsonLine, kebabCase, terminalSafeLine } from './text.ts';
import { formatBytes, formatSeconds } from './values.ts';

type Row = Readonly<Record<string, unknown>>;

/** A field's name or dotted path, or a heading and how to get its value. */
export type Column<R = Row> =
  (keyof R & string) | `${keyof R & string}.${string}` | readonly [string, (row: R) => unknown];

const CELL_CHARACTERS = 160;
const BODY_CHARACTERS = 60;
const NO_WIDTH = /[\p{M}\p{Cf}]/u;
const DOUBLE_WIDTH = /[\p{Emoji_Presentation}\p{sc=Han}\u3000-\u30ff\uac00-\ud7a3\uff01-\uff60]/u;

function isRow(value: unknown): value is Row {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Formats a value for people. The field's name gives its unit. */
export function formatValue(field: string, value: unknown): string {
  if (value === undefined || value === null || value === '') return '-';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'number') {
    if (/seconds$/i.test(field)) return formatSeconds(value);
    if (/bytes$/i.test(field)) return formatBytes(value);
    return field.endsWith('Usd') ? value.toFixed(2) : String(Number(value.toFixed(2)));
  }
  if (Array.isArray(value)) return value.map((each) => formatValue(field, each)).join(', ') || '-';
  if (!isRow(value)) return terminalSafeLine(String(value));
  if (field === 'filter') return jsonLine(value);
  const pairs = Object.entries(value).map(([name, each]) => `${terminalSafeLine(name)}=${formatValue('', each)}`);
  return pairs.join(' ') || '-';
}

/** The unit is in the value, so it is left out here. That would give `lagSeconds` the same heading as `lag`. */
function heading(field: string): string {
  if (field === 'lagSeconds') return 'AGE';
  return kebabCase(field.replace(/(?<=.)Seconds$/, '')).toUpperCase();
}

function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return [...text].reduce((sum, each) => sum + (NO_WIDTH.test(each) ? 0 : DOUBLE_WIDTH.test(each) ? 2 : 1), 0);
}

function cut(text: string, characters: number): string {
  return text.length > characters ? `${text.slice(0, characters - 1).toWellFormed()}…` : text;
}

function aligned(lines: readonly (readonly string[])[]): string {
  const widths = (lines[0] ?? []).map((_, at) =>
    lines.reduce((most, line) => Math.max(most, widthOf(line[at] ?? '')), 0),
  );
  const padded = (cell: string, at: number): string => cell + ' '.repeat((widths[at] ?? 0) - widthOf(cell));
  return lines.map((line) => line.map(padded).join('  ').trimEnd()).join('\n');
}

/** With no columns, every field that any row has. The last column is never cut. */
export function table<R extends object>(rows: readonly R[], columns?: readonly Column<R>[]): string {
  const chosen = columns ?? [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const getters = chosen.map((column): readonly [string, (row: R) => unknown] =>
    typeof column === 'string'
      ? [
          column,
          (row) => column.split('.').reduce<unknown>((part, step) => (isRow(part) ? part[step] : undefined), row),
        ]
      : column,
  );
  const cells = (row: R): string[] =>
    getters.map(([field, get], at) =>
      cut(formatValue(field, get(row)), at === getters.length - 1 ? Infinity : CELL_CHARACTERS),
    );
  return aligned([getters.map(([field]) => heading(field)), ...rows.map(cells)]);
}

/** One thing's fields, a line each, and below them its lists as tables. */
export function description(thing: object): string {
  const lines: string[][] = [];
  const sections: string[] = [];
  for (const [field, value] of Object.entries(thing)) {
    if (value === undefined) continue;
    const isTable = Array.isArray(value) && isRow(value[0]);
    if (isTable) sections.push(`${heading(field)}\n${table(value)}`);
    else if (isRow(value) && Object.values(value).some(Array.isArray) && !['contacts', 'filter'].includes(field)) {
      sections.push(`${heading(field)}\n${description(value)}`);
    } else lines.push([heading(field), formatValue(field, value)]);
  }
  return [aligned(lines), ...sections].filter(Boolean).join('\n\n');
}

/** The start of a message's body. */
export const bodyColumn = [
  'body',
  ({ body, bodyBase64 = '', unreadable }: { body?: string; bodyBase64?: string; unreadable?: string }): string => {
    if (unreadable) return `(unreadable: ${unreadable})`;
    return body === undefined
      ? `(binary, ${formatBytes(Buffer.byteLength(bodyBase64, 'base64'))})`
      : cut(body, BODY_CHARACTERS);
  },
] as const;
