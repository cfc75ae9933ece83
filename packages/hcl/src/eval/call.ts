import { Diagnostics, type Range } from '../diagnostics/diagnostic.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import type { Scope } from '../expression.ts';
import { functionNames, withoutCoreNamespace } from '../functions/names.ts';
import type { CallNode, ExpressionNode } from '../syntax/ast.ts';
import { boolValue, unknownValue } from '../values/construct.ts';
import { withMarks } from '../values/marks.ts';
import { describeType } from '../values/type-relations.ts';
import { boolType } from '../values/type.ts';
import { familyOf } from '../values/unify.ts';
import { isSequence, type Value } from '../values/value.ts';
import { evaluateNode } from './evaluate.ts';
import { arityProblem, callFunction, isFunctionError, parameterAt } from './invocation.ts';

export function evaluateCall(node: CallNode, scope: Scope, diagnostics: Diagnostics): Value {
  const coreName = withoutCoreNamespace(node.name);
  if (coreName === 'try' || coreName === 'can') {
    const attempts = expandArguments(node, scope, diagnostics);
    if (!attempts) return unknownValue();
    return (coreName === 'try' ? evaluateTry : evaluateCan)(attempts, node.range, scope, diagnostics);
  }
  const fn = scope.findFunction(node.name);
  if (!fn) return reportUnknownFunction(node, coreName, diagnostics);
  const errors = diagnostics.errorCount;
  const argumentNodes = expandArguments(node, scope, diagnostics);
  if (!argumentNodes) return unknownValue();
  const problem = arityProblem(fn, argumentNodes.length);
  if (problem) return reportArity(node.name, problem, node.range, diagnostics);
  const args = argumentNodes.map((argument) => evaluateNode(argument, scope, diagnostics));
  if (diagnostics.errorCount > errors) return unknownValue();
  try {
    return callFunction(fn, args);
  } catch (error) {
    if (!isFunctionError(error)) throw error;
    const reason = error.message.replace(/\.$/, '');
    const parameter = error.argument === undefined ? undefined : parameterAt(fn, error.argument);
    if (parameter) {
      const detail = `Invalid value for the "${parameter.name}" parameter of ${node.name}: ${reason}.`;
      const { range } = argumentNodes[error.argument!] ?? node;
      diagnostics.error('invalid-argument', 'Invalid function argument', detail, range);
    } else {
      diagnostics.error(
        'function-failed',
        'Error in function call',
        `The call to ${node.name} failed: ${reason}.`,
        node.range,
      );
    }
    return unknownValue();
  }
}

function reportArity(name: string, problem: string, range: Range, diagnostics: Diagnostics): Value {
  diagnostics.error('argument-count', 'Wrong number of function arguments', `Cannot call ${name}: ${problem}.`, range);
  return unknownValue();
}

function reportUnknownFunction({ name, nameRange }: CallNode, coreName: string, diagnostics: Diagnostics): Value {
  if (functionNames.includes(coreName)) {
    const detail = `The function "${name}" is not available here. Write the value itself instead.`;
    diagnostics.error('function-not-allowed', 'Function call not allowed', detail, nameRange);
  } else {
    const detail = `There is no function named "${name}".${didYouMean(coreName, functionNames)}`;
    diagnostics.error('unknown-function', 'Call to unknown function', detail, nameRange);
  }
  return unknownValue();
}

/** Replaces a last argument followed by `...` with its elements. Undefined when those are not known. */
function expandArguments(
  node: CallNode,
  scope: Scope,
  diagnostics: Diagnostics,
): readonly ExpressionNode[] | undefined {
  const last = node.args.at(-1);
  if (!node.expandFinal || !last) return node.args;
  const errors = diagnostics.errorCount;
  const value = evaluateNode(last, scope, diagnostics);
  if (diagnostics.errorCount > errors) return undefined;
  if (isSequence(value)) {
    const literal = (item: Value): ExpressionNode => ({
      kind: 'literal',
      value: withMarks(item, value.marks),
      range: last.range,
    });
    return node.args.slice(0, -1).concat(value.items.map(literal));
  }
  const mayBeSequence = value.type.kind === 'dynamic' || familyOf(value.type) === 'sequence';
  if (value.kind !== 'unknown' || !mayBeSequence) {
    const given = value.kind === 'null' ? 'null' : describeType(value.type);
    const detail = `An argument followed by ... must be a list, set or tuple, not ${given}.`;
    diagnostics.error('invalid-expansion', 'Invalid expanding argument value', detail, last.range);
  }
  return undefined;
}

function evaluateTry(attempts: readonly ExpressionNode[], range: Range, scope: Scope, diagnostics: Diagnostics): Value {
  if (attempts.length === 0) return reportArity('try', 'it takes at least 1 argument', range, diagnostics);
  const problems = new Diagnostics();
  for (const attempt of attempts) {
    const errors = problems.errorCount;
    const value = evaluateNode(attempt, scope, problems);
    // What is unknown now may still fail later, and then another attempt gives the result.
    if (problems.errorCount === errors) return value.whollyKnown ? value : unknownValue();
  }
  const reasons = problems.items.map(({ summary, detail }) => `\n- ${summary}: ${detail}`).join('');
  const detail = `Every argument of try failed. Add a last one that cannot, such as null.${reasons}`;
  diagnostics.error('function-failed', 'Error in function call', detail, range);
  return unknownValue();
}

function evaluateCan(attempts: readonly ExpressionNode[], range: Range, scope: Scope, diagnostics: Diagnostics): Value {
  if (attempts.length !== 1)
    return reportArity('can', `it takes 1 argument, not ${attempts.length}`, range, diagnostics);
  const problems = new Diagnostics();
  const value = evaluateNode(attempts[0]!, scope, problems);
  if (problems.errorCount > 0) return boolValue(false);
  return value.whollyKnown ? boolValue(true) : unknownValue(boolType);
}
