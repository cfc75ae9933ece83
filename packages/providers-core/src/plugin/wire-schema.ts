import type { AttributeSchema, BlockSchema, NestedBlockSchema, Nesting, Problem } from '@clusterkit/graph/provider';
import { attributeStep, indexStep, typeFromJson } from '@clusterkit/hcl';
import type { Path } from '@clusterkit/hcl';
import type { WireAttribute, WireBlock, WireChild, WirePath, WireProblem } from './messages.ts';
import { jsonOf } from './wire-value.ts';

const NESTINGS: readonly (Nesting | undefined)[] = [undefined, 'single', 'list', 'set', 'map', 'group'];

/** The flag for deprecation is not read: a plugin warns of that itself, in better words than a flag holds. */
function attributeOf({ name, type, ...flags }: WireAttribute): [string, AttributeSchema] {
  return [name, { ...flags, type: typeFromJson(jsonOf(type)) }];
}

function childOf({ name, block, nesting: code = 0, minItems, maxItems }: WireChild): [string, NestedBlockSchema] {
  const nesting = NESTINGS[code];
  if (!nesting) throw new Error(`The provider's block "${name}" is nested in a way that is not known.`);
  return [name, { nesting, block: blockOf(block), minItems, maxItems }];
}

export function blockOf({ attributes = [], children = [] }: WireBlock = {}): BlockSchema {
  return { attributes: new Map(attributes.map(attributeOf)), blocks: new Map(children.map(childOf)) };
}

export function pathOf({ steps = [] }: WirePath): Path {
  return steps.map(({ name, key, index }) => (name === undefined ? indexStep(key ?? index ?? 0) : attributeStep(name)));
}

export function problemOf({ severity, summary = '', detail = '', path }: WireProblem): Problem {
  return { severity: severity === 2 ? 'warning' : 'error', summary, detail, path: path && pathOf(path) };
}
