import type * as z from 'zod';
import { HeadraceError } from './errors.ts';
import { brokenRule, plainIssues, type Rule } from './rules.ts';

const SHOWN_ISSUES = 3;
const SHOWN_CHARACTERS = 80;

/** Parses `value`, or throws a 400 that names the fields at fault. It never repeats their values. */
export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown, what = 'body'): z.output<Schema> {
  const result = schema.safeParse(value, plainIssues);
  if (result.success) return result.data;
  const faults = result.error.issues.slice(0, SHOWN_ISSUES).map(faultOf);
  const detail = faults.map(({ field, fix }) => `${field || what}: ${fix}`).join('; ');
  throw new HeadraceError('invalid_request', detail, { field: faults[0]?.field || undefined, rule: faults[0]?.rule });
}

function faultOf(issue: z.core.$ZodIssue): { field: string; fix: string; rule?: Rule } {
  if (issue.code === 'unrecognized_keys') {
    return {
      field: pathOf([...issue.path, issue.keys[0] ?? '']),
      fix: 'unknown field; remove it or check its spelling',
    };
  }
  return { field: pathOf(issue.path), fix: issue.message, rule: brokenRule(issue) };
}

export function pathOf(path: readonly PropertyKey[]): string {
  return path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step).slice(0, SHOWN_CHARACTERS)}`))
    .join('')
    .replace(/^\./, '');
}
