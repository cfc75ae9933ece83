// From a backend's type and arguments to its client.
import {
  convert,
  didYouMean,
  failure,
  isConversionError,
  isDiagnosticsError,
  isMapping,
  listValue,
  nullValue,
  objectValue,
} from '@clusterkit/hcl/internal';
import type { DiagnosticsError, Range, Value } from '@clusterkit/hcl/internal';
import { messageOf } from '../failures.ts';
import type { Configurable, Surroundings } from '../provider/configurable.ts';
import type { BlockSchema } from '../provider/schema.ts';
import { impliedType } from '../schema/implied-type.ts';
import type { BackendClient, BackendTable } from './client.ts';

export function invalidSettings(detail: string, range?: Range): DiagnosticsError {
  return failure('invalid-backend', 'Invalid backend configuration', detail, range);
}

/** Runs a call of a backend's client, and gives its failure a summary. */
export async function asking<Result>(summary: string, call: () => Promise<Result>): Promise<Result> {
  try {
    return await call();
  } catch (error) {
    throw isDiagnosticsError(error) ? error : failure('backend-failed', summary, messageOf(error));
  }
}

export function loadBackend(table: BackendTable, type: string, range?: Range): Promise<Configurable<BackendClient>> {
  const load = table.get(type);
  if (load) return load();
  const detail =
    `clusterkit has the backends ${['local', ...table.keys()].join(', ')}. Move the state to one of them with ` +
    '"tofu init -migrate-state".';
  throw failure('unsupported-backend', `The "${type}" backend is not supported`, detail, range);
}

export function entriesOf(value: Value | undefined): ReadonlyMap<string, Value> {
  return value && isMapping(value) ? value.entries : new Map();
}

/** Gives loose arguments the schema's type, with null for each that is left out. */
export function conform(schema: BlockSchema, given: ReadonlyMap<string, Value>): Value {
  const names = [...schema.attributes.keys(), ...schema.blocks.keys()];
  const stray = [...given].find(([name, value]) => !names.includes(name) && value.kind !== 'null')?.[0];
  if (stray !== undefined) throw invalidSettings(`There is no argument "${stray}".${didYouMean(stray, names)}`);
  const entries = new Map<string, Value>();
  for (const [name, { type, nested }] of schema.attributes) {
    const value = given.get(name) ?? nullValue(type);
    try {
      entries.set(name, nested && isMapping(value) ? conform(nested.block, value.entries) : convert(value, type));
    } catch (error) {
      throw isConversionError(error) ? invalidSettings(`"${name}" has the wrong type: ${error.message}.`) : error;
    }
  }
  for (const [name, { block }] of schema.blocks) {
    const value = given.get(name) ?? nullValue();
    const items = 'items' in value ? value.items : value.kind === 'null' ? [] : [value];
    const conformed = items.map((item) => conform(block, entriesOf(item)));
    entries.set(name, listValue(impliedType(block), conformed));
  }
  return objectValue(entries);
}

export async function openBackend(
  table: BackendTable,
  type: string,
  config: Value,
  surroundings: Surroundings,
): Promise<BackendClient> {
  const backend = await loadBackend(table, type);
  const conformed = conform(backend.schema, entriesOf(config));
  return asking(`Cannot use the "${type}" backend`, () => backend.open(conformed, surroundings));
}

export function requireWorkspaces(client: BackendClient): NonNullable<BackendClient['workspaces']> {
  if (client.workspaces) return client.workspaces;
  const detail = `${client.place('default')} holds one state. Use the default workspace, with an address for each state.`;
  throw failure('workspaces-unsupported', 'This backend has no workspaces', detail);
}
