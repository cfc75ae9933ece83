import { Diagnostics } from '../diagnostics/diagnostic.ts';
import type { Scope } from '../expression.ts';
import type { BinaryNode, UnaryNode } from '../syntax/ast.ts';
import { boolValue, numberValue, unknownValue } from '../values/construct.ts';
import { equals } from '../values/equality.ts';
import { withMarks } from '../values/marks.ts';
import { isArithmeticError } from '../values/number-float.ts';
import { add, compareNumbers, divide, modulo, multiply, negate, subtract } from '../values/number.ts';
import { NOT_NULL, numberBounds } from '../values/refinement.ts';
import { boolType, numberType } from '../values/type.ts';
import type { NumberValue, Value } from '../values/value.ts';
import { evaluateNode } from './evaluate.ts';
import { adopt, convertFor, reportNull, requireType, type Role } from './requirement.ts';

const OPERAND: Role = { code: 'invalid-operand', summary: 'Invalid operand', subject: 'This operand' };

export function evaluateUnary(node: UnaryNode, scope: Scope, diagnostics: Diagnostics): Value {
  const type = node.operator === '-' ? numberType : boolType;
  const errors = diagnostics.errorCount;
  const given = evaluateNode(node.operand, scope, diagnostics);
  const operand = requireType(given, type, OPERAND, node.operand.range, diagnostics);
  if (!operand || diagnostics.errorCount > errors) return unknownValue(type);
  if (operand.kind === 'number') return withMarks(numberValue(negate(operand.value), operand.precision), operand.marks);
  // An unknown loses its marks here, as in OpenTofu.
  return operand.kind === 'bool' ? not(operand) : unknownValue(type, NOT_NULL);
}

function not(value: Value): Value {
  return value.kind === 'bool' ? withMarks(boolValue(!value.value), value.marks) : value;
}

export function evaluateBinary(node: BinaryNode, scope: Scope, diagnostics: Diagnostics): Value {
  const { operator } = node;
  if (operator === '&&' || operator === '||') return evaluateLogical(node, scope, diagnostics);
  const errors = diagnostics.errorCount;
  const givenLeft = evaluateNode(node.left, scope, diagnostics);
  const givenRight = evaluateNode(node.right, scope, diagnostics);
  const marks = givenLeft.marks | givenRight.marks;
  if (operator === '==' || operator === '!=') {
    if (diagnostics.errorCount > errors) return withMarks(unknownValue(boolType), marks);
    return operator === '==' ? equals(givenLeft, givenRight) : not(equals(givenLeft, givenRight));
  }
  const isComparison = operator === '<' || operator === '<=' || operator === '>' || operator === '>=';
  const errorsInOperands = diagnostics.errorCount > errors;
  const left = requireType(givenLeft, numberType, OPERAND, node.left.range, diagnostics);
  const right = requireType(givenRight, numberType, OPERAND, node.right.range, diagnostics);
  if (!left || !right || errorsInOperands) {
    return withMarks(unknownValue(isComparison ? boolType : numberType), left && right ? marks : 0);
  }
  if (isComparison) return withMarks(compare(operator, left, right), marks);
  if (left.kind !== 'number' || right.kind !== 'number') return withMarks(unknownValue(numberType, NOT_NULL), marks);
  try {
    return withMarks(calculate(operator, left, right), marks);
  } catch (error) {
    if (!isArithmeticError(error)) throw error;
    const reason = marks === 0 ? error.message : 'the reason depends on a sensitive value';
    diagnostics.error('operation-failed', 'Operation failed', `This has no result: ${reason}.`, node.range);
    return unknownValue(numberType);
  }
}

const ARITHMETIC = { '+': add, '-': subtract, '*': multiply, '/': divide };

function calculate(operator: '+' | '-' | '*' | '/' | '%', left: NumberValue, right: NumberValue): Value {
  if (operator === '%')
    return numberValue(modulo(left.value, right.value, left.precision, right.precision), left.precision);
  const precision = Math.max(left.precision, right.precision);
  return numberValue(ARITHMETIC[operator](left.value, right.value, precision), precision);
}

function compare(operator: '<' | '<=' | '>' | '>=', left: Value, right: Value): Value {
  const strict = operator === '<' || operator === '<=' ? isLess(left, right) : isLess(right, left);
  if (strict === undefined) return unknownValue(boolType, NOT_NULL);
  return strict || operator === '<' || operator === '>' ? boolValue(strict) : equals(left, right);
}

/** An unknown number's bounds may already settle the answer. */
function isLess(a: Value, b: Value): boolean | undefined {
  if (a.kind === 'number' && b.kind === 'number') return compareNumbers(a.value, b.value) < 0;
  const [left, right] = [numberBounds(a), numberBounds(b)];
  if (compareNumbers(left.max.value, right.min.value) < 0) return true;
  return compareNumbers(left.min.value, right.max.value) > 0 ? false : undefined;
}

/** Undefined when unknown. While looking for a side that decides alone, OpenTofu takes null for false. */
function truthOf(value: Value): boolean | undefined {
  return value.kind === 'unknown' ? undefined : value.kind === 'bool' && value.value;
}

/** Both sides are evaluated and must be bools, but when one decides the result, errors inside the other are dropped. */
function evaluateLogical(node: BinaryNode, scope: Scope, diagnostics: Diagnostics): Value {
  const [leftProblems, rightProblems] = [new Diagnostics(), new Diagnostics()];
  const left = convertFor(
    evaluateNode(node.left, scope, leftProblems),
    boolType,
    OPERAND,
    node.left.range,
    diagnostics,
  );
  const right = convertFor(
    evaluateNode(node.right, scope, rightProblems),
    boolType,
    OPERAND,
    node.right.range,
    diagnostics,
  );
  const marks = left && right ? left.marks | right.marks : 0;
  const conclude = (result: Value, ...relevant: Diagnostics[]): Value => {
    for (const problems of relevant) adopt(problems, diagnostics);
    return withMarks(result, marks);
  };
  if (!left || !right) return conclude(unknownValue(boolType), leftProblems, rightProblems);

  const decisive = node.operator === '||';
  const [leftTruth, rightTruth] = [truthOf(left), truthOf(right)];
  if (leftTruth === decisive) return conclude(boolValue(decisive), leftProblems);
  if (rightTruth === decisive) return conclude(boolValue(decisive), rightProblems);
  if (leftTruth === undefined && (rightTruth !== undefined || leftProblems.errorCount === 0)) {
    return conclude(unknownValue(boolType, NOT_NULL), leftProblems);
  }
  if (leftTruth !== undefined && rightTruth === undefined)
    return conclude(unknownValue(boolType, NOT_NULL), rightProblems);

  if (left.kind === 'null') reportNull(OPERAND, node.left.range, leftProblems);
  else if (right.kind === 'null') reportNull(OPERAND, node.right.range, rightProblems);
  const failed = leftProblems.errorCount + rightProblems.errorCount > 0;
  return conclude(failed ? unknownValue(boolType) : boolValue(!decisive), leftProblems, rightProblems);
}
