import { expect, test } from 'vitest';
import { codesOf, server, Workbench } from './workbench.ts';

const early = 'lifecycle { create_before_destroy = true }';

test('a replacement deletes from the top and creates from the bottom', async () => {
  const stack = (image: string) => server('net', `image = "${image}"`) + server('vm2', 'image = cloud_server.net.id');
  const bench = new Workbench(stack('1'));
  await bench.apply();
  expect(await bench.write(stack('2')).apply()).toEqual(['delete vm2', 'delete net', 'create net', 'create vm2']);
});

test('create_before_destroy spreads to what a resource needs', async () => {
  const stack = (image: string) =>
    server('net', `image = "${image}"`) + server('lb', 'image = cloud_server.net.id', early);
  const bench = new Workbench(stack('1'));
  await bench.apply();
  expect(await bench.write(stack('2')).apply()).toEqual(['create net', 'create lb', 'delete lb', 'delete net']);
});

test('a failed create leaves the old object current, and a failed delete leaves it deposed', async () => {
  const bench = new Workbench(server('a', 'image = "1"', early));
  await bench.apply();
  bench.write(server('a', 'image = "2"', early)).cloud.failing.add('create a');
  await codesOf(bench.apply());
  expect(await bench.addresses()).toEqual(['cloud_server.a']);
  bench.cloud.failing.clear();
  bench.cloud.failing.add('delete a');
  await codesOf(bench.apply());
  expect(await bench.addresses()).toEqual(['cloud_server.a', 'cloud_server.a deposed']);
  bench.cloud.failing.clear();
  expect(await bench.apply()).toEqual(['delete a']);
  expect(bench.cloud.servers.size).toBe(1);
});

test('objects whose blocks are gone are deleted in the order that state remembers', async () => {
  const bench = new Workbench(
    server('a') + server('b', 'size = cloud_server.a.id') + server('c', 'depends_on = [cloud_server.b]'),
  );
  await bench.apply();
  expect((await bench.state()).objects.get('cloud_server.c')!.dependencies).toEqual([
    'cloud_server.a',
    'cloud_server.b',
  ]);
  expect(await bench.write('').apply()).toEqual(['delete c', 'delete b', 'delete a']);
});

test('a dependency may turn round while both ends are replaced', async () => {
  const bench = new Workbench(server('a') + server('b', 'image = cloud_server.a.id'));
  await bench.apply();
  const log = await bench.write(server('b', 'image = "x"') + server('a', 'image = cloud_server.b.id')).apply();
  expect(log).toEqual(['delete b', 'delete a', 'create b', 'create a']);
});

test('a failure stops what depends on it and nothing else, and the next apply carries on', async () => {
  const bench = new Workbench(server('a') + server('b', 'size = cloud_server.a.id') + server('c'));
  bench.cloud.failing.add('create a');
  expect(await codesOf(bench.apply())).toEqual(['provider-error']);
  expect(await bench.addresses()).toEqual(['cloud_server.c']);
  bench.cloud.failing.clear();
  expect(await bench.apply()).toEqual(['create a', 'create b']);
});

test.each([1, 3, 10])('a parallelism of %i is used and not passed', async (parallelism) => {
  const bench = new Workbench(server('a', 'count = 15') + server('b', 'count = 15'));
  let running = 0;
  let most = 0;
  bench.cloud.before = async () => {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setImmediate(resolve));
    running--;
  };
  await bench.apply({ parallelism });
  expect(most).toBe(parallelism);
});

test('a provider configured from a resource waits for it, and is used for the delete', async () => {
  const main = `provider "cloud" {\nalias = "inner"\nendpoint = cloud_server.cluster.id\n}\n${server('cluster')}${server('app', 'provider = cloud.inner')}`;
  const bench = new Workbench(main);
  expect(await bench.apply()).toEqual(['create cluster', 'create app at cluster-1']);
  expect(await bench.apply({ mode: 'destroy' })).toEqual(['delete app at cluster-1', 'delete cluster']);
});

test('modules get providers by inheritance, by name and by key', async () => {
  const providers = `provider "cloud" { endpoint = "home" }
provider "cloud" {
  alias = "zone"
  for_each = toset(["east", "west"])
  endpoint = each.key
}`;
  const calls = (zones: string) => `
module "plain" { source = "./m" }
module "zoned" {
  source = "./m"
  for_each = toset(${zones})
  providers = { cloud = cloud.zone[each.key] }
}`;
  const bench = new Workbench(providers + calls('["east", "west"]'), { 'm/main.tf': server('a') });
  expect((await bench.apply()).sort()).toEqual(['create a at east', 'create a at home', 'create a at west']);
  expect(await bench.write(providers + calls('["east"]')).apply()).toEqual(['delete a at west']);
  expect(await codesOf(bench.write('').plan())).toEqual(['missing-provider-config']);
});

test('two modules may use one another as long as no value needs itself', async () => {
  const module = 'variable "v" {}\noutput "fixed" { value = "f" }\noutput "echo" { value = var.v }';
  const main = `module "a" {\nsource = "./m"\nv = module.b.fixed\n}\nmodule "b" {\nsource = "./m"\nv = module.a.echo\n}\noutput "o" { value = module.b }`;
  const bench = new Workbench(main, { 'm/main.tf': module });
  await bench.apply();
  expect(await bench.outputs()).toEqual({ o: { echo: 'f', fixed: 'f' } });
});

test('a long chain needs no stack', async () => {
  const locals = Array.from({ length: 20_000 }, (_, index) => `v${index + 1} = local.v${index} + 1`);
  const bench = new Workbench(`locals {\nv0 = 0\n${locals.join('\n')}\n}\noutput "o" { value = local.v20000 }`);
  await bench.apply();
  expect(await bench.outputs()).toEqual({ o: 20_000 });
});
