import { boolValue, EPHEMERAL, isConversionError, numberType, stringValue } from '@clusterkit/hcl/internal';
import { traverse, tryConvert, unknownValue, withMarks } from '@clusterkit/hcl/internal';
import type { Diagnostics, HclFunction, Scope, Traversal, Value } from '@clusterkit/hcl/internal';
import type { InstanceKey } from '../../address.ts';
import type { Place, ProviderNode } from '../graph/nodes.ts';
import { findDeclared, outputStep, parseReference, reportMisplaced, type Reference } from '../graph/references.ts';
import type { ModuleInstance } from './expansion.ts';
import { isRepeated, type Member } from './repetition.ts';

/** What every scope of one walk shares. */
export interface Surroundings {
  readonly references: ReadonlyMap<Traversal, Reference>;
  readonly functions: ReadonlyMap<string, HclFunction>;
  readonly workingDirectory: string;
  readonly workspace: string;
  readonly applying: boolean;
  providerFunctions(node: ProviderNode): ReadonlyMap<string, HclFunction> | undefined;
}

/** The names that an expression sees in one instance of one block. */
export class InstanceScope implements Scope {
  private readonly surroundings: Surroundings;
  private readonly instance: ModuleInstance;
  private readonly member: Member;
  private readonly own: readonly [name: string, value: Value] | undefined;

  /** `own` gives `self`, or the variable that is being validated. */
  constructor(surroundings: Surroundings, instance: ModuleInstance, member: Member, own?: readonly [string, Value]) {
    this.surroundings = surroundings;
    this.instance = instance;
    this.member = member;
    this.own = own;
  }

  resolve(traversal: Traversal, diagnostics: Diagnostics): Value {
    const reference = this.surroundings.references.get(traversal) ?? parseReference(traversal, diagnostics);
    if (!reference) return unknownValue();
    const output = traversal.root === 'module' ? this.moduleOutput(reference, traversal, diagnostics) : undefined;
    if (output) return output;
    const value = this.named(reference);
    if (value) return traverse(value, traversal.steps, reference.length, diagnostics);
    if (reference.kind === 'fixed') reportMisplaced(reference, traversal, diagnostics);
    else findDeclared(this.instance.place, reference, traversal, diagnostics, true);
    return unknownValue();
  }

  findFunction(name: string): HclFunction | undefined {
    if (!name.startsWith('provider::')) return this.surroundings.functions.get(name);
    const split = name.lastIndexOf('::');
    const node = this.instance.place.functionProviders.get(name.slice(0, split));
    return node && this.surroundings.providerFunctions(node)?.get(name.slice(split + 2));
  }

  private named({ kind, name }: Reference): Value | undefined {
    const { instance, member, surroundings } = this;
    if (this.own?.[0] === name) return this.own[1];
    if (kind === 'declared') return instance.values.get(name) ?? instance.expansions.get(name)?.value;
    switch (name) {
      case 'count.index':
      case 'each.key':
        return member.keyValue;
      case 'each.value':
        return member.each;
      case 'path.module':
        return stringValue(instance.place.module.directory);
      case 'path.root':
        return stringValue(rootOf(instance.place).module.directory);
      case 'path.cwd':
        return stringValue(surroundings.workingDirectory);
      case 'terraform.workspace':
        return stringValue(surroundings.workspace);
      case 'terraform.applying':
        return withMarks(boolValue(surroundings.applying), EPHEMERAL);
      default:
        return undefined;
    }
  }

  // One output is ready before its module is, so it cannot be read from the module's value.
  private moduleOutput({ name }: Reference, { steps }: Traversal, diagnostics: Diagnostics): Value | undefined {
    const node = this.instance.place.nodes.get(name);
    const step = node?.kind === 'call' ? outputStep(steps, isRepeated(node.call.repetition)) : undefined;
    if (!step || this.instance.values.has(name)) return undefined;
    const children = this.instance.children.get(name);
    const value = (children?.get(step.key) ?? children?.get(otherSpelling(step.key)))?.values.get(
      `output.${step.output}`,
    );
    return value && traverse(value, steps, step.length, diagnostics);
  }
}

/** An index converts its key, so `[1]` finds the key "1", and `["1"]` the index 1. */
function otherSpelling(key: InstanceKey): InstanceKey {
  if (typeof key !== 'string') return key?.toString();
  const index = tryConvert(stringValue(key), numberType);
  return !isConversionError(index) && index.kind === 'number' && typeof index.value === 'number' ? index.value : key;
}

function rootOf(place: Place): Place {
  let root = place;
  while (root.caller) root = root.caller.place;
  return root;
}
