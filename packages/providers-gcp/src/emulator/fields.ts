import { hash } from 'node:crypto';
import { setProperty } from '@clusterkit/hcl/internal';

/** A JSON object of an API. */
export type Fields = Record<string, unknown>;

/** A generated type as the server sees it: output-only fields can be set. */
export type Writable<T> = T extends object ? { -readonly [Key in keyof T]: Writable<T[Key]> } : T;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A JSON merge patch: objects merge, lists replace, and null removes. */
export function merged<T extends Fields>(base: T, patch: Fields): T {
  const result = new Map<string, unknown>(Object.entries(base));
  for (const [name, value] of Object.entries(patch)) {
    const old = result.get(name);
    if (value === null) result.delete(name);
    else if (value !== undefined) result.set(name, isFields(value) ? merged(isFields(old) ? old : {}, value) : value);
  }
  return Object.fromEntries(result) as T;
}

/** Fills in, at any depth, what `object` leaves unset. */
export function fillDefaults<T extends Fields>(object: T, defaults: NoInfer<T>): T {
  const target: Fields = object;
  for (const [name, value] of Object.entries(defaults)) {
    const given = target[name];
    if (isFields(given) && isFields(value)) fillDefaults(given, value);
    else target[name] ??= typeof value === 'object' ? structuredClone(value) : value;
  }
  return object;
}

/** A copy without nulls and empty lists, which Google's APIs never send. */
export function pruned<T>(value: T): T {
  if (Array.isArray(value)) return value.map(pruned) as T;
  if (!isFields(value)) return value;
  const copy: Fields = {};
  for (const name of Object.keys(value)) {
    const member = value[name];
    if (member === null || member === undefined || (Array.isArray(member) && member.length === 0)) continue;
    setProperty<unknown>(copy, name, pruned(member));
  }
  return copy as T;
}

export function valueAt(object: unknown, path: readonly string[]): unknown {
  return path.reduce((at, step) => (isFields(at) && Object.hasOwn(at, step) ? at[step] : undefined), object);
}

/** Puts `value` in place of whatever is at the path. */
export function replaced<T extends Fields>(object: T, path: readonly string[], value: unknown): T {
  const patch = (leaf: unknown): Fields => path.reduceRight((inner, step) => ({ [step]: inner }), leaf) as Fields;
  return merged(merged(object, patch(null)), patch(value));
}

function digest(value: unknown): Buffer {
  return hash('sha256', JSON.stringify(value ?? null), 'buffer');
}

export function fingerprintOf(value: unknown): string {
  return digest(value).toString('base64', 0, 8);
}

export function hexOf(value: unknown, length: number): string {
  return digest(value).toString('hex').slice(0, length);
}

/** Decimal digits that depend only on `value`, and do not start with zero. */
export function digitsOf(value: unknown, length: number): string {
  return `1${BigInt(`0x${hexOf(value, 32)}`)
    .toString()
    .padStart(length, '0')
    .slice(1 - length)}`;
}
