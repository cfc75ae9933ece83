import { failure } from '@clusterkit/hcl';
import type { InstanceAddress } from '../address.ts';
import { checkpointEdit } from '../state/edit.ts';
import type { State } from '../state/state.ts';
import { REACHING, Walk } from './evaluation/walk.ts';
import { Ancestry } from './graph/ancestry.ts';
import { resourceOf } from './graph/graph.ts';
import { reportMissingImportTarget } from './graph/link.ts';
import type { RunOptions } from './options.ts';
import { Draft } from './planning/draft.ts';
import { fillDraft } from './planning/planner.ts';
import { select } from './planning/selection.ts';
import { withState } from './run.ts';

/** Puts an existing object under a declared instance at once, without a plan. */
export function importObject(address: InstanceAddress, id: string, options: RunOptions): Promise<State> {
  return withState(options, 'import', async (run, state) => {
    if (address.mode !== 'managed') {
      throw failure('invalid-import', 'Invalid import address', 'Only a managed resource can be imported.');
    }
    if (state.objects.has(address.text)) {
      const detail = `The state already has an object at ${address.text}. Remove it first with "clusterkit state rm".`;
      throw failure('already-managed', 'Resource already managed', detail);
    }
    const graph = await run.graph(state);
    await run.require(async (diagnostics) => {
      if (!resourceOf(graph, address))
        reportMissingImportTarget(address.text, undefined, diagnostics, graph.resources.keys());
    });
    const walk = await Walk.start(run, graph, { phase: 'plan', ...REACHING });
    const ancestry = new Ancestry(graph);
    const target = { module: address.module, resource: address, key: address.key };
    const selection = select(graph, { targets: [target], excludes: [] }, ancestry);
    const moves = { objects: new Map(state.objects), origins: new Map() };
    const draft = new Draft({
      walk,
      ancestry,
      selection,
      moves,
      mode: 'refresh-only',
      refresh: false,
      replace: new Set(),
    });
    draft.imports.set(address.text, { address, id });
    await fillDraft(draft);
    const objects = new Map(state.objects).set(address.text, draft.objects.get(address.text)!);
    return checkpointEdit(options.store, state, { ...state, objects });
  });
}
