import { optional, shape, type Field, type Fields, type Inputs, type Shape } from '@clusterkit/graph/provider';
import { parseDuration } from '@clusterkit/hcl/internal';
import type { Machine } from './machine.ts';

export type Differences = Readonly<Record<string, readonly [found: string | undefined, wanted: string] | undefined>>;
export type Exports = Readonly<Record<string, string>>;

/** The name of a difference that no later check can find done, such as a restart. */
export const ACTION = 'action';

export interface Finding {
  /** A pair whose halves are the same is no difference. */
  readonly differences?: Differences;
  readonly exports?: Exports;
}

/** One kind of Converge resource. */
export interface Kind<F extends Fields = Fields> {
  readonly schema: F;
  /** The argument that says which object it is. */
  readonly identity?: keyof NoInfer<Inputs<F>> & string;
  /** What `lookup` finds beside the arguments. A name that ends in a dot stands for all that begin with it. */
  readonly exports?: readonly string[];
  validate?(inputs: NoInfer<Inputs<F>>): void;
  /** Changes nothing. What an earlier resource may yet provide is a difference, not an error. */
  check(inputs: NoInfer<Inputs<F>>, machine: Machine): Promise<Finding>;
  /** `found` has the first half of each difference. */
  mend?(inputs: NoInfer<Inputs<F>>, machine: Machine, found: ReadonlyMap<string, string>): Promise<Exports | void>;
}

export function defineKind<F extends Fields>(kind: Kind<F>): Kind {
  return kind as unknown as Kind;
}

/** Converge's own samples spell a field as `Name`, `name`, `createall` or `create_all`. */
export function fieldKey(name: string): string {
  return name.toLowerCase().replaceAll('_', '');
}

/** A bare number counts seconds. */
export function milliseconds(text: string): number {
  return /^\d+$/.test(text) ? Number(text) * 1000 : Number(parseDuration(text) ?? -1e6) / 1e6;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const nonEmpty: Shape<string> = shape.checked(shape.string, (text) =>
  text.trim() === '' ? 'must not be empty' : undefined,
);
/** For a name that goes on a command line. */
export const word: Shape<string> = shape.checked(nonEmpty, (text) =>
  text.startsWith('-') ? 'must not begin with a dash' : undefined,
);
export const duration: Shape<string> = shape.checked(shape.string, (text) =>
  milliseconds(text) >= 0 && milliseconds(text) <= LONGEST_TIMER_MS
    ? undefined
    : 'must be a duration of at most 24 days, such as "30s"',
);
export const accountId: Shape<number> = shape.range(0, 2 ** 32 - 2);

export const flag: Field<boolean, boolean, 'argument'> = optional(shape.bool, { default: false });
export const texts: Field<readonly string[], readonly string[], 'argument'> = optional(shape.list(shape.string), {
  default: [],
});
export const textMap: Field<ReadonlyMap<string, string>, ReadonlyMap<string, string>, 'argument'> = optional(
  shape.map(shape.string),
  { default: new Map() },
);
export const presence: Field<'present' | 'absent', 'present' | 'absent', 'argument'> = optional(
  shape.oneOf(['present', 'absent']),
  { default: 'present' },
);

export function stateOf(exists: boolean): string {
  return exists ? 'present' : 'absent';
}

/** A difference, if the argument is set. */
export function wanting(found: string | undefined, wanted: string | number | null): Differences[string] {
  return wanted === null ? undefined : [found ?? '', String(wanted)];
}

export function pairs(map: ReadonlyMap<string, string>): string[] {
  return Array.from(map, ([name, value]) => `${name}=${value}`);
}
