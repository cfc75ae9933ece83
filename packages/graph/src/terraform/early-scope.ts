// Module sources and the backend are needed before there is a graph, so they may use only variables and locals.
import { stringType, stringValue, traverse, unknownValue } from '@clusterkit/hcl/internal';
import type { Attribute, Diagnostics, Expression, HclFunction, Traversal, Value } from '@clusterkit/hcl/internal';
import { variableValue } from '../engine/evaluation/variables.ts';
import { collect } from '../failures.ts';
import type { Module, Variable } from '../module.ts';
import { convertArgument } from './arguments.ts';

export interface EarlyContext {
  readonly directory: string;
  readonly workingDirectory: string;
  readonly homeDirectory?: string;
  readonly workspace: string;
  readonly diagnostics: Diagnostics;
}

type Names = Pick<Module, 'directory' | 'variables' | 'locals'>;
/** The value that a module was given for a variable, if any. */
type Supplier = (name: string) => Promise<Value | undefined>;

function referenceName({ root, steps: [step] }: Traversal): string {
  return step?.kind === 'attribute' ? `${root}.${step.name}` : root;
}

/** Evaluates on demand, so a variable that no source uses needs no value yet. */
export class EarlyScope {
  readonly #module: Names;
  readonly #supply: Supplier;
  readonly #context: EarlyContext;
  /** Undefined while a value is being worked out. */
  readonly #values = new Map<string, Value | undefined>();

  constructor(module: Names, supply: Supplier, context: EarlyContext) {
    this.#module = module;
    this.#supply = supply;
    this.#context = context;
  }

  /** Undefined for an absent or null argument, and after an error. */
  async text(attribute: Attribute | undefined): Promise<string | undefined> {
    if (!attribute) return undefined;
    const { diagnostics } = this.#context;
    const value = await this.evaluate(attribute.expression);
    if (value.kind === 'null') return undefined;
    if (value.deepMarks !== 0 || (!value.whollyKnown && diagnostics.errorCount === 0)) {
      const [summary, problem] =
        value.deepMarks === 0 ? ['Unknown', 'is not known before a plan'] : ['Sensitive', 'is sensitive or ephemeral'];
      const detail = `"${attribute.name}" is shown and stored while loading, but this value ${problem}.`;
      diagnostics.error('early-value', `${summary} value not allowed`, detail, attribute.expression.range);
      return undefined;
    }
    const text = convertArgument(value, stringType, attribute, diagnostics);
    return text?.kind === 'string' ? text.value : undefined;
  }

  async evaluate(expression: Expression): Promise<Value> {
    const { diagnostics } = this.#context;
    const functions = await this.#functions(expression);
    for (const reference of expression.references) await this.#prepare(reference);
    return expression.evaluate(
      {
        resolve: (reference) => {
          const value = this.#values.get(referenceName(reference)) ?? unknownValue();
          return traverse(value, reference.steps, 1, diagnostics);
        },
        findFunction: (name) => functions?.get(name),
      },
      diagnostics,
    );
  }

  async #functions({ calls }: Expression): Promise<ReadonlyMap<string, HclFunction> | undefined> {
    if (calls.length === 0) return undefined;
    const { loadAllowingHost } = await import('@clusterkit/hcl/node');
    const { directory, homeDirectory } = this.#context;
    return loadAllowingHost(
      calls.map(({ name }) => name),
      { directory, homeDirectory, impure: false },
    );
  }

  async #prepare(reference: Traversal): Promise<void> {
    const name = referenceName(reference);
    if (!this.#values.has(name)) {
      this.#values.set(name, undefined);
      this.#values.set(name, await this.#compute(name, reference));
    } else if (this.#values.get(name) === undefined) {
      this.#fail('cycle', 'Circular reference', `${name} depends on itself.`, reference);
    }
  }

  async #compute(name: string, reference: Traversal): Promise<Value> {
    const { root } = reference;
    const member = name.slice(root.length + 1);
    const variable = root === 'var' ? this.#module.variables.get(member) : undefined;
    const local = root === 'local' ? this.#module.locals.get(member) : undefined;
    if (variable) return this.#variable(variable, reference);
    if (local) return this.evaluate(local.value);
    if (root === 'var' || root === 'local') {
      const noun = root === 'var' ? 'variable' : 'local';
      return this.#fail(
        'undeclared-reference',
        `Undefined ${noun}`,
        `This module does not declare ${name}.`,
        reference,
      );
    }
    if (name === 'path.module') return stringValue(this.#module.directory);
    if (name === 'path.root') return stringValue('.');
    if (name === 'path.cwd') return stringValue(this.#context.workingDirectory);
    if (name === 'terraform.workspace' || name === 'tofu.workspace') return stringValue(this.#context.workspace);
    const detail = `Module sources, module versions and the backend are worked out before anything is planned, so they cannot depend on ${name}. Use only variables and locals.`;
    return this.#fail('early-value', 'Dynamic value in static context', detail, reference);
  }

  async #variable(variable: Variable, reference: Traversal): Promise<Value> {
    const { name } = variable;
    const value = await this.#supply(name);
    if (!value && !variable.default) {
      const detail = `var.${name} is needed to load the configuration. Set it with -var, a .tfvars file or TF_VAR_${name}, or give it a default.`;
      return this.#fail('missing-variable', 'No value for required variable', detail, reference);
    }
    try {
      return variableValue(variable, value && { value, range: reference.range });
    } catch (error) {
      return collect(error, this.#context.diagnostics) ?? unknownValue();
    }
  }

  #fail(code: string, summary: string, detail: string, { range }: Traversal): Value {
    this.#context.diagnostics.error(code, summary, detail, range);
    return unknownValue();
  }
}
