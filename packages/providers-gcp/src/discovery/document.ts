import type { Api, Field, Method, Shape } from './model.ts';

type Node = Readonly<Record<string, unknown>>;

export class DiscoveryError extends Error {}

const MAX_DEPTH = 64;
// Many fields have no readOnly flag and say it only at the start of their description.
const OUTPUT_ONLY = /^(\[output only\]|output only\.)/i;
const INPUT_ONLY = /^(\[input only\]|input only\.)/i;

function node(value: unknown, where: string): Node {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value as Node;
  throw new DiscoveryError(`${where} must be an object`);
}

function text(value: unknown, where: string): string {
  if (typeof value === 'string') return value;
  throw new DiscoveryError(`${where} must be a string`);
}

function optionalText(value: unknown, where: string): string | undefined {
  return value === undefined ? undefined : text(value, where);
}

function members(value: unknown, where: string): [string, Node][] {
  return Object.entries(node(value ?? {}, where)).map(([name, member]) => [name, node(member, `${where}.${name}`)]);
}

function withoutUndefined<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, member]) => member !== undefined)) as T;
}

function readShape(source: Node, where: string, depth: number): Shape {
  if (depth > MAX_DEPTH) throw new DiscoveryError(`a schema is nested more than ${MAX_DEPTH} deep`);
  const child = (value: unknown, name: string): Field =>
    readField(node(value, `${where}.${name}`), `${where}.${name}`, depth + 1);
  if (source.$ref !== undefined) return { type: 'ref', schema: text(source.$ref, `${where}.$ref`) };
  switch (source.type) {
    case 'string':
      return {
        type: 'string',
        format: optionalText(source.format, `${where}.format`),
        enum: Array.isArray(source.enum) ? source.enum.map((value) => text(value, `${where}.enum`)) : undefined,
        pattern: optionalText(source.pattern, `${where}.pattern`),
      };
    case 'integer':
    case 'number':
    case 'boolean':
    case 'any':
      return { type: source.type };
    case 'array':
      return { type: 'array', items: child(source.items, 'items') };
    case 'object': {
      if (source.additionalProperties !== undefined) {
        return { type: 'map', items: child(source.additionalProperties, 'additionalProperties') };
      }
      const properties = members(source.properties, `${where}.properties`);
      return {
        type: 'object',
        fields: Object.fromEntries(properties.map(([name, value]) => [name, child(value, name)])),
      };
    }
    default:
      throw new DiscoveryError(`${where} has no known type`);
  }
}

function readField(source: Node, where: string, depth: number = 0): Field {
  const description = optionalText(source.description, `${where}.description`) ?? '';
  const shape = readShape(source, where, depth);
  return withoutUndefined<Field>({
    ...(source.repeated === true ? { type: 'array', items: withoutUndefined(shape) } : shape),
    outputOnly: source.readOnly === true || OUTPUT_ONLY.test(description) || undefined,
    inputOnly: INPUT_ONLY.test(description) || undefined,
    required: source.required === true || undefined,
    deprecated: source.deprecated === true || undefined,
    default: typeof source.default === 'string' ? source.default : undefined,
  });
}

function readMethod(source: Node, where: string): Method {
  const schemaName = (key: string): string | undefined =>
    optionalText(node(source[key] ?? {}, `${where}.${key}`).$ref, `${where}.${key}.$ref`);
  const path = text(source.path, `${where}.path`);
  const query = members(source.parameters, `${where}.parameters`)
    .filter(([, parameter]) => parameter.location === 'query')
    .map(([name, parameter]) => [name, readField(parameter, `${where}.parameters.${name}`)] as const);
  const protocols = new Map(
    members(node(source.mediaUpload ?? {}, `${where}.mediaUpload`).protocols, `${where}.protocols`),
  );
  return withoutUndefined({
    http: text(source.httpMethod, `${where}.httpMethod`),
    path,
    flatPath: path.includes('{+') ? optionalText(source.flatPath, `${where}.flatPath`) : undefined,
    query: query.length > 0 ? Object.fromEntries(query) : undefined,
    request: schemaName('request'),
    response: schemaName('response'),
    uploadPath: optionalText(protocols.get('simple')?.path, `${where}.protocols.simple.path`),
  });
}

function readMethods(root: Node, keep: (id: string) => boolean): Map<string, Method> {
  const methods = new Map<string, Method>();
  const collections: [prefix: string, source: Node][] = [['', root]];
  for (const [prefix, collection] of collections) {
    for (const [verb, source] of members(collection.methods, `${prefix}methods`)) {
      if (keep(prefix + verb)) methods.set(prefix + verb, readMethod(source, prefix + verb));
    }
    for (const [name, child] of members(collection.resources, `${prefix}resources`)) {
      collections.push([`${prefix}${name}.`, child]);
    }
  }
  return methods;
}

function addReferences(field: Field, names: Set<string>): void {
  if (field.type === 'ref') names.add(field.schema);
  else if (field.type === 'array' || field.type === 'map') addReferences(field.items, names);
  else if (field.type === 'object') for (const member of Object.values(field.fields)) addReferences(member, names);
}

/**
 * Reads a parsed discovery document, keeping the methods that `keep` accepts and the schemas that they reach.
 * Throws DiscoveryError, naming the place, when the document is malformed.
 */
export function readDiscovery(document: unknown, keep: (methodId: string) => boolean = () => true): Api {
  const root = node(document, 'a discovery document');
  const name = text(root.name, 'name');
  const methods = readMethods(root, keep);
  const sources = new Map(members(root.schemas, 'schemas'));
  const reached = new Set(
    [...methods.values()].flatMap((method) => [method.request ?? [], method.response ?? []].flat()),
  );
  const schemas: [string, Field][] = [];
  for (const schemaName of reached) {
    const source = sources.get(schemaName);
    if (!source) throw new DiscoveryError(`the schema ${schemaName} is used but not declared`);
    const schema = withoutUndefined(readShape(source, `schemas.${schemaName}`, 0));
    // A reference is followed in one step, so it cannot go round in a circle.
    if (schema.type === 'ref') throw new DiscoveryError(`the schema ${schemaName} is only a reference`);
    schemas.push([schemaName, schema]);
    addReferences(schema, reached);
  }
  return {
    name,
    version: text(root.version, 'version'),
    revision: optionalText(root.revision, 'revision') ?? '',
    rootUrl: text(root.rootUrl, 'rootUrl'),
    servicePath: optionalText(root.servicePath, 'servicePath') ?? '',
    query: members(root.parameters, 'parameters').map(([parameter]) => parameter),
    methods: Object.fromEntries(methods),
    schemas: Object.fromEntries(schemas.sort(([left], [right]) => (left < right ? -1 : 1))),
  };
}
