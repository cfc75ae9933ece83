import { applyConstraint, dynamicType } from '@clusterkit/hcl/internal';
import type { Diagnostics, Expression, Value } from '@clusterkit/hcl/internal';
import { loadAllowingHost } from '@clusterkit/hcl/node';
import { withDeclaredMarks } from '../engine/evaluation/variables.ts';
import type { ValidateOptions } from '../engine/options.ts';
import type { InputValue, Module, Variable } from '../module.ts';
import type { Inputs } from '../terraform/load.ts';
import type { TestFile, TestRun, Values } from './suite.ts';
import { bareScope, layeredScope, type TestNames } from './test-scope.ts';

export interface RunInputs {
  /** For the variables that the module declares. */
  readonly inputs: Inputs;
  /** For assertions and provider blocks. */
  readonly names: TestNames;
}

/** OpenTofu shows assertions a test's variable with its optional attributes filled in, but not converted to its type. */
function asWritten(variable: Variable | undefined, value: Value): Value {
  if (!variable) return value;
  const filled = applyConstraint(value, { type: dynamicType, defaults: variable.constraint?.defaults });
  return withDeclaredMarks(variable, filled);
}

/** A run's own variables win over the file's, and those over the `given` ones. Throws for a mistake. */
export async function runInputs(
  { file, run, module, given, runs }: { file: TestFile; run: TestRun; module: Module; given: Inputs; runs: Values },
  { configuration: { directory }, env }: ValidateOptions,
  diagnostics: Diagnostics,
): Promise<RunInputs> {
  const calls = [...file.variables.values(), ...run.variables.values()].flatMap((expression) => expression.calls);
  const functions = await loadAllowingHost(
    calls.map(({ name }) => name),
    { directory, homeDirectory: env?.HOME ?? env?.USERPROFILE, impure: true },
  );
  const variables = new Map<string, Value>();
  for (const variable of module.variables.values())
    if (variable.default) variables.set(variable.name, variable.default);
  for (const [name, { value }] of given) variables.set(name, value);
  const scope = layeredScope(
    { variables, runs },
    bareScope((name) => functions.get(name)),
  );

  const all = new Map<string, InputValue>(given);
  const assign = (name: string, expression: Expression): void =>
    void all.set(name, { value: expression.evaluate(scope, diagnostics), range: expression.range });
  // A file's variable may name a run that comes later, so it is left alone where nothing needs it yet.
  const isReady = ({ references }: Expression): boolean =>
    references.every(({ root, steps: [step] }) => root !== 'run' || step?.kind !== 'attribute' || runs.has(step.name));
  const fromFile = [...file.variables].filter(
    ([name, expression]) => isReady(expression) || (module.variables.has(name) && !run.variables.has(name)),
  );
  for (const [name, expression] of fromFile) assign(name, expression);
  for (const [name] of fromFile) if (!variables.has(name)) variables.set(name, all.get(name)!.value);
  for (const [name, expression] of run.variables) assign(name, expression);
  diagnostics.throwIfFailed();

  const own = [...all].filter(([name, input]) => !module.variables.has(name) || input !== given.get(name));
  return {
    inputs: new Map([...all].filter(([name]) => module.variables.has(name))),
    names: {
      variables: new Map(own.map(([name, { value }]) => [name, asWritten(module.variables.get(name), value)])),
      runs: new Map(runs),
    },
  };
}
