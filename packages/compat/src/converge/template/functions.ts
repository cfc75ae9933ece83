// Go's own template functions, and those of Converge that need nothing from outside.
import { compareStrings } from '@clusterkit/hcl/internal';
import { isList, isMap, isTrue, joinTexts, jsonOf, kindOf, TemplateError, textOf } from './datum.ts';
import type { Datum } from './datum.ts';
import { printf } from './printf.ts';
import type { TemplateFunction } from './render.ts';

/** Escaping can make text nine times as long. */
const MOST_ESCAPED = 2 * 1024 * 1024;
const ENTITIES: Readonly<Record<string, string>> = {
  '"': '&#34;',
  "'": '&#39;',
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
};

export function taking(
  least: number,
  most: number,
  work: (first: Datum, rest: readonly Datum[]) => Datum,
): TemplateFunction {
  return (args) => {
    if (args.length >= least && args.length <= most) return work(args[0] ?? null, args.slice(1));
    throw new TemplateError(
      `It takes ${most > least ? 'at least ' : ''}${least} argument${least === 1 ? '' : 's'}, but got ${args.length}.`,
    );
  };
}

export function asText(datum: Datum | undefined): string {
  if (typeof datum === 'string') return datum;
  throw new TemplateError(`It needs a string, but got a value of type ${kindOf(datum ?? null)}.`);
}

function requireComparable(left: Datum, right: Datum): void {
  if (typeof left === typeof right && typeof left !== 'object') return;
  const hint = typeof left === 'string' || typeof right === 'string' ? ' param and lookup always give a string.' : '';
  throw new TemplateError(`It cannot compare ${kindOf(left)} with ${kindOf(right)}.${hint}`);
}

function equal(left: Datum, right: Datum): boolean {
  requireComparable(left, right);
  return left === right;
}

function ordering(accepts: (order: number) => boolean): TemplateFunction {
  return taking(2, 2, (left, [right = null]) => {
    requireComparable(left, right);
    if (typeof left === 'boolean') throw new TemplateError('A bool has no order.');
    if (typeof left === 'string') return accepts(compareStrings(left, asText(right)));
    const [ours, theirs] = [left, right] as [bigint | number, bigint | number];
    return accepts(Number(ours > theirs) - Number(ours < theirs));
  });
}

function lengthOf(datum: Datum): bigint {
  if (isList(datum)) return BigInt(datum.length);
  return BigInt(isMap(datum) ? datum.size : Buffer.byteLength(asText(datum)));
}

function elementOf(datum: Datum, key: Datum): Datum {
  if (isMap(datum)) return datum.get(asText(key)) ?? null;
  const elements = isList(datum) ? datum : Buffer.from(asText(datum));
  const element = typeof key === 'bigint' ? elements[Number(key)] : undefined;
  if (element === undefined) throw new TemplateError(`The index must be an int from 0 to below ${elements.length}.`);
  return isList(datum) ? element : BigInt(element as number);
}

/** A space goes between two values only when neither is a string. */
function print(args: readonly Datum[]): string {
  const spaced = (index: number): boolean =>
    index > 0 && typeof args[index] !== 'string' && typeof args[index - 1] !== 'string';
  return joinTexts(
    args.map((datum, index) => (spaced(index) ? ' ' : '') + textOf(datum)),
    '',
  );
}

function textToEscape(args: readonly Datum[]): string {
  const text = print(args);
  if (text.length > MOST_ESCAPED) throw new TemplateError(`It takes at most ${MOST_ESCAPED} characters.`);
  return text;
}

function queryEscape(text: string): string {
  const escaped = (character: string): string =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
  return text.replace(/[^\w.~ -]/gu, escaped).replaceAll(' ', '+');
}

function scriptEscape(text: string): string {
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;
  return text.replace(/[\\'"]/g, '\\$&').replace(/[<>\p{Cc}\u2028\u2029]/gu, escaped);
}

export function pureFunctions(): Map<string, TemplateFunction> {
  return new Map<string, TemplateFunction>([
    [
      'and',
      taking(1, Infinity, (first, rest) => rest.reduce((result, next) => (isTrue(result) ? next : result), first)),
    ],
    [
      'or',
      taking(1, Infinity, (first, rest) => rest.reduce((result, next) => (isTrue(result) ? result : next), first)),
    ],
    ['not', taking(1, 1, (datum) => !isTrue(datum))],
    ['eq', taking(2, Infinity, (first, rest) => rest.some((other) => equal(first, other)))],
    ['ne', taking(2, 2, (left, [right = null]) => !equal(left, right))],
    ['lt', ordering((order) => order < 0)],
    ['le', ordering((order) => order <= 0)],
    ['gt', ordering((order) => order > 0)],
    ['ge', ordering((order) => order >= 0)],
    ['len', taking(1, 1, lengthOf)],
    ['index', taking(1, Infinity, (datum, keys) => keys.reduce(elementOf, datum))],
    ['print', print],
    ['println', (args) => `${joinTexts(args.map(textOf), ' ')}\n`],
    ['printf', taking(1, Infinity, (pattern, args) => printf(asText(pattern), args))],
    ['html', (args) => textToEscape(args).replace(/["'&<>]/g, (character) => ENTITIES[character]!)],
    ['js', (args) => scriptEscape(textToEscape(args))],
    ['urlquery', (args) => queryEscape(textToEscape(args))],
    [
      'split',
      taking(2, 2, (separator, [text]) =>
        separator === '' ? Array.from(asText(text)) : asText(text).split(asText(separator)),
      ),
    ],
    [
      'join',
      taking(2, 2, (separator, [items = null]) =>
        joinTexts((isList(items) ? items : [items]).map(textOf), asText(separator)),
      ),
    ],
    ['jsonify', taking(1, 1, jsonOf)],
  ]);
}
