import {
  compareKeys,
  compareStrings,
  describeType,
  dynamicType,
  listType,
  listValue,
  mapType,
  mapValue,
  objectType,
  objectValue,
  stringType,
  stringValue,
  tupleType,
  tupleValue,
  typesEqual,
  unknownValue,
  withMarks,
} from '../values/index.ts';
import type { Marks, Type, Value } from '../values/index.ts';
import { FunctionError } from './function.ts';
import { perValue } from './memo.ts';
import {
  anyParameter,
  convertArgument,
  define,
  elementTypeOf,
  entriesOf,
  itemsOf,
  marked,
  parameter,
  quoted,
  stringList,
  stringParameter,
  textOf,
  unsettled,
} from './signature.ts';
import type { FunctionGroup } from './signature.ts';

function requireMapping({ type }: Value, argument: number): void {
  if (type.kind === 'map' || type.kind === 'object') return;
  throw new FunctionError(`a map or object is required, not ${describeType(type)}`, argument);
}

function mappingLike(type: Type, entries: Map<string, Value>, marks: Marks): Value {
  return withMarks(type.kind === 'map' ? mapValue(type.element, entries) : objectValue(entries), marks);
}

function keysOf(mapping: Value): Value {
  requireMapping(mapping, 0);
  if (mapping.type.kind === 'object') {
    return tupleValue([...mapping.type.attributes.keys()].sort(compareStrings).map((key) => stringValue(key)));
  }
  return mapping.kind === 'unknown' ? unknownValue(listType(stringType)) : stringList([...entriesOf(mapping).keys()]);
}

function valuesOf(mapping: Value): Value {
  requireMapping(mapping, 0);
  const { type } = mapping;
  if (mapping.kind !== 'unknown') {
    const items = [...entriesOf(mapping).values()];
    return type.kind === 'map' ? listValue(type.element, items) : tupleValue(items);
  }
  if (type.kind !== 'object') return unknownValue(listType(elementTypeOf(type)));
  const sorted = [...type.attributes].sort(compareKeys);
  return unknownValue(tupleType(sorted.map(([, attribute]) => attribute)));
}

function missingKey(key: Value): FunctionError {
  return new FunctionError(`there is no key ${quoted(textOf(key))}; give a default as the third argument`, 1);
}

function mergeType(args: readonly Value[]): Type {
  for (const [position, arg] of args.entries()) {
    if (arg.type.kind === 'dynamic') return dynamicType;
    requireMapping(arg, position);
  }
  const first = args[0]?.type;
  if (first && args.every(({ type }) => typesEqual(type, first))) return first;
  // The type matters only when it is all that the caller gets.
  if (args.every(({ kind }) => kind !== 'unknown')) return dynamicType;

  const attributes = new Map<string, Type>();
  for (const arg of args) {
    const { type } = arg;
    if (arg.kind === 'null') continue;
    if (type.kind === 'object') for (const [key, attribute] of type.attributes) attributes.set(key, attribute);
    else if (arg.kind === 'map') for (const key of arg.entries.keys()) attributes.set(key, elementTypeOf(type));
    else return dynamicType;
  }
  return objectType(new Map([...attributes].sort(compareKeys)));
}

function zip<T>(keys: Value, values: readonly T[]): Map<string, T> {
  const names = itemsOf(keys);
  if (names.length !== values.length) {
    throw new FunctionError(`there are ${names.length} keys but ${values.length} values`);
  }
  return new Map(names.map((name, index) => [textOf(name), values[index]!]));
}

export function mappingFunctions(): FunctionGroup {
  const keys = perValue(keysOf);
  const values = perValue(valuesOf);
  return {
    keys: define({
      parameters: [anyParameter('inputMap', { allowUnknown: true, allowMarked: true })],
      returns: ([mapping]) => keys(mapping).type,
      call: ([mapping]) => withMarks(keys(mapping), mapping.marks),
    }),
    values: define({
      parameters: [anyParameter('mapping', marked)],
      returns: ([mapping]) => values(mapping).type,
      call: ([mapping]) => withMarks(values(mapping), mapping.marks),
    }),
    lookup: define({
      parameters: [anyParameter('inputMap', marked), stringParameter('key', marked)],
      variadic: anyParameter('default', { ...unsettled, ...marked }),
      notNull: false,
      returns([mapping, key, fallback, extra]) {
        if (extra) throw new FunctionError('at most one default is allowed', 3);
        requireMapping(mapping, 0);
        if (mapping.type.kind !== 'object') {
          if (fallback) convertArgument(fallback, elementTypeOf(mapping.type), 2);
          return elementTypeOf(mapping.type);
        }
        if (key.kind === 'unknown') return dynamicType;
        const type = mapping.type.attributes.get(textOf(key)) ?? fallback?.type;
        if (!type) throw missingKey(key);
        return type;
      },
      call([mapping, key, fallback], type) {
        const found = entriesOf(mapping).get(textOf(key)) ?? (fallback && convertArgument(fallback, type, 2));
        if (!found) throw missingKey(key);
        return withMarks(found, mapping.marks | key.marks);
      },
    }),
    merge: define({
      parameters: [],
      variadic: anyParameter('maps', { allowNull: true, allowDynamicType: true, allowMarked: true }),
      returns: mergeType,
      call(args, type) {
        const entries = new Map<string, Value>();
        let marks = 0;
        for (const [position, arg] of args.entries()) {
          if (arg.kind === 'null') continue;
          requireMapping(arg, position);
          marks |= arg.marks;
          for (const [key, value] of entriesOf(arg)) entries.set(key, value);
        }
        return mappingLike(type, entries, marks);
      },
    }),
    transpose: define({
      parameters: [parameter('values', mapType(listType(stringType)))],
      returns: mapType(listType(stringType)),
      call([mapping], type) {
        if (!mapping.whollyKnown) return unknownValue(type);
        const owners = new Map<string, string[]>();
        for (const [key, list] of entriesOf(mapping)) {
          for (const text of itemsOf(list).map(textOf)) {
            const names = owners.get(text);
            if (names) names.push(key);
            else owners.set(text, [key]);
          }
        }
        return mappingLike(type, new Map(Array.from(owners, ([text, names]) => [text, stringList(names)])), 0);
      },
    }),
    zipmap: define({
      parameters: [parameter('keys', listType(stringType), marked), anyParameter('values', marked)],
      returns([names, list]) {
        if (list.type.kind === 'list') return mapType(list.type.element);
        if (list.type.kind !== 'tuple') throw new FunctionError('a list or tuple is required', 1);
        if (!names.whollyKnown || list.kind !== 'unknown') return dynamicType;
        return objectType(new Map([...zip(names, list.type.elements)].sort(compareKeys)));
      },
      call([names, list], type) {
        if (!names.whollyKnown) return withMarks(unknownValue(type), names.marks | list.marks);
        return mappingLike(type, zip(names, itemsOf(list)), names.deepMarks | list.marks);
      },
    }),
  };
}
