import { RE2JS, RE2JSSyntaxException } from 're2js';
import type { Matcher } from 're2js';
import {
  dynamicType,
  listType,
  listValue,
  nullValue,
  objectValue,
  stringType,
  stringValue,
  tupleValue,
} from '../values/index.ts';
import type { Type, Value } from '../values/index.ts';
import { FunctionError } from './function.ts';
import { checkElements, checkTextLength } from './limits.ts';
import { perText } from './memo.ts';
import { define, elementTypeOf, quoted, stringParameter, textFunction, textOf } from './signature.ts';
import type { FunctionGroup } from './signature.ts';

interface Pattern {
  readonly program: RE2JS;
  readonly names: ReadonlyMap<string, number>;
}

function compile(source: string): Pattern {
  try {
    const program = RE2JS.compile(source);
    return { program, names: new Map(Object.entries(program.namedGroups())) };
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error;
    throw new FunctionError(`${quoted(source)} is not a regular expression in RE2 syntax: ${error.getDescription()}`);
  }
}

/** Yields the same matcher at each match. As in Go, an empty match straight after another match does not count. */
function* matches({ program }: Pattern, text: string): Generator<Matcher> {
  const matcher = program.matcher(text);
  let previousEnd = -1;
  for (let position = 0; position <= text.length && matcher.find(position);) {
    const end = matcher.end();
    if (end !== previousEnd) yield matcher;
    previousEnd = end;
    position = end > position ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
  }
}

/** A string without groups, a tuple of unnamed groups, or an object of named ones. */
function captures({ program, names }: Pattern, matcher?: Matcher): Value {
  const capture = (group: number): Value => {
    const text = matcher?.group(group) ?? null;
    return text === null ? nullValue(stringType) : stringValue(text);
  };
  const length = program.groupCount();
  if (length === 0) return capture(0);
  if (names.size === 0) return tupleValue(Array.from({ length }, (_, index) => capture(index + 1)));
  if (names.size === length) return objectValue(Array.from(names, ([name, group]) => [name, capture(group)]));
  throw new FunctionError('name all of the groups or none; (?:...) groups without capturing', 0);
}

const GROUP_REFERENCE = /\$(?:\$|([\p{L}\p{Nd}_]+)|\{([\p{L}\p{Nd}_]+)\})/gu;

/** Fills in `$1`, `${1}` and `${name}`. A group that does not exist is empty. */
function expand(template: string, { program, names }: Pattern, matcher: Matcher): string {
  return template.replace(GROUP_REFERENCE, (_, bare?: string, braced?: string) => {
    const name = bare ?? braced;
    if (name === undefined) return '$';
    const group = /^(0|[1-9]\d*)$/.test(name) ? Number(name) : names.get(name);
    return group === undefined || group > program.groupCount() ? '' : (matcher.group(group) ?? '');
  });
}

function replaceMatches(text: string, pattern: Pattern, template: string): string {
  let result = '';
  let end = 0;
  for (const matcher of matches(pattern, text)) {
    result += text.slice(end, matcher.start()) + expand(template, pattern, matcher);
    end = matcher.end();
    checkTextLength(result.length);
  }
  return result + text.slice(end);
}

function replaceLiterally(text: string, search: string, replacement: string): string {
  const parts = search === '' ? ['', ...Array.from(text), ''] : text.split(search);
  checkTextLength(text.length + (parts.length - 1) * (replacement.length - search.length));
  return parts.join(replacement);
}

export function regexFunctions(): FunctionGroup {
  const patternFor = perText(compile);
  const matchType = (source: Value): Type =>
    source.kind === 'unknown' ? dynamicType : captures(patternFor(textOf(source))).type;
  const parameters = [stringParameter('pattern'), stringParameter('string')] as const;

  return {
    regex: define({
      parameters,
      returns: ([source]) => matchType(source),
      call([source, text]) {
        const pattern = patternFor(textOf(source));
        const matcher = pattern.program.matcher(textOf(text));
        if (matcher.find()) return captures(pattern, matcher);
        throw new FunctionError('the pattern matches no part of the string; regexall gives an empty list instead');
      },
    }),
    regexall: define({
      parameters,
      returns: ([source]) => listType(matchType(source)),
      call([source, text], type) {
        const pattern = patternFor(textOf(source));
        const found = Array.from(matches(pattern, textOf(text)), (matcher, index) => {
          checkElements(index + 1);
          return captures(pattern, matcher);
        });
        return listValue(elementTypeOf(type), found);
      },
    }),
    replace: textFunction(['str', 'substr', 'replace'], (text, search, replacement) =>
      search.length > 1 && search.startsWith('/') && search.endsWith('/')
        ? replaceMatches(text, patternFor(search.slice(1, -1)), replacement)
        : replaceLiterally(text, search, replacement),
    ),
  };
}
