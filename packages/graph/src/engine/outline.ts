import { emptyState } from '../state/index.ts';
import type { Node } from './graph/nodes.ts';
import type { ValidateOptions } from './options.ts';
import { withRun } from './run.ts';

export interface OutlineNode {
  /** Its address without keys. */
  readonly text: string;
  /** A `call` comes before everything in its module, and a `completion` after. */
  readonly kind: Node['kind'];
  /** The names of the module calls that lead to it. */
  readonly module: readonly string[];
  /** The positions of the nodes that it waits for, all of them earlier. */
  readonly needs: readonly number[];
}

/** What waits for what in a configuration, for drawing. It reads no state and no object. */
export function outline(options: ValidateOptions): Promise<OutlineNode[]> {
  return withRun(options, async (run) => {
    const { nodes } = await run.graph(emptyState());
    const positions = new Map(nodes.map((node, position) => [node, position]));
    return nodes.map(({ text, kind, place, needs }) => ({
      text,
      kind,
      module: place.path,
      needs: Array.from(needs, (needed) => positions.get(needed)!),
    }));
  });
}
