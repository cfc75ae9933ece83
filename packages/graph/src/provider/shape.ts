import {
  boolType,
  boolValue,
  compareStrings,
  dynamicType,
  isInteger,
  listType,
  listValue,
  mapType,
  mapValue,
  nullValue,
  numberType,
  numberValue,
  objectType,
  objectValue,
  setType,
  setValue,
  stringType,
  stringValue,
  toBigInt,
  toDouble,
  type BoolValue,
  type MappingValue,
  type NumberValue,
  type Path,
  type SequenceValue,
  type StringValue,
  type Type,
  type Value,
} from '@clusterkit/hcl/internal';
import type { BlockSchema } from './schema.ts';

/** Takes the end of a sentence about the value at `path`, such as "must be a whole number". */
export type Refuse = (path: Path, requirement: string, unimplemented?: boolean) => void;

/** A type of the language, with the JavaScript form that a provider's code sees. */
export interface Shape<T> {
  readonly type: Type;
  readonly nullable?: boolean;
  /** For an object whose attributes have flags of their own. */
  readonly block?: BlockSchema;
  /** `value` is known and not null. */
  decode(value: Value): T;
  encode(native: T): Value;
  /** Refuses what `T` cannot hold. `value` is known and not null, but may hold unknowns. */
  inspect?(value: Value, path: Path, refuse: Refuse): void;
}

export type Native<S> = S extends Shape<infer T> ? T : never;

/** Null stands for a null or an unknown. In a dynamic position, a null with a type stays a `Value` and so keeps it. */
export function decode<T>(shape: Shape<T>, value: Value): T | null {
  if (value.kind === 'unknown') return null;
  if (value.kind === 'null' && (shape.type.kind !== 'dynamic' || value.type.kind === 'dynamic')) return null;
  return shape.decode(value);
}

export function encode<T>(shape: Shape<T>, native: T | null | undefined): Value {
  return native === null || native === undefined ? nullValue(shape.type) : shape.encode(native);
}

export function inspect(shape: Shape<unknown>, value: Value, path: Path, refuse: Refuse): void {
  if (value.kind === 'null') {
    if (!shape.nullable) refuse(path, 'must not be null');
  } else if (value.kind !== 'unknown') {
    shape.inspect?.(value, path, refuse);
  }
}

function inspectInteger(bits: bigint): Shape<unknown>['inspect'] {
  return (value, path, refuse) => {
    const number = (value as NumberValue).value;
    if (!isInteger(number)) return refuse(path, 'must be a whole number');
    const limit = 1n << bits;
    const whole = toBigInt(number);
    if (whole < -limit || whole >= limit) refuse(path, `must be between ${-limit} and ${limit - 1n}`);
  };
}

function sequence<T>(type: Type, element: Shape<T>, build: (type: Type, items: Value[]) => Value): Shape<readonly T[]> {
  return {
    type,
    decode: (value) => (value as SequenceValue).items.map((item) => decode(element, item) as T),
    encode: (items) =>
      build(
        element.type,
        items.map((item) => encode(element, item)),
      ),
    inspect(value, path, refuse): void {
      for (const [index, item] of (value as SequenceValue).items.entries()) {
        const key = type.kind === 'set' ? item : numberValue(index);
        inspect(element, item, [...path, { kind: 'index', key }], refuse);
      }
    },
  };
}

function map<T>(element: Shape<T>): Shape<ReadonlyMap<string, T>> {
  return {
    type: mapType(element.type),
    decode: (value) =>
      new Map(Array.from((value as MappingValue).entries, ([key, item]) => [key, decode(element, item) as T])),
    encode: (entries) =>
      mapValue(
        element.type,
        Array.from(entries, ([key, item]): [string, Value] => [key, encode(element, item)]),
      ),
    inspect(value, path, refuse): void {
      for (const [key, item] of (value as MappingValue).entries) {
        inspect(element, item, [...path, { kind: 'index', key: stringValue(key) }], refuse);
      }
    },
  };
}

function object<const Shapes extends Readonly<Record<string, Shape<unknown>>>>(
  shapes: Shapes,
): Shape<{ readonly [Name in keyof Shapes]: Native<Shapes[Name]> }> {
  const members = Object.entries(shapes).sort(([a], [b]) => compareStrings(a, b));
  return {
    type: objectType(new Map(members.map(([name, member]) => [name, member.type]))),
    decode(value) {
      const native: Record<string, unknown> = {};
      for (const [name, member] of members) native[name] = decode(member, attributeOf(value, name));
      return native as { [Name in keyof Shapes]: Native<Shapes[Name]> };
    },
    encode: (native) =>
      objectValue(members.map(([name, member]): [string, Value] => [name, encode(member, native[name])])),
    inspect(value, path, refuse): void {
      for (const [name, member] of members) {
        inspect(member, attributeOf(value, name), [...path, { kind: 'attribute', name }], refuse);
      }
    },
  };
}

/** An attribute that the schema guarantees. */
export function attributeOf(value: Value, name: string): Value {
  return (value as MappingValue).entries.get(name)!;
}

const string: Shape<string> = {
  type: stringType,
  decode: (value) => (value as StringValue).value,
  encode: stringValue,
};
const bool: Shape<boolean> = { type: boolType, decode: (value) => (value as BoolValue).value, encode: boolValue };
const number: Shape<number> = {
  type: numberType,
  decode: (value) => toDouble((value as NumberValue).value),
  encode: numberValue,
};
const integer: Shape<number> = { ...number, inspect: inspectInteger(53n) };
const int64: Shape<bigint> = {
  type: numberType,
  decode: (value) => toBigInt((value as NumberValue).value),
  encode: numberValue,
  inspect: inspectInteger(63n),
};
const any: Shape<Value> = { type: dynamicType, nullable: true, decode: (value) => value, encode: (value) => value };

export const shape = {
  string,
  bool,
  number,
  integer,
  int64,
  /** Any type. The provider's code gets the `Value` itself. */
  any,
  list: <T>(element: Shape<T>): Shape<readonly T[]> => sequence(listType(element.type), element, listValue),
  set: <T>(element: Shape<T>): Shape<readonly T[]> => sequence(setType(element.type), element, setValue),
  map,
  object,
  /** For elements of a collection or an object, which otherwise must not be null. */
  nullable: <T>(inner: Shape<T>): Shape<T | null> => ({ ...(inner as Shape<T | null>), nullable: true }),
  /** Adds a requirement on known values: `check` returns the end of a sentence, such as "must be positive". */
  checked: <T>(inner: Shape<T>, check: (value: T) => string | undefined): Shape<T> => ({
    ...inner,
    inspect(value, path, refuse): void {
      let sound = true;
      inner.inspect?.(value, path, (innerPath, requirement) => {
        sound = false;
        refuse(innerPath, requirement);
      });
      const requirement = sound && value.whollyKnown ? check(inner.decode(value)) : undefined;
      if (requirement !== undefined) refuse(path, requirement);
    },
  }),
  /** An argument of the real provider that a stand-in takes only while it is off or empty. */
  unimplemented: <T>(inner: Shape<T>, remedy: string): Shape<T> => ({
    ...inner,
    inspect(value, path, refuse): void {
      if (value.whollyKnown && inner.decode(value))
        refuse(path, `is not supported by the built-in provider. ${remedy}`, true);
    },
  }),
  oneOf: <const T extends string>(choices: readonly T[]): Shape<T> =>
    shape.checked(string, (text) =>
      choices.includes(text as T) ? undefined : `must be one of ${choices.map((choice) => `"${choice}"`).join(', ')}`,
    ) as Shape<T>,
  /** A whole number within inclusive bounds. */
  range: (min: number, max: number = Infinity): Shape<number> =>
    shape.checked(integer, (value) => {
      if (value < min) return `must be at least ${min}`;
      return value > max ? `must be at most ${max}` : undefined;
    }),
};
