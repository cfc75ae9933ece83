// What follows `is`.
import { calculate, compare, equal, type Comparison } from './operators.ts';
import { str } from './printing.ts';
import { isLower, isUpper } from './strings.ts';
import { entryOf, fault, isIterable, isNumeric, isUndefined, taking, typeName } from './values.ts';
import type { Builtin, Py } from './values.ts';

const plain = (check: (value: Py) => boolean): Builtin => taking('', check);
const ofType = (...names: string[]): Builtin => plain((value) => names.includes(typeName(value)));
const comparing = (operator: Comparison, ...names: string[]): Record<string, Builtin> =>
  Object.fromEntries(
    [operator, ...names].map((name) => [name, taking('other!', (value, other) => compare(operator, value, other))]),
  );

const predicates: Readonly<Record<string, Builtin>> = {
  ...comparing('==', 'eq', 'equalto'),
  ...comparing('!=', 'ne'),
  ...comparing('<', 'lt', 'lessthan'),
  ...comparing('<=', 'le'),
  ...comparing('>', 'gt', 'greaterthan'),
  ...comparing('>=', 'ge'),
  ...comparing('in'),
  boolean: ofType('bool'),
  callable: ofType('function', 'loop', 'undefined'),
  defined: plain((value) => !isUndefined(value)),
  divisibleby: taking('num!', (value, divisor) => equal(calculate('%', value, divisor), 0n)),
  even: plain((value) => equal(calculate('%', value, 2n), 0n)),
  false: plain((value) => value === false),
  float: ofType('float'),
  integer: ofType('int'),
  iterable: plain(isIterable),
  lower: plain((value) => isLower(str(value))),
  mapping: ofType('dict'),
  none: ofType('None'),
  number: plain(isNumeric),
  odd: plain((value) => equal(calculate('%', value, 2n), 1n)),
  sameas: taking('other!', (value, other) => value === other),
  sequence: ofType('str', 'list', 'tuple', 'dict', 'range', 'undefined'),
  string: ofType('str'),
  true: plain((value) => value === true),
  undefined: plain(isUndefined),
  upper: plain((value) => isUpper(str(value))),
};

export function predicateNamed(name: string): Builtin {
  return entryOf(predicates, name) ?? fault(`the test "${name}" is not supported`);
}
