import { waitForLock } from './lock-wait.ts';
import { trackIntent } from './recovery.ts';
import { applyRecord, emptyState, type Intent, type State, type StateStore, type StoredObject } from './state.ts';
import { successor } from './succession.ts';

/** A store that lasts as long as the process. */
export function memoryStore(initial: State = emptyState()): StateStore {
  let stored = initial;
  let journalled: Map<string, StoredObject> | undefined;
  const open = new Map<string, Intent>();
  /** The intents that the last `load` gave, which the next checkpoint settles. */
  let inherited: readonly Intent[] = [];
  let holder: object | undefined;
  return {
    async lock(request) {
      const claim = {};
      await waitForLock(
        request,
        () => (holder === undefined ? (holder = claim) : undefined),
        () => 'Another operation is using this state. Wait for it to end, or set a lock timeout.',
      );
      return async () => {
        if (holder === claim) holder = undefined;
      };
    },
    async load() {
      inherited = [...open.values()];
      if (journalled === undefined && open.size === 0) return stored;
      return { ...stored, objects: new Map(journalled ?? stored.objects), interrupted: inherited };
    },
    async append(record) {
      journalled ??= new Map(stored.objects);
      applyRecord(journalled, record);
      // A copy, so that an intent which is appended again to keep it is not taken for the inherited one.
      trackIntent(open, record.kind === 'intent' ? { ...record } : record);
    },
    async checkpoint(state) {
      for (const intent of inherited) if (open.get(intent.key) === intent) open.delete(intent.key);
      journalled = undefined;
      stored = successor(stored, state);
      return stored;
    },
  };
}
