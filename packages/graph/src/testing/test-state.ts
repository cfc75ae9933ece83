import { compareAddresses } from '../address.ts';
import { memoryStore } from '../state/memory-store.ts';
import { applyRecord, emptyState, type State, type StateStore, type StoredObject } from '../state/state.ts';
import type { Leftover } from './events.ts';

/** A state in memory that can tell at once, even in the middle of an apply, which objects exist. */
export class TestState {
  readonly store: StateStore;
  #stored: State = emptyState();
  #objects = new Map<string, StoredObject>();
  readonly #creating = new Set<string>();

  constructor() {
    const memory = memoryStore();
    this.store = {
      ...memory,
      append: (record) => {
        if (record.kind === 'result') this.#creating.delete(record.key);
        else if (record.kind === 'intent' && record.action === 'create') this.#creating.add(record.key);
        applyRecord(this.#objects, record);
        return memory.append(record);
      },
      checkpoint: async (state) => {
        this.#objects = new Map(state.objects);
        return (this.#stored = await memory.checkpoint(state));
      },
    };
  }

  leftover(path: string, run: string): Leftover {
    const objects = [...this.#objects.values()]
      .filter(({ address }) => address.mode === 'managed')
      .sort((left, right) => compareAddresses(left.address, right.address))
      .map(({ address, deposed }) => ({ address: address.text, deposed }));
    const state = { ...this.#stored, objects: new Map(this.#objects) };
    return { path, run, state, objects, creating: [...this.#creating] };
  }
}
