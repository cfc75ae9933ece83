import { Diagnostics, didYouMean, type Expression, type FunctionUse, type Traversal } from '@clusterkit/hcl/internal';
import { resourceText } from '../../address.ts';
import type { Condition, Repetition } from '../../module.ts';
import { isRepeated } from '../evaluation/repetition.ts';
import { checkResourceReference, checkSteps, checkTriggerPath } from './attribute-references.ts';
import { completionName, isPartOfCheck, placeAt, validationName } from './nodes.ts';
import type { CallNode, ImportNode, Node, Place, ResourceNode } from './nodes.ts';
import { findDeclared, outputStep, parseReference, reportMisplaced, type Reference } from './references.ts';

/** Where an expression stands, which decides the names that it may use. */
interface Position {
  readonly place?: Place;
  readonly repetition?: Repetition['kind'];
  readonly self?: boolean;
  /** Gets the nodes that are found, as well as `needs`. */
  readonly into?: Set<Node>;
}

export interface ProviderFunctionUse {
  readonly node: Node;
  readonly place: Place;
  readonly use: FunctionUse;
}

/** Fills in what each node needs, and reports references that cannot be right. */
export class Linker {
  readonly references: Map<Traversal, Reference> = new Map();
  readonly functionNames: Set<string> = new Set();
  readonly providerFunctions: ProviderFunctionUse[] = [];
  private readonly diagnostics: Diagnostics;

  constructor(diagnostics: Diagnostics) {
    this.diagnostics = diagnostics;
  }

  link(node: Node): void {
    switch (node.kind) {
      case 'variable': {
        const { caller } = node.place;
        const input = caller?.call.inputs.get(node.variable.name);
        return this.expression(node, input, { place: caller?.place, repetition: caller?.call.repetition?.kind });
      }
      case 'validation':
        return this.conditions(node, node.variable.validations);
      case 'local':
        return this.expression(node, node.local.value);
      case 'output':
        this.expression(node, node.output.value);
        this.conditions(node, node.output.preconditions);
        return this.dependsOn(node, node.output.dependsOn);
      case 'call':
        this.expression(node, node.call.repetition?.expression);
        return this.dependsOn(node, node.call.dependsOn, node.dependsOn);
      case 'completion':
        node.needs.add(node.call);
        for (const inner of node.call.child.nodes.values()) if (!isPartOfCheck(inner)) node.needs.add(inner);
        return;
      case 'provider':
        this.expression(node, node.config?.forEach);
        return this.expression(node, node.body, { repetition: node.config?.forEach && 'for_each' });
      case 'resource':
        return this.resource(node);
      case 'check':
        return this.conditions(node, node.check.assertions);
      case 'import':
        return this.import(node);
    }
  }

  /** For an expression that has no node of its own. */
  noteFunctions({ calls }: Expression): void {
    for (const { name } of calls) this.functionNames.add(name);
  }

  private resource(node: ResourceNode): void {
    const { resource, route, schema } = node;
    const { preconditions, postconditions, replaceTriggeredBy, ignoreChanges } = resource.lifecycle;
    const repetition = resource.repetition?.kind;
    node.needs.add(route.node);
    if (resource.check !== undefined) node.place.nodes.get(`check.${resource.check}`)!.needs.add(node);
    const keyOwner = route.key?.call;
    const keyPosition = keyOwner
      ? { place: keyOwner.place, repetition: keyOwner.call.repetition?.kind }
      : { repetition };
    this.expression(node, route.key?.expression, keyPosition);
    this.expression(node, resource.repetition?.expression, { into: node.repetitionNeeds });
    this.expression(node, node.body, { repetition });
    this.conditions(node, preconditions, { repetition });
    this.conditions(node, postconditions, { repetition, self: true });
    for (const { body, connection } of node.provisioners) {
      this.expression(node, body, { repetition, self: true });
      this.expression(node, connection, { repetition, self: true });
    }
    for (const { resource: trigger, key, path, range } of replaceTriggeredBy) {
      const reference: Reference = { kind: 'declared', name: resourceText(trigger), length: 1 };
      const target = findDeclared(node.place, reference, { root: trigger.type, steps: [], range }, this.diagnostics);
      if (target && target !== node) node.needs.add(target);
      if (target?.kind === 'resource') checkTriggerPath(target.schema.block, path, range, this.diagnostics);
      this.expression(node, key, { repetition });
    }
    this.dependsOn(node, resource.dependsOn, node.dependsOn);
    for (const { root, steps, range } of ignoreChanges === 'all' ? [] : ignoreChanges) {
      const problems = new Diagnostics();
      checkSteps(schema.block, [{ kind: 'attribute', name: root, range }, ...steps], problems);
      for (const problem of problems.items) if (problem.severity === 'error') this.diagnostics.add(problem);
    }
  }

  private import(node: ImportNode): void {
    const { to, id, forEach, range } = node.import;
    this.expression(node, forEach);
    for (const expression of [id, to.key, ...to.module.map(({ key }) => key)]) {
      this.expression(node, expression, { repetition: forEach && 'for_each' });
    }
    const declared = placeAt(node.place, to.module)?.nodes;
    const target = declared?.get(resourceText(to.resource));
    if (target) target.needs.add(node);
    else reportMissingImportTarget(resourceText(to.resource), range, this.diagnostics, declared?.keys());
  }

  private conditions(node: Node, conditions: readonly Condition[], position?: Position): void {
    for (const { condition, errorMessage } of conditions) {
      this.expression(node, condition, position);
      this.expression(node, errorMessage, position);
    }
  }

  private dependsOn(node: Node, traversals: readonly Traversal[], into?: Set<Node>): void {
    if (traversals.length === 0) return;
    const referenced = new Set(node.needs);
    for (const traversal of traversals) {
      const reference = this.traversal(node, traversal, { into });
      const rest = traversal.steps.slice(reference?.length);
      if (!reference || traversal.root === 'module' || rest.length <= (rest[0]?.kind === 'index' ? 1 : 0)) continue;
      const detail = `depends_on takes whole objects. Write ${reference.name} without an attribute.`;
      this.diagnostics.error('invalid-depends-on', 'Invalid depends_on reference', detail, traversal.range);
    }
    node.orderOnly = new Set([...node.needs].filter((needed) => !referenced.has(needed)));
  }

  expression(node: Node, expression: Expression | undefined, position: Position = {}): void {
    if (!expression) return;
    for (const traversal of expression.references) this.traversal(node, traversal, position);
    this.noteFunctions(expression);
    for (const use of expression.calls) {
      if (!use.name.startsWith('provider::')) continue;
      this.providerFunctions.push({ node, place: position.place ?? node.place, use });
    }
  }

  private traversal(node: Node, traversal: Traversal, position: Position): Reference | undefined {
    const { diagnostics } = this;
    const reference = this.references.get(traversal) ?? parseReference(traversal, diagnostics);
    if (!reference) return undefined;
    this.references.set(traversal, reference);
    if (reference.kind === 'fixed') {
      if (!isAvailable(traversal.root, position)) reportMisplaced(reference, traversal, diagnostics);
      else if (node.kind === 'resource' && traversal.root === 'self') {
        checkSteps(node.schema.block, traversal.steps, diagnostics);
      }
      return reference;
    }
    const declared = findDeclared(position.place ?? node.place, reference, traversal, diagnostics);
    if (!declared) return undefined;
    if (declared.kind === 'resource') {
      checkResourceReference(declared, traversal, reference.length, diagnostics);
      this.checkScopedData(node, declared, traversal);
    }
    if (declared === node && position.self) return reference;
    const needed = this.provides(declared, node, traversal);
    node.needs.add(needed);
    position.into?.add(needed);
    return reference;
  }

  /** The node after which a reference to `declared` has its value. */
  private provides(declared: Node, user: Node, traversal: Traversal): Node {
    if (declared.kind === 'call') return this.moduleProvides(declared, traversal);
    if (declared.kind !== 'variable' || user.kind === 'validation') return declared;
    return declared.place.nodes.get(validationName(declared.variable.name)) ?? declared;
  }

  private moduleProvides(node: CallNode, traversal: Traversal): Node {
    const step = outputStep(traversal.steps, isRepeated(node.call.repetition));
    if (!step) return node.place.nodes.get(completionName(node.call.name))!;
    const output = node.child.nodes.get(`output.${step.output}`);
    if (output?.kind === 'output' && output.output.deprecated !== undefined) {
      const detail = `The output "${step.output}" of ${node.name} is deprecated: ${output.output.deprecated}`;
      this.diagnostics.warning('deprecated-output', 'Value derived from a deprecated source', detail, traversal.range);
    }
    return output ?? node;
  }

  private checkScopedData(user: Node, { resource, name }: ResourceNode, { range }: Traversal): void {
    if (resource.check === undefined || (user.kind === 'check' && user.check.name === resource.check)) return;
    const detail = `${name} belongs to the check "${resource.check}" and can be used only there.`;
    this.diagnostics.error('scoped-resource', 'Reference to scoped resource', detail, range);
  }
}

function isAvailable(root: string, { repetition, self }: Position): boolean {
  if (root === 'self') return self === true;
  if (root === 'count') return repetition === 'count';
  return root !== 'each' || repetition === 'for_each';
}

export function reportMissingImportTarget(
  target: string,
  range: Node['range'],
  diagnostics: Diagnostics,
  declared: Iterable<string> = [],
): void {
  const hint = didYouMean(target, declared) || ' Declare it before importing into it.';
  const detail = `${target} is not in the configuration.${hint}`;
  diagnostics.error('missing-import-target', 'Configuration for import target does not exist', detail, range);
}

/** The nodes that one of a resource's expressions refers to. */
export function needsOf(node: ResourceNode, expression: Expression): Set<Node> {
  const into = new Set<Node>();
  new Linker(new Diagnostics()).expression(node, expression, { self: true, into });
  return into;
}
