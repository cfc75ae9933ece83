import {
  applyConstraint,
  didYouMean,
  EPHEMERAL,
  failure,
  SENSITIVE,
  unknownValue,
  withMarks,
} from '@clusterkit/hcl/internal';
import type { Diagnostics, Range, Value } from '@clusterkit/hcl/internal';
import type { InputValue, Module, Variable } from '../../module.ts';
import { conversionProblem } from '../../schema/conversion.ts';
import { limitNesting } from './nesting.ts';

/** What a variable is worth inside its module. Throws for an unsuitable input. */
export function variableValue(variable: Variable, input: InputValue | undefined): Value {
  const { name, constraint, sensitive, ephemeral } = variable;
  if (!input) {
    if (!variable.default) throw missingVariable(variable);
    return withDeclaredMarks(variable, variable.default);
  }
  const range = blameRange(variable, input.range);
  limitNesting(input.value, range);
  if (input.value.deepMarks & EPHEMERAL && !ephemeral) {
    const detail = `var.${name} was given an ephemeral value. Declare it with ephemeral = true.`;
    throw failure('ephemeral-not-allowed', 'Variable does not allow ephemeral value', detail, range);
  }
  let value: Value | undefined;
  try {
    value = constraint ? applyConstraint(input.value, constraint) : input.value;
  } catch (error) {
    const detail = `The value given for var.${name} is unsuitable: ${conversionProblem(error, sensitive || ephemeral)}.`;
    throw failure('invalid-variable-value', 'Invalid value for input variable', detail, range);
  }
  if (value.kind === 'null' && !variable.nullable) value = variable.default;
  if (value) return withDeclaredMarks(variable, value);
  const detail = `var.${name} was given null, but it sets nullable = false and has no default.`;
  throw failure('missing-variable', 'Required variable not set', detail, range);
}

/** Where to point for a bad input. The line that holds a secret one must not be printed. */
export function blameRange({ sensitive, ephemeral, range }: Variable, input: Range | undefined): Range {
  return (sensitive || ephemeral ? undefined : input) ?? range;
}

/** A variable that could have any value, as while validating. */
export function unknownVariable(variable: Variable): Value {
  const value = variable.constraint ? applyConstraint(unknownValue(), variable.constraint) : unknownValue();
  return withDeclaredMarks(variable, value);
}

/** Gives a value the marks that its variable or output declares. */
export function withDeclaredMarks(
  { sensitive, ephemeral }: Pick<Variable, 'sensitive' | 'ephemeral'>,
  value: Value,
): Value {
  return sensitive || ephemeral ? withMarks(value, (sensitive ? SENSITIVE : 0) | (ephemeral ? EPHEMERAL : 0)) : value;
}

function missingVariable({ name, range }: Variable): Error {
  const detail = `The variable "${name}" has no default. Set it in terraform.tfvars, or with -var, -var-file or TF_VAR_${name}.`;
  return failure('missing-variable', 'No value for required variable', detail, range);
}

export function checkInputNames(root: Module, inputs: ReadonlyMap<string, InputValue>, diagnostics: Diagnostics): void {
  for (const [name, { range }] of inputs) {
    if (root.variables.has(name)) continue;
    const hint = didYouMean(name, [...root.variables.keys()]).trim();
    const detail = `The root module declares no variable named "${name}". ${hint}`.trim();
    diagnostics.error('undeclared-variable', 'Value for undeclared variable', detail, range);
  }
}
