import type { InstanceKey } from '../../address.ts';

/** In a pattern: whichever key the object has, which it then keeps. */
export const ANY = Symbol('any key');

export interface Step {
  /** `module.NAME`, or the resource's text. */
  readonly name: string;
  readonly key: InstanceKey | typeof ANY;
}

interface Branch<T> {
  items?: Set<T>;
  children?: Map<string, Map<Step['key'], Branch<T>>>;
}

/** Items filed under addresses or patterns, so that a search meets only those that match. */
export class StepTree<T> {
  private readonly root: Branch<T> = {};

  /** The items filed under exactly these steps, to add to or delete from. */
  at(steps: readonly Step[]): Set<T> {
    let branch = this.root;
    for (const { name, key } of steps) {
      const children = (branch.children ??= new Map<string, Map<Step['key'], Branch<T>>>());
      if (!children.has(name)) children.set(name, new Map());
      const byKey = children.get(name)!;
      if (!byKey.has(key)) byKey.set(key, {});
      branch = byKey.get(key)!;
    }
    return (branch.items ??= new Set());
  }

  /** The items whose steps match the pattern. `ANY` on either side matches every key. */
  matching(pattern: readonly Step[]): T[] {
    return itemsOf(this.branches(pattern));
  }

  /** The items whose steps begin with a match of the pattern. */
  under(pattern: readonly Step[]): T[] {
    const branches = this.branches(pattern);
    for (const { children } of branches) {
      for (const byKey of children?.values() ?? []) for (const child of byKey.values()) branches.push(child);
    }
    return itemsOf(branches);
  }

  private branches(pattern: readonly Step[]): Branch<T>[] {
    let branches = [this.root];
    for (const { name, key } of pattern) {
      branches = branches.flatMap(({ children }) => {
        const byKey = children?.get(name);
        if (!byKey) return [];
        return key === ANY ? [...byKey.values()] : [byKey.get(key), byKey.get(ANY)].flatMap((child) => child ?? []);
      });
    }
    return branches;
  }
}

function itemsOf<T>(branches: readonly Branch<T>[]): T[] {
  return branches.flatMap(({ items }) => [...(items ?? [])]);
}
