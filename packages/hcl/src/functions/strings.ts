import { graphemeCount, graphemes, sliceGraphemes } from '../values/graphemes.ts';
import { boolType, boolValue, listType, stringType, stringValue, unknownValue } from '../values/index.ts';
import { trimEnd, trimStart } from '../values/text.ts';
import { FunctionError } from './function.ts';
import { checkElements, checkTextLength, MAX_ELEMENTS } from './limits.ts';
import {
  define,
  integerOf,
  itemsOf,
  numberParameter,
  parameter,
  stringList,
  stringParameter,
  textFunction,
  textOf,
  textPredicate,
} from './signature.ts';
import type { FunctionGroup } from './signature.ts';

const NOT_ASCII = /[\u0080-\uffff]/;
/** A character at the start, or after white space or ASCII punctuation other than the underscore. */
const WORD_START = /(?<=^|\p{White_Space}|[^\w\u0080-\u{10ffff}])./gu;

// Case changes map one character to one, so "ß" stays as it is.
function upperCharacter(character: string): string {
  const upper = character.toUpperCase();
  if (upper.length === character.length) return upper;
  // Greek letters with a iota below have a capital of their own.
  if (/[\u1f80-\u1faf]/.test(character)) return String.fromCharCode(character.charCodeAt(0) | 8);
  return /[\u1fb3\u1fc3\u1ff3]/.test(character) ? String.fromCharCode(character.charCodeAt(0) + 9) : character;
}

function lowerCharacter(character: string): string {
  return character === 'İ' ? 'i' : character.toLowerCase();
}

function titleCharacter(character: string): string {
  const digraph = ['Ǆǅǆ', 'Ǉǈǉ', 'Ǌǋǌ', 'Ǳǲǳ'].find((forms) => forms.includes(character));
  const isGeorgian = /[\u10d0-\u10ff]/.test(character);
  return digraph?.[1] ?? (isGeorgian ? character : upperCharacter(character));
}

function trim(text: string, isCut: (character: string) => boolean): string {
  const characters = Array.from(text);
  const start = characters.findIndex((character) => !isCut(character));
  return start < 0 ? '' : characters.slice(start, characters.findLastIndex((each) => !isCut(each)) + 1).join('');
}

function withoutTrailing(text: string, cut: RegExp): string {
  let end = text.length;
  while (end > 0 && cut.test(text[end - 1]!)) end--;
  return text.slice(0, end);
}

function substring(text: string, offset: number, length: number): string {
  const start = offset < 0 ? Math.max(0, offset + graphemeCount(text)) : offset;
  // As in OpenTofu, a length of zero after a negative offset takes the rest.
  const takesRest = length < 0 || (length === 0 && offset < 0);
  return sliceGraphemes(text, start, takesRest ? undefined : start + length);
}

function split(text: string, separator: string): string[] {
  const parts = text.split(separator === '' ? /(?:)/u : separator, MAX_ELEMENTS + 1);
  checkElements(parts.length);
  return parts;
}

function basename(path: string): string {
  const trimmed = withoutTrailing(path, /\//);
  return path === '' ? '.' : trimmed.slice(trimmed.lastIndexOf('/') + 1) || '/';
}

function dirname(path: string): string {
  const root = path.startsWith('/') ? '/' : '';
  const kept: string[] = [];
  for (const segment of path.split('/').slice(0, -1)) {
    if (segment === '' || segment === '.') continue;
    if (segment === '..' && kept.length > 0 && kept.at(-1) !== '..') kept.pop();
    else if (segment !== '..' || !root) kept.push(segment);
  }
  return root + kept.join('/') || '.';
}

export function stringFunctions(): FunctionGroup {
  const untyped = { allowDynamicType: true };
  return {
    upper: textFunction(
      ['str'],
      (text) => (NOT_ASCII.test(text) ? Array.from(text, upperCharacter).join('') : text.toUpperCase()),
      untyped,
    ),
    lower: textFunction(
      ['str'],
      (text) => (NOT_ASCII.test(text) ? Array.from(text, lowerCharacter).join('') : text.toLowerCase()),
      untyped,
    ),
    title: textFunction(['str'], (text) => text.replace(WORD_START, titleCharacter)),
    strrev: textFunction(['str'], (text) => graphemes(text).reverse().join(''), untyped),
    chomp: textFunction(['str'], (text) => withoutTrailing(text, /[\r\n]/)),
    trimspace: textFunction(['str'], (text) => trimStart(trimEnd(text))),
    trim: textFunction(['str', 'cutset'], (text, cutset) => trim(text, (character) => cutset.includes(character))),
    trimprefix: textFunction(['str', 'prefix'], (text, prefix) =>
      text.startsWith(prefix) ? text.slice(prefix.length) : text,
    ),
    trimsuffix: textFunction(['str', 'suffix'], (text, suffix) =>
      text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
    ),
    basename: textFunction(['path'], basename),
    dirname: textFunction(['path'], dirname),
    endswith: textPredicate(['str', 'suffix'], (text, suffix) => text.endsWith(suffix)),
    strcontains: { ...textPredicate(['str', 'substr'], (text, part) => text.includes(part)), notNull: false },
    startswith: define({
      parameters: [stringParameter('str', { allowUnknown: true }), stringParameter('prefix')],
      returns: boolType,
      call([text, wanted]) {
        const prefix = textOf(wanted);
        const known = text.kind === 'unknown' ? (text.refinements?.prefix ?? '') : textOf(text);
        if (text.kind === 'unknown' && known.length < prefix.length) return unknownValue(boolType);
        return boolValue(known.startsWith(prefix));
      },
    }),
    substr: define({
      parameters: [
        stringParameter('str', untyped),
        numberParameter('offset', untyped),
        numberParameter('length', untyped),
      ],
      returns: stringType,
      call: ([text, offset, length]) =>
        stringValue(substring(textOf(text), integerOf(offset, 1), integerOf(length, 2))),
    }),
    indent: define({
      parameters: [numberParameter('spaces'), stringParameter('str')],
      returns: stringType,
      call([spaces, text]) {
        const width = integerOf(spaces, 0);
        if (width < 0) throw new FunctionError('the number of spaces must not be negative', 0);
        const lines = textOf(text).split('\n');
        checkTextLength(textOf(text).length + width * lines.length);
        return stringValue(lines.join(`\n${' '.repeat(width)}`));
      },
    }),
    join: define({
      parameters: [stringParameter('separator')],
      variadic: parameter('lists', listType(stringType)),
      returns: stringType,
      call([separator, ...lists]) {
        if (lists.length === 0) throw new FunctionError('at least one list is required');
        if (!lists.every((list) => list.whollyKnown)) return unknownValue(stringType);
        const texts = lists.flatMap((list, position) =>
          itemsOf(list).map((item, index) => {
            if (item.kind === 'string') return item.value;
            throw new FunctionError(`element ${index} is null; drop nulls with compact first`, position + 1);
          }),
        );
        checkTextLength(texts.reduce((length, text) => length + text.length, texts.length * textOf(separator).length));
        return stringValue(texts.join(textOf(separator)));
      },
    }),
    split: define({
      parameters: [stringParameter('separator'), stringParameter('str')],
      returns: listType(stringType),
      call: ([separator, text]) => stringList(split(textOf(text), textOf(separator))),
    }),
  };
}
