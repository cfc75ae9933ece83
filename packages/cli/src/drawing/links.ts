import type { Link } from './layout.ts';

/** Links the shown nodes through the others, and leaves out each link that a longer way implies. */
export function* directLinks<Node extends { readonly needs: readonly number[] }>(
  nodes: readonly Node[],
  isShown: (node: Node) => boolean = () => true,
): Generator<Link> {
  // Sets of positions, as bits: all that a node waits for, and the part behind something else that is shown.
  const reached: bigint[] = [];
  const implied: bigint[] = [];
  for (const [waiter, node] of nodes.entries()) {
    let [all, behind] = [0n, 0n];
    for (const needed of node.needs) {
      const shown = isShown(nodes[needed]!);
      all |= reached[needed]! | (shown ? 1n << BigInt(needed) : 0n);
      behind |= (shown ? reached : implied)[needed]!;
    }
    reached.push(all);
    implied.push(behind);
    if (!isShown(node)) continue;
    const bits = (all & ~behind).toString(2);
    for (const { index } of bits.matchAll(/1/g)) yield [waiter, bits.length - 1 - index];
  }
}
