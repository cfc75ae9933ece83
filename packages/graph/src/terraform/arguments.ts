// Readings of the arguments that take effect at load, before anything can be evaluated.
import {
  asList,
  asTraversal,
  boolType,
  convert,
  Diagnostics,
  isName,
  isQuoted,
  parseExpression,
  position,
  stringType,
  unknownValue,
  withoutTemplates,
} from '@clusterkit/hcl/internal';
import type { Attribute, Expression, Range, Scope, Traversal, Type, Value } from '@clusterkit/hcl/internal';
import { collect } from '../failures.ts';
import { conversionProblem } from '../schema/conversion.ts';
import { parseConstraints, type VersionConstraint } from '../versions.ts';

/** `main.tf:12`, for a message that names a second place. */
export function place({ source, start }: Range): string {
  return `${source.name}:${position(source, start).line}`;
}

const constantScope: Scope = {
  resolve({ range }, diagnostics) {
    const detail = 'This value must be a constant, so it cannot refer to anything. If it is text, put it in quotes.';
    diagnostics.error('constant-required', 'Variables not allowed', detail, range);
    return unknownValue();
  },
  findFunction: () => undefined,
};

/** Undefined after an error. */
export function constantValue(written: Expression, diagnostics: Diagnostics): Value | undefined {
  const expression = withoutTemplates(written);
  const [call] = expression.calls;
  if (call) {
    const detail = 'This value must be a constant, so it cannot call a function.';
    diagnostics.error('constant-required', 'Function calls not allowed', detail, call.range);
    return undefined;
  }
  const errors = diagnostics.errorCount;
  const value = expression.evaluate(constantScope, diagnostics);
  return diagnostics.errorCount === errors && value.whollyKnown ? value : undefined;
}

/** Converts the value of an argument. Undefined after an error. */
export function convertArgument(
  value: Value,
  type: Type,
  attribute: Attribute,
  diagnostics: Diagnostics,
): Value | undefined {
  let problem = 'it must not be null';
  try {
    if (value.kind !== 'null') return convert(value, type);
  } catch (error) {
    problem = conversionProblem(error);
  }
  const detail = `Unsuitable value for "${attribute.name}": ${problem}.`;
  diagnostics.error('wrong-type', 'Unsuitable value type', detail, attribute.expression.range);
  return undefined;
}

function constantOf(attribute: Attribute | undefined, type: Type, diagnostics: Diagnostics): Value | undefined {
  const value = attribute && constantValue(attribute.expression, diagnostics);
  return value && convertArgument(value, type, attribute, diagnostics);
}

export function constantString(attribute: Attribute | undefined, diagnostics: Diagnostics): string | undefined {
  const value = constantOf(attribute, stringType, diagnostics);
  return value?.kind === 'string' ? value.value : undefined;
}

export function constantBool(attribute: Attribute | undefined, diagnostics: Diagnostics): boolean | undefined {
  const value = constantOf(attribute, boolType, diagnostics);
  return value?.kind === 'bool' ? value.value : undefined;
}

export function readConstraints(text: string, range: Range, diagnostics: Diagnostics): VersionConstraint[] | undefined {
  try {
    return parseConstraints(text, range);
  } catch (error) {
    return collect(error, diagnostics);
  }
}

export function checkName(name: string, noun: string, range: Range | undefined, diagnostics: Diagnostics): void {
  if (isName(name)) return;
  const detail =
    'A name starts with a letter or an underscore, and holds only letters, digits, underscores and dashes.';
  diagnostics.error('invalid-name', `Invalid ${noun}`, detail, range);
}

export function listItems({ name, expression }: Attribute, diagnostics: Diagnostics): readonly Expression[] {
  const items = asList(expression);
  if (items) return items;
  const detail = `"${name}" takes a list that is written out in brackets; it cannot be computed.`;
  diagnostics.error('static-list-required', 'Invalid expression', detail, expression.range);
  return [];
}

/** Terraform 0.11 wrote references and keywords in quotes, which still works with a warning. */
export function unquoted(
  expression: Expression,
  noun: 'references' | 'keywords',
  diagnostics: Diagnostics,
): Expression {
  if (!isQuoted(expression)) return expression;
  const trial = new Diagnostics();
  const value = constantValue(expression, trial);
  if (value?.kind !== 'string') return expression;
  const inner = parseExpression({ name: expression.range.source.name, text: value.value }, trial);
  if (trial.errorCount > 0 || !asTraversal(inner)) return expression;
  diagnostics.warning('quoted-reference', `Quoted ${noun} are deprecated`, 'Remove the quotes.', expression.range);
  return inner;
}

export function staticTraversal(expression: Expression, diagnostics: Diagnostics): Traversal | undefined {
  const traversal = asTraversal(expression);
  if (traversal) return traversal;
  const detail = 'A reference is required here: names, dots and constant keys, with nothing to compute.';
  diagnostics.error('static-reference-required', 'Invalid expression', detail, expression.range);
  return undefined;
}

export function traversalList(attribute: Attribute | undefined, diagnostics: Diagnostics): Traversal[] {
  return (attribute ? listItems(attribute, diagnostics) : []).flatMap((item) => {
    const expression = unquoted(item, 'references', diagnostics);
    const traversal = staticTraversal(expression, diagnostics);
    if (!traversal || expression === item) return traversal ?? [];
    const { range } = item;
    return { root: traversal.root, steps: traversal.steps.map((step) => ({ ...step, range })), range };
  });
}
