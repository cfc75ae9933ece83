import { defineProvider, type Provider, type ProviderContext } from '@clusterkit/graph/provider';
import { clientConfiguration, machineConfiguration } from './configuration.ts';
import { kubeconfigDataSource, kubeconfigResource } from './kubeconfig.ts';
import { bootstrap, configurationApply } from './machine.ts';
import { machineSecrets } from './secrets.ts';
import { defaultsFor } from './versions.ts';

/** Stands in for siderolabs/talos. */
export function provider(context: ProviderContext): Provider {
  const defaults = defaultsFor(context);
  return defineProvider({
    resources: {
      talos_cluster_kubeconfig: kubeconfigResource,
      talos_machine_bootstrap: bootstrap,
      talos_machine_configuration_apply: configurationApply,
      talos_machine_secrets: machineSecrets(defaults?.talos ?? 'v1.12'),
    },
    dataSources: {
      talos_client_configuration: clientConfiguration,
      talos_cluster_kubeconfig: kubeconfigDataSource,
      talos_machine_configuration: machineConfiguration(defaults),
    },
  })(context);
}
