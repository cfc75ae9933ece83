export * from './state.ts';
export { checkpointEdit, keepIntents } from './edit.ts';
export { decodeState, parseState, serializeState, sameContent, stateDigest } from './state-format.ts';
export { localStore, type LocalStoreOptions } from './local-store.ts';
export { memoryStore } from './memory-store.ts';
export { moveInState, type MoveResult } from './move.ts';
export {
  addressHint,
  checkPush,
  currentObject,
  findInstances,
  removeInstances,
  replaceProvider,
  taint,
  untaint,
} from './operations.ts';
export { sealState, unsealState } from './sealed-state.ts';
export { addCopies, secretCopies } from './secret-copies.ts';
export { storedValue } from './stored-value.ts';
export { DEFAULT_WORKSPACE, localWorkspaces, type Workspaces } from './workspaces.ts';
export { versionFiles } from './history.ts';
