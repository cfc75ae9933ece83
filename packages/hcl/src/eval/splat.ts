import { Diagnostics } from '../diagnostics/diagnostic.ts';
import type { Scope } from '../expression.ts';
import type { ExpressionNode, SplatNode } from '../syntax/ast.ts';
import { listValue, tupleValue, unknownValue } from '../values/construct.ts';
import { sharedType } from '../values/convert.ts';
import { withMarks } from '../values/marks.ts';
import { isWide, RecentResults } from '../values/recent-results.ts';
import { isNotNull, refine } from '../values/refinement.ts';
import { dynamicType, listType, memberTypes, tupleType, type Type } from '../values/type.ts';
import { familyOf } from '../values/unify.ts';
import { isSequence, type Value } from '../values/value.ts';
import { evaluateNode } from './evaluate.ts';
import { adopt } from './requirement.ts';

const splats = /* @__PURE__ */ new RecentResults<
  Value,
  SplatNode,
  { readonly value: Value; readonly problems: Diagnostics }
>();

export function evaluateSplat(node: SplatNode, scope: Scope, diagnostics: Diagnostics, outerItem?: Value): Value {
  const errors = diagnostics.errorCount;
  const target = evaluateNode(node.target, scope, diagnostics, outerItem);
  if (diagnostics.errorCount > errors) return unknownValue();
  if (!isWide(target) || !needsOnlyItem(node.each)) return splat(target, node, scope, diagnostics);
  const remembered = splats.get(target, node, () => {
    const problems = new Diagnostics();
    return { value: splat(target, node, scope, problems), problems };
  });
  adopt(remembered.problems, diagnostics);
  return remembered.value;
}

function needsOnlyItem(node: ExpressionNode): boolean {
  if (node.kind === 'splat') return needsOnlyItem(node.target) && needsOnlyItem(node.each);
  return node.kind === 'access' ? needsOnlyItem(node.target) : node.kind === 'splatItem';
}

function splat(target: Value, node: SplatNode, scope: Scope, diagnostics: Diagnostics): Value {
  const errors = diagnostics.errorCount;
  const { marks } = target;
  // Anything but a sequence counts as a tuple of one element, or of none when it is null.
  const isSingle = familyOf(target.type) !== 'sequence';
  if (target.kind === 'null') {
    if (isSingle) return withMarks(tupleValue([]), marks);
    const detail = 'A null list, set or tuple has no elements to splat. Test for null first, or give it a default.';
    diagnostics.error('invalid-splat', 'Splat of null value', detail, node.target.range);
    return unknownValue();
  }
  if (target.type.kind === 'dynamic') return target;

  const source = isSingle ? tupleValue([target]) : target;
  const isTuple = source.type.kind === 'tuple';
  const resultTypes = (problems: Diagnostics): Type[] =>
    memberTypes(source.type).map((type) => evaluateNode(node.each, scope, problems, unknownValue(type)).type);
  const unknownResult = (problems: Diagnostics): Value => {
    const types = resultTypes(problems);
    return withMarks(unknownValue(isTuple ? tupleType(types) : listType(types[0] ?? dynamicType)), marks);
  };
  if (!isSequence(source)) {
    const lengths = source.kind === 'unknown' ? source.refinements : undefined;
    return refine(unknownResult(diagnostics), { ...lengths, notNull: true });
  }

  const items: Value[] = [];
  for (const item of source.items) {
    items.push(evaluateNode(node.each, scope, diagnostics, item));
    if (diagnostics.errorCount > errors) break;
  }
  if (isSingle && !isNotNull(target)) return withMarks(unknownValue(), marks);
  if (diagnostics.errorCount > errors) return unknownResult(new Diagnostics());
  if (isTuple) return withMarks(tupleValue(items), marks);
  const elementType = items.length === 0 ? resultTypes(diagnostics)[0] : sharedType(items);
  if (elementType) return withMarks(listValue(elementType, items), marks);
  const detail = 'The results differ in type, so they cannot form a list. Use a for expression, which builds a tuple.';
  diagnostics.error('invalid-splat', 'Invalid nested splat expressions', detail, node.each.range);
  return unknownValue();
}
