import { Diagnostics } from '../diagnostics/diagnostic.ts';
import type { Scope } from '../expression.ts';
import type { ConditionalNode } from '../syntax/ast.ts';
import { nullValue, unknownValue } from '../values/construct.ts';
import { withMarks } from '../values/marks.ts';
import { compareNumbers } from '../values/number.ts';
import { isNotNull, lengthBounds, numberBounds, refine } from '../values/refinement.ts';
import { goQuote } from '../values/text.ts';
import { describeType, typesEqual } from '../values/type-relations.ts';
import { boolType, dynamicType, isCollectionType, type Type } from '../values/type.ts';
import { unify } from '../values/unify.ts';
import type { NumberBound, Value } from '../values/value.ts';
import { evaluateNode } from './evaluate.ts';
import { adopt, CONDITION, convertFor, requireType, type Role } from './requirement.ts';

const RESULT: Role = {
  code: 'inconsistent-conditional',
  summary: 'Inconsistent conditional result types',
  subject: 'This result',
};

/** Both results are evaluated, because both shape the type. Only the errors of the chosen one count. */
export function evaluateConditional(node: ConditionalNode, scope: Scope, diagnostics: Diagnostics): Value {
  const [trueProblems, falseProblems] = [new Diagnostics(), new Diagnostics()];
  const whenTrue = evaluateNode(node.whenTrue, scope, trueProblems);
  const whenFalse = evaluateNode(node.whenFalse, scope, falseProblems);
  const type = resultType(whenTrue, whenFalse);
  if (!type) {
    const mayName = (whenTrue.deepMarks | whenFalse.deepMarks) === 0;
    const detail = `Both results must convert to one type, but ${describeMismatch(whenTrue.type, whenFalse.type, mayName)}.`;
    diagnostics.error(RESULT.code, RESULT.summary, detail, node.range);
    return unknownValue();
  }
  const given = evaluateNode(node.condition, scope, diagnostics);
  const marks = given.marks | whenTrue.marks | whenFalse.marks;
  if (given.kind === 'unknown') return withMarks(eitherOf(whenTrue, whenFalse, type), marks);
  const condition = requireType(given, boolType, CONDITION, node.condition.range, diagnostics);
  if (condition?.kind !== 'bool') return unknownValue(type);
  adopt(condition.value ? trueProblems : falseProblems, diagnostics);
  const { range } = condition.value ? node.whenTrue : node.whenFalse;
  const result = convertFor(condition.value ? whenTrue : whenFalse, type, RESULT, range, diagnostics);
  return withMarks(result ?? unknownValue(type), marks);
}

function isBareNull(value: Value): boolean {
  return value.kind === 'null' && value.type.kind === 'dynamic' && value.marks === 0;
}

function resultType(a: Value, b: Value): Type | undefined {
  if (a.type === b.type || isBareNull(b)) return a.type;
  if (isBareNull(a)) return b.type;
  if (a.type.kind === 'dynamic' || b.type.kind === 'dynamic') return dynamicType;
  return unify([a.type, b.type]);
}

/** An unknown that keeps what both results have in common. */
function eitherOf(a: Value, b: Value, type: Type): Value {
  if (a.kind === 'null' && b.kind === 'null') return nullValue(type);
  const notNull = isNotNull(a) && isNotNull(b);
  if (a.type.kind === 'number' && b.type.kind === 'number') {
    const [left, right] = [numberBounds(a), numberBounds(b)];
    const [min, max] = [outerBound(left.min, right.min, -1), outerBound(left.max, right.max, 1)];
    return refine(unknownValue(type), { notNull, min, max });
  }
  if (!isCollectionType(a.type) || !typesEqual(a.type, b.type))
    return unknownValue(type, notNull ? { notNull } : undefined);
  const [left, right] = [lengthBounds(a), lengthBounds(b)];
  const longest = Math.max(left.max, right.max);
  const maxLength = longest === Infinity ? undefined : longest;
  return refine(unknownValue(type), { notNull, minLength: Math.min(left.min, right.min), maxLength });
}

function outerBound(a: NumberBound, b: NumberBound, direction: 1 | -1): NumberBound | undefined {
  const order = compareNumbers(a.value, b.value) * direction;
  const outer = order > 0 || (order === 0 && a.inclusive) ? a : b;
  return outer.value === Infinity * direction ? undefined : outer;
}

function describeMismatch(a: Type, b: Type, mayName: boolean): string {
  if (a.kind === 'object' && b.kind === 'object' && mayName) {
    for (const name of new Set([...a.attributes.keys(), ...b.attributes.keys()])) {
      const [left, right] = [a.attributes.get(name), b.attributes.get(name)];
      if (!left || !right) return `only the ${left ? 'true' : 'false'} one has attribute ${goQuote(name)}`;
      if (!unify([left, right])) return `in attribute ${goQuote(name)}, ${describeMismatch(left, right, mayName)}`;
    }
  }
  if (a.kind === 'tuple' && b.kind === 'tuple') {
    if (a.elements.length !== b.elements.length) return 'the tuples differ in length and their elements share no type';
    const at = a.elements.findIndex((element, i) => !unify([element, b.elements[i]!]));
    if (at >= 0) return `in element ${at}, ${describeMismatch(a.elements[at]!, b.elements[at]!, mayName)}`;
  }
  if (isCollectionType(a) && isCollectionType(b) && a.kind === b.kind) {
    return `in their elements, ${describeMismatch(a.element, b.element, mayName)}`;
  }
  if (a.kind === b.kind) return 'their parts differ in type';
  return `the true one is ${describeType(a)} and the false one is ${describeType(b)}`;
}
