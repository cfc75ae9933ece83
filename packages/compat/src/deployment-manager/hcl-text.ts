// A deployment as HCL, with an import block for each object that exists.
import {
  Diagnostics,
  failure,
  format,
  isJsonObject,
  isName,
  parseJson,
  quote,
  stringifyJson,
} from '@clusterkit/hcl/internal';
import type { Json, Range } from '@clusterkit/hcl/internal';
import type { Deployment, DeploymentResource, Reference } from './deployment.ts';
import { selectPath } from './json-path.ts';
import { holdsSecret, isSecretMember, isSecretPath } from './live-values.ts';
import { labelOf, PROVIDER_SOURCE, RESOURCE_TYPE, runtimePolicyOf, typeProviderOf } from './lowering.ts';
import type { LoweringOptions } from './lowering.ts';
import { findReferences, referencesIn, wholeReference } from './references.ts';

interface TypedBody {
  readonly attributes: ReadonlyMap<string, unknown>;
  readonly blocks: readonly (readonly [type: string, body: TypedBody])[];
}

export interface ExistingObject {
  readonly id: string;
  /** The object as its API describes it. */
  readonly liveJson: string;
  /** The paths in that which its gcp_resource offers as `identifiers`. */
  readonly identifiers: readonly string[];
  /** A resource of Google's provider that holds every field, with all of its attributes once it is imported. */
  readonly typed?: {
    readonly type: string;
    readonly importId: string;
    readonly body: TypedBody;
    readonly attributes: Readonly<Record<string, unknown>>;
  };
}

const SIMPLE_PATH = /^[a-z]\w*(\.[a-z]\w*|\[\d+\])*$/i;
const SHORT_LIST = 80;

const keyText = (key: string): string => (isName(key) && !/^(for|null|true|false)$/.test(key) ? key : quote(key));
const block = (header: string, lines: readonly string[]): string =>
  lines.length === 0 ? `${header} {}` : `${header} {\n${lines.join('\n').trimStart()}\n}`;
const stepText = (key: string): string => (isName(key) ? `.${key}` : `[${quote(key)}]`);
/** Nothing may follow the end of a heredoc on its line. */
const beforeMore = (text: string): string => text.replace(/\nEOT$/, '$&\n');
const snakeCase = (name: string): string => name.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase();

/** A script reads better as it was written. */
function stringText(text: string): string {
  const fits = /^[\t\n -~]+\n$/.test(text) && text.split('\n').length > 2 && !/^\s*EOT\s*$/m.test(text);
  return fits ? `<<EOT\n${text.replace(/([$%])\{/g, '$1$1{')}EOT` : quote(text);
}

function dataText(data: unknown, leaf: (text: string) => string): string {
  if (typeof data === 'string') return leaf(data);
  if (Array.isArray(data)) {
    const items = data.map((item) => beforeMore(dataText(item, leaf)));
    const line = items.join(', ');
    return line.length < SHORT_LIST && !line.includes('\n') ? `[${line}]` : `[\n${items.join(',\n')},\n]`;
  }
  const json = data as Json;
  if (!isJsonObject(json)) return typeof data === 'bigint' ? `${data}` : stringifyJson(json);
  const members = Object.entries(json).map(([key, item]) => {
    const text = dataText(item, leaf);
    return `${keyText(key)} = ${isSecretMember(json, key) ? `sensitive(${beforeMore(text)})` : text}`;
  });
  return members.length === 0 ? '{}' : `{\n${members.join('\n')}\n}`;
}

/** The attributes that hold this string, as traversals. */
function placesOf(data: unknown, wanted: string, place: string = ''): string[] {
  if (typeof data !== 'object' || data === null) return data === wanted ? [place] : [];
  return Object.entries(data).flatMap(([key, item]) =>
    placesOf(item, wanted, place + (Array.isArray(data) ? `[${key}]` : stepText(key))),
  );
}

class Writer {
  readonly variables: Map<string, string> = new Map();
  readonly #objects: ReadonlyMap<string, ExistingObject>;
  readonly #resources: ReadonlyMap<string, DeploymentResource>;
  readonly #options: LoweringOptions;
  /** The resources that the block being written names in an expression. */
  #named: Set<string> = new Set();

  constructor({ resources }: Deployment, objects: ReadonlyMap<string, ExistingObject>, options: LoweringOptions) {
    this.#objects = objects;
    this.#resources = new Map(resources.map((resource) => [resource.name, resource]));
    this.#options = options;
  }

  #address(name: string): string {
    return `${this.#objects.get(name)?.typed?.type ?? RESOURCE_TYPE}.${labelOf(name)}`;
  }

  #value({ name, path }: Reference): Json | undefined {
    const object = this.#objects.get(name);
    return object && selectPath(parseJson(object.liveJson), path);
  }

  /** What follows the address, where an attribute has the value. */
  #attribute(reference: Reference): string | undefined {
    const { name, path } = reference;
    const object = this.#objects.get(name);
    const value = this.#value(reference);
    if (!object?.typed) return object?.identifiers.includes(path) ? `.identifiers${stepText(path)}` : undefined;
    const places = typeof value === 'string' ? placesOf(object.typed.attributes, value) : [];
    return places.find((place) => place.endsWith(`.${snakeCase(path.replace(/.*\./, ''))}`)) ?? places[0];
  }

  #reference(reference: Reference, range: Range): string {
    const { name, path } = reference;
    const object = this.#objects.get(name);
    if (object && path === 'privateKeyData') {
      this.variables.set(
        `${labelOf(name)}_key`,
        `Google gives the private key of ${name} only once. Take it from the deployment's output.`,
      );
      return `var.${labelOf(name)}_key`;
    }
    const attribute = this.#attribute(reference);
    // An action that is imported is not run again, so its answer is gone.
    const readable = !object?.typed && SIMPLE_PATH.test(path) && !(object && this.#resources.get(name)!.isAction);
    if (attribute !== undefined || readable) this.#named.add(name);
    if (attribute !== undefined) return this.#address(name) + attribute;
    const json = `${this.#address(name)}.live_json`;
    if (readable) return `jsondecode(${isSecretPath(path) ? json : `nonsensitive(${json})`}).${path}`;
    const value = this.#value(reference);
    if (value !== undefined) return dataText(value, quote);
    const detail = `$(ref.${name}.${path}) has no value yet, and no form in HCL. Apply the deployment first.`;
    throw failure('unconvertible-reference', 'Cannot convert a reference', detail, range);
  }

  template(text: string, range: Range): string {
    const whole = wholeReference(text);
    if (whole) return this.#reference(whole, range);
    const references = findReferences(text);
    if (references.length === 0) return stringText(text);
    const literal = (start: number, end?: number): string => quote(text.slice(start, end)).slice(1, -1);
    const parts = references.map((reference, at) => {
      const expression = this.#reference(reference, range);
      const isStructured = typeof (this.#value(reference) ?? '') === 'object';
      // A dollar sign just before an interpolation would escape it.
      const before = literal(references[at - 1]?.end ?? 0, reference.start).replace(/\$$/, () => '${"$"}');
      return `${before}\${${isStructured ? `jsonencode(${expression})` : expression}}`;
    });
    return `"${parts.join('')}${literal(references.at(-1)!.end)}"`;
  }

  #typedLines(body: TypedBody, leaf: (text: string) => string): string[] {
    return [
      ...Array.from(body.attributes, ([name, value]) => `${name} = ${dataText(value, name === 'name' ? quote : leaf)}`),
      ...body.blocks.map(([type, inner]) => `\n${block(type, this.#typedLines(inner, leaf))}`),
    ];
  }

  /** A value that came from a reference becomes one again. */
  #typedLeaf({ properties, range }: DeploymentResource): (text: string) => string {
    const references = new Map(Array.from(referencesIn(properties), ([each]) => [this.#value(each), each]));
    return (text) => (references.has(text) ? this.#reference(references.get(text)!, range) : stringText(text));
  }

  #typeProvider(resource: DeploymentResource): string | undefined {
    const name = typeProviderOf(resource);
    if (name === undefined) return undefined;
    if (this.#resources.has(name)) return `${this.#address(name)}.live_json`;
    return `jsonencode(${dataText(parseJson(this.#options.typeProviders!.get(name)!), quote)})`;
  }

  #apiLines(resource: DeploymentResource): string[] {
    const { name, type, properties, accessControl, range } = resource;
    const text = (json: Json | undefined): string | undefined =>
      json === undefined ? undefined : dataText(json, (leaf) => this.template(leaf, range));
    const attributes = {
      name: quote(name),
      type: quote(type),
      project: quote(this.#options.project),
      type_provider: this.#typeProvider(resource),
      runtime_policy: text(runtimePolicyOf(resource)),
      properties: text(properties),
      access_control: text(accessControl),
    };
    return Object.entries(attributes).flatMap(([key, value]) => (value === undefined ? [] : [`${key} = ${value}`]));
  }

  resource(resource: DeploymentResource): string[] {
    const { name, dependsOn, references } = resource;
    const object = this.#objects.get(name);
    const typed = object?.typed;
    this.#named = new Set();
    const lines = typed ? this.#typedLines(typed.body, this.#typedLeaf(resource)) : this.#apiLines(resource);
    const awaited = [...new Set([...dependsOn, ...references])].filter((other) => !this.#named.has(other));
    if (awaited.length > 0) lines.push(`\ndepends_on = [${awaited.map((other) => this.#address(other)).join(', ')}]`);
    const declared = block(`resource "${typed?.type ?? RESOURCE_TYPE}" "${labelOf(name)}"`, lines);
    if (!object) return [declared];
    return [declared, block('import', [`to = ${this.#address(name)}`, `id = ${quote(typed?.importId ?? object.id)}`])];
  }
}

/** `objects` has those that exist, by the names of their resources. */
export function deploymentHcl(
  deployment: Deployment,
  objects: ReadonlyMap<string, ExistingObject>,
  options: LoweringOptions,
): string {
  const writer = new Writer(deployment, objects, options);
  const resources = deployment.resources.flatMap((resource) => writer.resource(resource));
  const outputs = deployment.outputs.map(({ name, value, range }) => {
    const text = dataText(value, (leaf) => writer.template(leaf, range));
    return block(`output "${labelOf(name)}"`, [`value = ${text}`, ...(holdsSecret(value) ? ['sensitive = true'] : [])]);
  });
  const variables = Array.from(writer.variables, ([name, description]) =>
    block(`variable "${name}"`, [
      `description = ${quote(description)}`,
      'type = string',
      'sensitive = true',
      'default = null',
    ]),
  );
  const isTyped = deployment.resources.map(({ name }) => objects.get(name)?.typed !== undefined);
  const sources = [
    ...(isTyped.includes(true) ? ['google = { source = "hashicorp/google" }'] : []),
    ...(isTyped.includes(false) ? [`gcp = { source = "${PROVIDER_SOURCE}" }`] : []),
  ];
  const settings = block('terraform', [block('required_providers', sources)]);
  const google = isTyped.includes(true) ? [block('provider "google"', [`project = ${quote(options.project)}`])] : [];
  const text = `${[[settings], google, variables, resources, outputs].flat().join('\n\n')}\n`;
  const diagnostics = new Diagnostics();
  const formatted = format({ name: 'main.tf', text }, diagnostics);
  diagnostics.throwIfFailed();
  return formatted;
}
