export { drainNode, type DrainOptions } from './api/drain.ts';
export { adminCredential, apiEndpoint } from './credentials/access.ts';
export {
  authorityFileNames,
  expiryOf,
  generateAuthorities,
  generateCertificates,
  generateRoot,
  generateServiceKey,
} from './credentials/authorities.ts';
export type { AuthorityFiles, Root } from './credentials/authorities.ts';
export { tokenFor, type Credentials } from './credentials/credentials.ts';
export { issueClientCertificate, renderKubeconfig } from './credentials/kubeconfig.ts';
export type { ClientCredential, Identity, KubeconfigOptions } from './credentials/kubeconfig.ts';
export { mergeIntoKubeconfig } from './credentials/kubeconfig-file.ts';
export { generatePassword, pinnedToken } from './credentials/tokens.ts';
export { applyCluster, type Orders } from './lifecycle/apply.ts';
export { destroyCluster } from './lifecycle/destroy.ts';
export { parseRecord, stringifyRecord, type ClusterRecord } from './lifecycle/record.ts';
export type { RestoreOrder } from './lifecycle/restore.ts';
export { rotatables, type RotationOrder } from './lifecycle/rotation.ts';
export type { ClusterOptions } from './lifecycle/session.ts';
export { snapshotCluster } from './lifecycle/snapshot.ts';
export { expectedNodes, inspectCluster, type ClusterStatus, type NodeStatus } from './lifecycle/status.ts';
export { readStoredCluster, type StoredCluster } from './provider/cluster-arguments.ts';
export { k3sProvider } from './provider/provider.ts';
export type { K3sProviderOptions } from './provider/settings.ts';
export { resolveChannel } from './release/channel.ts';
export { checkCluster } from './spec/checks.ts';
export { checkEdit, checkUpgrade } from './spec/edits.ts';
export { isSpecError, SpecError } from './spec/spec.ts';
export type { ClusterSpec, DatastoreSpec, K3sConfig, NodeSpec, SpecProblem, SshSpec } from './spec/spec.ts';
