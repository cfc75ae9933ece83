// How each kind of node is evaluated, apart from resources and imports, which differ by phase.
import { dynamicType, EPHEMERAL, failure, listType, mapType, objectValue, SENSITIVE } from '@clusterkit/hcl';
import { unknownValue, Diagnostics, position, type Value } from '@clusterkit/hcl';
import type { InputValue } from '../../module.ts';
import type {
  CallNode,
  ImportNode,
  Node,
  OutputNode,
  ResourceNode,
  ValidationNode,
  VariableNode,
} from '../graph/nodes.ts';
import { validationName } from '../graph/nodes.ts';
import { TaskGraph } from '../scheduling/task-graph.ts';
import { judge } from './conditions.ts';
import type { ModuleInstance } from './expansion.ts';
import { limitNesting } from './nesting.ts';
import { isRepeated, SINGLE } from './repetition.ts';
import { blameRange, unknownVariable, variableValue, withDeclaredMarks } from './variables.ts';
import type { Walk } from './walk.ts';

export function evaluateDeclaration(
  walk: Walk,
  node: Exclude<Node, ResourceNode | ImportNode>,
): boolean | Promise<boolean> {
  if (node.kind === 'provider') return walk.providers.configure(node);
  return walk.inEachInstance(node, (instance, diagnostics) => {
    switch (node.kind) {
      case 'variable':
        return evaluateVariable(walk, node, instance, diagnostics);
      case 'validation':
        return validateVariable(walk, node, instance, diagnostics);
      case 'local': {
        const value = node.local.value.evaluate(walk.scope(instance), diagnostics);
        walk.run.secrets.add(limitNesting(value, node.range));
        walk.footprint.add(value, node.range, diagnostics);
        return void instance.values.set(node.name, value);
      }
      case 'output':
        return evaluateOutput(walk, node, instance, diagnostics);
      case 'call':
        return expandModule(walk, node, instance, diagnostics);
      case 'completion':
        return completeModule(node.call, instance);
      case 'check': {
        const summary = 'Check block assertion failed';
        const scope = walk.scope(instance);
        return walk.enforce(node, instance.prefix + node.name, node.check.assertions, summary, scope, diagnostics);
      }
    }
  });
}

/** A task for each node, in the order that their needs ask for. `nodes` must include those needs. */
export function tasksFor(
  walk: Walk,
  nodes: ReadonlySet<Node>,
  evaluatePhased: (node: ResourceNode | ImportNode) => boolean | Promise<boolean>,
): { readonly tasks: TaskGraph; readonly taskOf: ReadonlyMap<Node, number> } {
  const tasks = new TaskGraph();
  const taskOf = new Map<Node, number>();
  for (const node of walk.graph.nodes) {
    if (!nodes.has(node)) continue;
    const task = tasks.add(() =>
      node.kind === 'resource' || node.kind === 'import' ? evaluatePhased(node) : evaluateDeclaration(walk, node),
    );
    taskOf.set(node, task);
    for (const needed of node.needs) tasks.order(taskOf.get(needed)!, task);
  }
  return { tasks, taskOf };
}

function inputFor(
  walk: Walk,
  { variable, place }: VariableNode,
  instance: ModuleInstance,
  diagnostics: Diagnostics,
): InputValue | undefined {
  if (!instance.parent) return walk.variables.get(variable.name);
  const expression = place.caller?.call.inputs.get(variable.name);
  if (!expression) return undefined;
  const value = expression.evaluate(walk.scope(instance.parent, instance.member), diagnostics);
  diagnostics.throwIfFailed();
  return { value, range: expression.range };
}

function evaluateVariable(walk: Walk, node: VariableNode, instance: ModuleInstance, diagnostics: Diagnostics): void {
  const { variable } = node;
  const { phase } = walk.settings;
  const input = inputFor(walk, node, instance, diagnostics);
  if (variable.deprecated !== undefined && input && input.value.kind !== 'null' && phase === 'plan') {
    const detail = `The variable "${variable.name}" is deprecated: ${variable.deprecated}`;
    const range = blameRange(variable, input.range);
    diagnostics.warning('deprecated-variable', 'Variable marked as deprecated by the module author', detail, range);
  }
  const open = !instance.parent && (phase === 'validate' || (phase === 'inspect' && !input && !variable.default));
  const value = open ? unknownVariable(variable) : variableValue(variable, input);
  walk.run.secrets.add(value);
  walk.footprint.add(value, blameRange(variable, input?.range), diagnostics);
  // While validating, a module must be right for any input, but its own validations see the one that it got.
  instance.values.set(node.name, phase === 'validate' ? unknownVariable(variable) : value);
  if (variable.validations.length > 0) instance.values.set(validationName(variable.name), value);
}

// The mistake is in the value, so the error points there and only names the rule.
function validateVariable(walk: Walk, node: ValidationNode, instance: ModuleInstance, diagnostics: Diagnostics): void {
  const { variable, place } = node;
  const name = `var.${variable.name}`;
  const scope = walk.scope(instance, SINGLE, [name, instance.values.get(node.name)!]);
  const range = blameRange(variable, place.caller?.call.inputs.get(variable.name)?.range);
  for (const rule of variable.validations) {
    const problems = new Diagnostics();
    walk.checks.record(
      node,
      instance.prefix + name,
      judge(rule, 'Invalid value for variable', 'error', scope, problems),
    );
    const { source, start } = rule.range;
    for (const problem of problems.items) {
      const detail = `${problem.detail}\n\nThe rule is at ${source.name}:${position(source, start).line}.`;
      diagnostics.add(problem.code === 'condition-failed' ? { ...problem, range, detail } : problem);
    }
  }
}

function evaluateOutput(walk: Walk, node: OutputNode, instance: ModuleInstance, diagnostics: Diagnostics): void {
  const { name, preconditions, sensitive, ephemeral, range } = node.output;
  const scope = walk.scope(instance);
  const summary = 'Module output value precondition failed';
  walk.enforce(node, instance.prefix + node.name, preconditions, summary, scope, diagnostics);
  const value = limitNesting(node.output.value.evaluate(scope, diagnostics), range);
  diagnostics.throwIfFailed();
  walk.footprint.add(value, range, diagnostics);
  if (ephemeral && !instance.parent) {
    const detail = `The outputs of the root module are stored, so "${name}" cannot be ephemeral.`;
    throw failure('ephemeral-not-allowed', 'Invalid output configuration', detail, range);
  }
  if (value.deepMarks & EPHEMERAL && !ephemeral) {
    const detail = `"${name}" is built from an ephemeral value. Use ephemeralasnull(), or in a called module set ephemeral = true.`;
    throw failure('ephemeral-not-allowed', 'Output does not allow ephemeral value', detail, range);
  }
  if (value.deepMarks & SENSITIVE && !sensitive && !instance.parent) {
    const detail = `"${name}" is built from a sensitive value. If you mean to export it, add sensitive = true.`;
    throw failure('sensitive-output', 'Output refers to sensitive values', detail, range);
  }
  instance.values.set(node.name, withDeclaredMarks(node.output, value));
}

function outputsOf({ call }: CallNode, child?: ModuleInstance): Value {
  return objectValue(
    Array.from(
      call.module.outputs.keys(),
      (name) => [name, child?.values.get(`output.${name}`) ?? unknownValue()] as const,
    ),
  );
}

function expandModule(walk: Walk, node: CallNode, instance: ModuleInstance, diagnostics: Diagnostics): void {
  const { repetition } = node.call;
  const expansion = walk.expand(node, repetition, dynamicType, instance, diagnostics);
  const pending = outputsOf(node);
  const children = expansion.members.map((member, index) => {
    expansion.set(index, pending);
    return [member.key, walk.addInstance(node.child, instance, member)] as const;
  });
  instance.children.set(node.name, new Map(children));
  if (walk.settings.phase !== 'validate') return;
  const { type } = pending;
  const collectionType = repetition?.kind === 'count' ? listType : mapType;
  instance.values.set(node.name, unknownValue(isRepeated(repetition) ? collectionType(type) : type));
}

function completeModule(node: CallNode, instance: ModuleInstance): void {
  const expansion = instance.expansions.get(node.name)!;
  [...instance.children.get(node.name)!.values()].forEach((child, index) =>
    expansion.set(index, outputsOf(node, child)),
  );
}
