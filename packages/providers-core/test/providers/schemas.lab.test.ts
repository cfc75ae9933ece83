import type { BlockSchema, ResourceMode } from '@clusterkit/graph/provider';
import { typeToJson, type Type } from '@clusterkit/hcl/internal';
import { beforeAll, expect, test } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { peerOutput } from '../../../../test/lab/programs.ts';
import { coreProviders } from '../../src/index.ts';

const versions = {
  cloudinit: '2.4.0',
  http: '3.6.0',
  local: '2.9.0',
  null: '3.3.0',
  random: '3.9.0',
  time: '0.14.0',
  tls: '4.3.0',
};
const tables: Record<ResourceMode, string> = {
  managed: 'resource_schemas',
  data: 'data_source_schemas',
  ephemeral: 'ephemeral_resource_schemas',
};

let real: Record<string, any>;
beforeAll(async () => {
  const pins = Object.entries(versions).map(([name, version]) => `${name} = { version = "${version}" }`);
  const source = `terraform {\nrequired_providers {\n${pins.join('\n')}\n}\n}\nresource "terraform_data" "a" {}`;
  const cwd = project({ 'main.tf': source });
  await peerOutput('tofu', ['init'], { cwd });
  real = JSON.parse(await peerOutput('tofu', ['providers', 'schema', '-json'], { cwd })).provider_schemas;
});

const mapValues = (entries: Iterable<[string, any]>, change: (value: any) => unknown) =>
  Object.fromEntries(Array.from(entries, ([name, value]) => [name, change(value)]));

function flags(attribute: any) {
  const names = ['required', 'optional', 'computed', 'sensitive', 'deprecated'].filter((name) => attribute[name]);
  return attribute.writeOnly || attribute.write_only ? [...names, 'write-only'] : names;
}

function ourBlock({ attributes, blocks }: BlockSchema): unknown {
  return {
    attributes: mapValues(attributes, (attribute) => [typeToJson(attribute.type), flags(attribute)]),
    blocks: mapValues(blocks, ({ nesting, block }) => [nesting, ourBlock(block)]),
  };
}

function realBlock({ attributes = {}, block_types = {} }: any = {}): unknown {
  return {
    attributes: mapValues(Object.entries(attributes), (attribute) => [attribute.type, flags(attribute)]),
    blocks: mapValues(Object.entries(block_types), ({ nesting_mode, block }) => [nesting_mode, realBlock(block)]),
  };
}

// These two have only one resource of the real provider's, and are held to it by exchanging states.
const partial = ['hashicorp/helm', 'hashicorp/kubernetes'];
const whole = [...coreProviders].filter(([source]) => !partial.includes(source));

test.each(whole)('%s has the schemas of the real provider', async (source, factory) => {
  const name = source.split('/').at(-1) as keyof typeof versions;
  const provider = await factory({ directory: '/', env: {}, allowsVersion: (version) => version === versions[name] });
  const theirs = real[source] ?? real[`registry.opentofu.org/${source}`];

  expect(ourBlock(provider.configSchema)).toEqual(realBlock(theirs.provider.block));
  for (const mode of ['managed', 'data', 'ephemeral'] as const) {
    const schemas = provider.types(mode).map((type): [string, any] => [type, provider.schema(mode, type)]);
    expect(mapValues(schemas, ({ version, block }) => [version, ourBlock(block)])).toEqual(
      mapValues(Object.entries(theirs[tables[mode]] ?? {}), ({ version, block }) => [version, realBlock(block)]),
    );
  }

  const types = (parameters: { type: Type }[]) => parameters.map(({ type }) => typeToJson(type));
  expect(mapValues(provider.functions ?? [], ({ parameters }) => types(parameters))).toEqual(
    mapValues(Object.entries(theirs.functions ?? {}), ({ parameters }) => parameters.map(({ type }: any) => type)),
  );
});
