// The `resources` of state format 4. The journal and saved plans store objects in the same way.
import {
  compareStrings,
  dynamicType,
  valueFromJson,
  valueToJson,
  type Json,
  type JsonObject,
  type Path,
  type PathStep,
} from '@clusterkit/hcl/internal';
import { parseSelector } from '../address-syntax.ts';
import {
  compareKeys,
  instanceAddress,
  keyText,
  moduleText,
  type InstanceAddress,
  type InstanceKey,
  type ModuleStep,
  type ResourceName,
} from '../address.ts';
import {
  countIn,
  definedFields,
  flagIn,
  foreignFields,
  listIn,
  objectIn,
  optionalStringIn,
  ShapeError,
  stringIn,
  stringsIn,
  unlessEmpty,
  withForeign,
} from './fields.ts';
import type { StoredObject } from './state.ts';

// `each` is a relic that no reader uses, and it would be wrong after a move.
const RESOURCE_FIELDS = new Set(['module', 'mode', 'type', 'name', 'each', 'provider', 'instances']);
const INSTANCE_FIELDS = new Set([
  'index_key',
  'status',
  'deposed',
  'provider',
  'schema_version',
  'attributes',
  'attributes_flat',
  'sensitive_attributes',
  'private',
  'dependencies',
  'create_before_destroy',
]);
const KEYED_PROVIDER = /^(.*?provider\["[^"]*"\](?:\.[^.[]+)?)(\[.*\])$/s;

/** An object that only its provider could convert. */
export class FlatmapError extends Error {
  override readonly name: string = 'FlatmapError';
}

export function objectsFromJson(resources: readonly Json[]): StoredObject[] {
  const modules = new Map<string, readonly ModuleStep[]>([['', []]]);
  const objects: StoredObject[] = [];
  for (const item of resources) {
    const resource = objectIn(item, 'resources');
    const path = optionalStringIn(resource.module, 'module') ?? '';
    const module = modules.get(path) ?? parseModule(path);
    modules.set(path, module);
    const name = resourceNameOf(resource);
    const provider = optionalStringIn(resource.provider, 'provider');
    const foreign = foreignFields(resource, RESOURCE_FIELDS);
    for (const entry of listIn(resource.instances, 'instances')) {
      const instance = objectIn(entry, 'instances');
      const address = instanceAddress(module, name, keyIn(instance.index_key, 'index_key'));
      try {
        objects.push(objectFromJson(instance, address, provider, foreign));
      } catch (error) {
        throw error instanceof ShapeError ? new ShapeError(`in ${address.text}, ${error.message}`) : error;
      }
    }
  }
  return objects;
}

function parseModule(text: string): readonly ModuleStep[] {
  const { module, resource } = parseSelector(text);
  if (resource !== undefined) throw new ShapeError(`${text} is not the address of a module`);
  return module;
}

function resourceNameOf({ mode, type, name }: JsonObject): ResourceName {
  if (mode !== 'managed' && mode !== 'data') throw new ShapeError('"mode" must be "managed" or "data"');
  return { mode, type: stringIn(type, 'type'), name: stringIn(name, 'name') };
}

export function keyIn(json: Json | undefined, name: string): InstanceKey {
  if (json === undefined || json === null) return undefined;
  return typeof json === 'string' ? json : countIn(json, name);
}

function objectFromJson(
  instance: JsonObject,
  address: InstanceAddress,
  resourceProvider: string | undefined,
  resourceForeign: JsonObject | undefined,
): StoredObject {
  if (instance.attributes === undefined && (instance.attributes_flat ?? null) !== null) {
    throw new FlatmapError(address.text);
  }
  const status = optionalStringIn(instance.status, 'status');
  if (status !== undefined && status !== 'tainted') throw new ShapeError('"status" must be "tainted" or absent');
  const ownProvider = optionalStringIn(instance.provider, 'provider');
  const keyed = ownProvider === undefined ? null : KEYED_PROVIDER.exec(ownProvider);
  const foreign = foreignFields(instance, INSTANCE_FIELDS);
  return {
    address,
    deposed: optionalStringIn(instance.deposed, 'deposed'),
    provider: stringIn(keyed?.[1] ?? ownProvider ?? resourceProvider, 'provider'),
    providerKey: keyed === null ? undefined : parseSelector(`provider.instance${keyed[2]}`).key,
    schemaVersion: countIn(instance.schema_version, 'schema_version'),
    attributes: instance.attributes === undefined ? {} : instance.attributes,
    sensitivePaths: listIn(instance.sensitive_attributes, 'sensitive_attributes').map(pathFromJson),
    private: optionalStringIn(instance.private, 'private'),
    tainted: status !== undefined,
    dependencies: stringsIn(instance.dependencies, 'dependencies'),
    createBeforeDestroy: flagIn(instance.create_before_destroy, 'create_before_destroy'),
    foreign: (foreign ?? resourceForeign) && { instance: foreign, resource: resourceForeign },
  };
}

function pathFromJson(json: Json): Path {
  return listIn(json, 'sensitive_attributes').map((item): PathStep => {
    const { type, value = null } = objectIn(item, 'sensitive_attributes');
    if (type === 'get_attr') return { kind: 'attribute', name: stringIn(value, 'get_attr') };
    if (type === 'index') return { kind: 'index', key: valueFromJson(value, dynamicType) };
    throw new ShapeError('each step in "sensitive_attributes" must be of type "get_attr" or "index"');
  });
}

function pathToJson(path: Path): Json {
  return path.map((step) =>
    step.kind === 'attribute'
      ? { type: 'get_attr', value: step.name }
      : { type: 'index', value: valueToJson(step.key, dynamicType) },
  );
}

interface ResourceEntry {
  readonly module: string;
  readonly name: ResourceName;
  readonly objects: [StoredObject, ...StoredObject[]];
}

/** Groups objects into resources, in the order that OpenTofu writes them. */
export function objectsToJson(objects: Iterable<StoredObject>): Json[] {
  const resources = new Map<string, ResourceEntry>();
  for (const object of objects) {
    const { address } = object;
    const module = moduleText(address.module);
    const key = `${module} ${address.mode} ${address.type} ${address.name}`;
    const entry = resources.get(key);
    if (entry === undefined) resources.set(key, { module, name: address, objects: [object] });
    else entry.objects.push(object);
  }
  return [...resources.values()].sort(compareResources).map((entry) => {
    entry.objects.sort(compareInstances);
    return resourceToJson(entry.objects);
  });
}

function compareResources(a: ResourceEntry, b: ResourceEntry): number {
  return (
    compareStrings(a.module, b.module) ||
    compareStrings(a.name.mode, b.name.mode) ||
    compareStrings(a.name.type, b.name.type) ||
    compareStrings(a.name.name, b.name.name)
  );
}

function compareInstances(a: StoredObject, b: StoredObject): number {
  return compareKeys(a.address.key, b.address.key) || compareStrings(a.deposed ?? '', b.deposed ?? '');
}

/** `objects` are those of one resource. */
export function resourceToJson(objects: readonly [StoredObject, ...StoredObject[]]): JsonObject {
  // The format allows one provider configuration for a resource, and a deposed object may still name an earlier one.
  const { address, provider } = objects.find(({ deposed }) => deposed === undefined) ?? objects[0];
  const keyed = objects.some(({ providerKey }) => providerKey !== undefined);
  const fields = definedFields({
    module: moduleText(address.module) || undefined,
    mode: address.mode,
    type: address.type,
    name: address.name,
    provider: keyed ? undefined : provider,
    instances: objects.map((object) =>
      instanceToJson(object, keyed ? provider + keyText(object.providerKey) : undefined),
    ),
  });
  return withForeign(fields, objects.find(({ foreign }) => foreign?.resource !== undefined)?.foreign?.resource);
}

function instanceToJson(object: StoredObject, provider: string | undefined): JsonObject {
  const fields = definedFields({
    index_key: object.address.key,
    status: object.tainted ? 'tainted' : undefined,
    deposed: object.deposed,
    provider,
    schema_version: object.schemaVersion,
    attributes: object.attributes,
    sensitive_attributes: object.sensitivePaths.map(pathToJson),
    private: object.private || undefined,
    dependencies: unlessEmpty(object.dependencies),
    create_before_destroy: object.createBeforeDestroy || undefined,
  });
  return withForeign(fields, object.foreign?.instance);
}
