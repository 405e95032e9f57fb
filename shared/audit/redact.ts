import { deepEqual, isJsonObject, type JsonObject } from '../lib/deep-equal.ts';
import { redactUrls } from './redact-urls.ts';

const OMITTED = '(omitted)';
/** The size limit for one field of a record. */
const MAX_FIELD_CHARACTERS = 8000;
const MAX_STATE_CHARACTERS = 25_000;

/**
 * Text in a request or a response is recorded only under these names, so a new route's secret is left out by default.
 */
const PLAIN_FIELDS = new Set(
  `name topic group member consumer store job id ids notFound scopes include state mode kind cause outcome
   from to time expiresAt previousExpiresAt`.split(/\s+/),
);
/** These are recorded as a count, or not at all. */
const BULK_FIELDS = new Set(['messages', 'results', 'changes', 'notes', 'headers', 'document', 'filter']);

/** What may be kept of a request or a response: numbers, flags and names. */
export function summarize(value: unknown): JsonObject | undefined {
  const keep = (field: string, held: unknown): unknown => {
    if (BULK_FIELDS.has(field) && typeof held === 'object') return Array.isArray(held) ? held.length : undefined;
    if (typeof held === 'string') return PLAIN_FIELDS.has(field) ? held : undefined;
    if (Array.isArray(held)) return held.map((item) => keep(field, item)).filter((item) => item !== undefined);
    return isJsonObject(held) ? mapFields(held, keep) : held;
  };
  const kept = isJsonObject(value) ? bounded(mapFields(value, keep)) : {};
  return Object.keys(kept).length > 0 ? kept : undefined;
}

/** The states to record: the whole state on creation or deletion, and otherwise only the fields that changed. */
export function difference(
  before: JsonObject | undefined,
  after: JsonObject | undefined,
): { before?: JsonObject; after?: JsonObject } {
  if (!before || !after) return { before: before && redactState(before), after: after && redactState(after) };
  if (deepEqual(before, after)) return {};
  return { before: redactState(changedFields(before, after)), after: redactState(changedFields(after, before)) };
}

function changedFields(own: JsonObject, other: JsonObject): JsonObject {
  return mapFields(own, (field, value) => {
    const counterpart = other[field];
    if (deepEqual(value, counterpart)) return undefined;
    // A part of a filter would read as another filter.
    if (field === 'filter') return value;
    return isJsonObject(value) && isJsonObject(counterpart) ? changedFields(value, counterpart) : value;
  });
}

function redactState(state: JsonObject): JsonObject {
  return bounded(redactUrls(state) as JsonObject);
}

function bounded(state: JsonObject): JsonObject {
  let room = MAX_STATE_CHARACTERS;
  return mapFields(state, (_, value) => {
    const { length } = JSON.stringify(value);
    if (length > Math.min(room, MAX_FIELD_CHARACTERS)) return OMITTED;
    room -= length;
    return value;
  });
}

function mapFields(fields: JsonObject, map: (field: string, value: unknown) => unknown): JsonObject {
  const mapped = Object.entries(fields).map(([field, value]) => [
    field,
    value === undefined ? value : map(field, value),
  ]);
  return Object.fromEntries(mapped.filter(([, value]) => value !== undefined));
}
