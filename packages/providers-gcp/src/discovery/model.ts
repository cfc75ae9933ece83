/** What a discovery document says of one API, without its prose. Plain data, so that it can be stored as JSON. */
export interface Api {
  readonly name: string;
  readonly version: string;
  readonly revision: string;
  /** Such as `https://compute.googleapis.com/`. A request goes to rootUrl + servicePath + the method's path. */
  readonly rootUrl: string;
  readonly servicePath: string;
  /** Query parameters that every method takes. */
  readonly query: readonly string[];
  /** By collection and verb, such as `firewalls.insert` or `projects.locations.clusters.create`. */
  readonly methods: Readonly<Record<string, Method>>;
  readonly schemas: Readonly<Record<string, Field>>;
}

export interface Method {
  readonly http: string;
  /** A template in which `{name}` is one segment and `{+name}` may hold slashes. */
  readonly path: string;
  /** The path with each `{+name}` spelt out in single segments. */
  readonly flatPath?: string;
  readonly query?: Readonly<Record<string, Field>>;
  /** The names of the schemas of the two bodies. */
  readonly request?: string;
  readonly response?: string;
  /** Where media is sent, from the root of the host. */
  readonly uploadPath?: string;
}

export type Field = Shape & {
  readonly outputOnly?: true;
  readonly inputOnly?: true;
  readonly required?: true;
  readonly deprecated?: true;
  readonly default?: string;
};

export type Shape =
  | { readonly type: 'string'; readonly format?: string; readonly enum?: readonly string[]; readonly pattern?: string }
  | { readonly type: 'integer' | 'number' | 'boolean' | 'any' }
  | { readonly type: 'array' | 'map'; readonly items: Field }
  | { readonly type: 'object'; readonly fields: Readonly<Record<string, Field>> }
  | { readonly type: 'ref'; readonly schema: string };

function own<T>(table: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}

export function methodOf(api: Api, id: string): Method | undefined {
  return own(api.methods, id);
}

/** The shape of a schema, or of a field with its reference followed. A schema that is not listed may be anything. */
export function shapeOf(api: Api, from: string | Field): Shape {
  if (typeof from === 'string') return own(api.schemas, from) ?? { type: 'any' };
  return from.type === 'ref' ? shapeOf(api, from.schema) : from;
}

export function fieldOf(api: Api, parent: string | Field, name: string): Field | undefined {
  const shape = shapeOf(api, parent);
  if (shape.type === 'map') return shape.items;
  return shape.type === 'object' ? own(shape.fields, name) : undefined;
}

/** How the APIs' JSON spells a name that schemas and update masks write with underscores. */
export function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

const PLACEHOLDER = /\{(\+?)([^}]+)\}/g;

export function pathParameters(template: string): string[] {
  return Array.from(template.matchAll(PLACEHOLDER), (match) => match[2]!);
}

/** Fills in a path template. A value stays text: only `{+name}` lets its slashes through. */
export function expandPath(template: string, valueOf: (parameter: string) => string): string {
  return template.replace(PLACEHOLDER, (_, reserved: string, parameter: string) => {
    const value = valueOf(parameter);
    return (reserved ? value.split('/') : [value]).map(encodeURIComponent).join('/');
  });
}
