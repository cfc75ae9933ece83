import { didYouMean } from '@clusterkit/hcl/internal';
import { fixedPoint, percentFormat, wholePart } from './formatting.ts';
import { itemOf, sliceOf } from './members.ts';
import { calculate, equal, order } from './operators.ts';
import { predicateNamed } from './predicates.ts';
import { dumps, joined, repr, str, unicodeEscape } from './printing.ts';
import { capitalized, centered, replaced, splitLines, stripped } from './strings.ts';
import {
  asDict,
  asInteger,
  asString,
  defined,
  entryOf,
  fault,
  generator,
  isDict,
  isIterable,
  isNumeric,
  isTrue,
  isUndefined,
  itemsOf,
  lengthOf,
  missing,
  pairsOf,
  taking,
  tuple,
  wrongType,
} from './values.ts';
import type { Builtin, Py } from './values.ts';

const FLOAT = /^[-+]?(?:\d+(?:_\d+)*(?:\.(?:\d+(?:_\d+)*)?)?|\.\d+(?:_\d+)*)(?:e[-+]?\d+)?$/i;
const BASES = new Map([
  [2, '0b'],
  [8, '0o'],
  [10, ''],
  [16, '0x'],
]);
const HTML: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&#34;', "'": '&#39;' };

const onText = (change: (text: string) => Py): Builtin => taking('', (value) => change(str(value)));
const spaces = (width: Py): string => (typeof width === 'string' ? width : asString(calculate('*', ' ', width)));

function toFloat(value: Py): number | undefined {
  if (isNumeric(defined(value))) return Number(value);
  return typeof value === 'string' && FLOAT.test(value.trim()) ? Number(value.replaceAll('_', '')) : undefined;
}

function toInteger(value: Py, base: number): bigint | undefined {
  if (isNumeric(value)) return wholePart(value);
  const prefix = BASES.get(base) ?? fault(`the base ${base} is not supported`);
  const digit = `[${'0123456789abcdef'.slice(0, base)}]`;
  const pattern = new RegExp(`^([-+]?)(?:${prefix})?(${digit}+(?:_${digit}+)*)$`, 'i');
  const [, sign, digits] = (typeof value === 'string' && pattern.exec(value.trim())) || [];
  if (digits) return BigInt(prefix + digits.replaceAll('_', '')) * (sign === '-' ? -1n : 1n);
  const float = toFloat(value);
  return float === undefined ? undefined : wholePart(float);
}

function rounded(value: Py, precision: Py = 0n, method: Py = 'common'): Py {
  if (!isNumeric(value)) return wrongType(value, 'a number');
  const places = asInteger(precision);
  if (places < 0) fault('a negative precision is not supported');
  if (method === 'ceil' || method === 'floor') return (Math[method](Number(value) * 10 ** places) + 0) / 10 ** places;
  if (method !== 'common') fault('the method must be common, ceil or floor');
  return typeof value === 'number' ? Math.sign(value) * Number(fixedPoint(Math.abs(value), places)) : BigInt(value);
}

function indented(value: Py, width: Py = 4n, first: Py = false, blank: Py = false): string {
  const margin = spaces(width);
  const lines = splitLines(`${asString(value)}\n`);
  const getsMargin = (line: string, index: number): boolean =>
    index === 0 ? isTrue(first) : line !== '' || isTrue(blank);
  const indentedLines = lines.map((line, index) => (getsMargin(line, index) ? margin + line : line));
  return joined(indentedLines, '\n');
}

function truncated(value: Py, length: Py = 255n, killsWords: Py = false, end: Py = '...', leeway: Py = 5n): Py {
  const room = asInteger(length) - lengthOf(end);
  if (room < 0) fault('the length must be at least that of the ending');
  if (lengthOf(value) <= asInteger(length) + asInteger(leeway)) return value;
  const kept = asString(sliceOf(value, null, BigInt(room), null));
  return (isTrue(killsWords) ? kept : kept.replace(/ [^ ]*$/, '')) + asString(end);
}

function urlEncoded(value: Py): string {
  const quote = (part: Py): string =>
    encodeURIComponent(Buffer.from(str(part)).toString()).replace(
      /[!'()*]/g,
      (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
    );
  if (typeof value === 'string' || !isIterable(value)) return quote(value).replaceAll('%2F', '/');
  const pairs = isDict(value) ? pairsOf(value) : itemsOf(value);
  return pairs
    .map((pair) => itemsOf(pair).map(quote).join('='))
    .join('&')
    .replaceAll('%20', '+');
}

/** Follows a path such as `a.0.b`. */
function follow(item: Py, path: Py): Py {
  if (typeof path !== 'string') return path === null ? item : itemOf(item, path);
  return path.split('.').reduce((owner, step) => itemOf(owner, /^\d+$/.test(step) ? BigInt(step) : step), item);
}

function sortKey(item: Py, isCaseSensitive: Py, path: Py): Py {
  const key = follow(item, path);
  return typeof key === 'string' && !isTrue(isCaseSensitive) ? key.toLowerCase() : key;
}

function sortedBy(items: readonly Py[], keyOf: (item: Py) => Py, reverse: Py): Py[] {
  const direction = isTrue(reverse) ? -1 : 1;
  const keyed = items.map((item) => ({ item, key: keyOf(item) }));
  return keyed.sort((left, right) => direction * order(left.key, right.key)).map(({ item }) => item);
}

function extreme(isGreatest: boolean): Builtin {
  return taking('case_sensitive attribute', (value, isCaseSensitive = false, path = null) =>
    itemOf(
      sortedBy(itemsOf(value), (item) => sortKey(item, isCaseSensitive, path), isGreatest),
      0n,
    ),
  );
}

function withoutRepeats(value: Py, isCaseSensitive: Py = false, path: Py = null): Py {
  const firsts = new Map<string, Py>();
  for (const item of itemsOf(value)) {
    const key = sortKey(item, isCaseSensitive, path);
    if (Array.isArray(key) || isDict(key)) wrongType(key, 'a string, number or tuple');
    // 1, 1.0 and True are one key.
    const identity = repr(isNumeric(key) && equal(key, Math.trunc(Number(key))) ? wholePart(key) : key);
    if (!firsts.has(identity)) firsts.set(identity, item);
  }
  return generator([...firsts.values()]);
}

function selecting(keeps: boolean, byAttribute: boolean): Builtin {
  return (value, { positional, named }) => {
    const [path = fault('the attribute is missing'), name, ...rest] = byAttribute ? positional : [null, ...positional];
    const passes = (item: Py): Py =>
      name === undefined ? item : predicateNamed(asString(name))(item, { positional: rest, named });
    return generator(
      isTrue(value) ? itemsOf(value).filter((item) => isTrue(passes(follow(item, path))) === keeps) : [],
    );
  };
}

const pluck = taking('attribute! default', (item, path, fallback = null) => {
  const found = follow(item, path);
  return fallback !== null && isUndefined(found) ? fallback : found;
});

const fallBack = taking('default_value boolean', (value, fallback = '', alsoFalse = false) =>
  isUndefined(value) || (isTrue(alsoFalse) && !isTrue(value)) ? fallback : value,
);
const length = taking('', (value) => BigInt(lengthOf(value)));
const escape = onText((text) => text.replace(/[&<>"']/g, (mark) => HTML[mark]!));
const end = (index: number): Builtin =>
  taking('', (value) => (itemsOf(value).length > 0 ? itemsOf(value).at(index)! : missing('the sequence is empty')));

const filters: Readonly<Record<string, Builtin>> = {
  abs: taking('', (value) =>
    typeof value === 'number' ? Math.abs(value) : calculate(order(value, 0n) < 0 ? '-' : '+', 0n, value),
  ),
  batch: taking('linecount! fill_with', (value, count, fill = null) => {
    const [items, size] = [itemsOf(value), Math.max(1, asInteger(count))];
    const rows = Array.from({ length: Math.ceil(items.length / size) }, (_, row) =>
      items.slice(row * size, (row + 1) * size),
    );
    return generator(
      fill === null ? rows : rows.map((row) => calculate('+', row, calculate('*', [fill], BigInt(size - row.length)))),
    );
  }),
  capitalize: onText(capitalized),
  center: taking('width', (value, width = 80n) => centered(str(value), asInteger(width))),
  count: length,
  d: fallBack,
  default: fallBack,
  dictsort: taking('case_sensitive by reverse', (value, isCaseSensitive = false, by = 'key', reverse = false) => {
    if (by !== 'key' && by !== 'value') fault('a dict is sorted by "key" or by "value"');
    return sortedBy(pairsOf(asDict(value)), (pair) => sortKey(pair, isCaseSensitive, by === 'key' ? 0n : 1n), reverse);
  }),
  e: escape,
  escape,
  first: end(0),
  float: taking('default', (value, fallback = 0) => toFloat(value) ?? fallback),
  format: (value, { positional, named }) =>
    percentFormat(str(value), named.size > 0 ? new Map(named) : tuple(positional)),
  indent: taking('width first blank', indented),
  int: taking('default base', (value, fallback = 0n, base = 10n) => toInteger(value, asInteger(base)) ?? fallback),
  items: taking('', (value) => generator(isUndefined(value) ? [] : pairsOf(asDict(value)))),
  join: taking('d attribute', (value, separator = '', path = null) =>
    joined(
      itemsOf(value).map((item) => str(follow(item, path))),
      str(separator),
    ),
  ),
  last: end(-1),
  length,
  list: taking('', (value) => [...itemsOf(value)]),
  lower: onText((text) => text.toLowerCase()),
  map(value, { positional: [name, ...positional], named }) {
    const change = name === undefined ? pluck : filterNamed(asString(name));
    return generator(isTrue(value) ? itemsOf(value).map((item) => change(item, { positional, named })) : []);
  },
  max: extreme(true),
  min: extreme(false),
  reject: selecting(false, false),
  rejectattr: selecting(false, true),
  replace: taking('old! new! count', (value, old, replacement, count = null) =>
    replaced(str(value), str(old), str(replacement), asInteger(count ?? -1n)),
  ),
  reverse: taking('', (value) =>
    typeof value === 'string' ? sliceOf(value, null, null, -1n) : generator(itemsOf(value).toReversed()),
  ),
  round: taking('precision method', rounded),
  safe: onText((text) => text),
  select: selecting(true, false),
  selectattr: selecting(true, true),
  sort: taking('reverse case_sensitive attribute', (value, reverse = false, isCaseSensitive = false, paths = null) => {
    const each = typeof paths === 'string' ? paths.split(',') : [paths];
    return sortedBy(itemsOf(value), (item) => each.map((path) => sortKey(item, isCaseSensitive, path)), reverse);
  }),
  string: onText((text) => text),
  sum: taking('attribute start', (value, path = null, start = 0n) =>
    itemsOf(value).reduce<Py>((sum, item) => calculate('+', sum, follow(item, path)), start),
  ),
  title: onText((text) => text.replace(/[^-\s({[<]+/g, capitalized)),
  tojson: taking('indent', (value, indent = null) =>
    dumps(value, true, indent === null ? undefined : spaces(indent)).replace(/[<>&']/g, unicodeEscape),
  ),
  trim: taking('chars', (value, chars = null) => stripped(str(value), chars, 'both')),
  truncate: taking('length killwords end leeway', truncated),
  unique: taking('case_sensitive attribute', withoutRepeats),
  upper: onText((text) => text.toUpperCase()),
  urlencode: taking('', urlEncoded),
  wordcount: onText((text) => BigInt(text.match(/[\p{L}\p{N}_]+/gu)?.length ?? 0)),
};

export function filterNamed(name: string): Builtin {
  return (
    entryOf(filters, name) ??
    fault(`the filter "${name}" is not supported. ${didYouMean(name, Object.keys(filters)).trim()}`.trim())
  );
}
