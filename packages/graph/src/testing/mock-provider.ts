import { createHash } from 'node:crypto';
import { boolValue, convert, didYouMean, listValue, mapValue, nullValue, numberValue } from '@clusterkit/hcl/internal';
import { objectValue, setValue, stringValue, tupleValue, type Type, type Value } from '@clusterkit/hcl/internal';
import type { ResourceMode } from '../address.ts';
import type { Provider } from '../provider/provider.ts';
import type { AttributeSchema, BlockSchema } from '../provider/schema.ts';
import { conversionProblem } from '../schema/conversion.ts';
import { withoutWriteOnly } from '../schema/index.ts';
import { elementsOf, holdsOne, mapObjects, memberOf } from '../schema/nesting.ts';
import type { Values } from './suite.ts';

/** The same for the same `seed`, so that a second plan finds nothing to change. */
function invented(type: Type, seed: string): Value {
  switch (type.kind) {
    case 'string':
      return stringValue(createHash('sha256').update(seed).digest('base64').replace(/\W/g, '').slice(0, 12));
    case 'number':
      return numberValue(0);
    case 'bool':
      return boolValue(false);
    case 'list':
      return listValue(type.element, []);
    case 'set':
      return setValue(type.element, []);
    case 'map':
      return mapValue(type.element, []);
    case 'object':
      return objectValue(Array.from(type.attributes, ([name, each]) => [name, invented(each, `${seed}.${name}`)]));
    case 'tuple':
      return tupleValue(type.elements.map((each, index) => invented(each, `${seed}.${index}`)));
    case 'dynamic':
      return nullValue();
  }
}

function unsuitable(path: string, problem: string): Error {
  return new Error(`The test cannot mock or override ${path}: ${problem}`);
}

function attributeValue(schema: AttributeSchema, configured: Value, given: Value | undefined, path: string): Value {
  // `ignore_changes` can put an earlier result into the configuration.
  const isSet = configured.kind !== 'null' && (schema.optional || schema.required);
  if (!given) return isSet || !schema.computed ? configured : invented(schema.type, path);
  if (!schema.computed) throw unsuitable(path, 'the provider does not compute it.');
  if (isSet) throw unsuitable(path, 'the configuration sets it.');
  try {
    return convert(given, schema.type);
  } catch (error) {
    throw unsuitable(path, `${conversionProblem(error)}.`);
  }
}

/** The configuration, with `given` or invented values for what the provider would compute. */
function compose(block: BlockSchema, config: Value, given: Values, path: string): Value {
  if (config.kind !== 'object') return config;
  for (const name of given.keys()) {
    if (config.entries.has(name)) continue;
    throw unsuitable(`${path}.${name}`, `there is no such attribute.${didYouMean(name, config.entries.keys())}`);
  }
  const entries = new Map<string, Value>();
  for (const [name, schema] of block.attributes) {
    entries.set(name, attributeValue(schema, memberOf(config, name), given.get(name), `${path}.${name}`));
  }
  for (const [name, nested] of block.blocks) {
    const [configured, inner, innerPath] = [memberOf(config, name), given.get(name), `${path}.${name}`];
    const absent = holdsOne(nested)
      ? configured.kind === 'null'
      : configured.whollyKnown && elementsOf(configured).length === 0;
    if (inner && inner.kind !== 'object') throw unsuitable(innerPath, 'a block takes one object, for all its repeats.');
    if (inner && absent) throw unsuitable(innerPath, 'the configuration has no such block.');
    const values = inner?.entries ?? new Map<string, Value>();
    entries.set(
      name,
      mapObjects(nested, configured, (object) => compose(nested.block, object, values, innerPath)),
    );
  }
  return objectValue(entries);
}

/** Has the schemas, validation and functions of `real`, and never lets it touch an object. */
export function mockProvider(
  real: Provider,
  valuesFor: (mode: ResourceMode, type: string) => Values | undefined,
): Provider {
  const result = (mode: ResourceMode, type: string, config: Value): Value => {
    const { block } = real.schema(mode, type)!;
    return withoutWriteOnly(block, compose(block, config, valuesFor(mode, type) ?? new Map(), type));
  };
  return {
    configSchema: real.configSchema,
    functions: real.functions,
    types: (mode) => real.types(mode),
    schema: (mode, type) => real.schema(mode, type),
    validate: (mode, type, config, call) => real.validate(mode, type, config, call),
    upgrade: (stored, call) => real.upgrade(stored, call),
    validateConfig: async () => {},
    configure: async () => {},
    read: async (_type, current) => current,
    plan: async ({ type, config }) => ({ value: result('managed', type, config) }),
    apply: async ({ planned }) => planned,
    import: () => Promise.reject(new Error('A mocked or overridden resource cannot be imported.')),
    readData: async (type, config) => result('data', type, config),
    open: async (type, config) => ({ value: result('ephemeral', type, config) }),
    close: async () => {},
  };
}
