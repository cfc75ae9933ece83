export * from './state.ts';
export { decodeState, parseState, serializeState, stateDigest } from './state-format.ts';
export { localStore, type LocalStore, type LocalStoreOptions } from './local-store.ts';
export { memoryStore } from './memory-store.ts';
