import { BlockList, isIP } from 'node:net';
import type { Operator, Scalar } from '../contract/filter-operators.ts';

type Test<Value> = (value: Value) => boolean;

const LONGEST_ADDRESS = 45;

/** Whether a value that is present satisfies any of the operators. */
export function valueTest(operators: readonly Operator[]): Test<Scalar> {
  const tests = operators.map(testOf);
  return (value) => {
    for (const test of tests) if (test(value)) return true;
    return false;
  };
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
    case 'numeric': {
      const { min, max, includesMin, includesMax } = operator;
      return (value) =>
        typeof value === 'number' &&
        (includesMin ? value >= min : value > min) &&
        (includesMax ? value <= max : value < max);
    }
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
      return ofText(addressTest(operator.ranges));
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

/** One list of ranges, so that an address is parsed once. */
function addressTest(cidrs: readonly string[]): Test<string> {
  const lists = { ipv4: new BlockList(), ipv6: new BlockList() };
  for (const [address = '', bits] of cidrs.map((cidr) => cidr.split('/'))) {
    const family = familyOf(address) ?? 'ipv6';
    lists[family].addSubnet(address, Number(bits), family);
  }
  return (value) => {
    const family = familyOf(value);
    return family !== undefined && lists[family].check(value, family);
  };
}

function familyOf(text: string): 'ipv4' | 'ipv6' | undefined {
  const version = text.length > LONGEST_ADDRESS ? 0 : isIP(text);
  return version === 4 ? 'ipv4' : version === 6 ? 'ipv6' : undefined;
}
