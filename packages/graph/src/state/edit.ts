import type { State, StateStore } from './state.ts';

/**
 * Only a plan looks for what a create or update that was cut short has made, so an edit by hand keeps its intent,
 * unless it puts an object at the address of the create, or takes away that of the update.
 */
export async function keepIntents(store: StateStore, before: State, after: State): Promise<void> {
  const open = (before.interrupted ?? []).filter(({ action, key }) =>
    action === 'create'
      ? before.objects.has(key) || !after.objects.has(key)
      : action === 'update' && after.objects.has(key),
  );
  await Promise.all(open.map((intent) => store.append(intent)));
}

/** Stores an edit by hand. */
export async function checkpointEdit(store: StateStore, before: State, after: State): Promise<State> {
  await keepIntents(store, before, after);
  return store.checkpoint(after);
}
