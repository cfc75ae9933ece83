import { impliedType } from '@clusterkit/graph/internal/provider';
import type {
  AttributeSchema,
  BlockSchema,
  NestedBlockSchema,
  Nesting,
  Problem,
} from '@clusterkit/graph/internal/provider';
import { attributeStep, indexStep, listType, mapType, setType, typeFromJson } from '@clusterkit/hcl/internal';
import type { Path, Type } from '@clusterkit/hcl/internal';
import type { WireAttribute, WireBlock, WireChild, WirePath, WireProblem } from './messages.ts';
import { jsonOf } from './wire-value.ts';

const NESTINGS: readonly (Nesting | undefined)[] = [undefined, 'single', 'list', 'set', 'map', 'group'];

const COLLECTIONS = { list: listType, set: setType, map: mapType };

export function typeOf(bytes: Uint8Array): Type {
  return typeFromJson(jsonOf(bytes));
}

function nestingOf(name: string, code: number = 0): Nesting {
  const nesting = NESTINGS[code];
  if (!nesting) throw new Error(`The provider's "${name}" is nested in a way that is not known.`);
  return nesting;
}

/** The flag for deprecation is not read: a plugin warns of that itself, in better words than a flag holds. */
function attributeOf({ name, type = new Uint8Array(), inside, ...flags }: WireAttribute): [string, AttributeSchema] {
  if (!inside) return [name, { ...flags, type: typeOf(type) }];
  const nesting = nestingOf(name, inside.nesting);
  const block = blockOf(inside);
  const element = impliedType(block);
  const whole = nesting === 'single' || nesting === 'group' ? element : COLLECTIONS[nesting](element);
  return [name, { ...flags, type: whole, nested: { nesting, block } }];
}

function childOf({ name, block, nesting, minItems, maxItems }: WireChild): [string, NestedBlockSchema] {
  return [name, { nesting: nestingOf(name, nesting), block: blockOf(block), minItems, maxItems }];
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
