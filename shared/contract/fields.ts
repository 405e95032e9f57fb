import * as z from 'zod';
import { defaults, limits } from './limits.ts';

export const FAIL_SUFFIX = '_fail';
const NAME_RULE = 'use letters, digits, "_", "." and "-", starting with a letter or digit';

export const name = z.string().regex(/^[A-Za-z0-9][A-Za-z0-9_.-]{0,79}$/, `${NAME_RULE}, at most 80 in all`);

/** A topic as a path names it: fail topics join two names, so they may be longer. */
export const anyTopicName = z.string().regex(/^[A-Za-z0-9][A-Za-z0-9_.-]{0,165}$/, NAME_RULE);

export const userTopicName = anyTopicName
  .refine((value) => !value.endsWith(FAIL_SUFFIX), {
    error: `names ending in "${FAIL_SUFFIX}" belong to fail topics, which Headrace alone creates, writes and consumes`,
    abort: true,
  })
  .max(80);

export const time = z.iso.datetime({ offset: true, error: 'give an ISO 8601 time, such as 2030-01-31T09:00:00Z' });

export const partitionNumber = z
  .int()
  .min(0)
  .max(limits.partitions - 1);

export const messagePlace = z
  .object({ topic: z.string(), partition: z.int(), offset: z.int() })
  .meta({ id: 'MessagePlace' });

/** Half of a surrogate pair has no UTF-8 form, so storing it would change it. */
export const unicode = z.string().refine((value) => value.isWellFormed(), 'has half of a surrogate pair');

export function text(maxCharacters: number): z.ZodString {
  return unicode.max(maxCharacters);
}

/** What someone typed into a search box. */
export const searchText = text(200).trim();

/** A whole number in a path or a query string. */
export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodType<number, number | string> {
  const digits = z.string().regex(/^\d+$/).transform(Number);
  return z.union([z.number(), digits], 'give a whole number').pipe(z.int().min(min).max(max));
}

/** `true` or `false` in a query string. */
export const flag = z.union([z.boolean(), z.stringbool()], 'give true or false');

export const pageQuery = {
  limit: wholeNumber(1, limits.pageItems).default(defaults.pageItems),
  pageToken: z.string().max(2048).optional(),
};

export const nextPageToken = z
  .string()
  .optional()
  .describe('Pass it as `pageToken` for more. A page may be short or empty while there is one.');

export const topicParams = z.object({ topic: anyTopicName });
export const groupParams = z.object({ group: name });
export const subscriptionParams = z.object({ group: name, topic: anyTopicName });

export function isoTime(epochMs: number): string {
  return new Date(epochMs).toISOString();
}
