import type { ProviderFactory } from '@clusterkit/graph/provider';

function lazily(load: () => Promise<{ readonly provider: ProviderFactory }>): ProviderFactory {
  return async (context) => (await load()).provider(context);
}

/** The built-in providers by source. Each loads when a configuration first uses it. */
export const coreProviders: ReadonlyMap<string, ProviderFactory> = new Map([
  ['terraform.io/builtin/terraform', lazily(() => import('./terraform/provider.ts'))],
  ['hashicorp/cloudinit', lazily(() => import('./cloudinit/provider.ts'))],
  ['hashicorp/helm', lazily(() => import('./helm/provider.ts'))],
  ['hashicorp/http', lazily(() => import('./http/provider.ts'))],
  ['hashicorp/kubernetes', lazily(() => import('./manifest/provider.ts'))],
  ['hashicorp/local', lazily(() => import('./local/provider.ts'))],
  ['hashicorp/null', lazily(() => import('./null/provider.ts'))],
  ['hashicorp/random', lazily(() => import('./random/provider.ts'))],
  ['hashicorp/time', lazily(() => import('./time/provider.ts'))],
  ['hashicorp/tls', lazily(() => import('./tls/provider.ts'))],
]);
