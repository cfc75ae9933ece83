// Python's values: an int is a bigint and a float is a number.
import { MAX_ITEMS, MAX_LENGTH } from '../limits.ts';

export type Dict = Map<Py, Py>;

/** What can be walked like a list, but is not one. */
export interface Series {
  readonly kind: 'tuple' | 'range' | 'dict_keys' | 'dict_values' | 'dict_items' | 'generator';
  readonly items: readonly Py[];
  /** How a range prints. */
  readonly text?: string;
}

export interface Undefined {
  readonly kind: 'undefined';
  readonly reason: string;
  /** Even printing it is an error. */
  readonly isStrict?: boolean;
}

export interface Arguments {
  readonly positional: readonly Py[];
  readonly named: ReadonlyMap<string, Py>;
}

/** A function, a macro, a loop, a namespace or an imported template. */
export interface Instance {
  readonly kind: 'function' | 'loop' | 'namespace' | 'module';
  readonly attributes?: Dict;
  attribute?(name: string): Py | undefined;
  readonly call?: (args: Arguments) => Py;
}

export type Py = null | boolean | bigint | number | string | Py[] | Dict | Series | Undefined | Instance;

/** A template's mistake. The interpreter adds the place. */
export class TemplateFault extends Error {}

export function fault(message: string): never {
  throw new TemplateFault(message);
}

export const isDict = (value: Py | undefined): value is Dict => value instanceof Map;
export const isNumeric = (value: Py): value is boolean | bigint | number =>
  typeof value === 'bigint' || typeof value === 'number' || typeof value === 'boolean';

export function typeName(value: Py): string {
  if (value === null) return 'None';
  if (typeof value === 'string') return 'str';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'number') return 'float';
  if (typeof value === 'boolean') return 'bool';
  if (Array.isArray(value)) return 'list';
  return isDict(value) ? 'dict' : value.kind;
}

export const isUndefined = (value: Py): value is Undefined => typeName(value) === 'undefined';
export const isSeries = (value: Py): value is Series => typeof value === 'object' && value !== null && 'items' in value;
export const tuple = (items: readonly Py[]): Series => ({ kind: 'tuple', items });
export const generator = (items: readonly Py[]): Series => ({ kind: 'generator', items });
export const missing = (reason: string): Undefined => ({ kind: 'undefined', reason });
export const callable = (call: (args: Arguments) => Py): Instance => ({ kind: 'function', call });

/** Most uses of an undefined value are an error, which says where the value came from. */
export function defined<T extends Py>(value: T): T {
  return isUndefined(value) ? fault(value.reason) : value;
}

export function wrongType(value: Py, wanted: string): never {
  return fault(`${wanted} is needed here, not ${typeName(defined(value))}`);
}

export function asString(value: Py): string {
  return typeof value === 'string' ? value : wrongType(value, 'a string');
}

export function asInteger(value: Py): number {
  return typeof value === 'bigint' || typeof value === 'boolean' ? Number(value) : wrongType(value, 'an integer');
}

export function asDict(value: Py): Dict {
  return isDict(value) ? value : wrongType(value, 'a dict');
}

export function asKey(value: Py): Py {
  return typeof value === 'object' && value !== null ? wrongType(value, 'a string, number or bool as a key') : value;
}

export function checkLength(length: number, of: 'characters' | 'items'): void {
  const limit = of === 'items' ? MAX_ITEMS : MAX_LENGTH;
  if (length > limit) fault(`the result is longer than the limit of ${limit} ${of}`);
}

/** A string that can be indexed by code point. */
export function characters(text: string): string | string[] {
  return /[\ud800-\udfff]/.test(text) ? Array.from(text) : text;
}

export function isIterable(value: Py): boolean {
  return typeof value === 'string' || Array.isArray(value) || isDict(value) || isSeries(value) || isUndefined(value);
}

export function itemsOf(value: Py): readonly Py[] {
  if (Array.isArray(value)) return value;
  if (typeof value === 'string') {
    checkLength(value.length, 'items');
    return Array.from(value);
  }
  if (isDict(value)) return [...value.keys()];
  if (isSeries(value)) return value.items;
  return isUndefined(value) ? [] : wrongType(value, 'something to loop over');
}

export function pairsOf(dict: Dict): Series[] {
  return Array.from(dict, tuple);
}

export function lengthOf(value: Py): number {
  if (typeof value === 'string') return characters(value).length;
  if (isDict(value)) return value.size;
  if (typeName(value) === 'generator') fault('this sequence has no length; pass it through |list first');
  return isIterable(value) ? itemsOf(value).length : wrongType(value, 'something with a length');
}

export function isTrue(value: Py): boolean {
  if (typeof value !== 'object' || value === null) return Boolean(value) || Number.isNaN(value);
  return !isIterable(value) || typeName(value) === 'generator' || lengthOf(value) > 0;
}

/** The arguments in the order of `names`, with undefined for those not given. A name that ends in ! is required. */
export function bind({ positional, named }: Arguments, names: readonly string[]): (Py | undefined)[] {
  if (positional.length > names.length) fault(`there are ${positional.length} arguments, for at most ${names.length}`);
  const values: (Py | undefined)[] = [...positional];
  for (const [name, value] of named) {
    const index = names.findIndex((candidate) => candidate === name || candidate === `${name}!`);
    if (index < positional.length) fault(`the argument ${name} is unknown, or given twice`);
    values[index] = value;
  }
  const absent = names.find((name, index) => name.endsWith('!') && values[index] === undefined);
  return absent ? fault(`the argument ${absent.slice(0, -1)} is missing`) : values;
}

/** A filter, test or method. */
export type Builtin<Self = Py> = (self: Self, args: Arguments) => Py;

/** `run` gives a default for each optional parameter. */
export function taking<Self = Py>(parameters: string, run: (self: Self, ...values: Py[]) => Py): Builtin<Self> {
  const names = parameters ? parameters.split(' ') : [];
  return (self, args) => run(self, ...(bind(args, names) as Py[]));
}

/** The entry of a table of built-ins, never one of Object's own. */
export function entryOf<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
