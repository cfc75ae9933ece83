import type { Scope } from '@clusterkit/hcl';
import { tasksFor } from './evaluation/declarations.ts';
import { adoptStored } from './evaluation/reading.ts';
import { REACHING, Walk } from './evaluation/walk.ts';
import { withNeeds } from './graph/ancestry.ts';
import type { RunOptions } from './options.ts';
import { withState } from './run.ts';
import { resourceOf } from './graph/graph.ts';
import { secretCopies } from '../state/secret-copies.ts';

/** Gives `use` the root module's scope over the stored state. No remote object is read; what state lacks is unknown. */
export function inspect<T>(options: RunOptions, use: (scope: Scope) => T | Promise<T>): Promise<T> {
  return withState(options, 'console', async (run, state) => {
    const graph = await run.graph(state);
    const walk = await Walk.start(run, graph, { phase: 'inspect', ...REACHING });
    const nodes = withNeeds(graph.nodes.filter(({ kind }) => kind !== 'check'));
    const { tasks } = tasksFor(walk, nodes, (node) => {
      const subjects = node.kind === 'resource' ? walk.subjects(node) : [];
      if (!subjects) return false;
      return run.operateOnEach(subjects, (subject, diagnostics) =>
        adoptStored(walk, subject, state.objects.get(subject.address.text), diagnostics),
      );
    });
    await run.execute(tasks);
    run.throwIfFailed();
    const scope = walk.scope(walk.root);
    const copies = secretCopies(state, (address) => resourceOf(graph, address)?.schema.block);
    return use({
      resolve: (traversal, diagnostics) => copies.mark(scope.resolve(traversal, diagnostics)),
      findFunction: (name) => scope.findFunction(name),
    });
  });
}
