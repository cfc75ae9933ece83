import {
  boolType,
  boolValue,
  dynamicType,
  listType,
  listValue,
  numberType,
  countValue,
  unify,
  unknownValue,
} from '../values/index.ts';
import type { Type, Value } from '../values/index.ts';
import { FunctionError } from './function.ts';
import { perValue } from './memo.ts';
import {
  anyParameter,
  convertArgument,
  define,
  elementTypeOf,
  isSequenceType,
  itemsOf,
  parameter,
  unsettled,
} from './signature.ts';
import type { FunctionGroup } from './signature.ts';
import { areEqual, ValueIndex } from './value-index.ts';

/** Below this length a scan is cheaper than an index. */
const INDEXED_LENGTH = 16;

const isTrue = (value: Value): boolean => value.kind === 'bool' && value.value;

function keyType(keys: Value, searched: Value): Type {
  const type = unify([keys.type, searched.type]);
  if (!type) throw new FunctionError('the keys and the search set must have the same type');
  return type;
}

function matchKeys(values: Value, keys: Value, searched: Value): Value {
  if (itemsOf(values).length !== itemsOf(keys).length) {
    throw new FunctionError('there must be as many keys as values');
  }
  const type = keyType(keys, searched);
  const wanted = itemsOf(convertArgument(searched, type, 2));
  const element = elementTypeOf(values.type);
  if (wanted.length === 0) return listValue(element, []);
  // OpenTofu answers an unknown in the search set with an empty list, which the apply then contradicts.
  if (!values.whollyKnown || !keys.whollyKnown || !searched.whollyKnown) return unknownValue(values.type);
  const index = new ValueIndex(wanted);
  const converted = itemsOf(convertArgument(keys, type, 1));
  const matching = itemsOf(values).filter((_, position) => index.has(converted[position]!));
  return listValue(element, matching);
}

export function searchFunctions(): FunctionGroup {
  const indexOf = perValue((list) => new ValueIndex(itemsOf(list)));
  const canIndex = (list: Value, value: Value): boolean =>
    list.whollyKnown && value.whollyKnown && itemsOf(list).length >= INDEXED_LENGTH;
  const anyList = listType(dynamicType);

  return {
    alltrue: define({
      parameters: [parameter('list', listType(boolType))],
      returns: boolType,
      call([list]) {
        const first = itemsOf(list).find((item) => !isTrue(item));
        return first?.kind === 'unknown' ? unknownValue(boolType) : boolValue(!first);
      },
    }),
    anytrue: define({
      parameters: [parameter('list', listType(boolType))],
      returns: boolType,
      call([list]) {
        const found = itemsOf(list).some(isTrue);
        return found || list.whollyKnown ? boolValue(found) : unknownValue(boolType);
      },
    }),
    coalesce: define({
      parameters: [],
      variadic: anyParameter('vals', unsettled),
      returns(args) {
        const type = args.length > 0 && unify(args.map((arg) => arg.type));
        if (!type) throw new FunctionError('one or more arguments of the same type are required');
        return type;
      },
      call(args, type) {
        for (const [position, arg] of args.entries()) {
          const value = convertArgument(arg, type, position);
          if (value.kind === 'unknown') return unknownValue(type);
          const isBlank = type.kind === 'string' && value.kind === 'string' && value.value === '';
          if (value.kind !== 'null' && !isBlank) return value;
        }
        throw new FunctionError('every argument is null or an empty string; add a fallback as the last one');
      },
    }),
    contains: define({
      parameters: [anyParameter('list'), anyParameter('value')],
      returns: boolType,
      call([list, value]) {
        if (!isSequenceType(list.type)) throw new FunctionError('a list, tuple or set is required', 0);
        if (canIndex(list, value)) return boolValue(indexOf(list).has(value));
        let certain = true;
        for (const item of itemsOf(list)) {
          const equal = areEqual(value, item);
          if (equal) return boolValue(true);
          if (equal === undefined) certain = false;
        }
        return certain ? boolValue(false) : unknownValue(boolType);
      },
    }),
    index: define({
      parameters: [anyParameter('list'), anyParameter('value')],
      returns: numberType,
      call([list, value]) {
        if (list.kind !== 'list' && list.kind !== 'tuple') throw new FunctionError('a list or tuple is required', 0);
        const position = canIndex(list, value)
          ? indexOf(list).positionOf(value)
          : list.items.findIndex((item) => areEqual(item, value) !== false);
        if (position < 0) throw new FunctionError('the list does not hold this value', 1);
        return areEqual(list.items[position]!, value) ? countValue(position) : unknownValue(numberType);
      },
    }),
    distinct: define({
      parameters: [parameter('list', anyList)],
      returns: ([list]) => list.type,
      call([list], type) {
        if (!list.whollyKnown) return unknownValue(type);
        const index = new ValueIndex(itemsOf(list));
        const firsts = itemsOf(list).filter((item, position) => index.positionOf(item) === position);
        return listValue(elementTypeOf(type), firsts);
      },
    }),
    matchkeys: define({
      parameters: [parameter('values', anyList), parameter('keys', anyList), parameter('searchset', anyList)],
      returns([values, keys, searched]) {
        keyType(keys, searched);
        return values.type;
      },
      call: ([values, keys, searched]) => matchKeys(values, keys, searched),
    }),
  };
}
