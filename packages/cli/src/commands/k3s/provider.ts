import type { ProviderFactory } from '@clusterkit/graph';
import type { K3sProviderOptions } from '@clusterkit/providers-k3s';

/** The `k3s_` types imply the first source, so they need no required_providers. */
export function k3sSources(options: K3sProviderOptions = {}): [string, ProviderFactory][] {
  const factory: ProviderFactory = async (context) =>
    (await import('@clusterkit/providers-k3s')).k3sProvider(options)(context);
  return [
    ['hashicorp/k3s', factory],
    ['clusterkit/k3s', factory],
  ];
}
