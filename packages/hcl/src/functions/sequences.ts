import { graphemeCount } from '../values/graphemes.ts';
import {
  compareNumbers,
  compareStrings,
  describeType,
  dynamicType,
  listType,
  listValue,
  nullValue,
  numberType,
  countValue,
  hasKnownLength,
  lengthBounds,
  refine,
  stringType,
  tupleType,
  tupleValue,
  typesEqual,
  unify,
  unknownValue,
  withMarks,
} from '../values/index.ts';
import type { Marks, NumberValue, Type, Value } from '../values/index.ts';
import { FunctionError } from './function.ts';
import { MAX_RANGE_LENGTH } from './limits.ts';
import {
  anyParameter,
  bigIntegerOf,
  convertArgument,
  define,
  elementTypeOf,
  integerOf,
  isSequenceType,
  itemsOf,
  marked,
  numberOf,
  numberParameter,
  parameter,
  plus,
  stringList,
  textOf,
  unsettled,
} from './signature.ts';
import type { FunctionGroup } from './signature.ts';

const isOrdered = ({ kind }: Type): boolean => kind === 'list' || kind === 'tuple';

function requireOrdered({ type }: Value, argument: number): void {
  if (isOrdered(type)) return;
  const remedy = type.kind === 'set' ? '; a set has no order, so pass it through tolist or sort first' : '';
  throw new FunctionError(`a list or tuple is required, not ${describeType(type)}${remedy}`, argument);
}

function sequenceLike(type: Type, items: Value[], marks: Marks): Value {
  return withMarks(type.kind === 'list' ? listValue(type.element, items) : tupleValue(items), marks);
}

function lengthBetween(min: number, max: number = Infinity): Value {
  if (min === max) return countValue(min);
  return unknownValue(numberType, {
    notNull: true,
    min: { value: min, inclusive: true },
    max: max === Infinity ? undefined : { value: max, inclusive: true },
  });
}

function lengthOf(value: Value): Value {
  switch (value.type.kind) {
    case 'dynamic':
      return unknownValue(numberType);
    case 'object':
      return countValue(value.type.attributes.size);
    case 'tuple':
      return countValue(value.type.elements.length);
    case 'string':
      if (value.kind === 'unknown') return lengthBetween(graphemeCount(value.refinements?.prefix ?? ''));
      return countValue(graphemeCount(textOf(value)));
    case 'number':
    case 'bool':
      throw new FunctionError(`a ${value.type.kind} has no length; give a string or a collection`, 0);
    default: {
      const { min, max } = lengthBounds(value);
      return lengthBetween(min, max);
    }
  }
}

function wrappedElement<T>(items: readonly T[], index: Value): T {
  if (items.length === 0) throw new FunctionError('the list is empty, so it has no element to pick', 0);
  const integer = integerOf(index, 1);
  const position = Number.isSafeInteger(integer)
    ? integer % items.length
    : Number(bigIntegerOf(index, 1) % BigInt(items.length));
  return items.at(position)!;
}

function flatten(root: Value): Value {
  const leaves: Value[] = [];
  let marks = 0;
  let known = true;
  const visit = (sequence: Value): void => {
    marks |= sequence.marks;
    if (!hasKnownLength(sequence)) {
      known = false;
      return;
    }
    for (const item of itemsOf(sequence)) {
      if (item.kind !== 'null' && isSequenceType(item.type)) visit(item);
      else if (item.kind === 'unknown' && item.type.kind === 'dynamic' && item.marks === 0) known = false;
      else leaves.push(item);
    }
  };
  if (!isSequenceType(root.type)) throw new FunctionError('a list, set or tuple is required', 0);
  visit(root);
  return withMarks(known ? tupleValue(leaves) : unknownValue(), marks);
}

function concatType(args: readonly Value[]): Type {
  if (args.length === 0) throw new FunctionError('at least one list is required');
  const common = args.every(({ type }) => type.kind === 'list') && unify(args.map(({ type }) => type));
  if (common) return common;
  const parts: (readonly Type[])[] = [];
  for (const [position, arg] of args.entries()) {
    requireOrdered(arg, position);
    if (arg.type.kind === 'tuple') parts.push(arg.type.elements);
    else if (arg.kind === 'unknown') return dynamicType;
    else parts.push(itemsOf(arg).map(() => elementTypeOf(arg.type)));
  }
  return tupleType(parts.flat());
}

function sliceBound(list: Value, bound: Value, argument: number): number | undefined {
  if (bound.kind === 'unknown') return undefined;
  const index = integerOf(bound, argument);
  const length = lengthOf(list);
  if (index < 0) throw new FunctionError('the index must not be negative', argument);
  if (length.kind === 'number' && compareNumbers(index, length.value) > 0) {
    throw new FunctionError('the index must not be past the end of the list', argument);
  }
  return index;
}

function range(args: readonly NumberValue[]): Value {
  if (args.length < 1 || args.length > 3) throw new FunctionError('one, two or three numbers are required');
  const [start, end] = args.length === 1 ? [countValue(0), args[0]!.value] : [args[0]!, args[1]!.value];
  const step = args[2] ?? countValue(compareNumbers(end, start.value) < 0 ? -1 : 1);
  const direction = compareNumbers(step.value, 0) < 0 ? -1 : 1;
  if (compareNumbers(end, start.value) * direction < 0) {
    throw new FunctionError('the step leads away from the end; change its sign', 1);
  }
  const items: Value[] = [];
  for (let next = start; compareNumbers(end, next.value) * direction > 0; next = plus(next, step)) {
    if (step.value === 0) throw new FunctionError('the step must not be zero', 2);
    if (items.length === MAX_RANGE_LENGTH) {
      throw new FunctionError(`the range has more than ${MAX_RANGE_LENGTH} numbers; narrow it or use a larger step`);
    }
    items.push(next);
  }
  return listValue(numberType, items);
}

const NOT_ONE = 'a list, set or tuple with at most one element is required';

export function sequenceFunctions(): FunctionGroup {
  return {
    length: define({
      parameters: [anyParameter('value', { allowUnknown: true, allowDynamicType: true, allowMarked: true })],
      returns: numberType,
      call: ([value]) => withMarks(lengthOf(value), value.marks),
    }),
    element: define({
      parameters: [anyParameter('list', marked), numberParameter('index')],
      notNull: false,
      returns([list, index]) {
        requireOrdered(list, 0);
        if (list.type.kind !== 'tuple') return elementTypeOf(list.type);
        return index.kind === 'unknown' ? dynamicType : wrappedElement(list.type.elements, index);
      },
      call: ([list, index]) => withMarks(wrappedElement(itemsOf(list), index), list.marks),
    }),
    one: define({
      parameters: [anyParameter('list')],
      notNull: false,
      returns([{ type }]) {
        if (type.kind === 'list' || type.kind === 'set') return type.element;
        if (type.kind === 'tuple' && type.elements.length < 2) return type.elements[0] ?? dynamicType;
        throw new FunctionError(NOT_ONE, 0);
      },
      call([list], type) {
        if (!hasKnownLength(list)) return unknownValue(type);
        if (itemsOf(list).length > 1) throw new FunctionError(NOT_ONE, 0);
        return itemsOf(list)[0] ?? nullValue(type);
      },
    }),
    chunklist: define({
      parameters: [parameter('list', listType(dynamicType), marked), numberParameter('size', marked)],
      returns: ([list]) => listType(list.type),
      call([list, size]) {
        const items = itemsOf(list);
        const step = integerOf(size, 1) || items.length;
        if (step < 0) throw new FunctionError('the size must not be negative', 1);
        const chunks: Value[] = [];
        for (let start = 0; start < items.length; start += step) {
          chunks.push(listValue(elementTypeOf(list.type), items.slice(start, start + step)));
        }
        return withMarks(listValue(list.type, chunks), list.marks | size.marks);
      },
    }),
    coalescelist: define({
      parameters: [],
      variadic: anyParameter('vals', unsettled),
      returns(args) {
        const first = args[0]?.type;
        if (!first) throw new FunctionError('at least one list is required');
        for (const [position, arg] of args.entries()) {
          if (arg.kind === 'unknown') return dynamicType;
          requireOrdered(arg, position);
        }
        return args.every(({ type }) => typesEqual(type, first)) ? first : dynamicType;
      },
      call(args, type) {
        const found = args.find((arg) => arg.kind === 'unknown' || (arg.kind !== 'null' && itemsOf(arg).length > 0));
        if (!found) throw new FunctionError('every list is null or empty; add a fallback as the last argument');
        return found.kind === 'unknown' ? unknownValue(type) : found;
      },
    }),
    compact: define({
      parameters: [parameter('list', listType(stringType))],
      returns: listType(stringType),
      call([list], type) {
        if (!list.whollyKnown) return unknownValue(type);
        const kept = itemsOf(list).filter((item) => item.kind === 'string' && item.value !== '');
        return listValue(stringType, kept);
      },
    }),
    concat: define({
      parameters: [],
      variadic: anyParameter('seqs', marked),
      returns: concatType,
      call(args, type) {
        const items: Value[] = [];
        let marks = 0;
        for (const [position, arg] of args.entries()) {
          marks |= arg.marks;
          const part = type.kind === 'list' ? convertArgument(arg, type, position) : arg;
          for (const item of itemsOf(part)) items.push(item);
        }
        return sequenceLike(type, items, marks);
      },
    }),
    flatten: define({
      parameters: [anyParameter('list', marked)],
      returns: dynamicType,
      call: ([list]) => flatten(list),
    }),
    range: define({
      parameters: [],
      variadic: numberParameter('params'),
      returns: listType(numberType),
      call: (args) => range(args.map(numberOf)),
    }),
    reverse: define({
      parameters: [anyParameter('list', marked)],
      returns([{ type }]) {
        if (!isSequenceType(type)) throw new FunctionError(`a list or tuple is required, not ${describeType(type)}`, 0);
        return type.kind === 'tuple' ? tupleType(type.elements.toReversed()) : listType(elementTypeOf(type));
      },
      call: ([list], type) => sequenceLike(type, itemsOf(list).toReversed(), list.marks),
    }),
    slice: define({
      parameters: [anyParameter('list', marked), numberParameter('start_index'), numberParameter('end_index')],
      returns([list, from, to]) {
        requireOrdered(list, 0);
        const start = sliceBound(list, from, 1);
        const end = sliceBound(list, to, 2);
        const known = start !== undefined && end !== undefined;
        if (known && start > end) throw new FunctionError('the start must not be after the end', 1);
        if (list.type.kind !== 'tuple') return list.type;
        return known ? tupleType(list.type.elements.slice(start, end)) : dynamicType;
      },
      call: ([list, from, to], type) =>
        sequenceLike(type, itemsOf(list).slice(integerOf(from, 1), integerOf(to, 2)), list.marks),
    }),
    sort: define({
      parameters: [parameter('list', listType(stringType), { allowUnknown: true })],
      returns: listType(stringType),
      call([list], type) {
        if (list.whollyKnown) return stringList(itemsOf(list).map(textOf).sort(compareStrings));
        const { min, max } = lengthBounds(list);
        return refine(unknownValue(type), {
          notNull: true,
          minLength: min,
          maxLength: max < Infinity ? max : undefined,
        });
      },
    }),
  };
}
