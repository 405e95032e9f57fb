import type { Operator, Scalar } from '../contract/filter-operators.ts';
import type { Clause, Field } from '../contract/filter-pattern.ts';
import { isJsonObject, type JsonObject } from '../lib/deep-equal.ts';
import { valueTest } from './value-test.ts';

const NO_MATCH = 0;
/** Only `exists: false` was satisfied. In an array of objects, that must then hold for every element. */
const BY_ABSENCE = 1;
const BY_VALUE = 2;
type Outcome = typeof NO_MATCH | typeof BY_ABSENCE | typeof BY_VALUE;

/** The state of one match. */
interface Walk {
  /**
   * The objects on the way to a field, outermost first. Any of them may hold the field: `a.b.c` is `"b.c"` in `a` as much
   * as `"c"` in `a.b`.
   */
  readonly ancestors: (JsonObject | undefined)[];
  /** A step is a look at one field or one element of an array. */
  stepsLeft: number;
}
type ClauseTest = (walk: Walk) => Outcome;

/** The value of a field that must fail every condition, even `exists: false`. */
export const UNREADABLE = Symbol('unreadable');

/**
 * Follows EventBridge: arrays are flattened, and the conditions on an array of objects apply to one element together.
 * An event that takes more than `steps` counts as a match, so that no message is skipped undecided.
 */
export function eventTest(clause: Clause): (event: JsonObject, steps: number) => boolean {
  const test = clauseTest(clause, []);
  return (event, steps) => {
    const walk = { ancestors: [event], stepsLeft: steps };
    return test(walk) !== NO_MATCH || walk.stepsLeft < 0;
  };
}

function clauseTest(clause: Clause, path: readonly string[]): ClauseTest {
  const isAny = 'anyOf' in clause;
  const tests = isAny
    ? clause.anyOf.map((alternative) => clauseTest(alternative, path))
    : // The body comes last, so that it is parsed only if the other parts match.
      clause.allOf
        .toSorted((a, b) => Number(a.name === 'body') - Number(b.name === 'body'))
        .map((field) => fieldTest(field, [...path, field.name]));
  const decisive = isAny ? BY_VALUE : NO_MATCH;
  return (walk) => {
    let best: Outcome = NO_MATCH;
    for (const test of tests) {
      const outcome = test(walk);
      if (outcome === decisive) return outcome;
      if (outcome > best) best = outcome;
    }
    return best;
  };
}

function fieldTest(field: Field<Clause>, path: readonly string[]): ClauseTest {
  const names = path.map((_, depth) => path.slice(depth).join('.'));
  return 'nested' in field ? nestedTest(names, clauseTest(field.nested, path)) : leafTest(names, field.operators);
}

function leafTest(names: readonly string[], operators: readonly Operator[]): ClauseTest {
  const accepts = valueTest(operators);
  const acceptsAbsence = operators.some((each) => each.kind === 'exists' && !each.exists);
  return (walk) => {
    let isAbsent = true;
    const isMatched = someValue(walk, names, (value) => {
      if (isJsonObject(value)) return false;
      isAbsent = false;
      return value !== UNREADABLE && accepts(value as Scalar);
    });
    return isMatched ? BY_VALUE : isAbsent && acceptsAbsence ? BY_ABSENCE : NO_MATCH;
  };
}

function nestedTest(names: readonly string[], inner: ClauseTest): ClauseTest {
  return (walk) => {
    const within = (object: JsonObject | undefined): Outcome => {
      walk.ancestors[names.length] = object;
      return inner(walk);
    };
    let outcome: Outcome | undefined;
    const isMatched = someValue(walk, names, (value) => {
      if (value !== UNREADABLE && !isJsonObject(value)) return false;
      const own = value === UNREADABLE ? NO_MATCH : within(value);
      if (outcome !== NO_MATCH) outcome = own;
      return own === BY_VALUE;
    });
    return isMatched ? BY_VALUE : (outcome ?? within(undefined));
  };
}

/** Whether `test` accepts any value of the field. `names` has the field's name within each ancestor. */
function someValue(walk: Walk, names: readonly string[], test: (value: unknown) => boolean): boolean {
  walk.stepsLeft--;
  return names.some((name, depth) => {
    const holder = walk.ancestors[depth];
    const value = holder && Object.hasOwn(holder, name) ? holder[name] : undefined;
    return Array.isArray(value) ? someElement(walk, value, test) : value !== undefined && test(value);
  });
}

/** Without recursion, because a body may nest arrays a million deep. It gives up once the steps are used. */
function someElement(walk: Walk, outermost: unknown[], test: (value: unknown) => boolean): boolean {
  const arrays = [outermost];
  for (let array = arrays.pop(); array; array = arrays.pop()) {
    for (const element of array) {
      if (--walk.stepsLeft < 0) return false;
      if (Array.isArray(element)) arrays.push(element);
      else if (test(element)) return true;
    }
  }
  return false;
}
