import { BlockList, isIP } from 'node:net';
import type { Comparison, Operator, Scalar } from '../contract/filter-operators.ts';

type Test<Value> = (value: Value) => boolean;

const LONGEST_ADDRESS = 45;
const COMPARE: Record<Comparison, (value: number, bound: number) => boolean> = {
  '=': (value, bound) => value === bound,
  '<': (value, bound) => value < bound,
  '<=': (value, bound) => value <= bound,
  '>': (value, bound) => value > bound,
  '>=': (value, bound) => value >= bound,
};

/** Whether a value that is present satisfies any of the operators. */
export function valueTest(operators: readonly Operator[]): Test<Scalar> {
  const tests = operators.map(testOf);
  return (value) => tests.some((test) => test(value));
}

function testOf(operator: Operator): Test<Scalar> {
  switch (operator.kind) {
    case 'equals': {
      const values = new Set(operator.values);
      return (value) => values.has(value);
    }
    case 'exists':
      return () => operator.exists;
    case 'anything-but': {
      const isExcluded = valueTest(operator.operators);
      return (value) => !isExcluded(value);
    }
    case 'numeric':
      return (value) =>
        typeof value === 'number' && operator.bounds.every(([sign, bound]) => COMPARE[sign](value, bound));
    case 'equals-ignore-case': {
      const text = foldCase(operator.text);
      return ofText((value) => value.length <= text.length && foldCase(value) === text);
    }
    case 'prefix':
    case 'suffix': {
      const fold = operator.ignoreCase ? foldCase : String;
      const text = fold(operator.text);
      return operator.kind === 'prefix'
        ? ofText((value) => fold(value.slice(0, text.length + 1)).startsWith(text))
        : ofText((value) => fold(value.slice(-text.length - 1)).endsWith(text));
    }
    case 'wildcard':
      return ofText(wildcardTest(operator.pieces));
    case 'cidr':
      return ofText(rangeTest(operator.text));
  }
}

function ofText(test: Test<string>): Test<Scalar> {
  return (value) => typeof value === 'string' && test(value);
}

/** It never shortens text. Upper case comes last because a lower-case sigma depends on its place in a word. */
function foldCase(text: string): string {
  return text.toLowerCase().toUpperCase();
}

/** The earliest place for each piece leaves the most room for the rest, so it never has to go back. */
function wildcardTest([first = '', ...middle]: readonly string[]): Test<string> {
  const last = middle.pop();
  if (last === undefined) return (value) => value === first;
  return (value) => {
    if (!value.startsWith(first) || !value.endsWith(last)) return false;
    let end = first.length;
    for (const piece of middle) {
      const start = value.indexOf(piece, end);
      if (start < 0) return false;
      end = start + piece.length;
    }
    return end <= value.length - last.length;
  };
}

function rangeTest(cidr: string): Test<string> {
  const [address = '', bits] = cidr.split('/');
  const version = isIP(address);
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const range = new BlockList();
  range.addSubnet(address, Number(bits), family);
  return (value) => value.length <= LONGEST_ADDRESS && isIP(value) === version && range.check(value, family);
}
