import { isJsonObject } from '../lib/deep-equal.ts';

/** A value with each URL in it cut to its origin, since a path, a query or a user often holds a token. */
export function redactUrls(value: unknown, field = ''): unknown {
  // Its names are those of a message's fields.
  if (field === 'filter') return value;
  if (typeof value === 'string') return /url$/i.test(field) ? `${new URL(value).origin}/…` : value;
  if (Array.isArray(value)) return value.map((item) => redactUrls(item, field));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, held]) => [name, redactUrls(held, name)]));
}
