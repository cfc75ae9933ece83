import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expandPath, loadApi, shapeOf, type Api, type ApiId, type Field } from '../../src/discovery/index.ts';
import { cloud, COMPUTE } from './client.ts';

const TEXTS = [
  '',
  'one',
  'constructor',
  '10.0.0.0/24',
  '0.0.0.0/0',
  '::/0',
  '1',
  'global/networks/default',
  'zones/us-west1-a/instances/one',
];

/** Bodies that fit the schema, and otherwise mean nothing. */
function valueFor(api: Api, from: string | Field, depth: number): fc.Arbitrary<unknown> {
  const shape = shapeOf(api, from);
  if (shape.type === 'string') return fc.constantFrom(...(shape.enum ?? (shape.format ? ['0', '20'] : TEXTS)));
  if (shape.type === 'boolean') return fc.boolean();
  if (shape.type === 'integer' || shape.type === 'number') return fc.integer({ min: -1, max: 3 });
  if (depth === 0) return fc.constant(null);
  if (shape.type === 'array') return fc.array(valueFor(api, shape.items, depth - 1), { maxLength: 2 });
  if (shape.type !== 'object' || Object.keys(shape.fields).length === 0) return fc.constant({});
  const member = fc
    .constantFrom(...Object.entries(shape.fields))
    .chain(([name, field]) => valueFor(api, field, depth - 1).map((value) => [name, value]));
  return fc.array(member, { maxLength: 4 }).map((members) => Object.fromEntries(members));
}

function idFor(parameter: string): string {
  if (/^(project|v1Id1)/.test(parameter)) return 'demo';
  if (/^(zone|location)/.test(parameter)) return 'us-west1-a';
  return { region: 'us-west1', v1Id: 'projects' }[parameter] ?? 'one';
}

test.each<ApiId>([
  'compute.v1',
  'container.v1',
  'iam.v1',
  'storage.v1',
  'oslogin.v1',
  'servicenetworking.v1',
  'serviceusage.v1',
])('no request that fits the schemas of %s is met with an internal error', async (id) => {
  const { send, ok } = await cloud();
  const properties = { machineType: 'e2-small', disks: [{ initializeParams: {} }], networkInterfaces: [{}] };
  const instanceTemplate = 'global/instanceTemplates/one';
  await ok(`POST ${COMPUTE}/global/instanceTemplates`, { name: 'one', properties });
  await ok(`POST ${COMPUTE}/zones/us-west1-a/instances?sourceInstanceTemplate=${instanceTemplate}`, { name: 'one' });
  await ok(`POST ${COMPUTE}/regions/us-west1/instanceGroupManagers`, { name: 'one', instanceTemplate });
  await ok('POST container/v1/projects/demo/zones/us-west1-a/clusters', {
    cluster: { name: 'one', nodePools: [{ name: 'one' }] },
  });
  await ok('POST storage/v1/b?project=demo', { name: 'one' });
  await ok('POST upload/storage/v1/b/one/o?name=one', '');
  const api = await loadApi(id);
  const rank = (name: string) => Number(name.endsWith('.delete')) - Number(name.endsWith('.insert'));
  const faults = [];
  for (const [name, method] of Object.entries(api.methods).sort(([left], [right]) => rank(left) - rank(right))) {
    const query = Object.entries(method.query ?? {}).flatMap(([key, { required }]) => (required ? `${key}=1` : []));
    const line = `${method.http} ${api.servicePath || `${api.name}/`}${expandPath(method.flatPath ?? method.path, idFor)}?${query.join('&')}`;
    const bodies = method.request ? fc.sample(valueFor(api, method.request, 4), { seed: 1, numRuns: 2 }) : [undefined];
    for (const body of bodies) {
      const { status, text } = await send(line, name.endsWith('.insert') ? { ...(body as object), name: 'one' } : body);
      if (status === 500) faults.push(`${name} ${JSON.stringify(body)}: ${text.slice(30, 160)}`);
    }
  }
  expect(faults).toEqual([]);
});
