import { isUtf8 } from 'node:buffer';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { publishEndpoints } from '../../functions/publish.ts';
import { invalidField } from '../../shared/contract/errors.ts';
import { fromFrame, intoFrame } from '../../shared/contract/frame.ts';
import { publishRoutes } from '../../shared/contract/messages.ts';
import { check, unlessRefused } from './check.ts';
import { damage } from './damage.ts';
import { JSON_WORDS, wireMessage } from './inputs.ts';

const messages = fc.array(wireMessage, { maxLength: 5 });
const frameOf = (given) => intoFrame({ messages: given.map((message) => ({ ...message })) });

function parse(json: string) {
  try {
    return JSON.parse(json);
  } catch {
    throw invalidField('body', 'not JSON');
  }
}

test('a frame comes back as it went in', async () => {
  await check(
    fc.property(messages, (given) => void expect(fromFrame(frameOf(given), parse)).toEqual({ messages: given })),
  );
});

test('a damaged frame is refused, or its bodies are exactly the bytes after its first line', async () => {
  await check(
    fc.asyncProperty(messages, damage(...JSON_WORDS, '.5', '1', 'é'), async (given, spoil) => {
      const frame = spoil(frameOf(given));
      fc.pre(isUtf8(frame));
      const read = await unlessRefused('invalid_request', () => fromFrame(frame, parse));
      if (!Array.isArray(read?.messages)) return;
      const [head, ...rest] = frame.toString().split('\n');
      const counted = JSON.parse(head).messages.map((message) => typeof message?.body === 'number');
      const bodies = read.messages.filter((_, n) => counted[n]).map(({ body }) => body);
      expect(bodies.join('')).toBe(rest.join('\n'));
    }),
  );
});

test("the publish function's compiled schema takes and refuses what the contract's does", async () => {
  const [{ route }] = publishEndpoints;
  const { shape } = publishRoutes.publish.body.shape.messages.element;
  const field = fc.constantFrom(...Object.keys(shape), 'unknown', '__proto__', 'constructor');
  const value = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constantFrom('', '\ud800', '2030-01-31T09:00:00Z', 1, -1));
  const changed = fc.tuple(wireMessage, fc.array(fc.tuple(field, value), { maxLength: 2 }));
  const outcome = ({ data, error }) => JSON.stringify(data ?? error.issues);
  await check(
    fc.property(changed, ([message, changes]) => {
      const body = { messages: [Object.fromEntries([...Object.entries(message), ...changes])] };
      expect(outcome(route.body.safeParse(body))).toBe(outcome(publishRoutes.publish.body.safeParse(body)));
    }),
    1000,
  );
});
