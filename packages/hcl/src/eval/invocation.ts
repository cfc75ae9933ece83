import { FunctionError, type HclFunction, type Parameter } from '../functions/function.ts';
import { unknownValue } from '../values/construct.ts';
import { describeConversionError, isConversionError } from '../values/conversion-error.ts';
import { tryConvert } from '../values/convert.ts';
import { unmarkDeep, withMarks } from '../values/marks.ts';
import { isArithmeticError } from '../values/number-float.ts';
import { isWide, RecentResults } from '../values/recent-results.ts';
import { NOT_NULL, refine } from '../values/refinement.ts';
import { ALL_MARKS, type Marks, type Value } from '../values/value.ts';

export function isFunctionError(error: unknown): error is FunctionError {
  return error instanceof Error && error.name === 'FunctionError';
}

export function parameterAt(fn: HclFunction, position: number): Parameter | undefined {
  return fn.parameters[position] ?? fn.variadic;
}

/** What is wrong with this many arguments, if anything. */
export function arityProblem(fn: HclFunction, count: number): string | undefined {
  const wanted = fn.parameters.length;
  if (count === wanted || (count > wanted && fn.variadic)) return undefined;
  const takes = `it takes ${fn.variadic ? 'at least ' : ''}${wanted} argument${wanted === 1 ? '' : 's'}, not ${count}`;
  return count < wanted ? `${takes}; "${fn.parameters[count]!.name}" is missing` : takes;
}

/**
 * Converts the arguments, and deals with the nulls, unknowns and marks that the parameters do not allow.
 * Throws `FunctionError`, whose message never shows a marked value.
 */
export function callFunction(fn: HclFunction, given: readonly Value[]): Value {
  const problem = arityProblem(fn, given.length);
  if (problem) throw new FunctionError(problem);
  const args = given.map((argument, i) => {
    const converted = tryConvert(argument, parameterAt(fn, i)!.type);
    if (isConversionError(converted)) throw new FunctionError(describeConversionError(converted), i);
    return converted;
  });

  let resultMarks = 0;
  let anyMarks = 0;
  let isKnown = true;
  let isTyped = true;
  args.forEach((argument, i) => {
    const { allowNull, allowUnknown, allowDynamicType, allowMarked } = parameterAt(fn, i)!;
    if (isTyped && argument.kind === 'null' && !allowNull) throw new FunctionError('it must not be null', i);
    if (argument.type.kind === 'dynamic' && !allowDynamicType) isTyped = false;
    if (argument.kind === 'unknown' && !allowUnknown) isKnown = false;
    anyMarks |= argument.deepMarks;
    if (argument.deepMarks !== 0 && !allowMarked) {
      resultMarks |= argument.deepMarks;
      args[i] = unmarkedArgument(argument);
    }
  });
  if (!isTyped) return withMarks(unknownValue(), resultMarks);

  try {
    const type = typeof fn.returns === 'function' ? fn.returns(args) : fn.returns;
    const result = isKnown ? fn.call(args, type) : unknownValue(type);
    return withMarks(fn.notNull ? refine(result, NOT_NULL) : result, resultMarks);
  } catch (error) {
    throw asFunctionError(error, anyMarks !== 0);
  }
}

const unmarkedArguments = /* @__PURE__ */ new RecentResults<Value, Marks, Value>();

function unmarkedArgument(argument: Value): Value {
  return isWide(argument)
    ? unmarkedArguments.get(argument, ALL_MARKS, () => unmarkDeep(argument))
    : unmarkDeep(argument);
}

/** Any other exception is a bug, and passes through. */
function asFunctionError(error: unknown, isSensitive: boolean): unknown {
  if (!isFunctionError(error) && !isConversionError(error) && !isArithmeticError(error)) return error;
  const argument = isFunctionError(error) ? error.argument : undefined;
  if (isSensitive) return new FunctionError('the reason is hidden, because an argument is sensitive', argument);
  return new FunctionError(isConversionError(error) ? describeConversionError(error) : error.message, argument);
}
