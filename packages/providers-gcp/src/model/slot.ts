// A table's fields joined with the schema.
import { impliedType, type BlockSchema, type NestedBlockSchema, type ResourceSchema } from '@clusterkit/graph/provider';
import type { ObjectType, Type } from '@clusterkit/hcl';
import type { Settings } from '../settings.ts';
import { readSchema } from './notation.ts';
import { lastSegment } from './place.ts';
import type { Field, Fields, Table } from './table.ts';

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

const stateOnly: Field = { only: 'state' };
const common: Fields = {
  id: stateOnly,
  project: { only: 'state', key: lastSegment },
  deletion_policy: { only: 'state', choices: ['DELETE', 'ABANDON', 'PREVENT'] },
  timeouts: { only: 'state', fields: { create: stateOnly, read: stateOnly, update: stateOnly, delete: stateOnly } },
};

export function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

function slotsOf(schema: BlockSchema, fields: Fields, table: Table, parent: Slot | undefined): Slot[] {
  const updated = new Set([
    ...(table.updates ?? []).flatMap((update) => update.fields),
    ...(table.unimplementedUpdates ?? []),
  ]);
  return Array.from(impliedType(schema).attributes, ([name, type]): Slot => {
    const attribute = schema.attributes.get(name);
    const nested = schema.blocks.get(name);
    const settable = !attribute || attribute.required === true || attribute.optional === true;
    // What only the API decides needs no entry when its name follows the rule.
    const field = fields[name] ?? (parent ? undefined : common[name]) ?? (settable ? undefined : { only: 'read' });
    const fullName = parent ? `${parent.fullName}.${name}` : name;
    const identifies = !parent && (name === 'project' || new RegExp(`\\{\\+?${name}\\}`).test(table.path));
    const slot: Slot = {
      name,
      fullName,
      type,
      settable,
      computed:
        attribute?.computed ?? (field?.computed === true || (table.inherits === true && field?.only !== 'state')),
      field: table.inherits && field && field.only !== 'state' ? { ...field, default: undefined } : field,
      at: field?.at ?? camelCase(name),
      updatable: !identifies && (field?.only === 'state' || updated.has(fullName) || parent?.updatable === true),
    };
    return nested
      ? { ...slot, block: { ...nested, slots: slotsOf(nested.block, field?.fields ?? {}, table, slot) } }
      : slot;
  });
}

export function resourceType(name: string, notation: string, table: Table): ResourceType {
  const schema = readSchema(notation);
  return {
    name,
    table,
    schema,
    type: impliedType(schema.block),
    slots: slotsOf(schema.block, table.fields, table, undefined),
  };
}

export function defaultOf({ name, field }: Slot, settings: Settings): unknown {
  if (name === 'deletion_policy') return settings.deletionPolicy;
  return (typeof field?.default === 'function' ? field.default(settings.major) : field?.default) ?? null;
}
