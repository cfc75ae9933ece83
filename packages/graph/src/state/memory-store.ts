import { waitForLock } from './lock-wait.ts';
import { applyRecord, emptyState, type State, type StateStore, type StoredObject } from './state.ts';
import { successor } from './succession.ts';

/** A store that lasts as long as the process. */
export function memoryStore(initial: State = emptyState()): StateStore {
  let stored = initial;
  let journalled: Map<string, StoredObject> | undefined;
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
      return journalled === undefined ? stored : { ...stored, objects: new Map(journalled) };
    },
    async append(record) {
      journalled ??= new Map(stored.objects);
      applyRecord(journalled, record);
    },
    async checkpoint(state) {
      journalled = undefined;
      stored = successor(stored, state);
      return stored;
    },
  };
}
