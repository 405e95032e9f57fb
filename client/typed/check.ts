import { HeadraceError } from '../../shared/contract/errors.ts';
import { pathOf } from '../../shared/contract/validate.ts';
import { parseJson } from '../json.ts';
import type { ReceivedMessage } from '../message.ts';
import type { SchemaIssue, SchemaResult, TypedTopic } from './topic.ts';

const SHOWN_ISSUES = 3;
const SHOWN_CHARACTERS = 200;
/** `message.text()` would replace bad bytes, and the handler would get data that nobody sent. */
const strictUtf8 = new TextDecoder('utf-8', { fatal: true });

export type Checked = { readonly data: unknown; readonly invalid?: undefined } | { readonly invalid: HeadraceError };

/**
 * Reads a body as JSON and validates it. It is synchronous if the schema is. It throws only if the validator does,
 * which says nothing about the message.
 */
export function checkBody(topic: TypedTopic, body: string | Uint8Array): Checked | Promise<Checked> {
  let json: unknown;
  try {
    json = parseJson(typeof body === 'string' ? body : strictUtf8.decode(body));
  } catch {
    // The parser's words quote the body, and would give each such message a reason of its own.
    const detail = `Invalid message for topic "${topic.name}": the body is not JSON`;
    return { invalid: new HeadraceError('invalid_json', detail, { field: 'body' }) };
  }
  const read = (result: SchemaResult<unknown>): Checked =>
    result.issues ? { invalid: invalidMessage(topic, result.issues) } : { data: result.value };
  const result = topic.schema['~standard'].validate(json);
  return 'then' in result ? result.then(read) : read(result);
}

/** Gives a message its `data`, or returns why it is invalid. */
export async function attachData(topic: TypedTopic, message: ReceivedMessage): Promise<HeadraceError | undefined> {
  const checked = await checkBody(topic, message.body);
  if (!checked.invalid) Object.assign(message, { data: checked.data });
  return checked.invalid;
}

function invalidMessage({ name }: TypedTopic, issues: readonly SchemaIssue[]): HeadraceError {
  const faults = issues.slice(0, SHOWN_ISSUES).map(({ path = [], message }) => ({
    field: pathOf(['json', ...path.map((step) => (typeof step === 'object' ? step.key : step))]),
    fix: message.slice(0, SHOWN_CHARACTERS),
  }));
  const more = issues.length > SHOWN_ISSUES ? `; and ${issues.length - SHOWN_ISSUES} more` : '';
  const listed = faults.map(({ field, fix }) => `${field}: ${fix}`).join('; ');
  return new HeadraceError('invalid_request', `Invalid message for topic "${name}": ${listed}${more}`, {
    field: faults[0]?.field,
  });
}
