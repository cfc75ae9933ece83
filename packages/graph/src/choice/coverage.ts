// Whether a built-in provider has all that a configuration and a state ask of it. No variable's value is looked at,
// so `init`, `plan` and the `apply` of a saved plan all come to the same answer.
import {
  Diagnostics,
  isJsonObject,
  pathText,
  unmarkDeep,
  type Body,
  type Json,
  type Value,
} from '@clusterkit/hcl/internal';
import { TYPE_NOUNS } from '../address.ts';
import type { Configuration, Module } from '../module.ts';
import { parseProviderAddress } from '../provider-address.ts';
import type { Call, Demand, Provider } from '../provider/provider.ts';
import type { BlockSchema } from '../provider/schema.ts';
import { modulesOf } from '../requirements.ts';
import { bindBody } from '../schema/index.ts';
import type { State } from '../state/state.ts';
import { place } from '../terraform/arguments.ts';
import { Guesswork } from './guesswork.ts';

const UNKNOWN_NAME = /^unsupported-(argument|block)$/;

interface Written {
  readonly owner: string;
  readonly body: Body;
  readonly block: BlockSchema;
  validate(config: Value, call: Call): Promise<void>;
}

async function missingArgument(written: Written, module: Module, guesswork: Guesswork): Promise<string | undefined> {
  const { owner, body, block } = written;
  const diagnostics = new Diagnostics();
  const bound = bindBody(body, block, diagnostics);
  const range = diagnostics.items.find(({ code }) => UNKNOWN_NAME.test(code))?.range;
  if (range) return `${range.source.text.slice(range.start, range.end)} in ${owner} (${place(range)})`;
  const config = unmarkDeep(guesswork.valueOf(bound, module));
  let missing: string | undefined;
  const call: Call = {
    signal: new AbortController().signal,
    report({ unimplemented, path = [] }) {
      if (unimplemented) missing ??= `${pathText(path).slice(1)} in ${owner} (${place(bound.rangeOf(path))})`;
    },
  };
  // Any other complaint is about a guess, or is one that the run will make in its turn.
  if (config.kind === 'object') await written.validate(config, call).catch(() => {});
  return missing;
}

async function missingInConfiguration(
  provider: Provider,
  source: string,
  configuration: Configuration,
): Promise<string | undefined> {
  const modules = modulesOf(configuration);
  const guesswork = new Guesswork(modules);
  const localNames = new Set<string>();
  for (const module of modules) {
    const names = [...module.requiredProviders].flatMap(([name, each]) => (each.source === source ? name : []));
    const bodies: Written[] = [];
    for (const name of names) localNames.add(name);
    for (const { localName, body, standIn } of module.providers.values()) {
      if (standIn || !names.includes(localName)) continue;
      const validate = provider.validateConfig.bind(provider);
      bodies.push({ owner: 'the provider block', body, block: provider.configSchema, validate });
    }
    for (const { provider: reference, mode, type, body } of module.resources.values()) {
      if (!names.includes(reference.localName)) continue;
      const block = provider.schema(mode, type)?.block;
      if (!block) return `the ${TYPE_NOUNS[mode]} ${type}`;
      bodies.push({
        owner: type,
        body,
        block,
        validate: (config, call) => provider.validate(mode, type, config, call),
      });
    }
    for (const written of bodies) {
      const missing = await missingArgument(written, module, guesswork);
      if (missing) return missing;
    }
  }
  // Calls may sit in the blocks of other providers, which cannot be read without their schemas.
  for (const text of configuration.files.values()) {
    for (const [, name = '', called = ''] of text.matchAll(/\bprovider::([\w-]+)::(?:[\w-]+::)?(\w+)\(/g)) {
      if (localNames.has(name) && !provider.functions?.has(called)) return `the function ${called}`;
    }
  }
  return undefined;
}

function isEmpty(json: Json): boolean {
  return !json || (Array.isArray(json) ? json.length === 0 : isJsonObject(json) && Object.keys(json).length === 0);
}

function missingInState(provider: Provider, source: string, { objects }: State): string | undefined {
  const isOurs = new Map<string, boolean>();
  for (const { address, provider: maker, schemaVersion, attributes } of objects.values()) {
    if (!isOurs.has(maker)) isOurs.set(maker, parseProviderAddress(maker)?.source === source);
    if (!isOurs.get(maker)) continue;
    const schema = provider.schema(address.mode, address.type);
    if (!schema) return `the ${TYPE_NOUNS[address.mode]} ${address.type}, which is in the state`;
    if (address.mode !== 'managed' || schemaVersion < schema.version || !isJsonObject(attributes)) continue;
    if (schemaVersion > schema.version) return `version ${schemaVersion} of ${address.type}, which is in the state`;
    const { block } = schema;
    const extra = Object.keys(attributes).find(
      (name) => !block.attributes.has(name) && !block.blocks.has(name) && !isEmpty(attributes[name]!),
    );
    if (extra) return `${extra} in ${address.type}, which is in the state`;
  }
  return undefined;
}

/** The first thing that the provider lacks, in words. */
export async function firstMissing(
  provider: Provider,
  source: string,
  { configuration, state }: Demand,
): Promise<string | undefined> {
  return (
    (configuration && (await missingInConfiguration(provider, source, configuration))) ??
    (state && missingInState(provider, source, state))
  );
}
