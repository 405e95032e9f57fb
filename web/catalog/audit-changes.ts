import { time } from '../../shared/contract/fields.ts';
import { formatSetting, formatTime, NONE } from '../kit/format.ts';
import { words } from '../kit/strings.ts';
import { fieldName } from './audit-names.ts';

type State = Record<string, unknown>;

/** One field of an audit record, as text. */
export interface FieldChange {
  readonly field: string;
  readonly before: string;
  readonly after: string;
}

function isState(value: unknown): value is State {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function textOf(field: string, value: unknown): string {
  if (typeof value === 'boolean') return value ? words.yes : words.no;
  if (typeof value === 'number') return formatSetting(field, value);
  if (Array.isArray(value)) return value.map((item) => textOf(field, item)).join(', ') || NONE;
  if (isState(value))
    return `(${changesOf(undefined, value)
      .map((each) => `${each.field}: ${each.after}`)
      .join(', ')})`;
  if (field.endsWith('At') && time.safeParse(value).success) return formatTime(String(value));
  return String(value ?? '') || NONE;
}

/** The fields of two states, with nested ones each on their own. A field that is empty in both is left out. */
export function changesOf(before: State = {}, after: State = {}, path: readonly string[] = []): FieldChange[] {
  return Object.keys({ ...before, ...after }).flatMap((name) => {
    const values = [before[name], after[name]].map((value) =>
      name === 'filter' && value ? JSON.stringify(value) : value,
    );
    if (values.some(isState)) {
      const [was, is] = values.map((value) => (isState(value) ? value : undefined));
      return changesOf(was, is, [...path, name]);
    }
    const texts = values.map((value) => textOf(name, value));
    // Rounding to a unit can make two numbers look the same.
    const isRounded = texts[0] === texts[1] && typeof values[0] === 'number';
    const [was = NONE, is = NONE] = isRounded ? values.map(String) : texts;
    return was === NONE && is === NONE ? [] : [{ field: fieldName([...path, name]), before: was, after: is }];
  });
}
