import { describe, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { subscriptionSettings } from '../../shared/contract/subscriptions.ts';
import { validate } from '../../shared/contract/validate.ts';
import { buildFilter } from '../../shared/model/bloom-filter.ts';
import { messageFilter } from '../../shared/model/message-filter.ts';

const MIB = 1024 * 1024;
const matchesRaw = (pattern, body, rest = {}) => messageFilter(pattern).matches({ body: Buffer.from(body), ...rest });
const matchesBody = (pattern, value) => matchesRaw({ body: pattern }, JSON.stringify(value));
const but = (operand) => ({ 'anything-but': operand });
const anyCase = (text) => ({ 'equals-ignore-case': text });
const ABSENT = [{ exists: false }];

/** `undefined` is a missing field. */
test.each([
  ['paid', ['paid', ['new', 'paid'], [[['paid']]]], ['Paid', 'paid ', undefined, null, [], { paid: 'paid' }]],
  ['', [''], [' ', null, undefined]],
  [null, [null, [1, null]], ['null', '', 0, false, undefined, [], {}]],
  [true, [true], ['true', 1, false]],
  [false, [false], ['false', 0, null, undefined]],
  [5, [5], ['5', 5.1]],
  [{ prefix: 'eu-' }, ['eu-', 'eu-west', ['us', 'eu-1']], ['EU-west', 'eu', 'xeu-', undefined]],
  [{ prefix: '1' }, ['12'], [12]],
  [{ prefix: '' }, ['', 'a'], [1, null, undefined]],
  [{ prefix: anyCase('Éu') }, ['éU-west', 'ÉU'], ['eu', 'é', 3]],
  [{ prefix: anyCase('ΟΔΟΣ') }, ['οδοσ1', 'οδος'], ['οδο']],
  [{ suffix: '.png' }, ['a.png', '.png'], ['a.PNG', 'a.png ', 'png']],
  [{ suffix: '' }, ['', 'a'], [0]],
  [{ suffix: anyCase('.png') }, ['😀.PNG', 'a.Png'], ['apng', null]],
  [anyCase('Gold'), ['gold', 'GOLD'], ['golden', 'gol', undefined]],
  [{ wildcard: 'dir/*.png' }, ['dir/.png', 'dir/a/b.png', 'dir/\n.png'], ['dir/apng', 'Dir/a.png', 'dir/a.pngs']],
  [{ wildcard: 'ab*ba' }, ['abba'], ['aba']],
  [{ wildcard: '*' }, ['', 'a'], [1, null, undefined]],
  [{ wildcard: 'a\\**\\\\' }, ['a*\\', 'a*b\\'], ['ab\\', 'a*b']],
  [{ wildcard: 'a?.' }, ['a?.'], ['ab.', 'a?b']],
  [but('new'), ['paid', 'New', 1, null, false, ['new', 'paid']], ['new', ['new'], undefined, [], {}]],
  [but(1), [2, '1'], [1, undefined]],
  [but(null), ['', 0], [null, undefined]],
  [but(['a', 'b']), ['c'], ['a', ['b', 'a']]],
  [but([1, 2.5]), [3], [1, 2.5]],
  [but({ prefix: 'us-' }), ['eu-1', 5], ['us-1', undefined]],
  [but({ prefix: ['us-', 'ca-'] }), ['eu-1'], ['us-1', 'ca-1']],
  [but({ suffix: ['.a', '.b'] }), ['x.c'], ['x.a', 'x.b']],
  [but(anyCase(['test', 'demo'])), ['live'], ['TEST', 'Demo']],
  [but({ wildcard: '*/lib/*' }), ['/bin/a'], ['/usr/lib/a', undefined]],
  [{ numeric: ['>', 100] }, [100.01, [1, 101]], [100, '101', null, true, undefined]],
  [{ numeric: ['<', 0] }, [-1e-9], [0, null, '']],
  [{ numeric: ['=', 301.8] }, [3.018e2], [301.80001]],
  [{ numeric: ['>=', 0, '<', 5] }, [0, 4.9], [5, -1, [-1, 6]]],
  [{ numeric: ['>', 0, '<=', 5] }, [5], [0]],
  [{ cidr: '10.0.0.0/23' }, ['10.0.0.0', '10.0.1.255'], ['10.0.2.0', '10.0.0', '10.0.0.256', '::ffff:10.0.0.1', 10]],
  [{ cidr: '10.1.2.3/8' }, ['10.200.0.1'], ['11.0.0.0']],
  [{ cidr: '2001:db8::/33' }, ['2001:DB8::1', '2001:0db8:7fff:0:0:0:0:1'], ['2001:db8:8000::', '10.0.0.1', '2001:db8']],
  [{ exists: true }, ['', 0, false, null, [1]], [undefined, [], {}, { a: 1 }, [{ a: 1 }]]],
  [{ exists: false }, [undefined, [], [[]], {}, { a: 1 }], ['', 0, false, null, [1]]],
])('[%j] accepts %j, and not %j', (entry, accepted, refused) => {
  const passes = (field) => matchesBody({ field: [entry] }, { field });
  expect([...accepted, ...refused].filter(passes)).toEqual(accepted);
});

const CART = {
  items: [
    { sku: 'lamp', count: 1, gift: true },
    { sku: 'mug', count: 6, sizes: [{ ml: 200 }, { ml: 300 }] },
  ],
};

test.each([
  [{ a: [1], b: [2] }, { a: 1, b: 2, c: 3 }, true],
  [{ a: [1], b: [2] }, { a: 1 }, false],
  [{ a: ['x', { prefix: 'y' }, { exists: false }] }, {}, true],
  [{ a: ['x', { prefix: 'y' }, { exists: false }] }, { a: 'z' }, false],
  [{ a: { b: ABSENT } }, {}, true],
  [{ a: { b: ABSENT } }, { a: null }, true],
  [{ a: { length: [1] } }, { a: ['x'] }, false],
  [{ a: { 0: ['x'] } }, { a: 'x' }, false],
  [{ 'a.b': [1] }, { a: { b: 1 } }, true],
  [{ a: { b: { c: [1] } } }, { 'a.b': { c: 1 } }, true],
  [{ a: { b: [1], c: [2] } }, { 'a.b': 1, a: { c: 2 } }, true],
  [{ a: { b: ABSENT } }, { 'a.b': 1 }, false],
  [{ $or: [{ a: [1] }, { b: [2], $or: [{ c: [3] }, { d: [4] }] }] }, { b: 2, d: 4 }, true],
  [{ $or: [{ a: [1] }, { b: [2], $or: [{ c: [3] }, { d: [4] }] }] }, { b: 2 }, false],
  [{ z: [0], $or: [{ a: [1] }, { b: [2] }] }, { a: 1 }, false],
  [{ items: { sku: ['mug'], count: [6] } }, CART, true],
  [{ items: { sku: ['lamp'], count: [6] } }, CART, false],
  [{ 'items.sku': ['lamp'], 'items.count': [6] }, CART, false],
  [{ items: { sku: ['lamp'] }, $or: [{ items: { count: [6] } }, { rush: [true] }] }, CART, false],
  [{ items: { sku: ['mug'], sizes: { ml: [300] } } }, CART, true],
  [{ items: { gift: ABSENT } }, CART, false],
  [{ items: { coupon: ABSENT } }, CART, true],
  [{ items: { count: [6], gift: ABSENT } }, CART, true],
  [{ items: { count: [1], gift: ABSENT } }, CART, false],
  [{ sku: ['mug'] }, CART.items, true],
  [[{ cidr: '10.0.0.0/8' }, { cidr: '::/0' }, { cidr: '11.0.0.0/8' }], '11.0.0.1', true],
  [[{ cidr: '10.0.0.0/8' }, { cidr: '::/0' }], '11.0.0.1', false],
  [['text'], 'text', true],
  [[null], null, true],
  [{ constructor: [{ exists: true }] }, {}, false],
  [{ toString: ABSENT }, {}, true],
])('the body pattern %j on %j gives %s', (pattern, body, expected) => {
  expect(matchesBody(pattern, body)).toBe(expected);
});

test('numbers compare by value, however they are written', () => {
  const bodies = ['300', '300.0', '3e2', '3.0E+2'].map((number) => `{"n":${number}}`);
  expect(bodies.filter((body) => matchesRaw({ body: { n: [300] } }, body))).toEqual(bodies);
  expect(matchesRaw({ body: { n: [0] } }, '{"n":-0.0}')).toBe(true);
});

test('key, tag and headers are text that may be missing', () => {
  const pattern = { key: [{ prefix: 'eu' }], tag: ABSENT, headers: { 'app.version': ['2'] } };
  const message = { key: 'eu-1', headers: { 'app.version': '2', app: 'shop' } };
  expect(matchesRaw(pattern, '', message)).toBe(true);
  for (const change of [{ key: undefined }, { tag: 'a' }, { headers: undefined }])
    expect(matchesRaw(pattern, '', { ...message, ...change })).toBe(false);
});

test('a wildcard agrees with a regular expression', () => {
  const text = (units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  const property = fc.property(text(['a', 'b', 'a*', 'b*']), fc.boolean(), text(['a', 'b']), (end, open, value) => {
    const wildcard = `${open ? '*' : ''}${end}`;
    return matchesBody([{ wildcard }], value) === new RegExp(`^${wildcard.replaceAll('*', '.*')}$`).test(value);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

describe('a body', () => {
  test.each([[''], ['paid'], ['{"a":1'], ['{"a":1}{}'], [Buffer.from('{"a":"\xff"}', 'latin1')]])(
    'that is not JSON, %j, matches no condition on the body',
    (body) => {
      for (const list of [ABSENT, [{ exists: true }], [but('x')], [{ prefix: '' }]])
        for (const pattern of [{ body: list }, { body: { a: list } }, { 'body.a.b': list }])
          expect(matchesRaw(pattern, body)).toBe(false);
      expect(matchesRaw({ $or: [{ body: { a: [1] } }, { tag: ['t'] }] }, body, { tag: 't' })).toBe(true);
    },
  );

  test('may begin with a byte order mark', () => {
    expect(matchesRaw({ body: { a: [1] } }, '\uFEFF{"a":1}')).toBe(true);
  });

  test('is parsed once, and only if the other parts leave the result open', () => {
    const filter = messageFilter({ tag: ['t'], $or: [{ 'body.a': [1] }, { 'body.b': [1] }] });
    const parse = jest.spyOn(JSON, 'parse');
    const results = ['other', 't'].map((tag) => filter.matches({ tag, body: Buffer.from('{"b":1}') }));
    const { length } = parse.mock.calls;
    parse.mockRestore();
    expect([results, length]).toEqual([[false, true], 1]);
  });

  test('may have a field named __proto__', () => {
    const { filter } = validate(
      subscriptionSettings.partial(),
      JSON.parse('{"filter":{"body":{"__proto__":{"a":[1]}}}}'),
    );
    expect(['{"__proto__":{"a":1}}', '{"a":1}'].map((body) => matchesRaw(filter, body))).toEqual([true, false]);
    expect(matchesRaw({ body: { a: [1] } }, '{"__proto__":{"a":1}}')).toBe(false);
  });

  test('of long arrays is decided by 16 conditions, and is let through by more once their steps are used', () => {
    const anyOf = (length) => ({ $or: Array.from({ length }, (_, n) => ({ body: [n + 1] })) });
    const zeros = JSON.stringify(Array(20_000).fill(0));
    expect([16, 100].map((count) => matchesRaw(anyOf(count), zeros))).toEqual([false, true]);
  });

  test('may be nested very deeply, or be built against a wildcard', () => {
    const depth = 100_000;
    expect(matchesRaw({ body: { a: [1] } }, `${'['.repeat(depth)}{"a":1}${']'.repeat(depth)}`)).toBe(true);
    expect(matchesRaw({ body: { a: [1] } }, `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`)).toBe(false);
    const wildcards = [`${'*a'.repeat(120)}*b*`, `*b${'a'.repeat(247)}*`].map((wildcard) => ({ wildcard }));
    expect(matchesBody(wildcards, 'a'.repeat(4 * MIB - 2))).toBe(false);
  });
});

test("a segment's Bloom filter rules it out only if every alternative needs a key or tag that it lacks", () => {
  const bloomFilter = buildFilter([{ index: 0, body: Buffer.alloc(0), binary: false, key: 'k', tag: 't' }]);
  const mayMatch = (pattern) => messageFilter(pattern).mayMatch(bloomFilter);
  const possible = [{ key: ['x', 'k'] }, { tag: ['x', ...ABSENT] }, { $or: [{ key: ['x'] }, { body: [1] }] }];
  const impossible = [{ key: ['k'], tag: ['x'] }, { $or: [{ key: ['x'] }, { tag: ['k'] }] }];
  expect([...possible, ...impossible].filter(mayMatch)).toEqual(possible);
});

const eight = (name) => ({ $or: Array.from({ length: 8 }, (_, n) => ({ [name]: [n] })) });
const nested = (depth) => (depth === 0 ? [1] : { a: nested(depth - 1) });

test.each([
  ['text', 'filter', 'give an object'],
  [[], 'filter', 'give an object'],
  [{}, 'filter', 'at least one field'],
  [{ region: ['EU'] }, 'filter.region', 'inside "body"'],
  [{ $or: [{ key: ['a'] }, { detail: { a: [1] } }] }, 'filter.$or[1].detail', 'inside "body"'],
  [{ $or: [{ key: ['a'] }] }, 'filter.$or', 'at least two'],
  [{ body: { a: {} } }, 'filter.body.a', 'at least one field'],
  [{ body: { region: 'EU' } }, 'filter.body.region', 'give a list'],
  [{ body: { total: { numeric: ['>', 1] } } }, 'filter.body.total.numeric', 'operator in a list'],
  [{ body: { state: but(['paid']) } }, 'filter.body.state.anything-but', 'operator in a list'],
  [{ key: { prefix: ['eu-'] } }, 'filter.key', 'is text'],
  [{ 'tag.name': ['paid'] }, 'filter.tag.name', 'is text'],
  [{ key: [] }, 'filter.key', 'at least one value'],
  [{ key: ['a', ['b']] }, 'filter.key[1]', 'exactly one of'],
  [{ key: [{ contains: 'a' }] }, 'filter.key[0]', 'exactly one of'],
  [{ key: [{ prefix: 'a', suffix: 'b' }] }, 'filter.key[0]', 'exactly one of'],
  [{ key: [{ prefix: 1 }] }, 'filter.key[0].prefix', 'give text'],
  [{ key: [{ suffix: anyCase(1) }] }, 'filter.key[0].suffix.equals-ignore-case', 'give text'],
  [{ key: [{ exists: 'true' }] }, 'filter.key[0].exists', 'true or false'],
  ...['10.0.0.0', '10.0.0.0/33', '::/129', 5].map((cidr) => [{ key: [{ cidr }] }, 'filter.key[0].cidr', 'a range']),
  ...[[], ['>'], ['!=', 1], ['>', '1'], ['>', 1, '>', 2], ['=', 1, '<', 2], ['>', 1, '<', 2, 3], ['<', 1 / 0], 5].map(
    (numeric) => [{ body: [{ numeric }] }, 'filter.body[0].numeric', 'a comparison'],
  ),
  [{ body: [{ numeric: ['>', 5, '<', 1] }] }, 'filter.body[0].numeric', 'lower bound'],
  [{ key: [{ wildcard: 'a**' }] }, 'filter.key[0].wildcard', 'two *'],
  [{ key: [{ wildcard: 'a\\b' }] }, 'filter.key[0].wildcard', 'backslash'],
  [{ key: [{ wildcard: 'a'.repeat(251) }] }, 'filter.key[0].wildcard', '250'],
  ...[[], ['a', 1], true, [{}]].map((operand) => [{ key: [but(operand)] }, 'filter.key[0].anything-but', 'only text']),
  [{ key: [but({ numeric: ['>', 1] })] }, 'filter.key[0].anything-but', 'exactly one of'],
  [{ key: [but({ prefix: '' })] }, 'filter.key[0].anything-but.prefix', 'empty'],
  [{ key: ['é'.repeat(2048)] }, 'filter', '4096 bytes'],
  [{ body: nested(9) }, `filter.body${'.a'.repeat(9)}`, '10 deep'],
  [{ [`body${'.a'.repeat(10)}`]: [1] }, `filter.body${'.a'.repeat(10)}`, '10 deep'],
  [{ ...eight('body.a'), body: { ...eight('b.c'), b: eight('d') } }, 'filter', '256 conditions'],
])('bad pattern %# is refused with its path', (filter, field, fix) => {
  expect(() => validate(subscriptionSettings.partial(), { filter })).toThrow(
    expect.objectContaining({ code: 'invalid_request', field, message: expect.stringContaining(fix as string) }),
  );
});
