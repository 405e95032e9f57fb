import { type Clause, type FilterPattern, parsePattern } from '../contract/filter-pattern.ts';
import { limits } from '../contract/limits.ts';
import { digest } from '../lib/digest.ts';
import { mayContain } from './bloom-filter.ts';
import { eventTest, UNREADABLE } from './clause-test.ts';
import type { Envelope } from './message.ts';

export type MessageContent = Pick<Envelope, 'key' | 'tag' | 'headers' | 'body'>;

/** A subscription's `filter`, ready to apply. */
export interface MessageFilter {
  /** The same for equal patterns, so that their results can be cached under it. */
  readonly id: string;
  matches(message: MessageContent): boolean;
  /** False if a segment with this Bloom filter lacks the keys or tags that the pattern requires. */
  mayMatch(bloomFilter: Buffer | undefined): boolean;
}

const MIN_STEPS = 100_000;

const compiled = new WeakMap<FilterPattern, MessageFilter>();
const utf8 = new TextDecoder('utf-8', { fatal: true });

export function messageFilter(pattern: FilterPattern): MessageFilter {
  const filter = compiled.get(pattern) ?? compile(pattern);
  compiled.set(pattern, filter);
  return filter;
}

export function isJson(body: Buffer): boolean {
  return readJson(body) !== UNREADABLE;
}

function compile(pattern: FilterPattern): MessageFilter {
  const clause = parsePattern(pattern);
  const test = eventTest(clause);
  return {
    id: digest(JSON.stringify(pattern), 32),
    matches({ key, tag, headers, body }): boolean {
      let json: unknown;
      const event = {
        key,
        tag,
        headers,
        get body(): unknown {
          if (json === undefined) json = readJson(body);
          return json;
        },
      };
      return test(event, MIN_STEPS + limits.filterStepsPerByte * body.length);
    },
    mayMatch: (bloomFilter) => mayMatch(clause, bloomFilter),
  };
}

function readJson(body: Buffer): unknown {
  try {
    return JSON.parse(utf8.decode(body));
  } catch {
    return UNREADABLE;
  }
}

function mayMatch(clause: Clause, bloomFilter: Buffer | undefined): boolean {
  if ('anyOf' in clause) return clause.anyOf.some((alternative) => mayMatch(alternative, bloomFilter));
  return clause.allOf.every((field) => {
    const { name } = field;
    if ((name !== 'key' && name !== 'tag') || 'nested' in field) return true;
    return field.operators.some(
      (each) => each.kind !== 'equals' || each.values.some((value) => mayContain(bloomFilter, name, String(value))),
    );
  });
}
