import {
  boolType,
  boolValue,
  dynamicType,
  EPHEMERAL,
  listType,
  mapType,
  nullValue,
  numberType,
  SENSITIVE,
  setType,
  stringType,
  transform,
  unknownValue,
  withMarks,
  withoutMarks,
} from '../values/index.ts';
import type { Type, Value } from '../values/index.ts';
import { FunctionError } from './function.ts';
import type { HclFunction } from './function.ts';
import { anyParameter, convertArgument, define, marked, unsettled } from './signature.ts';
import type { FunctionGroup } from './signature.ts';

function conversionTo(type: Type): HclFunction {
  return define({
    parameters: [anyParameter('v', { allowNull: true, allowMarked: true, allowDynamicType: true })],
    notNull: false,
    returns([value]) {
      if (value.kind === 'unknown') convertArgument(value, type, 0);
      return type;
    },
    call: ([value]) => convertArgument(value, type, 0),
  });
}

function remarking(change: (value: Value) => Value): HclFunction {
  return define({
    parameters: [anyParameter('value', { ...unsettled, ...marked })],
    notNull: false,
    returns: ([value]) => value.type,
    call: ([value]) => change(value),
  });
}

function nullIfEphemeral(value: Value): Value {
  const kept = value.marks & ~EPHEMERAL;
  if (value.kind === 'unknown') return withMarks(unknownValue(value.type), kept);
  return value.marks & EPHEMERAL ? withMarks(nullValue(value.type), kept) : value;
}

function retired(replacement: string): HclFunction {
  const refuse = (): never => {
    throw new FunctionError(`this function was removed in Terraform 0.15; write ${replacement} instead`);
  };
  return { parameters: [], variadic: anyParameter('vals', unsettled), returns: refuse, call: refuse };
}

export function conversionFunctions(): FunctionGroup {
  return {
    tobool: conversionTo(boolType),
    tonumber: conversionTo(numberType),
    tostring: conversionTo(stringType),
    tolist: conversionTo(listType(dynamicType)),
    toset: conversionTo(setType(dynamicType)),
    tomap: conversionTo(mapType(dynamicType)),
    list: retired('tolist([...])'),
    map: retired('tomap({...})'),
    sensitive: remarking((value) => withMarks(value, SENSITIVE)),
    nonsensitive: remarking((value) => withoutMarks(value, SENSITIVE)),
    ephemeralasnull: remarking((value) => transform(value, nullIfEphemeral)),
    issensitive: define({
      parameters: [anyParameter('value', { ...unsettled, ...marked })],
      returns: boolType,
      call: ([value]) =>
        value.kind === 'unknown' ? unknownValue(boolType) : boolValue((value.marks & SENSITIVE) !== 0),
    }),
  };
}
