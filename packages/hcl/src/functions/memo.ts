import { RecentResults } from '../values/recent-results.ts';
import type { Type } from '../values/type.ts';
import { isMapping, isSequence, type Value } from '../values/value.ts';

function contentsOf(value: Value): object {
  if (isSequence(value)) return value.items;
  return isMapping(value) ? value.entries : value;
}

/**
 * Remembers a result for as long as a collection's contents live, so that a call made once for each instance stays
 * cheap. `compute` must ignore the outer marks: `nonsensitive(list)` is a new value each time, with the same contents.
 */
export function perValue<T>(compute: (value: Value) => T): (value: Value) => T {
  const results = new RecentResults<object, Type, T>();
  return (value) => results.get(contentsOf(value), value.type, () => compute(value));
}

export function perText<T>(compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    let result = results.get(text);
    if (result === undefined) results.set(text, (result = compute(text)));
    return result;
  };
}
