import type { Value } from '../values/index.ts';

/** Remembers a result for as long as its value lives, so that a call made once for each instance stays cheap. */
export function perValue<T>(compute: (value: Value) => T): (value: Value) => T {
  return cached(new WeakMap<Value, T>(), compute);
}

export function perText<T>(compute: (text: string) => T): (text: string) => T {
  return cached(new Map<string, T>(), compute);
}

interface Store<K, T> {
  get(key: K): T | undefined;
  set(key: K, result: T): unknown;
}

function cached<K, T>(store: Store<K, T>, compute: (key: K) => T): (key: K) => T {
  return (key) => {
    let result = store.get(key);
    if (result === undefined) store.set(key, (result = compute(key)));
    return result;
  };
}
