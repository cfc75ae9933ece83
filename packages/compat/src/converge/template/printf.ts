import { goQuote } from '@clusterkit/hcl/internal';
import { isList, joinTexts, kindOf, padExponent, requireRoom, TemplateError, textOf, type Datum } from './datum.ts';

const RADIXES: Readonly<Record<string, number>> = { d: 10, b: 2, o: 8, x: 16, X: 16 };
const DIRECTIVE = /%([-+0 ]{0,4})(\d{0,4})(?:\.(\d{0,2}))?(.?)/gsu;

interface Directive {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly verb: string;
}

/** Undefined when the verb does not suit the value. */
function convert({ verb, precision }: Directive, datum: Datum): string | undefined {
  if (typeof datum === 'string') {
    const text = precision === undefined ? datum : Array.from(datum).slice(0, precision).join('');
    if (verb === 'x' || verb === 'X') return Buffer.from(text).toString('hex');
    if (verb === 'q') return goQuote(text);
    return verb === 's' || verb === 'v' ? text : undefined;
  }
  if (verb === 'v' || (verb === 't' && typeof datum === 'boolean')) return textOf(datum);
  if (typeof datum === 'bigint' && verb in RADIXES) {
    return datum.toString(RADIXES[verb]).replace(/\w+/, (digits) => digits.padStart(precision ?? 0, '0'));
  }
  if (typeof datum !== 'number') return undefined;
  if (verb === 'e') return padExponent(datum.toExponential(precision ?? 6));
  return verb === 'f' ? datum.toFixed(precision ?? 6) : undefined;
}

function signOf(datum: Datum, flags: string): string {
  if (typeof datum !== 'bigint' && typeof datum !== 'number') return '';
  return datum < 0 ? '-' : (['+', ' '].find((flag) => flags.includes(flag)) ?? '');
}

function format(directive: Directive, datum: Datum): string {
  const { flags, width, verb } = directive;
  if (isList(datum)) {
    const items = datum.map((item) => format(directive, item));
    return `[${joinTexts(items, ' ')}]`;
  }
  const converted = convert(directive, datum);
  if (converted === undefined) return `%!${verb}(${kindOf(datum)}=${textOf(datum)})`;
  const sign = signOf(datum, flags);
  const digits = sign === '-' ? converted.slice(1) : converted;
  const body = verb === 'X' ? digits.toUpperCase() : digits;
  const room = width === 0 ? 0 : Math.max(0, width - sign.length - Array.from(body).length);
  if (flags.includes('-')) return sign + body + ' '.repeat(room);
  return flags.includes('0') ? sign + '0'.repeat(room) + body : ' '.repeat(room) + sign + body;
}

/** Go's `Sprintf`, with its complaints about missing, spare and unsuitable values. A rare directive is refused. */
export function printf(pattern: string, args: readonly Datum[]): string {
  let next = 0;
  let size = pattern.length;
  const text = pattern.replace(
    DIRECTIVE,
    (whole: string, flags: string, width: string, precision: string | undefined, verb: string) => {
      if (verb === '%') return '%';
      if (!/^[vsqtdboxXef]$/.test(verb)) throw new TemplateError(`The directive ${whole} is not supported.`);
      if (next >= args.length) return `%!${verb}(MISSING)`;
      const directive = {
        flags,
        width: Number(width),
        precision: precision === undefined ? undefined : Number(precision),
        verb,
      };
      const formatted = format(directive, args[next++]!);
      requireRoom((size += formatted.length));
      return formatted;
    },
  );
  const spare = args.slice(next).map((datum) => `${kindOf(datum)}=${textOf(datum)}`);
  return spare.length === 0 ? text : `${text}%!(EXTRA ${joinTexts(spare, ', ')})`;
}
