// The graph has one node for each declaration. A node stands for all its instances in all instances of its module.
import type { Expression, Range } from '@clusterkit/hcl';
import type {
  Check,
  Import,
  Local,
  Module,
  ModuleCall,
  Output,
  ProviderConfig,
  ProvisionerConfig,
  Resource,
  Variable,
} from '../../module.ts';
import type { Provisioner } from '../../provider/provisioner.ts';
import type { ResourceSchema } from '../../provider/schema.ts';
import type { BoundBody } from '../../schema/index.ts';

/** A module at one position in the tree of calls. */
export interface Place {
  readonly module: Module;
  readonly path: readonly string[];
  /** What goes before a name declared here: nothing for the root, else `module.a.module.b.`. */
  readonly prefix: string;
  readonly caller: CallNode | undefined;
  /** By the name that an expression would use: `var.x`, `local.x`, `TYPE.NAME`, `module.x`, `output.x`. */
  readonly nodes: Map<string, Node>;
  /** The configuration behind each `provider::NAME::` prefix that is used here. */
  readonly functionProviders: Map<string, ProviderNode>;
}

export interface NodeBase {
  readonly id: number;
  readonly place: Place;
  /** Its key in `place.nodes`. */
  readonly name: string;
  /** Its address without keys. */
  readonly text: string;
  readonly range: Range | undefined;
  readonly needs: Set<Node>;
  /** The part of `needs` that only `depends_on` asks for. */
  orderOnly?: Set<Node>;
}

export interface VariableNode extends NodeBase {
  readonly kind: 'variable';
  readonly variable: Variable;
}

/** Users of a variable wait for this node; the validations of other variables wait only for its value. */
export interface ValidationNode extends NodeBase {
  readonly kind: 'validation';
  readonly variable: Variable;
}

export interface LocalNode extends NodeBase {
  readonly kind: 'local';
  readonly local: Local;
}

export interface OutputNode extends NodeBase {
  readonly kind: 'output';
  readonly output: Output;
}

/** Makes the instances of a module. Everything inside needs it. */
export interface CallNode extends NodeBase {
  readonly kind: 'call';
  readonly call: ModuleCall;
  readonly dependsOn: Set<Node>;
  child: Place;
}

/** Needs everything inside a module, and stands for the module as a whole. */
export interface CompletionNode extends NodeBase {
  readonly kind: 'completion';
  readonly call: CallNode;
}

export interface ProviderNode extends NodeBase {
  readonly kind: 'provider';
  readonly source: string;
  readonly alias: string | undefined;
  /** Undefined for a default configuration that nobody wrote down. */
  readonly config: ProviderConfig | undefined;
  readonly body: BoundBody;
  /** As state spells it. */
  readonly address: string;
}

export interface ProviderRoute {
  readonly node: ProviderNode;
  /** Picks an instance. It is evaluated for the resource instance, or for the instance of `call` that holds it. */
  readonly key?: { readonly expression: Expression; readonly call?: CallNode };
}

export interface BoundProvisioner {
  readonly config: ProvisionerConfig;
  readonly provisioner: Provisioner;
  readonly body: BoundBody;
  readonly connection: BoundBody | undefined;
}

export interface ResourceNode extends NodeBase {
  readonly kind: 'resource';
  readonly resource: Resource;
  readonly route: ProviderRoute;
  readonly schema: ResourceSchema;
  readonly body: BoundBody;
  readonly provisioners: readonly BoundProvisioner[];
  /** The parts of `needs` that come from `depends_on`, and from `count`, `for_each` or `enabled`. */
  readonly dependsOn: Set<Node>;
  readonly repetitionNeeds: Set<Node>;
  /** Also true when something that depends on it asks for this. */
  createBeforeDestroy: boolean;
}

export interface CheckNode extends NodeBase {
  readonly kind: 'check';
  readonly check: Check;
}

export interface ImportNode extends NodeBase {
  readonly kind: 'import';
  readonly import: Import;
}

export type Node =
  | VariableNode
  | ValidationNode
  | LocalNode
  | OutputNode
  | CallNode
  | CompletionNode
  | ProviderNode
  | ResourceNode
  | CheckNode
  | ImportNode;

/** Hands out ids, and ties each node to the call that makes its module. */
export class NodeList {
  readonly nodes: Node[] = [];

  add<T extends Node>(place: Place, name: string, range: Range | undefined, make: (base: NodeBase) => T): T {
    const needs = new Set<Node>(place.caller && [place.caller]);
    const node = make({ id: this.nodes.length, place, name, text: place.prefix + name, range, needs });
    this.nodes.push(node);
    place.nodes.set(name, node);
    return node;
  }
}

export const validationName = (variable: string): string => `var.${variable} (validation)`;
export const completionName = (call: string): string => `module.${call} (whole)`;

export function hasConditions({ resource: { lifecycle } }: ResourceNode): boolean {
  return lifecycle.preconditions.length > 0 || lifecycle.postconditions.length > 0;
}

/** The place that these calls lead to. */
export function placeAt(from: Place, calls: readonly { readonly name: string }[]): Place | undefined {
  let place = from;
  for (const { name } of calls) {
    const node = place.nodes.get(`module.${name}`);
    if (node?.kind !== 'call') return undefined;
    place = node.child;
  }
  return place;
}

/** Checks come last and hold nothing up. */
export function isPartOfCheck(node: Node): boolean {
  return node.kind === 'check' || (node.kind === 'resource' && node.resource.check !== undefined);
}
