import type { Type } from './type.ts';

/** A bit set of `SENSITIVE` and `EPHEMERAL`. */
export type Marks = number;
export const SENSITIVE: Marks = 1;
export const EPHEMERAL: Marks = 2;
export const ALL_MARKS: Marks = 3;

/** `mantissa * 2 ** exponent`, rounded to `precision` bits as OpenTofu does. */
export interface BigFloat {
  readonly mantissa: bigint;
  readonly exponent: number;
  readonly precision: number;
}

/** A JavaScript number is a safe integer, negative zero or an infinity. Every other number is a `BigFloat`. */
export type Numeric = number | BigFloat;

interface ValueBase {
  readonly type: Type;
  /** Marks on this value itself. */
  readonly marks: Marks;
  /** Marks on this value or on anything inside it. */
  readonly deepMarks: Marks;
  /** False when this value, or anything inside it, is unknown. */
  readonly whollyKnown: boolean;
}

export interface StringValue extends ValueBase {
  readonly kind: 'string';
  /** In Unicode normal form C. */
  readonly value: string;
}

export interface NumberValue extends ValueBase {
  readonly kind: 'number';
  readonly value: Numeric;
  /** The bits that arithmetic keeps. Even integers have one: `1 / 3` is longer than `length(a) / length(b)`. */
  readonly precision: number;
}

export interface BoolValue extends ValueBase {
  readonly kind: 'bool';
  readonly value: boolean;
}

export interface NullValue extends ValueBase {
  readonly kind: 'null';
}

export interface NumberBound {
  readonly value: Numeric;
  readonly inclusive: boolean;
}

/** What is certain about a value that is not known yet. */
export interface Refinements {
  readonly notNull?: boolean;
  readonly prefix?: string;
  readonly min?: NumberBound;
  readonly max?: NumberBound;
  readonly minLength?: number;
  readonly maxLength?: number;
}

export interface UnknownValue extends ValueBase {
  readonly kind: 'unknown';
  readonly refinements: Refinements | undefined;
}

interface ContainerBase extends ValueBase {
  /** Marks on anything inside this value. */
  readonly innerMarks: Marks;
  /** See `sizeOf`. */
  readonly size: number;
}

export interface SequenceValue extends ContainerBase {
  readonly kind: 'list' | 'set' | 'tuple';
  /** A set's items are distinct, unmarked and in OpenTofu's order. */
  readonly items: readonly Value[];
}

export interface MappingValue extends ContainerBase {
  readonly kind: 'map' | 'object';
  /** In code point order of the keys. */
  readonly entries: ReadonlyMap<string, Value>;
}

/** Immutable, so values are shared and never copied. */
export type Value = StringValue | NumberValue | BoolValue | NullValue | UnknownValue | SequenceValue | MappingValue;

/** One step into a value. A set's member is its own key. */
export type PathStep =
  | { readonly kind: 'attribute'; readonly name: string }
  | { readonly kind: 'index'; readonly key: Value };

export type Path = readonly PathStep[];

export interface MarkedPath {
  readonly path: Path;
  readonly marks: Marks;
}

/** How many values this one holds when its shared parts are written out. Every 32 characters count as one more. */
export function sizeOf(value: Value): number {
  if (value.kind === 'string') return 1 + (value.value.length >> 5);
  return (value as Partial<ContainerBase>).size ?? 1;
}

export function isSequence(value: Value): value is SequenceValue {
  return value.kind === 'tuple' || value.kind === 'list' || value.kind === 'set';
}

export function isMapping(value: Value): value is MappingValue {
  return value.kind === 'object' || value.kind === 'map';
}
