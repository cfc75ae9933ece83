import type { Service } from './endpoints.ts';

export type ApiObject = Readonly<Record<string, unknown>>;
export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

export interface Limits {
  readonly signal?: AbortSignal;
  /** When to stop retrying and polling, on the client's clock. 20 minutes from the call by default. */
  readonly deadline?: number;
}

export interface ApiRequest extends Limits {
  /** A known service, or the base URL of any other. The token is sent there. */
  readonly service: Service | { readonly url: string };
  /** For a service whose host name holds a location. */
  readonly location?: string;
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Relative to the base URL, and already escaped. */
  readonly path: string;
  readonly query?: Query;
  readonly headers?: Readonly<Record<string, string>>;
  /** Bytes go as they are, and anything else as JSON. */
  readonly body?: ApiObject | Uint8Array;
  /** Whether sending it twice does no harm. By default true for GET, PUT, and anything with a `requestId`. */
  readonly repeatable?: boolean;
}

export interface ApiResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: Buffer;
}

export function isApiObject(value: unknown): value is ApiObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The objects in a list that the API may leave out. */
export function objectsIn(list: unknown): ApiObject[] {
  return Array.isArray(list) ? list.filter(isApiObject) : [];
}

/** What lies at a dotted path, such as `routingConfig.routingMode` or `disks.0`. The empty path is the root. */
export function dig(root: unknown, path: string): unknown {
  if (path === '') return root;
  let value = root;
  // Most paths are one name, and splitting is what takes the time.
  for (const name of path.includes('.') ? path.split('.') : [path]) {
    if (typeof value !== 'object' || value === null) return undefined;
    value = (value as ApiObject)[name];
  }
  return value;
}

/** The string or number at a dotted path as text, or else ''. */
export function textAt(root: unknown, path: string): string {
  const value = dig(root, path);
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

/** Undefined unless the text is a JSON object. */
export function parseObject(text: string): ApiObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isApiObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
