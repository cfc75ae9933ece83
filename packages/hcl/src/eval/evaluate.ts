import type { Diagnostics } from '../diagnostics/diagnostic.ts';
import type { Scope } from '../expression.ts';
import type { BareKeyNode, ExpressionNode, ObjectNode } from '../syntax/ast.ts';
import { checkElements, checkSize, checkTextLength, LimitError, startMeter, stopMeter } from '../values/budget.ts';
import { objectValue, stringValue, tupleValue, unknownValue } from '../values/construct.ts';
import { withMarks } from '../values/marks.ts';
import { stringType } from '../values/type.ts';
import { isSequence, sizeOf, type Value } from '../values/value.ts';
import { indexInto, traverse } from './access.ts';
import { evaluateCall } from './call.ts';
import { evaluateConditional } from './conditional.ts';
import { evaluateFor } from './for.ts';
import { evaluateBinary, evaluateUnary } from './operators.ts';
import { OBJECT_KEY, requireType } from './requirement.ts';
import { evaluateSplat } from './splat.ts';
import { evaluateTemplate, evaluateTemplateJoin } from './template.ts';

/** Reports mistakes and returns an unknown in their place. */
export function evaluate(node: ExpressionNode, scope: Scope, diagnostics: Diagnostics): Value {
  const isOutermost = startMeter();
  try {
    return evaluateNode(node, scope, diagnostics);
  } catch (error) {
    // Besides our limits there are the runtime's: the length of a string, the size of a Map, the depth of the stack.
    if (!isOutermost || !(error instanceof RangeError)) throw error;
    const detail =
      error instanceof LimitError
        ? error.message
        : 'This expression builds a value that is too large or too deeply nested to hold. Make it smaller.';
    diagnostics.error('value-too-large', 'Value too large', detail, node.range);
    return unknownValue();
  } finally {
    if (isOutermost) stopMeter();
  }
}

/** Parts are shared, so a value can double at each step for nothing, and be too large for whatever walks it. */
function bounded(value: Value): Value {
  if (value.kind === 'string') checkTextLength(value.value.length);
  else if (isSequence(value)) checkElements(value.items.length);
  checkSize(sizeOf(value));
  return value;
}

/** `item` is the current element of the splat whose `each` this node starts. */
export function evaluateNode(node: ExpressionNode, scope: Scope, diagnostics: Diagnostics, item?: Value): Value {
  switch (node.kind) {
    case 'literal':
      return node.value;
    case 'reference':
      return scope.resolve(node.traversal, diagnostics);
    case 'access':
      return traverse(evaluateNode(node.target, scope, diagnostics, item), node.steps, 0, diagnostics);
    case 'index': {
      const target = evaluateNode(node.target, scope, diagnostics, item);
      return indexInto(target, evaluateNode(node.key, scope, diagnostics), node.bracketRange, diagnostics);
    }
    case 'splat':
      return evaluateSplat(node, scope, diagnostics, item);
    case 'splatItem':
      return item ?? unknownValue();
    case 'call':
      return bounded(evaluateCall(node, scope, diagnostics));
    case 'unary':
      return evaluateUnary(node, scope, diagnostics);
    case 'binary':
      return evaluateBinary(node, scope, diagnostics);
    case 'conditional':
      return evaluateConditional(node, scope, diagnostics);
    case 'parentheses':
    case 'templateWrap':
      return evaluateNode(node.inner, scope, diagnostics);
    case 'tuple':
      return bounded(tupleValue(node.items.map((element) => evaluateNode(element, scope, diagnostics))));
    case 'object':
      return bounded(evaluateObject(node, scope, diagnostics));
    case 'bareKey':
      return evaluateBareKey(node, diagnostics);
    case 'for':
      return bounded(evaluateFor(node, scope, diagnostics));
    case 'template':
      return evaluateTemplate(node, scope, diagnostics);
    case 'templateJoin':
      return evaluateTemplateJoin(node, scope, diagnostics);
    case 'invalid':
      return unknownValue();
  }
}

function evaluateObject(node: ObjectNode, scope: Scope, diagnostics: Diagnostics): Value {
  const entries: [string, Value][] = [];
  let keyMarks = 0;
  for (const item of node.items) {
    const errors = diagnostics.errorCount;
    const givenKey = evaluateNode(item.key, scope, diagnostics);
    const key =
      diagnostics.errorCount === errors
        ? requireType(givenKey, stringType, OBJECT_KEY, item.key.range, diagnostics)
        : undefined;
    const value = evaluateNode(item.value, scope, diagnostics);
    keyMarks |= givenKey.marks;
    if (key?.kind === 'string') entries.push([key.value, value]);
  }
  return entries.length === node.items.length ? withMarks(objectValue(entries), keyMarks) : unknownValue();
}

function evaluateBareKey({ traversal, range }: BareKeyNode, diagnostics: Diagnostics): Value {
  if (traversal.steps.length === 0) return stringValue(traversal.root);
  const detail = 'Put this key in parentheses to use the value it refers to, or in quotes to use it as written.';
  diagnostics.error('ambiguous-key', 'Ambiguous attribute key', detail, range);
  return unknownValue();
}
