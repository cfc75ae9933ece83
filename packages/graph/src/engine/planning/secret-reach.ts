import { declaredText } from '../../address.ts';
import type { Change } from '../../plan/plan.ts';
import type { StoredObject } from '../../state/state.ts';
import type { Graph } from '../graph/graph.ts';
import type { Node } from '../graph/nodes.ts';

/**
 * The resources that hold no sensitive value and depend on none that does, either now or when they were last applied.
 * `objects` are those from before and after the refresh. Undefined where there is no such value at all.
 */
export function apartFromSecrets(
  graph: Graph,
  objects: readonly StoredObject[],
  changes: readonly Change[],
): string[] | undefined {
  const holders = new Set<string>();
  for (const { address, sensitivePaths } of objects) {
    if (sensitivePaths.length > 0) holders.add(declaredText(address));
  }
  for (const { address, before, after } of changes) {
    if (before.deepMarks !== 0 || after.deepMarks !== 0) holders.add(declaredText(address));
  }
  if (holders.size === 0) return undefined;

  const seeds = new Set(holders);
  for (const { address, dependencies } of objects) {
    if (dependencies.some((needed) => holders.has(needed))) seeds.add(declaredText(address));
  }
  for (const { address, previousAddress } of changes) {
    if (previousAddress && seeds.has(declaredText(previousAddress))) seeds.add(declaredText(address));
  }

  const reached = new Set<Node>();
  for (const node of graph.nodes) {
    const isSeed = node.kind === 'resource' && seeds.has(node.text);
    if (isSeed || [...node.needs].some((needed) => reached.has(needed))) reached.add(node);
  }
  const apart = [...graph.resources.values()].filter((node) => !reached.has(node)).map(({ text }) => text);
  return apart.length > 0 ? apart : undefined;
}
