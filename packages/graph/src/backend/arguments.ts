// A backend's arguments, from its block and from `-backend-config`.
import { Diagnostics, failure, parseExpression, stringValue } from '@clusterkit/hcl';
import type { Block, Range, Value } from '@clusterkit/hcl';
import { blockSchema, listFields, optional } from '../provider/field.ts';
import type { BlockSchema } from '../provider/schema.ts';
import { shape } from '../provider/shape.ts';
import { bindBody } from '../schema/bound-body.ts';
import { constantValue } from '../terraform/arguments.ts';
import { diskTree, parseFile } from '../terraform/files.ts';
import { throwUnquoted } from '../terraform/reporting.ts';
import type { Declared, LocalBackend } from '../terraform/settings.ts';
import type { BackendTable } from './client.ts';
import { conform, entriesOf, invalidSettings, loadBackend } from './settings.ts';

function localSchema(): BlockSchema {
  return blockSchema(listFields({ path: optional(shape.string), workspace_dir: optional(shape.string) }));
}

export async function backendSchema(table: BackendTable, type: string, range?: Range): Promise<BlockSchema> {
  return type === 'local' ? localSchema() : (await loadBackend(table, type, range)).schema;
}

export function localBackendOf(config: Value): LocalBackend {
  const entries = entriesOf(conform(localSchema(), entriesOf(config)));
  const [path, workspaceDirectory] = ['path', 'workspace_dir'].map((name) => {
    const value = entries.get(name);
    if (value?.kind !== 'string') return undefined;
    if (value.value === '') throw invalidSettings(`"${name}" must be a path. Leave it out to get the default.`);
    return value.value;
  });
  return { path, workspaceDirectory };
}

export async function blockArguments(block: Block, schema: BlockSchema, { evaluate }: Declared): Promise<Value> {
  const diagnostics = new Diagnostics();
  const body = bindBody(block.body, schema, diagnostics);
  diagnostics.throwIfFailed();
  const value = await evaluate(body, diagnostics);
  diagnostics.throwIfFailed();
  if (value.whollyKnown && value.deepMarks === 0) return value;
  const detail =
    'Its arguments are stored by init, so none may be sensitive, ephemeral or unknown. Give secrets through the ' +
    "backend's environment variables.";
  throw failure('early-value', 'Backend config contains sensitive or unknown values', detail, block.headerRange);
}

function fileArguments(name: string, directory: string, schema: BlockSchema): [string, Value][] {
  const diagnostics = new Diagnostics();
  const source = diskTree(directory).read(name, diagnostics) ?? { name, text: '' };
  diagnostics.throwIfFailed();
  const body = parseFile(source, diagnostics);
  throwUnquoted(diagnostics, source);
  const value = constantValue(bindBody(body, schema, diagnostics), diagnostics);
  throwUnquoted(diagnostics, source);
  const isSet = ([key, item]: [string, Value]): boolean =>
    item.kind !== 'null' && !(schema.blocks.has(key) && item.kind === 'list' && item.items.length === 0);
  return [...entriesOf(value)].filter(isSet);
}

function flagArgument(name: string, text: string, schema: BlockSchema): [string, Value] {
  const kind = schema.attributes.get(name)?.type.kind ?? 'string';
  if (kind === 'string' || kind === 'number' || kind === 'bool') return [name, stringValue(text)];
  const diagnostics = new Diagnostics();
  const value = constantValue(parseExpression({ name, text }, diagnostics), diagnostics);
  if (value && diagnostics.errorCount === 0) return [name, value];
  throw invalidSettings(`The value of -backend-config=${name} must be a constant ${kind}, written as in a .tf file.`);
}

/** Each override is `NAME=VALUE` or a file of arguments. The last one to set an argument wins. */
export function withOverrides(
  base: Value | undefined,
  overrides: readonly string[],
  schema: BlockSchema,
  directory: string,
): Value {
  const given = overrides.filter(Boolean).flatMap((text) => {
    const at = text.indexOf('=');
    return at < 0
      ? fileArguments(text, directory, schema)
      : [flagArgument(text.slice(0, at), text.slice(at + 1), schema)];
  });
  return conform(schema, new Map([...entriesOf(base), ...given]));
}
