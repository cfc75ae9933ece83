import { numberKey, numbersEqual } from './number-text.ts';
import { typesEqual } from './type-relations.ts';
import type { Value } from './value.ts';

/** Structural sameness. Marks and refinements do not count, and unknowns of one type are identical. */
export function identical(a: Value, b: Value): boolean {
  return a === b || (typesEqual(a.type, b.type) && sameContent(a, b));
}

function sameContent(a: Value, b: Value): boolean {
  if (a === b) return true;
  switch (a.kind) {
    case 'null':
    case 'unknown':
      return b.kind === a.kind;
    case 'string':
    case 'bool':
      return b.kind === a.kind && a.value === b.value;
    case 'number':
      return b.kind === 'number' && numbersEqual(a.value, b.value);
    case 'set':
      if (b.kind !== 'set' || a.items.length !== b.items.length) return false;
      // Members whose numbers agree in ten digits tie in a set's order, so positions alone do not decide.
      return a.items.every((item, i) => sameContent(item, b.items[i]!)) || valueKey(a) === valueKey(b);
    case 'list':
    case 'tuple':
      if (b.kind !== a.kind || a.items.length !== b.items.length) return false;
      return a.items.every((item, i) => sameContent(item, b.items[i]!));
    case 'map':
    case 'object':
      if (b.kind !== a.kind || a.entries.size !== b.entries.size) return false;
      for (const [key, entry] of a.entries) {
        const counterpart = b.entries.get(key);
        if (!counterpart || !sameContent(entry, counterpart)) return false;
      }
      return true;
  }
}

/** For hashing: equal for identical values, and different for other values of the same type. */
export function valueKey(value: Value): string {
  switch (value.kind) {
    case 'null':
      return '~';
    case 'unknown':
      return '?';
    case 'string':
      return `"${value.value.length}:${value.value}`;
    case 'bool':
      return value.value ? 'T' : 'F';
    case 'number':
      return numberKey(value.value);
    case 'set':
      return `<${value.items.map(valueKey).sort().join()}>`;
    case 'list':
    case 'tuple':
      return `[${value.items.map(valueKey).join()}]`;
    case 'map':
    case 'object':
      return `{${Array.from(value.entries, ([key, entry]) => `${key.length}:${key}${valueKey(entry)}`).join()}}`;
  }
}
