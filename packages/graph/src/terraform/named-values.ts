import { applyConstraint, asKeyword, dynamicType, isQuoted, parseTypeConstraint } from '@clusterkit/hcl/internal';
import type { Attribute, BodyShape, Diagnostics, Expression, TypeConstraint, Value } from '@clusterkit/hcl/internal';
import type { Output, Variable } from '../module.ts';
import { conversionProblem } from '../schema/conversion.ts';
import { checkName, constantBool, constantString, constantValue, place, traversalList } from './arguments.ts';
import { lowerConditions, startsWith } from './conditions.ts';
import { readClosed, type Declaration } from './declarations.ts';
import { callShape } from './module-call.ts';

const variableShape: BodyShape = {
  attributes: ['description', 'default', 'type', 'sensitive', 'ephemeral', 'deprecated', 'nullable'],
  blocks: new Map([['validation', []]]),
};

const outputShape: BodyShape = {
  attributes: ['description', 'value', 'depends_on', 'sensitive', 'ephemeral', 'deprecated'],
  required: ['value'],
  blocks: new Map([
    ['precondition', []],
    ['postcondition', []],
  ]),
};

function readType(expression: Expression, diagnostics: Diagnostics): TypeConstraint | undefined {
  if (isQuoted(expression)) {
    const detail = 'Write the type without quotes, as in string, list(string) or map(string).';
    diagnostics.error('invalid-type', 'Invalid quoted type constraints', detail, expression.range);
    return undefined;
  }
  const kind = asKeyword(expression);
  if (kind === 'list' || kind === 'map') return { type: { kind, element: dynamicType } };
  return parseTypeConstraint(expression, diagnostics);
}

function readDeprecation(attribute: Attribute | undefined, diagnostics: Diagnostics): string | undefined {
  const message = constantString(attribute, diagnostics);
  if (message?.trim() !== '') return message;
  const detail = 'The message must not be empty. Say what to use instead.';
  diagnostics.error('empty-deprecation', 'Invalid `deprecated` value', detail, attribute?.expression.range);
  return undefined;
}

function readDefault(
  { expression }: Attribute,
  { constraint, nullable, sensitive }: Pick<Variable, 'constraint' | 'nullable' | 'sensitive'>,
  diagnostics: Diagnostics,
): Value | undefined {
  const value = constantValue(expression, diagnostics);
  if (!value) return undefined;
  let detail = 'The default cannot be null when "nullable" is false.';
  try {
    if (nullable || value.kind !== 'null') return constraint ? applyConstraint(value, constraint) : value;
  } catch (error) {
    detail = `The default does not fit the variable's type: ${conversionProblem(error, sensitive)}.`;
  }
  // A range would make the message quote the line that holds the value.
  const range = sensitive ? undefined : expression.range;
  const origin = sensitive ? ` It is set at ${place(expression.range)}.` : '';
  diagnostics.error('invalid-default', 'Invalid default value for variable', detail + origin, range);
  return undefined;
}

export function lowerVariable(declaration: Declaration, diagnostics: Diagnostics): Variable {
  const { labels, labelRanges, headerRange } = declaration.block;
  const name = labels[0]!;
  const { attributes, blocks } = readClosed(declaration, variableShape, diagnostics);
  checkName(name, 'variable name', labelRanges[0], diagnostics);
  if (callShape.attributes?.includes(name) || callShape.blocks?.has(name)) {
    const detail = `"${name}" has a meaning of its own in module blocks, so no variable can have that name.`;
    diagnostics.error('reserved-name', 'Invalid variable name', detail, labelRanges[0]);
  }

  const validations = lowerConditions(blocks, 'validation', diagnostics);
  for (const { condition } of validations) {
    if (condition.references.some((reference) => startsWith(reference, ['var', name]))) continue;
    const detail = `The condition must refer to var.${name}, the value that it checks.`;
    diagnostics.error('invalid-validation', 'Invalid variable validation condition', detail, condition.range);
  }

  const type = attributes.get('type');
  const fallback = attributes.get('default');
  const traits = {
    constraint: type && readType(type.expression, diagnostics),
    nullable: constantBool(attributes.get('nullable'), diagnostics) ?? true,
    sensitive: constantBool(attributes.get('sensitive'), diagnostics) ?? false,
  };
  return {
    name,
    ...traits,
    default: fallback && readDefault(fallback, traits, diagnostics),
    ephemeral: constantBool(attributes.get('ephemeral'), diagnostics) ?? false,
    validations,
    description: constantString(attributes.get('description'), diagnostics),
    deprecated: readDeprecation(attributes.get('deprecated'), diagnostics),
    range: headerRange,
  };
}

export function lowerOutput(declaration: Declaration, diagnostics: Diagnostics): Output | undefined {
  const { labels, labelRanges, headerRange } = declaration.block;
  const name = labels[0]!;
  const { attributes, blocks } = readClosed(declaration, outputShape, diagnostics);
  checkName(name, 'output name', labelRanges[0], diagnostics);
  for (const block of blocks) {
    if (block.type !== 'postcondition') continue;
    const detail = 'An output can only have "precondition" blocks.';
    diagnostics.error('misplaced-block', 'Postconditions are not allowed', detail, block.headerRange);
  }
  const value = attributes.get('value')?.expression;
  if (!value) return undefined;
  return {
    name,
    value,
    sensitive: constantBool(attributes.get('sensitive'), diagnostics) ?? false,
    ephemeral: constantBool(attributes.get('ephemeral'), diagnostics) ?? false,
    dependsOn: traversalList(attributes.get('depends_on'), diagnostics),
    preconditions: lowerConditions(blocks, 'precondition', diagnostics),
    description: constantString(attributes.get('description'), diagnostics),
    deprecated: readDeprecation(attributes.get('deprecated'), diagnostics),
    range: headerRange,
  };
}
