export { loadEncryption } from '../encryption/encryption.ts';
export { backendSchema, blockArguments, localBackendOf, withOverrides } from './arguments.ts';
export type { BackendClient, BackendTable } from './client.ts';
export { blockHash, readRecord, writeRecord, type BackendRecord } from './record.ts';
export { remoteStore, type RemoteStoreOptions } from './remote-store.ts';
export { asking, conform, entriesOf, openBackend, requireWorkspaces } from './settings.ts';
