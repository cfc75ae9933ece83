import type { Type } from '../values/type.ts';
import type { Value } from '../values/value.ts';

/** The call converts each argument to `type`, and itself deals with whatever is not allowed here. */
export interface Parameter {
  readonly name: string;
  readonly type: Type;
  readonly allowNull?: boolean;
  readonly allowUnknown?: boolean;
  readonly allowDynamicType?: boolean;
  readonly allowMarked?: boolean;
}

export interface HclFunction {
  readonly parameters: readonly Parameter[];
  readonly variadic?: Parameter;
  readonly returns: Type | ((args: readonly Value[]) => Type);
  /** The result is never null, which holds for an unknown result too. */
  readonly notNull?: boolean;
  call(args: readonly Value[], returnType: Type): Value;
}

/** Thrown by a function to refuse its input. */
export class FunctionError extends Error {
  override readonly name: string = 'FunctionError';
  /** The position of the argument at fault, if one is. */
  readonly argument: number | undefined;

  constructor(message: string, argument?: number) {
    super(message);
    this.argument = argument;
  }
}
