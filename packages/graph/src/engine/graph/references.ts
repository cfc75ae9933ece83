import { didYouMean, type Diagnostics, type Traversal, type TraversalStep } from '@clusterkit/hcl/internal';
import type { InstanceKey } from '../../address.ts';
import type { Node, Place } from './nodes.ts';

const FIXED_NAMES: ReadonlyMap<string, readonly string[]> = new Map([
  ['count', ['index']],
  ['each', ['key', 'value']],
  ['path', ['module', 'root', 'cwd']],
  ['terraform', ['workspace', 'applying']],
  ['tofu', ['workspace', 'applying']],
]);

/** What the start of a traversal means. */
export interface Reference {
  /** `declared` has a node; `fixed` is a name such as `each.key` or `self`. */
  readonly kind: 'declared' | 'fixed';
  readonly name: string;
  /** How many steps the name took up. */
  readonly length: number;
}

export function parseReference({ root, steps, range }: Traversal, diagnostics: Diagnostics): Reference | undefined {
  if (root === 'self') return { kind: 'fixed', name: root, length: 0 };
  const length = root === 'data' || root === 'ephemeral' || root === 'resource' ? 2 : 1;
  const names = steps.slice(0, length).flatMap((step) => (step.kind === 'attribute' ? [step.name] : []));
  if (names.length < length) {
    const example = length === 2 ? `${root}.TYPE.NAME` : `${root}.NAME`;
    const detail = `"${root}" means nothing by itself. Write ${example} to refer to something, or put text in quotes.`;
    diagnostics.error('invalid-reference', 'Invalid reference', detail, range);
    return undefined;
  }
  const fixed = FIXED_NAMES.get(root);
  if (!fixed) return { kind: 'declared', name: (root === 'resource' ? names : [root, ...names]).join('.'), length };
  if (fixed.includes(names[0]!)) {
    return { kind: 'fixed', name: `${root === 'tofu' ? 'terraform' : root}.${names[0]}`, length };
  }
  const detail = `"${root}" has no attribute "${names[0]}". It has only: ${fixed.join(', ')}.`;
  diagnostics.error('invalid-reference', `Invalid "${root}" attribute`, detail, range);
  return undefined;
}

const NOUNS: ReadonlyMap<string, string> = new Map([
  ['var', 'input variable'],
  ['local', 'local value'],
  ['module', 'module'],
  ['output', 'output value'],
]);

/** Each suggestion searches the whole module. */
const MOST_SUGGESTIONS = 20;

/** Outputs can be named only by a test or an embedder, and checks by nobody. */
export function findDeclared(
  place: Place,
  { name }: Reference,
  traversal: Traversal,
  diagnostics: Diagnostics,
  withOutputs: boolean = false,
): Node | undefined {
  const visible = (node: Node | undefined): node is Node =>
    node !== undefined &&
    (['variable', 'local', 'call', 'resource'].includes(node.kind) || (withOutputs && node.kind === 'output'));
  const node = place.nodes.get(name);
  if (visible(node)) return node;
  const noun = NOUNS.get(traversal.root) ?? 'resource';
  const where = place.caller ? place.caller.text : 'the root module';
  const others = diagnostics.errorCount < MOST_SUGGESTIONS ? [...place.nodes.values()] : [];
  const candidates = others.filter(visible).map((candidate) => candidate.name);
  const bare = (text: string): string => text.replace(/^(var|local|module|data|ephemeral)\./, '');
  const otherKind = candidates.find((candidate) => bare(candidate) === bare(name));
  const hint = otherKind === undefined ? didYouMean(name, candidates).trim() : `Did you mean "${otherKind}"?`;
  const remedy = hint || 'Declare it, or correct the name.';
  const detail = `Nothing named ${name} can be referred to in ${where}. ${remedy}`;
  diagnostics.error('undeclared-reference', `Reference to undeclared ${noun}`, detail, traversal.range);
  return undefined;
}

export function reportMisplaced({ name }: Reference, { root, range }: Traversal, diagnostics: Diagnostics): void {
  const where =
    root === 'self'
      ? 'in the provisioners, connection and postconditions of a resource'
      : `in a block that sets ${root === 'each' ? 'for_each' : 'count'}, and not in that argument itself`;
  diagnostics.error('misplaced-reference', `Invalid use of ${name}`, `${name} is available only ${where}.`, range);
}

/** For `module.x.out` and `module.x["a"].out`, which need one output and not the whole module. */
export function outputStep(
  steps: readonly TraversalStep[],
  repeated: boolean,
): { readonly key: InstanceKey; readonly output: string; readonly length: number } | undefined {
  const length = repeated ? 3 : 2;
  const step = steps[length - 1];
  if (step?.kind !== 'attribute') return undefined;
  if (!repeated) return { key: undefined, output: step.name, length };
  const index = steps[1]!.kind === 'index' ? steps[1]!.key : undefined;
  const key = index?.kind === 'string' || index?.kind === 'number' ? index.value : undefined;
  return key === undefined || typeof key === 'object' ? undefined : { key, output: step.name, length };
}
