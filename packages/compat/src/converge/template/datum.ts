// The values of a Go template, and how Go prints them.
import { compareStrings, htmlSafeJson } from '@clusterkit/hcl/internal';

/** Unlike a map, it refuses a field that it does not have. */
export interface Struct {
  readonly fields: ReadonlyMap<string, Datum>;
}

/** A bigint is Go's int, and a number its float64. */
export type Datum = string | bigint | number | boolean | null | readonly Datum[] | ReadonlyMap<string, Datum> | Struct;

export class TemplateError extends Error {}

const MOST_CHARACTERS = 16 * 1024 * 1024;

export function requireRoom(characters: number): void {
  if (characters > MOST_CHARACTERS) throw new TemplateError(`It makes more than ${MOST_CHARACTERS} characters.`);
}

export const isList = (datum: Datum): datum is readonly Datum[] => Array.isArray(datum);
export const isMap = (datum: Datum): datum is ReadonlyMap<string, Datum> => datum instanceof Map;
export const isStruct = (datum: Datum): datum is Struct =>
  typeof datum === 'object' && datum !== null && 'fields' in datum;

export function kindOf(datum: Datum): string {
  if (datum === null) return 'nil';
  if (typeof datum === 'string') return 'string';
  if (typeof datum === 'bigint') return 'int';
  if (typeof datum === 'number') return 'float64';
  if (typeof datum === 'boolean') return 'bool';
  if (isList(datum)) return 'list';
  return isMap(datum) ? 'map' : 'struct';
}

export function isTrue(datum: Datum): boolean {
  if (isList(datum)) return datum.length > 0;
  return isMap(datum) ? datum.size > 0 : Boolean(datum);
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
  const members = sortedEntries(datum).map(([key, value]) => `${key}:${textOf(value)}`);
  return `map[${joinTexts(members, ' ')}]`;
}

/** As `json.Marshal` does: keys in order, and safe inside HTML. */
export function jsonOf(datum: Datum): string {
  if (typeof datum === 'string') return htmlSafeJson(JSON.stringify(datum));
  if (datum === null || typeof datum !== 'object') return String(datum);
  if (isList(datum)) return `[${joinTexts(datum.map(jsonOf), ',')}]`;
  const entries = isStruct(datum) ? [...datum.fields] : sortedEntries(datum);
  const members = entries.map(([key, value]) => `${jsonOf(key)}:${jsonOf(value)}`);
  return `{${joinTexts(members, ',')}}`;
}
