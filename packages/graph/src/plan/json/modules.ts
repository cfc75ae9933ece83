import { compareStrings, failure, type Json, type JsonObject } from '@clusterkit/hcl/internal';
import { moduleText, type InstanceAddress, type ModuleStep } from '../../address.ts';
import type { ResourceSchema } from '../../provider/schema.ts';
import { definedFields, unlessEmpty } from '../../state/fields.ts';
import { providerSource } from '../../provider-address.ts';
import { schemaKey } from '../plan.ts';

export type Schemas = ReadonlyMap<string, ResourceSchema>;

export function schemaOf(schemas: Schemas, address: InstanceAddress): ResourceSchema {
  const schema = schemas.get(schemaKey(address));
  if (schema !== undefined) return schema;
  throw failure(
    'missing-schema',
    'Missing schema',
    `No provider has described ${address.type}, the type of ${address.text}.`,
  );
}

/** The fields with which every entry for an instance starts. */
export function instanceFields(address: InstanceAddress, provider: string): Record<string, Json | undefined> {
  const { text, mode, type, name, key } = address;
  return { address: text, mode, type, name, index: key, provider_name: providerSource(provider) };
}

interface ModuleNode {
  readonly address: string;
  readonly resources: Json[];
  readonly children: ModuleNode[];
}

/** Nests entries in `root_module` and its `child_modules`, keeping their order. */
export function moduleTree(entries: Iterable<readonly [InstanceAddress, Json]>): JsonObject {
  const root: ModuleNode = { address: '', resources: [], children: [] };
  const nodes = new Map([['', root]]);
  const nodeAt = (steps: readonly ModuleStep[]): ModuleNode => {
    const address = moduleText(steps);
    let node = nodes.get(address);
    if (node === undefined) {
      node = { address, resources: [], children: [] };
      nodes.set(address, node);
      nodeAt(steps.slice(0, -1)).children.push(node);
    }
    return node;
  };
  for (const [{ module }, json] of entries) nodeAt(module).resources.push(json);
  return moduleToJson(root);
}

function moduleToJson({ address, resources, children }: ModuleNode): JsonObject {
  return definedFields({
    resources: unlessEmpty(resources),
    address: address || undefined,
    child_modules: unlessEmpty(children.sort((a, b) => compareStrings(a.address, b.address)).map(moduleToJson)),
  });
}
