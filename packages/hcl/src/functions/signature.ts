import {
  add,
  boolType,
  boolValue,
  describeConversionError,
  dynamicType,
  isConversionError,
  isInteger,
  isMapping,
  isSequence,
  listValue,
  numberType,
  numberValue,
  stringType,
  stringValue,
  toBigInt,
  tryConvert,
  withMarks,
} from '../values/index.ts';
import type { Marks, NumberValue, Numeric, Type, Value } from '../values/index.ts';
import { FunctionError } from './function.ts';
import type { HclFunction, Parameter } from './function.ts';

export type FunctionGroup = Readonly<Record<string, HclFunction>>;

type Allowances = Omit<Parameter, 'name' | 'type'>;
type Arguments<P extends readonly unknown[], T> = readonly [...{ [K in keyof P]: T }, ...T[]];

interface Definition<P extends readonly Parameter[]> {
  readonly parameters: P;
  readonly variadic?: Parameter;
  readonly returns: Type | ((args: Arguments<P, Value>) => Type);
  /** True unless said otherwise. */
  readonly notNull?: boolean;
  call(args: Arguments<P, Value>, returnType: Type): Value;
}

export const marked: Allowances = { allowMarked: true };
/** Lets nulls and unknowns through. */
export const unsettled: Allowances = { allowNull: true, allowUnknown: true, allowDynamicType: true };

export function parameter(name: string, type: Type, allowances?: Allowances): Parameter {
  return { name, type, ...allowances };
}

export const anyParameter = (name: string, allow?: Allowances): Parameter => parameter(name, dynamicType, allow);
export const stringParameter = (name: string, allow?: Allowances): Parameter => parameter(name, stringType, allow);
export const numberParameter = (name: string, allow?: Allowances): Parameter => parameter(name, numberType, allow);

/** Gives the body one argument for each parameter, which the call has already made sure of. */
export function define<const P extends readonly Parameter[]>(definition: Definition<P>): HclFunction {
  return { notNull: true, ...(definition as unknown as HclFunction) };
}

/** A function from known strings to a string. */
export function textFunction<const N extends readonly string[]>(
  names: N,
  body: (...texts: Arguments<N, string>) => string,
  allowances?: Allowances,
): HclFunction {
  return define({
    parameters: names.map((name) => stringParameter(name, allowances)),
    returns: stringType,
    call: (args) =>
      withMarks(stringValue(body(...(args.map(textOf) as unknown as Arguments<N, string>))), marksOf(args)),
  });
}

/** A question about two known strings. */
export function textPredicate(names: [string, string], body: (a: string, b: string) => boolean): HclFunction {
  return define({
    parameters: [stringParameter(names[0]), stringParameter(names[1])],
    returns: boolType,
    call: ([a, b]) => boolValue(body(textOf(a), textOf(b))),
  });
}

function unexpected(value: Value, wanted: string): never {
  throw new FunctionError(`${value.kind} is not allowed where a ${wanted} is required`);
}

export function textOf(value: Value): string {
  return value.kind === 'string' ? value.value : unexpected(value, 'string');
}

export function numberOf(value: Value): NumberValue {
  return value.kind === 'number' ? value : unexpected(value, 'number');
}

export function numericOf(value: Value): Numeric {
  return numberOf(value).value;
}

export function itemsOf(value: Value): readonly Value[] {
  return isSequence(value) ? value.items : unexpected(value, 'list');
}

export function entriesOf(value: Value): ReadonlyMap<string, Value> {
  return isMapping(value) ? value.entries : unexpected(value, 'map');
}

export function bigIntegerOf(value: Value, argument: number): bigint {
  const number = numericOf(value);
  if (!isInteger(number)) throw new FunctionError('a whole number is required', argument);
  return toBigInt(number);
}

/** A whole number of at most 64 bits; one beyond 53 bits is rounded, which keeps it out of any range. */
export function integerOf(value: Value, argument: number): number {
  if (value.kind === 'number' && Number.isSafeInteger(value.value)) return (value.value as number) + 0;
  const integer = bigIntegerOf(value, argument);
  if (BigInt.asIntN(64, integer) !== integer) throw new FunctionError('the number must fit in 64 bits', argument);
  return Number(integer);
}

export function plus(a: NumberValue, b: NumberValue): NumberValue {
  const precision = Math.max(a.precision, b.precision);
  return numberValue(add(a.value, b.value, precision), precision);
}

export function marksOf(values: readonly Value[]): Marks {
  return values.reduce((marks, value) => marks | value.marks, 0);
}

export function elementTypeOf(type: Type): Type {
  return 'element' in type ? type.element : dynamicType;
}

export function isSequenceType({ kind }: Type): boolean {
  return kind === 'list' || kind === 'tuple' || kind === 'set';
}

export function stringList(texts: readonly string[]): Value {
  return listValue(
    stringType,
    texts.map((text) => stringValue(text)),
  );
}

export function convertArgument(value: Value, type: Type, argument: number): Value {
  const result = tryConvert(value, type);
  if (isConversionError(result)) throw new FunctionError(describeConversionError(result), argument);
  return result;
}

/** An argument's text for a message. The call hides the whole message when an argument is sensitive. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}…` : text);
}
