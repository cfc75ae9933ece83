import { compareKeys } from './text.ts';

/** A number that a double cannot hold, kept as it was written. */
export class JsonNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  /** No JSON text can produce this tag. */
  get [Symbol.toStringTag](): 'JsonNumber' {
    return 'JsonNumber';
  }
}

export type Json = null | boolean | number | string | JsonNumber | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

export class JsonError extends Error {
  override readonly name: string = 'JsonError';
  readonly offset: number;

  constructor(message: string, offset: number) {
    super(message);
    this.offset = offset;
  }
}

export function isJsonError(error: unknown): error is JsonError {
  return error instanceof Error && error.name === 'JsonError';
}

export function isJsonNumber(json: unknown): json is JsonNumber {
  return typeof json === 'object' && json !== null && (json as JsonNumber)[Symbol.toStringTag] === 'JsonNumber';
}

export function isJsonObject(json: unknown): json is JsonObject {
  return typeof json === 'object' && json !== null && !Array.isArray(json) && !isJsonNumber(json);
}

/** A plain number when that prints as the same text. */
export function jsonNumber(text: string): number | JsonNumber {
  const double = Number(text);
  return String(double) === text ? double : new JsonNumber(text);
}

/** Assignment would take the key `__proto__` as an order to change the prototype. */
export function setProperty<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** JavaScript lists keys such as `10` first and by number, whatever order they came in. Go sorts them as text. */
function isIndex(key: string): boolean {
  return key.charCodeAt(0) <= 0x39 && /^\d+$/.test(key);
}

/** Collects the arrays and objects that the native writer cannot print: for a `JsonNumber`, or for the order of keys. */
function findExact(json: Json | undefined, holders: Set<Json>): boolean {
  if (typeof json !== 'object' || json === null) return false;
  let found = false;
  if (Array.isArray(json)) {
    for (const item of json) if (typeof item === 'object' && findExact(item, holders)) found = true;
  } else if (isJsonNumber(json)) return true;
  else {
    let first: string | undefined;
    for (const key in json) {
      first ??= key;
      const member = json[key];
      if (typeof member === 'object' && findExact(member, holders)) found = true;
    }
    found ||= first !== undefined && isIndex(first);
  }
  if (found) holders.add(json);
  return found;
}

export function stringifyJson(json: Json, indent: string = ''): string {
  const holders = new Set<Json>();
  findExact(json, holders);
  const colon = indent === '' ? ':' : ': ';
  const write = (part: Json, lineStart: string): string => {
    if (isJsonNumber(part)) return part.text;
    if (typeof part !== 'object' || part === null) return JSON.stringify(part);
    if (!holders.has(part)) {
      const text = JSON.stringify(part, null, indent);
      return lineStart.length > 1 ? text.replaceAll('\n', lineStart) : text;
    }
    const inner = lineStart + indent;
    if (Array.isArray(part)) return `[${part.map((item) => inner + write(item, inner)).join()}${lineStart}]`;
    const entries = Object.entries(part);
    if (isIndex(entries[0]![0])) entries.sort(compareKeys);
    const members = entries
      .filter(([, member]) => member !== undefined)
      .map(([key, member]) => inner + JSON.stringify(key) + colon + write(member, inner));
    return `{${members.join()}${lineStart}}`;
  };
  return write(json, indent === '' ? '' : '\n');
}
