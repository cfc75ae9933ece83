// The `configuration` of `show -json`.
import { compareStrings, typeToJson, type Json, type JsonObject, type Traversal } from '@clusterkit/hcl/internal';
import { resourceText } from '../../address.ts';
import type { Module, ModuleCall, Output, Repetition, Resource, Variable } from '../../module.ts';
import { definedFields, objectUnlessEmpty, unlessEmpty } from '../../state/fields.ts';
import { wholeSource } from '../../provider-address.ts';
import { providerText } from '../../terraform/provider.ts';
import { constraintsText, parseConstraints } from '../../versions.ts';
import { schemaKey } from '../plan.ts';
import { bodyJson, expressionJson, expressionsJson, traversalText } from './expressions.ts';
import type { Schemas } from './modules.ts';
import { knownParts } from './values.ts';

const MODE_ORDER = ['managed', 'data', 'ephemeral'];

/** For each provider configuration that a module can name, its key in `provider_config` and its source. */
type ProviderKeys = ReadonlyMap<string, { readonly key: string; readonly source: string }>;

interface Walk {
  readonly schemas: Schemas;
  readonly providerConfigs: Map<string, Json>;
}

export function configurationJson(root: Module, schemas: Schemas): Json {
  const walk: Walk = { schemas, providerConfigs: new Map() };
  const rootModule = moduleJson(root, '', providerKeys(root, '', new Map(), [], walk), walk);
  return definedFields({ provider_config: byName(walk.providerConfigs, (json) => json), root_module: rootModule });
}

function byName<Item>(items: ReadonlyMap<string, Item>, view: (item: Item) => Json): JsonObject | undefined {
  const sorted = [...items].sort(([a], [b]) => compareStrings(a, b));
  return objectUnlessEmpty(sorted.map(([name, item]) => [name, view(item)]));
}

/** Lists the module's own provider configurations. One that it inherits or is passed keeps the caller's key. */
function providerKeys(
  module: Module,
  path: string,
  inParent: ProviderKeys,
  passed: ModuleCall['providers'],
  { providerConfigs }: Walk,
): ProviderKeys {
  const keys = new Map<string, { key: string; source: string }>();
  const passedAs = new Map(passed.map((each) => [providerText(each.inChild), providerText(each.inParent)]));
  for (const [localName, { source, constraints, configurationAliases }] of module.requiredProviders) {
    const declared = [...module.providers.values()].filter((config) => config.localName === localName);
    const aliases = new Set([undefined, ...configurationAliases, ...declared.map(({ alias }) => alias)]);
    for (const alias of aliases) {
      const name = providerText({ localName, alias });
      const config = module.providers.get(name);
      const inherited = inParent.get(passedAs.get(name) ?? name);
      if (config === undefined && inherited?.source === source) {
        keys.set(name, inherited);
        continue;
      }
      const key = path === '' ? name : `${path}:${name}`;
      keys.set(name, { key, source });
      const fields = {
        name: localName,
        full_name: wholeSource(source),
        alias: config?.alias,
        version_constraint: constraintsText(constraints.flatMap(({ text }) => parseConstraints(text))) || undefined,
        module_address: path || undefined,
        expressions: config && bodyJson(config.body, undefined),
      };
      providerConfigs.set(key, definedFields(fields));
    }
  }
  return new Map([...inParent, ...keys]);
}

function moduleJson(module: Module, path: string, keys: ProviderKeys, walk: Walk): Json {
  const resources = [...module.resources.values()].sort(
    (a, b) =>
      MODE_ORDER.indexOf(a.mode) - MODE_ORDER.indexOf(b.mode) || compareStrings(resourceText(a), resourceText(b)),
  );
  return definedFields({
    outputs: byName(module.outputs, outputJson),
    resources: unlessEmpty(resources.map((resource) => resourceJson(resource, keys, walk))),
    module_calls: byName(module.calls, (call) => callJson(call, path, keys, walk)),
    variables: byName(module.variables, variableJson),
  });
}

function repetitionFields(repetition: Repetition | undefined): JsonObject {
  if (repetition === undefined || repetition.kind === 'enabled') return {};
  const json = expressionJson(repetition.expression);
  return Object.keys(json).length === 0 ? {} : { [`${repetition.kind}_expression`]: json };
}

function dependsOnJson(traversals: readonly Traversal[]): Json | undefined {
  return unlessEmpty(traversals.map(traversalText));
}

function resourceJson(resource: Resource, keys: ProviderKeys, { schemas }: Walk): Json {
  const schema = schemas.get(schemaKey(resource));
  const provider = providerText(resource.provider);
  const provisioners = resource.provisioners.map(({ type, body }) =>
    definedFields({ type, expressions: bodyJson(body, undefined) }),
  );
  return definedFields({
    address: resourceText(resource),
    mode: resource.mode,
    type: resource.type,
    name: resource.name,
    provider_config_key: keys.get(provider)?.key ?? provider,
    provisioners: unlessEmpty(provisioners),
    expressions: bodyJson(resource.body, schema?.block),
    schema_version: resource.mode === 'managed' ? schema?.version : 0,
    ...repetitionFields(resource.repetition),
    depends_on: dependsOnJson(resource.dependsOn),
  });
}

function callJson(call: ModuleCall, parentPath: string, inParent: ProviderKeys, walk: Walk): Json {
  const path = `${parentPath}${parentPath && '.'}module.${call.name}`;
  return definedFields({
    source: call.source,
    expressions: expressionsJson(call.inputs),
    ...repetitionFields(call.repetition),
    module: moduleJson(call.module, path, providerKeys(call.module, path, inParent, call.providers, walk), walk),
    version_constraint: call.versionConstraint,
    depends_on: dependsOnJson(call.dependsOn),
  });
}

function outputJson(output: Output): Json {
  return definedFields({
    sensitive: output.sensitive || undefined,
    ephemeral: output.ephemeral || undefined,
    deprecated: output.deprecated,
    expression: expressionJson(output.value),
    depends_on: dependsOnJson(output.dependsOn),
    description: output.description || undefined,
  });
}

function variableJson(variable: Variable): Json {
  const type = variable.constraint?.type;
  return definedFields({
    type: type === undefined || type.kind === 'dynamic' ? undefined : typeToJson(type),
    default: variable.default && knownParts(variable.default),
    description: variable.description || undefined,
    required: variable.default === undefined || undefined,
    sensitive: variable.sensitive || undefined,
    ephemeral: variable.ephemeral || undefined,
    deprecated: variable.deprecated,
  });
}
