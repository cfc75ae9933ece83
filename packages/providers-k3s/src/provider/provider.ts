import { defineProvider, type ProviderFactory } from '@clusterkit/graph/provider';
import { certificates } from './certificates.ts';
import { cluster } from './cluster.ts';
import { kubeconfig } from './kubeconfig.ts';
import type { K3sClient, K3sProviderOptions } from './settings.ts';

/** Give it to the engine as `hashicorp/k3s`, the source that a bare `k3s_` type implies. */
export function k3sProvider(options: K3sProviderOptions = {}): ProviderFactory {
  return defineProvider({
    configure: (): K3sClient => ({ ...options, channels: new Map() }),
    resources: { k3s_certificates: certificates, k3s_cluster: cluster, k3s_kubeconfig: kubeconfig },
  });
}
