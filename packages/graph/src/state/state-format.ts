// Terraform's state format, version 4.
import { hash } from 'node:crypto';
import {
  compareStrings,
  failure,
  isConversionError,
  isDiagnosticsError,
  isJsonError,
  parseJson,
  position,
  stringifyJson,
  typeFromJson,
  typeToJson,
  valueFromJson,
  valueToJson,
  type DiagnosticsError,
  type Json,
  type JsonObject,
  type Source,
} from '@clusterkit/hcl/internal';
import { checksFromJson, checksToJson } from './check-format.ts';
import {
  countIn,
  flagIn,
  foreignFields,
  listIn,
  objectIn,
  optionalStringIn,
  ShapeError,
  unlessEmpty,
  withForeign,
} from './fields.ts';
import { FlatmapError, objectsFromJson, objectsToJson, resourceToJson } from './resource-format.ts';
import { objectKey, type State, type StoredObject, type StoredOutput } from './state.ts';

/** What our documents give as `terraform_version`: the release of OpenTofu that they are held to. */
export const FORMAT_RELEASE: string = '1.11.5';

/** Just under the longest string that Node can hold. */
export const MAX_STATE_MIB: number = 500;

const STATE_FIELDS = new Set([
  'version',
  'terraform_version',
  'serial',
  'lineage',
  'outputs',
  'resources',
  'check_results',
]);
const OUTPUT_FIELDS = new Set(['value', 'type', 'sensitive']);

// Keyed by identity, so that a copy with other contents never inherits a digest.
const digests = new WeakMap<State, string | Source>();

/** Errors carry no range, because showing the line would show secrets. */
function damagedState(name: string, problem: string): DiagnosticsError {
  return failure('state-damaged', 'Damaged state file', `${name} cannot be read: ${problem}.`);
}

export function decodeState(name: string, bytes: Uint8Array): State {
  if (bytes.length > MAX_STATE_MIB * 2 ** 20) {
    const detail = `${name} is over the limit of ${MAX_STATE_MIB} MiB. Split it with "tofu state mv -state-out".`;
    throw failure('state-too-large', 'State file is too large', detail);
  }
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw damagedState(name, 'it is not UTF-8 text, which is required');
  }
  return parseState({ name, text });
}

export function parseState(source: Source): State {
  const document = parseDocument(source);
  try {
    const state = stateFromDocument(supportedDocument(document, source.name));
    // Hashed on demand, since commands that only read need no digest.
    digests.set(state, source);
    return state;
  } catch (error) {
    if (error instanceof FlatmapError) {
      throw failure(
        'state-flatmap',
        'Unsupported state format',
        `In ${source.name}, ${error.message} is stored as a flatmap ("attributes_flat"), the form from before ` +
          'Terraform 0.12. Run "tofu apply -refresh-only" once to convert it.',
      );
    }
    if (error instanceof ShapeError) throw damagedState(source.name, error.message);
    throw error;
  }
}

function parseDocument(source: Source): Json {
  try {
    return parseJson(source.text);
  } catch (error) {
    if (!isJsonError(error)) throw error;
    const { line, column } = position(source, error.offset);
    throw damagedState(source.name, `it is not whole JSON (line ${line}, column ${column}: ${error.message})`);
  }
}

function supportedDocument(json: Json, name: string): JsonObject {
  const document = objectIn(json, 'the document');
  if (document.encrypted_data !== undefined || document.encryption_version !== undefined) {
    throw failure(
      'state-encrypted',
      'The state is encrypted',
      `${name} was written with state encryption, and must be read with the method that wrote it.`,
    );
  }
  if (document.version === undefined) throw new ShapeError('it has no "version", so it is not a state');
  const version = countIn(document.version, 'version');
  if (version === 4) return document;
  const remedy = version < 4 ? 'Run "tofu apply -refresh-only" once to upgrade it.' : 'Use the tool that wrote it.';
  throw failure(
    'state-version',
    'Unsupported state format',
    `${name} is in state format ${version}, and only format 4 is supported. ${remedy}`,
  );
}

export function stateFromDocument(document: JsonObject): State {
  const objects = new Map<string, StoredObject>();
  const outputs = new Map<string, StoredOutput>();
  try {
    for (const object of objectsFromJson(listIn(document.resources, 'resources'))) {
      const key = objectKey(object);
      if (objects.has(key)) throw new ShapeError(`${key} appears twice`);
      objects.set(key, object);
    }
  } catch (error) {
    if (isDiagnosticsError(error)) throw new ShapeError('it holds an invalid module or provider address');
    throw isConversionError(error) ? new ShapeError('it holds an invalid key in "sensitive_attributes"') : error;
  }
  for (const [name, output] of Object.entries(objectIn(document.outputs ?? {}, 'outputs'))) {
    outputs.set(name, outputFromJson(name, objectIn(output, name)));
  }
  const { checks, unknownKinds } = checksFromJson(document.check_results);
  const foreign = foreignFields(document, STATE_FIELDS);
  return {
    lineage: optionalStringIn(document.lineage, 'lineage') ?? '',
    serial: countIn(document.serial, 'serial'),
    objects,
    outputs,
    checks,
    foreign: unknownKinds.length === 0 ? foreign : { ...foreign, check_results: unknownKinds },
  };
}

function outputFromJson(name: string, output: JsonObject): StoredOutput {
  const sensitive = flagIn(output.sensitive, 'sensitive');
  try {
    const value = valueFromJson(output.value ?? null, typeFromJson(output.type ?? null));
    return { value, sensitive, foreign: foreignFields(output, OUTPUT_FIELDS) };
  } catch {
    throw new ShapeError(`the value of output "${name}" does not fit its "type"`);
  }
}

function outputToJson(name: string, { value, sensitive, foreign }: StoredOutput): JsonObject {
  try {
    const fields = { value: valueToJson(value, value.type), type: typeToJson(value.type) };
    return withForeign(sensitive ? { ...fields, sensitive } : fields, foreign);
  } catch (error) {
    if (!isConversionError(error)) throw error;
    const detail = `Output "${name}" cannot be stored: ${error.message}. Give it another value and apply again.`;
    throw failure('state-output', 'Failed to save state', detail);
  }
}

export function stateToDocument(state: State): JsonObject {
  const { check_results: unknownKinds, ...foreign } = state.foreign ?? {};
  const outputs = [...state.outputs].sort(([a], [b]) => compareStrings(a, b));
  return {
    version: 4,
    terraform_version: FORMAT_RELEASE,
    serial: state.serial,
    lineage: state.lineage,
    outputs: Object.fromEntries(outputs.map(([name, output]) => [name, outputToJson(name, output)])),
    resources: objectsToJson(state.objects.values()),
    check_results: unlessEmpty([...checksToJson(state.checks), ...listIn(unknownKinds, 'check_results')]) ?? null,
    ...foreign,
  };
}

/** Undefined for a text that could not be read back. */
function boundedText(document: JsonObject): string | undefined {
  const most = MAX_STATE_MIB * 2 ** 20;
  try {
    const text = `${stringifyJson(document)}\n`;
    // A character takes at most three bytes, so most states need no count.
    return text.length * 3 <= most || Buffer.byteLength(text) <= most ? text : undefined;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** On one line, as OpenTofu writes it. */
export function serializeState(state: State): string {
  const text = boundedText(stateToDocument(state));
  if (text === undefined) {
    const detail = `It would be over the limit of ${MAX_STATE_MIB} MiB. Destroy or remove its largest objects.`;
    throw failure('state-too-large', 'Failed to save state', detail);
  }
  if (!digests.has(state)) digests.set(state, hash('sha256', text));
  return text;
}

/** The SHA-256 of the text that the state was read from, or else would be written as. */
export function stateDigest(state: State): string {
  const known = digests.get(state);
  if (typeof known === 'string') return known;
  const digest = hash('sha256', known?.text ?? serializeState(state));
  digests.set(state, digest);
  return digest;
}

/** Whether two states would be written alike, but for lineage and serial. */
export function sameContent(a: State, b: State): boolean {
  if (a.objects.size !== b.objects.size) return false;
  const objectText = (object: StoredObject): string => stringifyJson(resourceToJson([object]));
  for (const [key, object] of a.objects) {
    const other = b.objects.get(key);
    if (other === undefined || (other !== object && objectText(other) !== objectText(object))) return false;
  }
  const restText = (state: State): string =>
    stringifyJson(stateToDocument({ ...state, lineage: '', serial: 0, objects: new Map() }));
  return restText(a) === restText(b);
}
