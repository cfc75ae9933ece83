// Python's `%` operator and `str.format`.
import { repr, str } from './printing.ts';
import { characters, checkLength, fault, isDict, isNumeric, itemsOf, typeName, wrongType } from './values.ts';
import type { Arguments, Py } from './values.ts';

const RADIXES: Readonly<Record<string, number>> = { d: 10, i: 10, x: 16, X: 16, o: 8, b: 2 };
const MAX_PLACES = 99;

/** Of a number that is not negative. Python rounds an exact half to the even digit, and `toFixed` rounds it up. */
export function fixedPoint(size: number, places: number): string {
  if (places > MAX_PLACES) fault(`more than ${MAX_PLACES} decimal places are not supported`);
  if (!Number.isFinite(size)) return repr(size);
  if (size >= 1e21) return BigInt(size) + (0).toFixed(places).slice(1);
  const longer = size.toFixed(places + 1);
  const roundsDown = Number.isInteger(size * 2 ** (places + 1)) && /[02468]\.?5$/.test(longer);
  return roundsDown ? longer.replace(/\.?5$/, '') : size.toFixed(places);
}

export function wholePart(value: boolean | bigint | number): bigint {
  if (typeof value !== 'number') return BigInt(value);
  return Number.isFinite(value) ? BigInt(Math.trunc(value)) : fault(`${repr(value)} has no integer value`);
}

function numberParts(value: Py, type: string, precision: number | undefined): [isNegative: boolean, digits: string] {
  if (!isNumeric(value)) return wrongType(value, 'a number');
  if (type === 'f')
    return [Number(value) < 0 || Object.is(value, -0), fixedPoint(Math.abs(Number(value)), precision ?? 6)];
  const radix = RADIXES[type] ?? fault(`the format type "${type}" is not supported`);
  const whole = wholePart(value);
  const digits = (whole < 0n ? -whole : whole).toString(radix).padStart(precision ?? 0, '0');
  return [whole < 0n, type === 'X' ? digits.toUpperCase() : digits];
}

/** `align` is as in a format specification. With `=`, the fill goes between the sign and the text. */
export function padded(text: string, width: number, align: string, fill: string, sign: string = ''): string {
  checkLength(width, 'characters');
  const room = Math.max(0, width - characters(text).length - sign.length);
  if (align === '=') return sign + fill.repeat(room) + text;
  if (align === '>') return fill.repeat(room) + sign + text;
  const before = align === '^' ? room >> 1 : 0;
  return fill.repeat(before) + sign + text + fill.repeat(room - before);
}

const clipped = (text: string, length?: number): string =>
  length === undefined ? text : Array.from(text).slice(0, length).join('');
const precisionOf = (digits: string | undefined): number | undefined =>
  digits === undefined ? undefined : Number(digits);

export function percentFormat(template: string, values: Py): string {
  const queue = typeName(values) === 'tuple' ? itemsOf(values) : [values];
  const byKey = isDict(values) ? values : undefined;
  let used = 0;
  const next = (key: string | undefined): Py => {
    const value = key === undefined ? queue[used++] : byKey?.get(key);
    return value === undefined ? fault('the format has a place for which there is no value') : value;
  };
  const pattern = /%(?:\(([^)]*)\))?([-+ 0]*)(\d*)(?:\.(\d*))?(.?)/gs;
  const text = template.replace(
    pattern,
    (whole, key: string | undefined, flags: string, width: string, digits: string | undefined, type: string) => {
      if (whole === '%%') return '%';
      const [value, precision] = [next(key), precisionOf(digits)];
      const align = flags.includes('-') ? '<' : '>';
      if (type === 's' || type === 'r') {
        return padded(clipped(type === 's' ? str(value) : repr(value), precision), Number(width), align, ' ');
      }
      const [isNegative, body] = numberParts(value, type, precision);
      const sign = isNegative ? '-' : (['+', ' '].find((flag) => flags.includes(flag)) ?? '');
      const hasZeros = flags.includes('0') && align === '>';
      return padded(body, Number(width), hasZeros ? '=' : align, hasZeros ? '0' : ' ', sign);
    },
  );
  // Python takes whatever can be subscripted for a mapping, which need not be used up.
  const mayRemain = ['dict', 'list', 'undefined'].includes(typeName(values));
  return used < queue.length && !mayRemain ? fault('the format has no place for some of its values') : text;
}

function withSpecification(value: Py, specification: string): string {
  if (specification === '') return str(value);
  const match = /^(?:(.)?([<>^=]))?([-+ ])?(0)?(\d*)(,)?(?:\.(\d+))?([a-zX])?$/su.exec(specification);
  const [, fill, align, plus = '-', zero, width, comma, digits, type] =
    match ?? fault(`the format "${specification}" is not supported`);
  const filler = fill ?? zero ?? ' ';
  if (typeof value === 'string' && (type ?? 's') === 's') {
    return padded(clipped(value, precisionOf(digits)), Number(width), align ?? '<', filler);
  }
  if ((comma && zero) || (type !== 'f' && (typeof value === 'number' || digits))) {
    fault(`the format "${specification}" is not supported for ${typeName(value)}`);
  }
  const [isNegative, body] = numberParts(value, type ?? 'd', precisionOf(digits));
  const grouped = comma ? body.replace(/^\d+/, (whole) => BigInt(whole).toLocaleString('en-US')) : body;
  return padded(grouped, Number(width), align ?? (zero ? '=' : '>'), filler, isNegative ? '-' : plus.replace('-', ''));
}

export function braceFormat(template: string, { positional, named }: Arguments): string {
  let used = 0;
  const pattern = /\{\{|}}|\{(\w*)(?:!([rs]))?(?::([^{}]*))?}|[{}]/g;
  return template.replace(pattern, (whole, name?: string, conversion?: string, specification: string = '') => {
    if (name === undefined)
      return whole.length === 2 ? whole[0]! : fault('the format has a field that is not supported, or a lone brace');
    const value = /^\d*$/.test(name) ? positional[name === '' ? used++ : Number(name)] : named.get(name);
    if (value === undefined) fault(`the format has no value for ${whole}`);
    const convert = conversion === 'r' ? repr : str;
    return withSpecification(conversion ? convert(value) : value, specification);
  });
}
