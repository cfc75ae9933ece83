// For clusterkit's own packages. It may change in any release.
export * from './index.ts';
export { adminCredential } from './credentials/access.ts';
export { authorityFileNames, generateAuthorities, generateServiceKey } from './credentials/authorities.ts';
export { rotatables } from './lifecycle/rotation.ts';
export { driftOf } from './lifecycle/status.ts';
export { readStoredCluster, type StoredCluster } from './provider/cluster-arguments.ts';
