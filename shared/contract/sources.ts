import * as z from 'zod';
import { userTopicName } from './fields.ts';
import { limits } from './limits.ts';

/** One step of the part of JSONPath that names a single value: `.name`, `[0]` or `['a name']`. */
export const JSON_PATH_STEP = /\.([^.[\]*\s]+)|\[(\d+)\]|\['([^']*)'\]/g;
const JSON_PATH = new RegExp(`^\\$(?:${JSON_PATH_STEP.source})*$`);

const SELECTOR_RULE = 'give a JSON path such as "$.detail.orderId", { attribute } or { value }';

const selector = z.union(
  [
    z.string().regex(JSON_PATH, SELECTOR_RULE),
    z.strictObject({ attribute: z.string().min(1) }),
    z.strictObject({ value: z.string().min(1) }),
  ],
  SELECTOR_RULE,
);
/** A JSON path into the event, one of its message attributes, or a constant. */
export type Selector = z.infer<typeof selector>;

const sourceFormat = z.enum(['sqs', 'eventbridge', 'sns', 's3', 'dynamodb']);
/** The envelope that a source's records have. */
export type SourceFormat = z.infer<typeof sourceFormat>;

/** How the records of one queue or stream become messages of a topic. */
export const sourceSettings = z.strictObject({
  /** Of the queue or the stream. */
  arn: z.string().min(1),
  /** Shown among the topic's producers. */
  name: z.string().min(1),
  topic: userTopicName,
  format: sourceFormat,
  deadLetterQueueUrl: z.string().min(1),
  key: selector.optional(),
  tag: selector.optional(),
  body: selector.optional(),
  deduplicate: z.boolean().optional(),
  headers: z
    .record(z.string().min(1).max(limits.headerNameCharacters), selector)
    .refine((headers) => Object.keys(headers).length < limits.headers, `give fewer than ${limits.headers}`)
    .optional(),
});
export type SourceSettings = z.infer<typeof sourceSettings>;
