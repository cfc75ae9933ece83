// For clusterkit's own packages. It may change in any release.
export * from './index.ts';
export { adminCredential } from './credentials/access.ts';
export { authorityFileNames, expiryOf, generateAuthorities, generateServiceKey } from './credentials/authorities.ts';
export { tokenFor } from './credentials/credentials.ts';
export { rotatables } from './lifecycle/rotation.ts';
export { driftOf } from './lifecycle/status.ts';
export { readStoredCluster, type StoredCluster } from './provider/cluster-arguments.ts';
