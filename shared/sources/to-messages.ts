import { invalidField } from '../contract/errors.ts';
import { type NewMessage, newMessage } from '../contract/messages.ts';
import type { Selector, SourceSettings } from '../contract/sources.ts';
import { validate } from '../contract/validate.ts';
import { digest } from '../lib/digest.ts';
import { requireSize, toEnvelope } from '../publish/validate-messages.ts';
import { HEADER, toHeaders } from '../sqs/headers.ts';
import { formats, type SourceEvent, type SourceRecord } from './formats.ts';
import { jsonReader } from './json-path.ts';

/** The message attributes that mean something to a source. */
export const ATTRIBUTE = {
  key: 'headrace.key',
  tag: 'headrace.tag',
  /** Also the header that holds the source's id for the event. */
  sourceId: 'headrace.source-id',
  /** On a dead letter, why it could not be published. */
  error: 'headrace.error',
} as const;

const NOT_HEADERS: readonly string[] = [ATTRIBUTE.key, ATTRIBUTE.tag, ATTRIBUTE.error];

/** The messages that a record becomes. Throws if the topic could not take them. */
export function toMessages(settings: SourceSettings, record: SourceRecord, maxMessageBytes: number): NewMessage[] {
  return formats[settings.format](record).map((event, index) => {
    const message = validate(newMessage, toMessage(settings, event, record.traceHeader));
    requireSize(toEnvelope(message, index), maxMessageBytes);
    return message;
  });
}

function toMessage(settings: SourceSettings, event: SourceEvent, traceHeader: string | undefined): NewMessage {
  const attribute = (name: string): string | undefined => event.attributes.find((each) => each.name === name)?.value;
  let readPath: ReturnType<typeof jsonReader> | undefined;
  const select = (selector: Selector | undefined): string | undefined => {
    if (typeof selector !== 'string')
      return selector && ('value' in selector ? selector.value : attribute(selector.attribute));
    readPath ??= jsonReader(event.body);
    return readPath(selector);
  };

  const body = settings.body ? select(settings.body) : event.body;
  if (body === undefined) throw invalidField('body', `the event has nothing at ${JSON.stringify(settings.body)}`);
  const selected = Object.entries(settings.headers ?? {}).map(([name, selector]) => [name, select(selector)]);
  const headers = {
    [ATTRIBUTE.sourceId]: event.id,
    ...toHeaders(
      event.attributes.filter(({ name }) => !NOT_HEADERS.includes(name)),
      { [HEADER.trace]: traceHeader, ...Object.fromEntries(selected) },
    ),
  };
  const sourceId = headers[ATTRIBUTE.sourceId] || event.id;
  return {
    body,
    key: select(settings.key) || attribute(ATTRIBUTE.key) || event.key || undefined,
    tag: select(settings.tag) || attribute(ATTRIBUTE.tag) || event.tag || undefined,
    headers,
    // Two sources may make different messages of one event, so each has ids of its own.
    deduplicationId: settings.deduplicate ? `source:${digest(`${settings.arn} ${sourceId}`, 48)}` : undefined,
  };
}
