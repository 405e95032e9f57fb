import * as z from 'zod';
import { limits } from './limits.ts';
import { cutText } from './reason.ts';

const summary = {
  type: z.string().optional().describe('Such as `TypeError`.'),
  message: z.string().optional(),
};

export const errorDetails = z
  .strictObject({
    ...summary,
    stack: z.string().optional(),
    causes: z.array(z.strictObject(summary)).optional().describe('The errors behind it, nearest first.'),
  })
  .meta({ id: 'ErrorDetails', description: 'What a handler threw. Text of any length is taken, and cut.' });
export type ErrorDetails = z.infer<typeof errorDetails>;

export const failedConsumer = z.object({
  name: z.string(),
  application: z.string().optional(),
  version: z.string().optional().describe("The application's."),
  client: z.string().optional().describe('`<language>/<version>`'),
});
export type FailedConsumer = z.infer<typeof failedConsumer>;

/** What errors often quote and nobody should store. */
const SECRET_FORMS = [
  // A URL's user and password, and its query.
  /(?<=:\/\/)[^\s/"]+(?=@)/,
  /(?<=\bhttps?:\/\/[^\s?]{1,500}\?)[^\s"')]+/,
  // An Authorization header.
  /(?<=\bBearer )[\w.~+/=-]{16,}/,
  /(?<=\bAuthorization\W{1,4}Basic )[\w+/=]+/,
  // A field of a connection string, or of JSON.
  /(?<=(?:password|secret|token|api.?key)=)[^\s;&"']+/,
  /(?<=(?:password|secret|token|api.?key)": ?")(?:[^"\\]|\\.)+/,
];
const SECRETS = new RegExp(SECRET_FORMS.map(({ source }) => source).join('|'), 'gi');

/** Hides secrets, and cuts. */
export function redactText(text: string, characters: number): string {
  // A secret that crosses the cut is recognised only by its end.
  return cutText(text.slice(0, 2 * characters + 1000).replace(SECRETS, '…'), characters);
}

/** Details as they are stored: redacted, and cut to their limits. */
export function boundDetails({ stack, causes, ...own }: ErrorDetails): ErrorDetails {
  const bound = ({ type, message }: ErrorDetails, characters: number): ErrorDetails => ({
    type: type && cutText(type, limits.reasonCharacters),
    message: message && redactText(message, characters),
  });
  return {
    ...bound(own, limits.errorMessageCharacters),
    stack: stack && boundStack(stack),
    causes: causes?.slice(0, limits.errorCauses).map((cause) => bound(cause, limits.reasonCharacters)),
  };
}

/** Keeps the first and the last lines, since languages differ in where they put the innermost frame. */
function boundStack(stack: string): string {
  const most = limits.errorStackCharacters;
  if (stack.length <= most) return redactText(stack, most);
  // Half a line could hold half a secret.
  const [, lastLines = ''] = /\n(.*)/s.exec(stack.slice(-most / 2 + 3)) ?? [];
  return `${redactText(stack, most / 2)}\n…\n${redactText(lastLines, most / 2 - 3)}`;
}
