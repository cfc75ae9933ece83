import {
  boolValue,
  compareNumbers,
  DOUBLE_PRECISION,
  formatNumber,
  INT64_PRECISION,
  isInfinite,
  isInteger,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  parseJson,
  parseNumber,
  setValue,
  stringifyJson,
  stringValue,
  toBigInt,
  toDouble,
  tupleValue,
  typeFromJson,
  typeToJson,
  unknownValue,
  valueFromJson,
} from '@clusterkit/hcl/internal';
import type { Json, NumberBound, NumberValue, Numeric, Refinements, Type, Value } from '@clusterkit/hcl/internal';
import { decode, encode, ExtData } from '@msgpack/msgpack';
import type { Packed } from './messages.ts';

/** Extension types. */
const UNKNOWN = 0;
const REFINED_UNKNOWN = 12;

/** Go refuses refinements that take much room. */
const LONGEST_PREFIX = 64;

function textOf(bytes: Uint8Array, offset = 0, length = bytes.length): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset + offset, length).toString();
}

export function jsonOf(bytes: Uint8Array): Json {
  return parseJson(textOf(bytes));
}

function pack(tree: unknown): Uint8Array {
  return encode(tree, { useBigInt64: true, maxDepth: Infinity });
}

/** Strings stay bytes, and text keys get a dot in front, since the library refuses the key `__proto__`. */
function unpack(bytes: Uint8Array): unknown {
  const keyDecoder = {
    canBeCached: () => true,
    decode: (source: Uint8Array, offset: number, length: number) => `.${textOf(source, offset, length)}`,
  };
  return decode(bytes, { useBigInt64: true, rawStrings: true, keyDecoder });
}

function mismatch(): Error {
  return new Error('The provider sent a value that does not fit its own schema. This is a fault in the provider.');
}

function memberType(type: Type, key: string | number): Type {
  let member: Type | undefined;
  if (type.kind === 'object') member = type.attributes.get(String(key));
  else if (type.kind === 'tuple') member = type.elements[Number(key)];
  else if ('element' in type) member = type.element;
  if (!member) throw mismatch();
  return member;
}

/** An integer, a double or text: the first that holds the number exactly. */
function numberToWire(n: Numeric): bigint | number | string {
  const double = toDouble(n);
  if (isInfinite(n)) return double;
  if (isInteger(n)) return BigInt.asIntN(64, toBigInt(n)) === toBigInt(n) ? toBigInt(n) : formatNumber(n);
  return compareNumbers(numberValue(double).value, n) === 0 ? double : formatNumber(n);
}

function numberFromWire(wire: unknown): NumberValue {
  if (typeof wire === 'bigint') return numberValue(wire, INT64_PRECISION);
  if (typeof wire === 'number')
    return numberValue(wire, Number.isSafeInteger(wire) ? INT64_PRECISION : DOUBLE_PRECISION);
  const parsed = wire instanceof Uint8Array ? parseNumber(textOf(wire)) : undefined;
  if (parsed === undefined) throw mismatch();
  return numberValue(parsed);
}

/** Refinements are a map with the keys 1 to 6, which the library would write as text. */
function unknownToWire({ notNull, prefix, min, max, minLength, maxLength }: Refinements = {}): ExtData {
  const bound = (limit?: NumberBound): unknown => limit && [numberToWire(limit.value), limit.inclusive];
  const shortPrefix = prefix && prefix.length <= LONGEST_PREFIX ? prefix : undefined;
  const facts = [notNull ? false : undefined, shortPrefix, bound(min), bound(max), minLength, maxLength];
  const pairs = facts.flatMap((fact, index) => (fact === undefined ? [] : [pack(index + 1), pack(fact)]));
  if (pairs.length === 0) return new ExtData(UNKNOWN, Uint8Array.of(0));
  return new ExtData(REFINED_UNKNOWN, Buffer.concat([Uint8Array.of(0x80 + pairs.length / 2), ...pairs]));
}

function unknownFromWire({ type: extension, data }: ExtData, type: Type): Value {
  if (extension !== REFINED_UNKNOWN) return unknownValue(type);
  const facts = unpack(data as Uint8Array) as Readonly<Record<number, unknown>>;
  const bound = (pair: unknown): NumberBound | undefined =>
    Array.isArray(pair) ? { value: numberFromWire(pair[0]).value, inclusive: pair[1] === true } : undefined;
  const length = (count: unknown): number | undefined => (count === undefined ? undefined : Number(count));
  if (facts[1] === true) return nullValue(type);
  return unknownValue(type, {
    notNull: facts[1] === false || undefined,
    prefix: facts[2] instanceof Uint8Array ? textOf(facts[2]) : undefined,
    min: bound(facts[3]),
    max: bound(facts[4]),
    minLength: length(facts[5]),
    maxLength: length(facts[6]),
  });
}

function toWire(value: Value, type: Type): unknown {
  if (type.kind === 'dynamic' && value.type.kind !== 'dynamic') {
    return [Buffer.from(stringifyJson(typeToJson(value.type))), toWire(value, value.type)];
  }
  switch (value.kind) {
    case 'null':
      return null;
    case 'unknown':
      return unknownToWire(value.refinements);
    case 'number':
      return numberToWire(value.value);
    case 'string':
    case 'bool':
      return value.value;
    case 'list':
    case 'set':
    case 'tuple':
      return value.items.map((item, index) => toWire(item, memberType(type, index)));
    case 'map':
    case 'object':
      return Object.fromEntries(Array.from(value.entries, ([key, item]) => [key, toWire(item, memberType(type, key))]));
  }
}

function fromWire(wire: unknown, type: Type): Value {
  if (wire === null) return nullValue(type);
  if (wire instanceof ExtData) return unknownFromWire(wire, type);
  switch (type.kind) {
    case 'dynamic':
      if (!Array.isArray(wire) || !(wire[0] instanceof Uint8Array)) throw mismatch();
      return fromWire(wire[1], typeFromJson(jsonOf(wire[0])));
    case 'number':
      return numberFromWire(wire);
    case 'string':
      if (!(wire instanceof Uint8Array)) throw mismatch();
      return stringValue(textOf(wire));
    case 'bool':
      if (typeof wire !== 'boolean') throw mismatch();
      return boolValue(wire);
    case 'list':
    case 'set':
    case 'tuple': {
      if (!Array.isArray(wire) || (type.kind === 'tuple' && wire.length !== type.elements.length)) throw mismatch();
      const items = wire.map((item, index) => fromWire(item, memberType(type, index)));
      if (type.kind === 'tuple') return tupleValue(items);
      return (type.kind === 'set' ? setValue : listValue)(items[0]?.type ?? type.element, items);
    }
    case 'map':
    case 'object': {
      if (wire?.constructor !== Object) throw mismatch();
      const entries = Object.entries(wire).map(([dotted, item]): [string, Value] => {
        const key = dotted.slice(1);
        return [key, fromWire(item, memberType(type, key))];
      });
      if (type.kind !== 'object') return mapValue(entries[0]?.[1].type ?? type.element, entries);
      if (entries.length !== type.attributes.size) throw mismatch();
      return objectValue(entries);
    }
  }
}

/** `type` is what the schema says. Where that is dynamic, the value's own type travels with it. */
export function packValue(value: Value, type: Type): Packed {
  return { msgpack: pack(toWire(value, type)) };
}

export function unpackValue(packed: Packed | undefined, type: Type): Value {
  if (packed?.msgpack?.length) return fromWire(unpack(packed.msgpack), type);
  return packed?.json?.length ? valueFromJson(jsonOf(packed.json), type) : nullValue(type);
}
