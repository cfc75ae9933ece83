import { graphemeCount, sliceGraphemes } from '../values/graphemes.ts';
import {
  boolType,
  hasKnownLength,
  listType,
  listValue,
  NOT_NULL,
  numberType,
  stablePrefix,
  stringType,
  stringValue,
  unknownValue,
} from '../values/index.ts';
import type { Value } from '../values/index.ts';
import { FunctionError } from './function.ts';
import { jsonString, jsonText } from './json.ts';
import { checkTextLength, MAX_FORMAT_WIDTH } from './limits.ts';
import { formatFraction, formatInteger } from './number-format.ts';
import type { Verb } from './number-format.ts';
import {
  anyParameter,
  bigIntegerOf,
  convertArgument,
  define,
  isSequenceType,
  itemsOf,
  numericOf,
  quoted,
  stringParameter,
  textOf,
  unsettled,
} from './signature.ts';
import type { FunctionGroup } from './signature.ts';

const DIRECTIVE = /%%|%([-+#0 ]*)([1-9]\d*)?(?:\.(\d*))?(?:\[([1-9]\d*)\])?([a-zA-Z]?)/g;
const SHORTEST: Verb = { flags: '', width: 0, precision: undefined, letter: 'g' };

function padText(text: string, { flags, width }: Verb): string {
  if (width === 0) return text;
  const padding = (flags.includes('0') ? '0' : ' ').repeat(Math.max(0, width - graphemeCount(text)));
  return flags.includes('-') ? text + padding : padding + text;
}

function defaultText(value: Value, verb: Verb): string {
  if (verb.flags.includes('#')) return jsonText(value);
  if (value.kind === 'string') return value.value;
  return value.kind === 'number' ? formatFraction(value.value, SHORTEST) : jsonText(value);
}

function formatValue(value: Value, verb: Verb, argument: number): string {
  const { letter, precision } = verb;
  if (letter === 'v') return padText(defaultText(value, verb), verb);
  if (value.kind === 'null') throw new FunctionError(`%${letter} cannot format null; %v can`, argument);
  if (letter === 't') return jsonText(convertArgument(value, boolType, argument));
  if (letter === 's' || letter === 'q') {
    const whole = textOf(convertArgument(value, stringType, argument));
    const text = precision ? sliceGraphemes(whole, 0, precision) : whole;
    return padText(letter === 'q' ? jsonString(text) : text, verb);
  }
  const number = convertArgument(value, numberType, argument);
  if ('bodxX'.includes(letter)) return formatInteger(bigIntegerOf(number, argument), verb);
  return formatFraction(numericOf(number), verb);
}

function format(layout: string, args: readonly Value[]): string {
  let result = '';
  let end = 0;
  let argument = 0;
  let highest = 0;
  for (const match of layout.matchAll(DIRECTIVE)) {
    const [directive, flags = '', width = '0', precision, index, letter = ''] = match;
    result += layout.slice(end, match.index);
    end = match.index + directive.length;
    if (directive === '%%') {
      result += '%';
      continue;
    }
    if (!/[vtsqbodxXeEfgG]/.test(letter)) {
      throw new FunctionError(`${quoted(directive)} is not a verb such as %s or %d; write %% for a percent sign`, 0);
    }
    const verb = {
      flags,
      width: Number(width),
      precision: precision === undefined ? undefined : Number(precision),
      letter,
    };
    if (Math.max(verb.width, verb.precision ?? 0) > MAX_FORMAT_WIDTH) {
      throw new FunctionError(
        `the width or precision of ${quoted(directive)} is over the limit of ${MAX_FORMAT_WIDTH}`,
        0,
      );
    }
    argument = index ? Number(index) : argument + 1;
    highest = Math.max(highest, argument);
    const value = args[argument - 1];
    if (!value) throw new FunctionError(`${quoted(directive)} needs value ${argument}, but ${args.length} were given`);
    result += formatValue(value, verb, argument);
    checkTextLength(result.length);
  }
  if (highest < args.length) throw new FunctionError('the format has no verb for this value', highest + 1);
  return result + layout.slice(end);
}

const isIterated = (value: Value): boolean => value.kind !== 'null' && isSequenceType(value.type);

/** How many strings `formatlist` makes, unless that is not known yet. */
function rowCount(args: readonly Value[]): number | undefined {
  let count: number | undefined;
  let known = true;
  for (const [position, arg] of args.entries()) {
    if (arg.kind === 'unknown' && arg.type.kind === 'dynamic') known = false;
    if (!isIterated(arg)) continue;
    known &&= hasKnownLength(arg);
    if (arg.type.kind !== 'tuple' && !hasKnownLength(arg)) continue;
    const { length } = arg.type.kind === 'tuple' ? arg.type.elements : itemsOf(arg);
    if (length !== (count ??= length)) {
      throw new FunctionError(`this list has ${length} elements, but an earlier one has ${count}`, position + 1);
    }
  }
  return known ? (count ?? 1) : undefined;
}

const allKnown = (args: readonly Value[]): boolean => args.every((arg) => arg.whollyKnown);

export function formatFunctions(): FunctionGroup {
  return {
    format: define({
      parameters: [stringParameter('format')],
      variadic: anyParameter('args', unsettled),
      returns: stringType,
      call([layout, ...args]) {
        if (allKnown(args)) return stringValue(format(textOf(layout), args));
        const prefix = stablePrefix(textOf(layout).slice(0, Math.max(0, textOf(layout).indexOf('%'))));
        return unknownValue(stringType, prefix === '' ? undefined : { prefix });
      },
    }),
    formatlist: define({
      parameters: [stringParameter('format')],
      variadic: anyParameter('args', unsettled),
      returns: listType(stringType),
      call([layout, ...args], type) {
        const length = rowCount(args);
        if (length === undefined) return unknownValue(type);
        let total = 0;
        const texts = Array.from({ length }, (_, index) => {
          const row = args.map((arg) => (isIterated(arg) ? itemsOf(arg)[index]! : arg));
          if (!allKnown(row)) return unknownValue(stringType, NOT_NULL);
          const text = format(textOf(layout), row);
          checkTextLength((total += text.length));
          return stringValue(text);
        });
        return listValue(stringType, texts);
      },
    }),
  };
}
