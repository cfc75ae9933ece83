// The values of a Go template, and how Go prints them.
import { compareStrings } from '@clusterkit/hcl/internal';

/** Unlike a map, it refuses a field that it does not have. */
export interface Struct {
  readonly fields: ReadonlyMap<string, Datum>;
}

/** A bigint is Go's int, and a number its float64. */
export type Datum = string | bigint | number | boolean | null | readonly Datum[] | ReadonlyMap<string, Datum> | Struct;

export class TemplateError extends Error {}

export const MOST_CHARACTERS = 16 * 1024 * 1024;

export function requireRoom(characters: number): void {
  if (characters > MOST_CHARACTERS) throw new TemplateError(`It makes more than ${MOST_CHARACTERS} characters.`);
}

export const isList = (datum: Datum): datum is readonly Datum[] => Array.isArray(datum);
export const isMap = (datum: Datum): datum is ReadonlyMap<string, Datum> => datum instanceof Map;
export const isStruct = (datum: Datum): datum is Struct =>
  typeof datum === 'object' && datum !== null && 'fields' in datum;

export function kindOf(datum: Datum): string {
  if (datum === null) return 'nil';
  if (typeof datum === 'object') return isList(datum) ? 'list' : isMap(datum) ? 'map' : 'struct';
  return typeof datum === 'bigint'
    ? 'int'
    : typeof datum === 'number'
      ? 'float64'
      : typeof datum === 'string'
        ? 'string'
        : 'bool';
}

export function isTrue(datum: Datum): boolean {
  return isList(datum) ? datum.length > 0 : isMap(datum) ? datum.size > 0 : Boolean(datum);
}

export function sortedEntries(map: ReadonlyMap<string, Datum>): [string, Datum][] {
  return [...map].sort(([left], [right]) => compareStrings(left, right));
}

/** Go writes at least two digits. */
export function padExponent(text: string): string {
  return text.replace(/e([+-])(\d)$/, 'e$10$2');
}

export function joinTexts(texts: readonly string[], separator: string): string {
  requireRoom(texts.reduce((total, { length }) => total + length + separator.length, 0));
  return texts.join(separator);
}

/** As `%v` does. */
export function textOf(datum: Datum): string {
  if (datum === null) return '<nil>';
  if (typeof datum === 'number') {
    const size = Math.abs(datum);
    return size !== 0 && (size < 1e-4 || size >= 1e6) ? padExponent(datum.toExponential()) : String(datum);
  }
  if (typeof datum !== 'object') return String(datum);
  if (isList(datum)) return `[${joinTexts(datum.map(textOf), ' ')}]`;
  if (isStruct(datum)) return `{${Array.from(datum.fields.values(), textOf).join(' ')}}`;
  return `map[${joinTexts(
    sortedEntries(datum).map(([key, value]) => `${key}:${textOf(value)}`),
    ' ',
  )}]`;
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** As `json.Marshal` does: keys in order, and safe inside HTML. */
export function jsonOf(datum: Datum): string {
  if (typeof datum === 'string') return JSON.stringify(datum).replace(/[<>&\u2028\u2029]/g, unicodeEscape);
  if (datum === null || typeof datum !== 'object') return String(datum);
  if (isList(datum)) return `[${joinTexts(datum.map(jsonOf), ',')}]`;
  const entries = isStruct(datum) ? [...datum.fields] : sortedEntries(datum);
  return `{${joinTexts(
    entries.map(([key, value]) => `${jsonOf(key)}:${jsonOf(value)}`),
    ',',
  )}}`;
}
