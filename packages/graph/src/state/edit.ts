import type { State, StateStore } from './state.ts';

/**
 * Stores an edit by hand. Only a plan looks for the object of a create that was cut short, so its intent is kept,
 * unless the edit has put an object at its address.
 */
export async function checkpointEdit(store: StateStore, before: State, after: State): Promise<State> {
  const isFilled = (key: string): boolean => after.objects.has(key) && !before.objects.has(key);
  const open = (before.interrupted ?? []).filter(({ action, key }) => action === 'create' && !isFilled(key));
  await Promise.all(open.map((intent) => store.append(intent)));
  return store.checkpoint(after);
}
