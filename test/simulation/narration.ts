import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import type { StorageCall } from '../support/memory/calls.ts';
import { VIRTUAL_START } from '../support/memory/clock.ts';
import type { Call } from './history.ts';
import { type Content, labelOf } from './labels.ts';
import { TOPIC } from './plan.ts';

const ISO_TIME = /^\d{4}-\d\d-\d\dT/;
const LEFT_OUT = new Set(['body', 'bodyBase64', 'id', 'headers', 'subscriptions']);

/** One line of JSON without its noise: labels for bodies, and times as seconds into the run. */
function compact(value: unknown): string {
  const text = JSON.stringify(value, (name, field) => {
    if (LEFT_OUT.has(name) || field === TOPIC || (Array.isArray(field) && field.length === 0)) return undefined;
    if (typeof field === 'string' && ISO_TIME.test(field)) return (Date.parse(field) - VIRTUAL_START) / 1000;
    return typeof (field?.body ?? field?.bodyBase64) === 'string'
      ? { message: labelOf(field as Content), ...field }
      : field;
  });
  return text?.replaceAll('"', '').replaceAll(',', ' ') ?? '';
}

export function describeCall({ operation, request }: Call): string {
  return `${operation} ${compact(request)}`;
}

export function describeAnswer({ operation, response, error }: Call): string {
  return `${operation} ${error ? `failed: ${(error as Error).message}` : compact(response)}`;
}

function describeValue({ S, N, B, SS, BOOL }: AttributeValue = { S: '' }): string {
  return B ? `<${B.length} bytes>` : SS ? `{${SS.join(' ')}}` : String(S ?? N ?? BOOL);
}

/** `outcome` is the call's output or its error. */
export function describeStorageCall({ operation, table, key, input }: StorageCall, outcome: unknown): string {
  const spelled = (expression: string) =>
    expression.replace(
      /[#:]\w+/g,
      (p) => input.ExpressionAttributeNames?.[p] ?? describeValue(input.ExpressionAttributeValues?.[p]),
    );
  const fields = Object.entries(input.Item ?? {}).filter(([name]) => name !== 'pk' && name !== 'sk');
  const items = (outcome as { Items?: Record<string, AttributeValue>[] } | undefined)?.Items;
  return [
    `${operation} ${table} ${key}`,
    fields.map(([name, value]) => `${name}=${describeValue(value)}`).join(' '),
    spelled(input.UpdateExpression ?? ''),
    input.ConditionExpression && `IF ${spelled(input.ConditionExpression)}`,
    items && `→ [${items.map((item) => item.sk?.S).join(' ')}]`,
    outcome instanceof Error && `→ ${outcome.name}`,
  ]
    .filter(Boolean)
    .join(' ');
}
