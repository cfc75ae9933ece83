import { Diagnostics, fromNative, parseExpression, toNative } from '@clusterkit/hcl';
import { expect, test } from 'vitest';
import {
  apply,
  hasChanges,
  importObject,
  inspect,
  loadTerraform,
  parseInstanceAddress,
  plan,
  serializeState,
} from '../../src/internal.ts';
import { codesOf, server, Workbench } from './workbench.ts';

test('drift is reported and mended, or only recorded by a refresh-only apply', async () => {
  const bench = new Workbench(server('a', 'size = "s"') + server('b'));
  await bench.apply();
  bench.cloud.servers.set('a-1', { size: 'xl' });
  bench.cloud.servers.delete('b-2');
  const { drift } = await bench.plan();
  expect(drift.map(({ address, action }) => `${action} ${address.text}`)).toEqual([
    'update cloud_server.a',
    'delete cloud_server.b',
  ]);
  expect(await bench.actions({ refresh: false })).toEqual({});
  expect(await bench.apply({ mode: 'refresh-only' })).toEqual([]);
  expect(await bench.actions({ refresh: false })).toEqual({ 'cloud_server.a': 'update', 'cloud_server.b': 'create' });
});

test.each([
  ['an unknown argument', 'name = cloud_server.a.id'],
  ['a resource with a pending change', 'name = cloud_server.a.name'],
  ['depends_on', 'name = "a"\ndepends_on = [cloud_server.a]'],
])('a data source waits for the apply because of %s', async (_, body) => {
  const bench = new Workbench(
    `${server('a')}data "cloud_lookup" "d" {\n${body}\n}\noutput "total" { value = data.cloud_lookup.d.total }`,
  );
  expect(await bench.actions()).toEqual({ 'data.cloud_lookup.d': 'read', 'cloud_server.a': 'create' });
  await bench.apply();
  expect(await bench.outputs()).toEqual({ total: 1 });
  expect(hasChanges(await bench.plan())).toBe(false);
  await bench.apply({ mode: 'destroy' });
  expect(await bench.addresses()).toEqual([]);
});

test('a known value that passes through a local does not put off a data source', async () => {
  const main = `${server('a')}locals { n = cloud_server.a.name }\ndata "cloud_lookup" "d" { name = local.n }`;
  expect(await new Workbench(main).actions()).toEqual({ 'cloud_server.a': 'create' });
});

test('a check reads after every change, and only warns', async () => {
  const bench = new Workbench(`${server('a')}check "c" {
  data "cloud_lookup" "d" { name = "x" }
  assert {
    condition = data.cloud_lookup.d.total == 1
    error_message = "None."
  }
}`);
  expect(await bench.apply()).toEqual(['create a', 'read x']);
  expect((await bench.state()).checks).toMatchObject([{ address: 'check.c', status: 'pass' }]);
  expect(hasChanges(await bench.plan())).toBe(false);
  bench.cloud.failing.add('read x');
  await bench.apply();
  expect((await bench.state()).checks).toMatchObject([{ address: 'check.c', status: 'fail' }]);
});

test('an ephemeral value reaches a write-only argument and no plan or state', async () => {
  const bench = new Workbench(
    `ephemeral "cloud_token" "t" { name = "t" }\n${server('a', 'password_wo = ephemeral.cloud_token.t.value')}`,
  );
  expect(
    JSON.stringify((await bench.plan()).changes, (_, value) => (value instanceof Map ? [...value] : value)),
  ).not.toContain('token-t');
  expect(await bench.apply()).toEqual(['open t', 'create a with token-t', 'close t']);
  expect(serializeState(await bench.state())).not.toContain('token-t');
  expect(await bench.actions()).toEqual({});
});

test('ignore_changes keeps one key of a map, but a replacement takes the new value', async () => {
  const main = (image: string, tags: string) =>
    server('a', `image = "${image}"`, `tags = ${tags}`, 'lifecycle { ignore_changes = [tags["k"]] }') +
    'output "tags" { value = cloud_server.a.tags }';
  const bench = new Workbench(main('1', '{ k = "old", j = "old" }'));
  await bench.apply();
  expect(await bench.write(main('1', '{ j = "old" }')).actions()).toEqual({});
  await bench.write(main('1', '{ k = "new", j = "new" }')).apply();
  expect(await bench.outputs()).toEqual({ tags: { k: 'old', j: 'new' } });
  await bench.write(main('2', '{ k = "new" }')).apply();
  expect(await bench.outputs()).toEqual({ tags: { k: 'new' } });
});

test('a change of sensitivity alone is stored without calling the provider', async () => {
  const bench = new Workbench(server('a', 'size = "s"'));
  await bench.apply();
  expect(await bench.write(server('a', 'size = sensitive("s")')).actions()).toEqual({ 'cloud_server.a': 'update' });
  expect(await bench.apply()).toEqual([]);
  expect(await bench.actions()).toEqual({});
});

test('import blocks and importObject adopt objects without creating them', async () => {
  const block = 'import {\nfor_each = ["x-7", "x-8"]\nto = cloud_server.a[each.key]\nid = each.value\n}\n';
  const bench = new Workbench(block + server('a', 'name = "x"', 'count = 3'));
  for (const id of ['x-7', 'x-8', 'x-9']) bench.cloud.servers.set(id, { size: null });
  const address = parseInstanceAddress('cloud_server.a[2]');
  await importObject(address, 'x-9', await bench.options());
  expect(await codesOf(importObject(address, 'x-9', await bench.options()))).toEqual(['already-managed']);
  expect((await bench.plan()).changes.map(({ importId }) => importId)).toEqual(['x-7', 'x-8', undefined]);
  expect(await bench.apply()).toEqual([]);
  expect(hasChanges(await bench.plan())).toBe(false);
});

test('a removed block forgets an object and leaves it standing', async () => {
  const bench = new Workbench('module "m" {\nsource = "./m"\ncount = 2\n}', { 'm/main.tf': server('a') });
  await bench.apply();
  expect(await bench.write('removed {\nfrom = module.m\nlifecycle { destroy = false }\n}').apply()).toEqual([]);
  expect([await bench.addresses(), bench.cloud.servers.size]).toEqual([[], 2]);
});

test('moves chain through a module that moves too', async () => {
  const bench = new Workbench('module "old" { source = "./m" }', { 'm/main.tf': server('a') });
  await bench.apply();
  bench.write(
    'module "new" {\nsource = "./m"\nfor_each = toset(["k"])\n}\nmoved {\nfrom = module.old\nto = module.new["k"]\n}',
    {
      'm/main.tf': `${server('b', 'name = "a"')}moved {\nfrom = cloud_server.a\nto = cloud_server.b\n}`,
    },
  );
  expect((await bench.plan()).changes.map(({ previousAddress }) => previousAddress?.text)).toEqual([
    'module.old.cloud_server.a',
  ]);
  expect(await bench.apply()).toEqual([]);
  expect(await bench.addresses()).toEqual(['module.new["k"].cloud_server.b']);
});

test('a move onto an object that exists is refused with a warning', async () => {
  const bench = new Workbench(server('a') + server('b'));
  await bench.apply();
  bench.write(`${server('b')}moved {\nfrom = cloud_server.a\nto = cloud_server.b\n}`);
  expect(await bench.actions()).toEqual({ 'cloud_server.a': 'delete' });
  expect(bench.warnings()).toEqual(['move-blocked']);
});

test('a plan is refused once the state or the configuration has changed', async () => {
  const bench = new Workbench(server('a'));
  const planned = await bench.plan();
  expect(await codesOf(apply(planned, await new Workbench(server('b')).options()))).toEqual(['stale-plan']);
  await bench.apply();
  expect(await codesOf(apply(planned, await bench.options()))).toEqual(['stale-plan']);
});

test('a destroy works when instances are missing and outputs would fail', async () => {
  const main =
    server('a') + server('b', 'count = length(cloud_server.a.name)') + 'output "o" { value = cloud_server.b[0].id }';
  const bench = new Workbench(main);
  await bench.apply();
  bench.cloud.servers.delete('a-1');
  expect(await bench.apply({ mode: 'destroy' })).toEqual(['delete b']);
  expect([await bench.addresses(), await bench.outputs()]).toEqual([[], {}]);
});

test('inspect sees the stored objects and touches nothing', async () => {
  const bench = new Workbench(`${server('a')}locals { id = upper(cloud_server.a.id) }`);
  await bench.apply();
  const diagnostics = new Diagnostics();
  const expression = parseExpression({ name: 'input', text: 'lower(local.id)' }, diagnostics);
  expect(await inspect(await bench.options(), (scope) => toNative(expression.evaluate(scope, diagnostics)))).toBe(
    'a-1',
  );
  expect(bench.cloud.log).toEqual(['create a']);
});

test('a targeted destroy leaves the other instances of a module alone, nested modules included', async () => {
  const part = 'variable "name" {}\nvariable "size" { default = null }\noutput "id" { value = cloud_server.s.id }\n';
  const bench = new Workbench(
    'module "env" {\nsource = "./env"\nfor_each = toset(["dev", "prod"])\nname = each.key\n}',
    {
      'env/main.tf': `variable "name" {}
      module "net" {
        source = "../part"
        name   = "net-\${var.name}"
      }
      module "app" {
        source = "../part"
        name   = "app-\${var.name}"
        size   = module.net.id
      }`,
      'part/main.tf': part + server('s', 'name = var.name', 'size = var.size'),
    },
  );
  await bench.apply();
  const targets = ['module.env["dev"].module.net'];
  expect(await bench.apply({ mode: 'destroy', targets })).toEqual(['delete app-dev', 'delete net-dev']);
});

test('a destroy spares what a removed block says to keep', async () => {
  const bench = new Workbench(server('a') + server('b'));
  await bench.apply();
  bench.write(`${server('b')}removed {\nfrom = cloud_server.a\nlifecycle { destroy = false }\n}`);
  expect(await bench.apply({ mode: 'destroy' })).toEqual(['delete b']);
});

test('an update does not hand the provider an ignored change', async () => {
  const main = (size: string, tag: string) =>
    server('a', `size = "${size}"`, `tags = { k = "${tag}" }`, 'lifecycle { ignore_changes = [size] }');
  const bench = new Workbench(main('s', 'old'));
  await bench.apply();
  expect(await bench.write(main('xl', 'new')).apply()).toEqual(['update a']);
  expect(bench.cloud.servers.get('a-1')).toEqual({ size: 's' });
});

test.each(['tags.k', 'tgas'])('the trigger %s, which never fires, draws a warning', async (path) => {
  const main = (tag: string) =>
    server('a', `tags = { k = "${tag}" }`) +
    server('b', `lifecycle { replace_triggered_by = [cloud_server.a.${path}] }`);
  const bench = new Workbench(main('old'));
  await bench.apply();
  expect(await bench.write(main('new')).actions()).toEqual({ 'cloud_server.a': 'update' });
  expect(bench.warnings()).toContain('dead-trigger');
});

test('a run takes the inputs that the configuration was loaded with, under its own variables', async () => {
  const main = 'variable "a" { default = 0 }\nvariable "b" { default = 0 }\noutput "both" { value = [var.a, var.b] }';
  const inputs = new Map(['a', 'b'].map((name) => [name, { value: fromNative(1) }]));
  const configuration = await loadTerraform({ directory: '/project', files: new Map([['main.tf', main]]), inputs });
  const { outputs } = await plan({ ...(await new Workbench().options({ variables: { b: 2 } })), configuration });
  expect(toNative(outputs[0]!.after)).toEqual([1, 2]);
});
