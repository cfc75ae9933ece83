import { compareStrings } from '@clusterkit/hcl/internal';
import { reachable } from '../scheduling/topology.ts';
import type { Graph } from './graph.ts';
import type { Node, ResourceNode } from './nodes.ts';

/** The seeds and everything that they need. */
export function withNeeds(seeds: Iterable<Node>): Set<Node> {
  return reachable(seeds, (node) => node.needs);
}

/** `depends_on` orders things but supplies no value. */
export function valueSources(node: Node): Node[] {
  return [...node.needs].filter((needed) => !node.orderOnly?.has(needed));
}

export function resourcesAmong(nodes: Iterable<Node>): ResourceNode[] {
  return [...nodes].filter((node) => node.kind === 'resource');
}

const NONE = new Uint32Array();

/** The resources that each node depends on, directly or not, as state lists them. Worked out on first use. */
export class Ancestry {
  private readonly graph: Graph;
  private sorted: string[] = [];
  private ranks: Map<Node, Uint32Array> | undefined;
  private readonly lists: Map<Uint32Array, readonly string[]> = new Map();

  constructor(graph: Graph) {
    this.graph = graph;
  }

  of(node: Node): readonly string[] {
    const ranks = (this.ranks ??= this.rankAll()).get(node) ?? NONE;
    const known = this.lists.get(ranks);
    if (known) return known;
    // A chain has a long list for each link, and iterators over typed arrays are slow.
    const list: string[] = [];
    for (let index = 0; index < ranks.length; index++) list.push(this.sorted[ranks[index]!]!);
    this.lists.set(ranks, list);
    return list;
  }

  // Positions in the sorted list of addresses stand in for the addresses, which makes a union a numeric sort.
  private rankAll(): Map<Node, Uint32Array> {
    this.sorted = [...this.graph.resources.keys()].sort(compareStrings);
    const rankOf = new Map(this.sorted.map((text, rank) => [text, rank]));
    const ranks = new Map<Node, Uint32Array>();
    for (const node of this.graph.nodes) {
      const parts = new Set<Uint32Array>();
      for (const needed of node.needs) {
        parts.add(ranks.get(needed)!);
        if (needed.kind === 'resource') parts.add(Uint32Array.of(rankOf.get(needed.text)!));
      }
      parts.delete(NONE);
      ranks.set(node, union([...parts]));
    }
    return ranks;
  }
}

function union(parts: readonly Uint32Array[]): Uint32Array {
  if (parts.length <= 1) return parts[0] ?? NONE;
  const all = new Uint32Array(parts.reduce((total, { length }) => total + length, 0));
  let size = 0;
  for (const part of parts) {
    all.set(part, size);
    size += part.length;
  }
  all.sort();
  size = 1;
  for (let index = 1; index < all.length; index++) if (all[size - 1] !== all[index]) all[size++] = all[index]!;
  return all.slice(0, size);
}

export function sameDependencies(left: readonly string[], right: readonly string[]): boolean {
  return left === right || (left.length === right.length && left.every((text, index) => text === right[index]));
}
