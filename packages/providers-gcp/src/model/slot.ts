// A table's fields joined with the schema.
import {
  impliedType,
  type BlockSchema,
  type NestedBlockSchema,
  type ResourceSchema,
} from '@clusterkit/graph/internal/provider';
import type { ObjectType, Type } from '@clusterkit/hcl/internal';
import { camelCase } from '../discovery/model.ts';
import type { Settings } from '../settings.ts';
import { deletionPolicies } from './checking.ts';
import { readSchema } from './notation.ts';
import { lastSegment } from './place.ts';
import { stateOnly, type Field, type Fields, type Table } from './table.ts';

export interface Slot {
  readonly name: string;
  /** Dotted, from the top of the resource, without indices. */
  readonly fullName: string;
  readonly type: Type;
  readonly settable: boolean;
  readonly computed: boolean;
  /** Undefined when it is not implemented. */
  readonly field: Field | undefined;
  readonly at: string;
  readonly updatable: boolean;
  readonly block?: NestedBlockSchema & { readonly slots: readonly Slot[] };
}

export interface ResourceType {
  readonly name: string;
  readonly table: Table;
  readonly schema: ResourceSchema;
  readonly type: ObjectType;
  readonly slots: readonly Slot[];
}

const readOnly: Field = { only: 'read' };
const common: Fields = {
  id: stateOnly,
  project: { only: 'state', key: lastSegment },
  deletion_policy: { only: 'state', choices: deletionPolicies },
  timeouts: { only: 'state', fields: { create: stateOnly, read: stateOnly, update: stateOnly, delete: stateOnly } },
};

interface Rules {
  readonly table: Table;
  /** The full names that some update covers. */
  readonly updated: ReadonlySet<string>;
}

function slotsOf(schema: BlockSchema, fields: Fields, rules: Rules, parent: Slot | undefined): Slot[] {
  const { table, updated } = rules;
  return Array.from(impliedType(schema).attributes, ([name, type]): Slot => {
    const attribute = schema.attributes.get(name);
    const nested = schema.blocks.get(name);
    const settable = !attribute || attribute.required === true || attribute.optional === true;
    // What only the API decides needs no entry when its name follows the rule.
    const field = fields[name] ?? (parent ? undefined : common[name]) ?? (settable ? undefined : readOnly);
    const fullName = parent ? `${parent.fullName}.${name}` : name;
    const identifies = !parent && (name === 'project' || table.path.includes(`{${name}}`));
    const inherited = table.inherits === true && field !== undefined && field.only !== 'state';
    const slot: Slot = {
      name,
      fullName,
      type,
      settable,
      computed: attribute?.computed ?? (field?.computed === true || inherited),
      field: inherited ? { ...field, default: undefined } : field,
      at: field ? (field.at ?? camelCase(name)) : '',
      updatable: !identifies && (field?.only === 'state' || updated.has(fullName) || parent?.updatable === true),
    };
    if (!nested) return slot;
    // Most of a large schema is not implemented, and is looked into only when state holds some of it.
    let slots: Slot[] | undefined;
    const block = {
      ...nested,
      get slots(): Slot[] {
        return (slots ??= slotsOf(nested.block, field?.fields ?? {}, rules, slot));
      },
    };
    return { ...slot, block };
  });
}

export function resourceType(name: string, notation: string, table: Table): ResourceType {
  const schema = readSchema(notation);
  const { fields, updates = [], unimplementedUpdates = [] } = table;
  const updated = new Set([...updates.flatMap((update) => update.fields), ...unimplementedUpdates]);
  const slots = slotsOf(schema.block, fields, { table, updated }, undefined);
  return { name, table, schema, type: impliedType(schema.block), slots };
}

export function defaultOf({ name, field }: Slot, settings: Settings): unknown {
  if (name === 'deletion_policy') return settings.deletionPolicy;
  return (typeof field?.default === 'function' ? field.default(settings.major) : field?.default) ?? null;
}
