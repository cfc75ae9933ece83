/** For each node, by number, the nodes that come after it. */
export type Followers = readonly (readonly number[])[];

export function countPredecessors(followers: Followers): Uint32Array {
  const counts = new Uint32Array(followers.length);
  for (const list of followers) for (const follower of list) counts[follower]!++;
  return counts;
}

/** An order that respects every edge, or else one cycle, in which each node comes before the next. */
export function sortTopologically(followers: Followers): { readonly order: number[]; readonly cycle?: number[] } {
  const waiting = countPredecessors(followers);
  const order: number[] = [];
  waiting.forEach((count, node) => count === 0 && order.push(node));
  for (const node of order) {
    for (const follower of followers[node]!) if (--waiting[follower]! === 0) order.push(follower);
  }
  return order.length === followers.length ? { order } : { order, cycle: cycleAmongStuck(followers, waiting) };
}

// Every stuck node has a stuck predecessor, so walking backwards must come round.
function cycleAmongStuck(followers: Followers, waiting: Uint32Array): number[] {
  const predecessor = new Map<number, number>();
  followers.forEach((list, node) => {
    if (waiting[node]! > 0) for (const follower of list) predecessor.set(follower, node);
  });
  const positions = new Map<number, number>();
  let node = waiting.findIndex((count) => count > 0);
  for (; !positions.has(node); node = predecessor.get(node)!) positions.set(node, positions.size);
  return [...positions.keys()].slice(positions.get(node)).reverse();
}

/** The seeds and all that `next` leads to from them. */
export function reachable<T>(seeds: Iterable<T>, next: (item: T) => Iterable<T>): Set<T> {
  const found = new Set(seeds);
  for (const item of found) for (const other of next(item)) found.add(other);
  return found;
}
