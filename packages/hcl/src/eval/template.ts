import type { Diagnostics } from '../diagnostics/diagnostic.ts';
import type { Scope } from '../expression.ts';
import type { TemplateJoinNode, TemplateNode } from '../syntax/ast.ts';
import { checkTextLength } from '../values/budget.ts';
import { stringValue, unknownValue } from '../values/construct.ts';
import { withMarks } from '../values/marks.ts';
import { NOT_NULL, stablePrefix } from '../values/refinement.ts';
import { stringType } from '../values/type.ts';
import { isSequence, type Value } from '../values/value.ts';
import { evaluateNode } from './evaluate.ts';
import { requireType, type Role } from './requirement.ts';

const PART: Role = {
  code: 'invalid-interpolation',
  summary: 'Invalid template interpolation value',
  subject: 'This part of the template',
};

/** OpenTofu keeps no more of an unknown string's beginning than this. */
const LONGEST_PREFIX = 128;

export function evaluateTemplate(node: TemplateNode, scope: Scope, diagnostics: Diagnostics): Value {
  const errors = diagnostics.errorCount;
  let text = '';
  let marks = 0;
  let isKnown = true;
  for (const part of node.parts) {
    const given = evaluateNode(part, scope, diagnostics);
    if (given.kind !== 'null') marks |= given.marks;
    if (given.kind === 'unknown') isKnown = false;
    else {
      const value = requireType(given, stringType, PART, part.range, diagnostics);
      if (isKnown && value?.kind === 'string' && diagnostics.errorCount === errors) text += value.value;
    }
  }
  checkTextLength(text.length);
  if (isKnown) return withMarks(stringValue(text), marks);
  const prefix = diagnostics.errorCount === errors ? stablePrefix(text.slice(0, LONGEST_PREFIX)) : '';
  return withMarks(unknownValue(stringType, prefix === '' ? NOT_NULL : { notNull: true, prefix }), marks);
}

export function evaluateTemplateJoin(node: TemplateJoinNode, scope: Scope, diagnostics: Diagnostics): Value {
  const results = evaluateNode(node.loop, scope, diagnostics);
  if (!isSequence(results)) return unknownValue(stringType);
  let text = '';
  for (const result of results.items) {
    const value = requireType(result, stringType, PART, node.range, diagnostics);
    if (value?.kind === 'unknown') return withMarks(unknownValue(stringType), results.marks);
    if (value?.kind === 'string') text += value.value;
  }
  checkTextLength(text.length);
  return withMarks(stringValue(text), results.deepMarks);
}
