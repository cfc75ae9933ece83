// A gcp_resource as plans and state hold it.
import type { AttributeSchema, ResourceSchema } from '@clusterkit/graph/provider';
import { dynamicType, listType, mapType, mapValue, objectValue, stringType, stringValue } from '@clusterkit/hcl';
import type { Value } from '@clusterkit/hcl';
import { dig, isApiObject, parseObject, textAt, type ApiObject } from '../client/request.ts';
import { stringsOf, toData } from '../model/data.ts';
import { mapMembers, objectOr } from './comparison.ts';
import type { Progress } from './creation.ts';
import type { Found, Grant, Spec } from './driver.ts';
import { grantsIn } from './policy.ts';

export const RESOURCE_TYPE = 'gcp_resource';

export const schema: ResourceSchema = {
  version: 0,
  block: {
    blocks: new Map(),
    attributes: new Map<string, AttributeSchema>([
      ['name', { type: stringType, required: true }],
      ['type', { type: stringType, required: true }],
      ['project', { type: stringType, required: true }],
      ['properties', { type: dynamicType, optional: true }],
      ['access_control', { type: dynamicType, optional: true }],
      // Makes it an action.
      ['runtime_policy', { type: listType(stringType), optional: true }],
      // The live_json of the type provider that `type` names.
      ['type_provider', { type: stringType, optional: true, sensitive: true }],
      ['id', { type: stringType, computed: true }],
      ['identifiers', { type: mapType(stringType), computed: true }],
      ['live_json', { type: stringType, computed: true, sensitive: true }],
    ]),
  },
};

/** Fields that an update leaves as they are, so that what refers to them need not wait for it. */
const IDENTIFIERS = 'name selfLink email address IPAddress instanceGroup endpoint masterAuth.clusterCaCertificate';

/** What only the provider reads. */
interface Notes extends Progress {
  /** When the deployment was first applied, in seconds since 1970. */
  readonly since?: number;
  /** The object exists, but its creation failed. */
  readonly failed?: boolean;
}

export const encodeNotes = (notes: Notes): string => Buffer.from(JSON.stringify(notes)).toString('base64');
export const decodeNotes = (bytes: string = ''): Notes => parseObject(Buffer.from(bytes, 'base64').toString()) ?? {};

/** The APIs write integers that a double cannot hold as strings. */
function withoutBigInts(data: unknown): unknown {
  if (Array.isArray(data)) return data.map(withoutBigInts);
  if (isApiObject(data)) return mapMembers(data, withoutBigInts);
  return typeof data === 'bigint' ? `${data}` : data;
}

export function attributeOf(value: Value, name: string): Value {
  return (value as Value & { kind: 'object' }).entries.get(name)!;
}

export function dataOf(value: Value, name: string): unknown {
  return withoutBigInts(toData(attributeOf(value, name)));
}

export function withAttributes(value: Value, changes: Readonly<Record<string, Value>>): Value {
  return objectValue(
    Array.from(schema.block.attributes.keys(), (name) => [name, changes[name] ?? attributeOf(value, name)]),
  );
}

/** Undefined while too little is known to pick a driver. */
export function specOf(value: Value): Spec | undefined {
  const whole = ['name', 'type', 'project', 'runtime_policy', 'type_provider'];
  if (
    attributeOf(value, 'properties').kind === 'unknown' ||
    !whole.every((name) => attributeOf(value, name).whollyKnown)
  )
    return undefined;
  const [name, type, project, runsOn, provider] = whole.map((each) => dataOf(value, each));
  const properties = dataOf(value, 'properties') ?? {};
  if (!isApiObject(properties)) throw new Error('The properties must be an object.');
  return {
    name: name as string,
    type: type as string,
    project: project as string,
    properties,
    runsOn: runsOn === null ? undefined : stringsOf(runsOn),
    typeProvider: provider === null ? undefined : objectOr(parseObject(provider as string)),
  };
}

export function grantsOf(value: Value): Grant[] {
  return grantsIn(dig(dataOf(value, 'access_control'), 'gcpIamPolicy'));
}

export function foundIn(value: Value): Found {
  return { id: dataOf(value, 'id') as string, live: parseObject(dataOf(value, 'live_json') as string) ?? {} };
}

function identifiersOf(live: ApiObject): Value {
  const present = IDENTIFIERS.split(' ').filter((path) => typeof dig(live, path) === 'string');
  return mapValue(
    stringType,
    present.map((path) => [path, stringValue(textAt(live, path))]),
  );
}

export function withFound(value: Value, { id, live }: Found): Value {
  const found = { id: stringValue(id), identifiers: identifiersOf(live), live_json: stringValue(JSON.stringify(live)) };
  return withAttributes(value, found);
}
