// Holds the tables to Google's discovery documents, also for the arguments that no fixture sets.
import { expect, test } from 'vitest';
import { fieldOf, loadApi, shapeOf, type Api, type Field } from '../../src/discovery/index.ts';
import { schemas } from '../../src/model/schemas.ts';
import { resourceType, type Slot } from '../../src/model/slot.ts';
import { tables } from '../../src/resources/tables.ts';

const documents = {
  compute: 'compute.v1',
  container: 'container.v1',
  container_attached: 'gkemulticloud.v1',
  iam: 'iam.v1',
  storage: 'storage.v1',
  os_login: 'oslogin.v1',
} as const;

/** Types whose path is that of something else. */
const schemaNames: Record<string, string> = {
  google_compute_router_nat: 'RouterNat',
  google_storage_bucket_object: 'Object',
};

/** What a table's own code adds to the API's object. */
const assembled =
  /^(boot_disk|attached_disk|scratch_disk|instances|(node_pool\.)?(node_count|managed_instance_group_urls))$/;

function strays(api: Api, parent: Field, slots: readonly Slot[]): string[] {
  return slots.flatMap(({ field, at, fullName, block, settable }) => {
    if (!field || field.only === 'state' || assembled.test(fullName) || (!settable && field.at === undefined))
      return [];
    let found: Field | undefined = parent;
    for (const name of at === '' ? [] : at.split('.')) found = found && fieldOf(api, found, name);
    if (!found) return [`${fullName} at ${at}`];
    const shape = shapeOf(api, found);
    const allowed = shape.type === 'string' ? shape.enum : undefined;
    const words = [...(field.choices ?? []), ...(typeof field.default === 'string' ? [field.default] : [])];
    const odd = words.filter((word) => allowed?.includes(word) === false).map((word) => `${fullName} = ${word}`);
    return block ? strays(api, shape.type === 'array' ? shape.items : found, block.slots) : odd;
  });
}

const checked = Object.entries(tables).filter(
  ([type, { service }]) => service in documents && !/_iam_(member|binding)|registry/.test(type),
);

test('paths, fields and enumerations are those of the APIs', async () => {
  const apis = new Map(
    await Promise.all(Object.entries(documents).map(async ([service, id]) => [service, await loadApi(id)] as const)),
  );
  const bare = (path: string) => path.replace(/\{[^}]+\}/g, '{}').replace(/^v1\//, '');
  const found = checked.flatMap(([type, table]) => {
    const api = apis.get(table.service)!;
    const get = Object.values(api.methods).find(
      ({ http, path, flatPath }) => http === 'GET' && bare(flatPath ?? path) === bare(table.path),
    );
    const schema = schemaNames[type] ?? get?.response;
    if (!schema || !api.schemas[schema]) return [`${type} has no GET`];
    const { slots } = resourceType(type, (schemas.managed as Record<string, string>)[type]!, table);
    return strays(api, { type: 'ref', schema }, slots).map((stray) => `${type} ${stray}`);
  });
  expect(checked.length).toBeGreaterThan(25);
  expect(found).toEqual([]);
});
