import * as z from 'zod';
import { anyTopicName, time } from './fields.ts';
import { filterPattern } from './filter-pattern.ts';
import { limits } from './limits.ts';
import type { Routes } from './route.ts';

export const PREVIEW_CHARACTERS = 200;

const tryBody = z.strictObject({
  filter: filterPattern.describe('An EventBridge event pattern over key, tag, headers and the JSON body.'),
  limit: z.int().min(1).max(limits.pageItems).default(100).describe('How many recent messages to try it on.'),
});
export type FilterTrialRequest = z.infer<typeof tryBody>;

const filterTrial = z.object({
  matched: z.int().describe('How many of `messages` match.'),
  notJson: z.int().describe('How many of `messages` have a body that is not JSON.'),
  messages: z
    .array(
      z.object({
        id: z.string(),
        publishedAt: time,
        key: z.string().optional(),
        tag: z.string().optional(),
        bodyPreview: z.string().describe(`The first ${PREVIEW_CHARACTERS} characters of the body.`),
        matches: z.boolean(),
      }),
    )
    .describe('Newest first. Fewer than `limit` if they are very large.'),
});
export type FilterTrial = z.infer<typeof filterTrial>;

export const filterRoutes = {
  tryFilter: {
    method: 'POST',
    path: '/v1/topics/{topic}/try-filter',
    summary: "Try a subscription filter on a topic's recent messages, without saving it",
    access: 'readTopic',
    params: z.object({ topic: anyTopicName }),
    body: tryBody,
    response: filterTrial,
  },
} as const satisfies Routes;
