import { equals, valueKey } from '../values/index.ts';
import type { Value } from '../values/index.ts';

/** Undefined when the answer is not known yet. */
export function areEqual(a: Value, b: Value): boolean | undefined {
  const answer = equals(a, b);
  return answer.kind === 'bool' ? answer.value : undefined;
}

/** Finds wholly known values among wholly known items in constant time. */
export class ValueIndex {
  readonly #items: readonly Value[];
  readonly #positions = new Map<string, number[]>();

  constructor(items: readonly Value[]) {
    this.#items = items;
    for (const [position, item] of items.entries()) {
      const key = valueKey(item);
      const positions = this.#positions.get(key);
      if (positions) positions.push(position);
      else this.#positions.set(key, [position]);
    }
  }

  /** The first position of the value, or -1. */
  positionOf(value: Value): number {
    return this.#positions.get(valueKey(value))?.find((position) => areEqual(this.#items[position]!, value)) ?? -1;
  }

  has(value: Value): boolean {
    return this.positionOf(value) >= 0;
  }
}
