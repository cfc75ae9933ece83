import { declaredText, type InstanceAddress } from '../../address.ts';
import type { StoredObject } from '../../state/state.ts';
import { withNeeds, type Ancestry } from '../graph/ancestry.ts';
import { resourceOf, type Graph } from '../graph/graph.ts';
import type { Node } from '../graph/nodes.ts';
import { selectDoomed, type Selection, type Targeting } from './selection.ts';

/**
 * A destroy evaluates the configuration only as far as it takes to reach the objects that go.
 * Without a refresh, data sources keep their stored results, so one that can no longer be read is not in the way.
 */
export function selectForDestroy(
  graph: Graph,
  objects: readonly StoredObject[],
  targeting: Targeting,
  ancestry: Ancestry,
  refresh: boolean,
): Selection {
  const doomed = selectDoomed(objects, targeting, ({ address, dependencies }) => {
    const node = resourceOf(graph, address);
    return node ? [...dependencies, ...ancestry.of(node)] : dependencies;
  });
  const texts = new Set(doomed.map(({ address }) => address.text));
  const resources = new Set(doomed.map(({ address }) => declaredText(address)));
  const seeds: Node[] = [...graph.root.nodes.values()].filter(
    ({ kind }) => kind === 'variable' || kind === 'validation',
  );
  for (const node of graph.resources.values()) {
    if (node.resource.mode === 'managed' && resources.has(node.text)) seeds.push(node);
  }
  const stored = new Set(objects.map(({ address }) => address.text));
  const isRead = ({ mode, text }: InstanceAddress): boolean => mode !== 'managed' && (refresh || !stored.has(text));
  return {
    nodes: withNeeds(seeds),
    covers: (address, node) => (node && address.mode !== 'managed' ? isRead(address) : texts.has(address.text)),
  };
}
