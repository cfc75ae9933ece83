// The methods of Python's str.
import { braceFormat, padded } from './formatting.ts';
import { joined } from './printing.ts';
import { asInteger, asString, characters, fault, isTrue, itemsOf, taking, tuple, typeName } from './values.ts';
import type { Builtin, Py } from './values.ts';

type Method = Builtin<string>;

/** The line breaks of `splitlines`, of which three are the separators U+001C to U+001E. */
const LINE_BREAK = String.raw`\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]`;

export function splitLines(text: string, keepsEnds: boolean = false): string[] {
  const parts = text.split(new RegExp(`(${LINE_BREAK})`));
  const lines = parts.flatMap((part, index) => (index % 2 ? [] : [keepsEnds ? part + (parts[index + 1] ?? '') : part]));
  return parts.at(-1) === '' ? lines.slice(0, -1) : lines;
}

export function stripped(text: string, chars: Py, sides: 'left' | 'right' | 'both'): string {
  const points = Array.from(text);
  const stays = (point: string): boolean => (chars === null ? /\S/.test(point) : !asString(chars).includes(point));
  if (!points.some(stays)) return '';
  return points
    .slice(
      sides === 'right' ? 0 : points.findIndex(stays),
      sides === 'left' ? undefined : points.findLastIndex(stays) + 1,
    )
    .join('');
}

export function replaced(text: string, old: string, replacement: string, count: number): string {
  const parts = old === '' ? ['', ...Array.from(text), ''] : text.split(old);
  if (count < 0 || count >= parts.length - 1) return joined(parts, replacement);
  return joined([...parts.slice(0, count), parts.slice(count).join(old)], replacement);
}

export function capitalized(text: string): string {
  const [first = ''] = text;
  return first.toUpperCase() + text.slice(first.length).toLowerCase();
}

/** Of an odd amount of fill, the greater part goes left when the width is odd. */
export function centered(text: string, width: number, fill: string = ' '): string {
  const room = width - characters(text).length;
  return padded(room > 0 && room & width & 1 ? fill + text : text, width, '^', fill);
}

function split(text: string, separator: Py, limit: number): string[] {
  if (separator === null) {
    const words = Array.from(text.matchAll(/\S+/g));
    return words
      .slice(0, limit < 0 ? undefined : limit + 1)
      .map((word, index) => (index === limit ? text.slice(word.index) : word[0]));
  }
  const parts = text.split(asString(separator) || fault('the separator is empty'));
  return limit < 0 || limit >= parts.length
    ? parts
    : [...parts.slice(0, limit), parts.slice(limit).join(asString(separator))];
}

const backwards = (text: string): string => Array.from(text).reverse().join('');

/** The part between two optional indexes, and where it starts. Undefined if it starts past its end. */
function window(text: string, start: Py, end: Py): [part: string, offset: number] | undefined {
  const points = Array.from(text);
  const place = (index: number): number => (index < 0 ? Math.max(0, points.length + index) : index);
  const from = start === null ? 0 : place(asInteger(start));
  const to = Math.min(points.length, end === null ? Infinity : place(asInteger(end)));
  return from > to ? undefined : [points.slice(from, to).join(''), from];
}

function finder(search: 'indexOf' | 'lastIndexOf', mustFind: boolean): Method {
  return taking('sub! start end', (text: string, sub, start = null, end = null) => {
    const [part, offset = 0] = window(text, start, end) ?? [];
    const index = part?.[search](asString(sub)) ?? -1;
    if (index >= 0) return BigInt(offset + characters(part!.slice(0, index)).length);
    return mustFind ? fault('the substring is not found') : -1n;
  });
}

function affix(check: 'startsWith' | 'endsWith'): Method {
  return taking('affix! start end', (text: string, wanted, start = null, end = null) => {
    const [part] = window(text, start, end) ?? [];
    return (typeName(wanted) === 'tuple' ? itemsOf(wanted) : [wanted]).some((one) => part?.[check](asString(one)));
  });
}

function partition(search: 'indexOf' | 'lastIndexOf'): Method {
  return taking('sep!', (text: string, given) => {
    const separator = asString(given) || fault('the separator is empty');
    const index = text[search](separator);
    if (index < 0) return tuple(search === 'indexOf' ? [text, '', ''] : ['', '', text]);
    return tuple([text.slice(0, index), separator, text.slice(index + separator.length)]);
  });
}

const plain = (run: (text: string) => Py): Method => taking('', run);
const strip = (sides: 'left' | 'right' | 'both'): Method =>
  taking('chars', (text: string, chars = null) => stripped(text, chars, sides));
const justify = (align: string): Method =>
  taking('width! fillchar', (text: string, width, fill = ' ') => padded(text, asInteger(width), align, asString(fill)));

export const isLower = (text: string): boolean => text === text.toLowerCase() && text !== text.toUpperCase();
export const isUpper = (text: string): boolean => text === text.toUpperCase() && text !== text.toLowerCase();

export const stringMethods: Readonly<Record<string, Method>> = {
  capitalize: plain(capitalized),
  center: taking('width! fillchar', (text, width, fill = ' ') => centered(text, asInteger(width), asString(fill))),
  count: taking('sub!', (text, sub) =>
    BigInt(sub === '' ? characters(text).length + 1 : text.split(asString(sub)).length - 1),
  ),
  endswith: affix('endsWith'),
  find: finder('indexOf', false),
  format: braceFormat,
  index: finder('indexOf', true),
  isalnum: plain((text) => /^[\p{L}\p{N}]+$/u.test(text)),
  isalpha: plain((text) => /^\p{L}+$/u.test(text)),
  isdigit: plain((text) => /^\p{Nd}+$/u.test(text)),
  islower: plain(isLower),
  isnumeric: plain((text) => /^\p{N}+$/u.test(text)),
  isspace: plain((text) => /^\s+$/.test(text)),
  isupper: plain(isUpper),
  join: taking('items!', (text, items) => joined(itemsOf(items).map(asString), text)),
  ljust: justify('<'),
  lower: plain((text) => text.toLowerCase()),
  lstrip: strip('left'),
  partition: partition('indexOf'),
  removeprefix: taking('prefix!', (text, prefix) =>
    text.startsWith(asString(prefix)) ? text.slice(asString(prefix).length) : text,
  ),
  removesuffix: taking('suffix!', (text, suffix) =>
    text.endsWith(asString(suffix)) ? text.slice(0, text.length - asString(suffix).length) : text,
  ),
  replace: taking('old! new! count', (text, old, replacement, count = -1n) =>
    replaced(text, asString(old), asString(replacement), asInteger(count)),
  ),
  rfind: finder('lastIndexOf', false),
  rindex: finder('lastIndexOf', true),
  rjust: justify('>'),
  rpartition: partition('lastIndexOf'),
  rsplit: taking('sep maxsplit', (text, separator = null, limit = -1n) =>
    split(backwards(text), separator === null ? null : backwards(asString(separator)), asInteger(limit))
      .map(backwards)
      .reverse(),
  ),
  rstrip: strip('right'),
  split: taking('sep maxsplit', (text, separator = null, limit = -1n) => split(text, separator, asInteger(limit))),
  splitlines: taking('keepends', (text, keepsEnds = false) => splitLines(text, isTrue(keepsEnds))),
  startswith: affix('startsWith'),
  strip: strip('both'),
  title: plain((text) => text.replace(/\p{Cased}+/gu, capitalized)),
  upper: plain((text) => text.toUpperCase()),
  zfill: taking('width!', (text, width) =>
    padded(text.replace(/^[-+]/, ''), asInteger(width), '=', '0', /^[-+]/.exec(text)?.[0]),
  ),
};
