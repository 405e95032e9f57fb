import { isUtf8 } from 'node:buffer';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { invalidField } from '../../shared/contract/errors.ts';
import { fromFrame, intoFrame } from '../../shared/contract/frame.ts';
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
