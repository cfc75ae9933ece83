import {
  dynamicType,
  hasKnownLength,
  lengthBounds,
  listType,
  refine,
  listValue,
  setType,
  setValue,
  sharedType,
  tupleType,
  tupleValue,
  typesEqual,
  unify,
  unknownValue,
  withMarks,
} from '../values/index.ts';
import type { Type, Value } from '../values/index.ts';
import { FunctionError } from './function.ts';
import type { HclFunction, Parameter } from './function.ts';
import { MAX_PRODUCT_LENGTH } from './limits.ts';
import { anyParameter, convertArgument, define, elementTypeOf, itemsOf, marksOf, parameter } from './signature.ts';
import type { FunctionGroup } from './signature.ts';
import { ValueIndex } from './value-index.ts';

type Members = readonly Value[];

const INCOMPATIBLE = 'the sets must have elements of compatible types';

const setParameter = (name: string): Parameter => parameter(name, setType(dynamicType), { allowDynamicType: true });

function commonSetType(args: readonly Value[]): Type {
  // An empty literal has no type of its own to offer.
  const typed = args.filter(
    (arg) => arg.kind !== 'set' || arg.items.length > 0 || elementTypeOf(arg.type).kind !== 'dynamic',
  );
  const element = typed.length === 0 ? dynamicType : unify(typed.map(({ type }) => elementTypeOf(type)));
  if (!element) throw new FunctionError(INCOMPATIBLE);
  return setType(element);
}

function setOperation(combine: (sets: Members[]) => Members, needsKnownMembers: boolean): HclFunction {
  return define({
    parameters: [setParameter('first_set')],
    variadic: setParameter('other_sets'),
    returns: commonSetType,
    call(args, type) {
      if (needsKnownMembers && !args.every((arg) => arg.whollyKnown)) return unknownValue(type);
      const sets = args.map((arg, position) => convertArgument(arg, type, position));
      if (sets.some(({ kind }) => kind === 'unknown')) return unknownValue(type);
      const settled = sets[0]!.type;
      if (!sets.every((set) => typesEqual(set.type, settled))) throw new FunctionError(INCOMPATIBLE);
      return setValue(elementTypeOf(settled), combine(sets.map(itemsOf)));
    },
  });
}

function keepWhere(shared: boolean): (sets: Members[]) => Members {
  return (sets) =>
    sets.reduce((kept, other) => {
      const index = new ValueIndex(other);
      return kept.filter((member) => index.has(member) === shared);
    });
}

function factorType({ type }: Value, position: number): Type {
  if (type.kind === 'list' || type.kind === 'set') return type.element;
  if (type.kind !== 'tuple') throw new FunctionError('a set or a list is required', position);
  const element = type.elements.length === 0 ? dynamicType : unify(type.elements);
  if (!element) throw new FunctionError('all elements must have the same type', position);
  return element;
}

/** OpenTofu bounds the length only while it is small. */
function unknownProduct(args: readonly Value[], type: Type): Value {
  let maxLength = 1;
  for (const arg of args) {
    if (arg.kind === 'set' && !hasKnownLength(arg)) return unknownValue(type);
    const length = arg.type.kind === 'tuple' ? arg.type.elements.length : lengthBounds(arg).max;
    maxLength *= length;
    if (length > 1024 || maxLength > 2048) return unknownValue(type);
  }
  return refine(unknownValue(type), { notNull: true, minLength: Math.min(1, maxLength), maxLength });
}

function product(args: readonly Value[], type: Type): Value {
  if (!args.every(hasKnownLength)) return unknownProduct(args, type);
  const total = args.reduce((count, arg) => count * itemsOf(arg).length, 1);
  if (total > MAX_PRODUCT_LENGTH) {
    throw new FunctionError(`the product would have more than the limit of ${MAX_PRODUCT_LENGTH} combinations`);
  }
  let rows: Value[][] = total > 0 ? [[]] : [];
  for (const [position, arg] of args.entries()) {
    const element = factorType(arg, position);
    const items = itemsOf(arg).map((item) => convertArgument(item, element, position));
    rows = rows.flatMap((row) => items.map((item) => [...row, item]));
  }
  const tuples = rows.map((row) => tupleValue(row));
  const rowType = total > 0 ? sharedType(tuples) : elementTypeOf(type);
  if (!rowType) throw new FunctionError('the elements of each argument must have the same type');
  return (type.kind === 'list' ? listValue : setValue)(rowType, tuples);
}

export function setFunctions(): FunctionGroup {
  return {
    setunion: setOperation((sets) => sets.flat(), false),
    setintersection: setOperation(keepWhere(true), true),
    setsubtract: {
      ...setOperation(keepWhere(false), true),
      parameters: [setParameter('a'), setParameter('b')],
      variadic: undefined,
    },
    setproduct: define({
      parameters: [],
      variadic: anyParameter('sets', { allowMarked: true, allowUnknown: true }),
      returns(args) {
        if (args.length < 2) throw new FunctionError('at least two sets or lists are required');
        const row = tupleType(args.map(factorType));
        return args.some(({ type }) => type.kind === 'set') ? setType(row) : listType(row);
      },
      call: (args, type) => withMarks(product(args, type), marksOf(args)),
    }),
  };
}
