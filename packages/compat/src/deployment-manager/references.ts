import { isJsonObject, setProperty, stringifyJson, type Json, type JsonObject } from '@clusterkit/hcl/internal';
import type { Reference } from './deployment.ts';
import { InvalidReference, parsePath } from './json-path.ts';

const OPENING = '$(ref.';

function endOf(text: string, start: number): number {
  let depth = 0;
  for (let index = start; index < text.length; index++) {
    if (text[index] === '(') depth++;
    else if (text[index] === ')' && --depth === 0) return index + 1;
  }
  throw new InvalidReference('A reference is never closed with ")".');
}

/** The name ends at the first dot, and the path at the balancing parenthesis. Throws if one is not well formed. */
export function findReferences(text: string): Reference[] {
  const references: Reference[] = [];
  for (let start = text.indexOf(OPENING); start >= 0; start = text.indexOf(OPENING, references.at(-1)!.end)) {
    const end = endOf(text, start);
    const [, name, path] = /^([^.]+)\.(.+)$/s.exec(text.slice(start + OPENING.length, end - 1)) ?? [];
    if (name === undefined || path === undefined)
      throw new InvalidReference(`${text.slice(start, end)} is not of the form $(ref.NAME.PATH).`);
    parsePath(path);
    references.push({ name, path, start, end });
  }
  return references;
}

/** The reference that is all of this value, if it is one. */
export function wholeReference(json: Json): Reference | undefined {
  if (typeof json !== 'string') return undefined;
  return findReferences(json).find(({ start, end }) => end - start === json.length);
}

export function holdsReference(json: Json): boolean {
  if (typeof json === 'string') return json.includes(OPENING);
  return typeof json === 'object' && json !== null && Object.values(json).some(holdsReference);
}

/** Where a string lies in the data that is walked. */
export type Place = readonly (string | number)[];

export function* referencesIn(json: Json, place: Place = []): Generator<[Reference, Place]> {
  if (typeof json === 'string') for (const reference of findReferences(json)) yield [reference, place];
  else if (Array.isArray(json))
    for (const [index, item] of json.entries()) yield* referencesIn(item, [...place, index]);
  else if (isJsonObject(json))
    for (const [key, item] of Object.entries(json)) yield* referencesIn(item, [...place, key]);
}

/** A string that is exactly one reference becomes its value. Inside a longer one, a list or a mapping becomes JSON. */
export function resolveReferences(
  json: Json,
  valueOf: (reference: Reference, place: Place) => Json,
  place: Place = [],
): Json {
  const inside = (item: Json, step: string | number): Json =>
    holdsReference(item) ? resolveReferences(item, valueOf, [...place, step]) : item;
  if (Array.isArray(json)) return json.map(inside);
  if (isJsonObject(json)) {
    const object: JsonObject = {};
    for (const key of Object.keys(json)) setProperty(object, key, inside(json[key]!, key));
    return object;
  }
  if (typeof json !== 'string') return json;
  let text = '';
  let offset = 0;
  for (const reference of findReferences(json)) {
    const value = valueOf(reference, place);
    if (reference.end - reference.start === json.length) return value;
    text += json.slice(offset, reference.start) + (typeof value === 'string' ? value : stringifyJson(value));
    offset = reference.end;
  }
  return text + json.slice(offset);
}
