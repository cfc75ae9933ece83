// The providers and provisioners that come with the command line. Each loads when a run first uses it.
import type { ProviderFactory, ProvisionersFactory, Settings, ValidateOptions } from '@clusterkit/graph/internal';
import { coreProviders } from '@clusterkit/providers-core';
import { googleProviders } from '@clusterkit/providers-gcp';
import type { K3sProviderOptions } from '@clusterkit/providers-k3s';
import type { Emulation, Invocation } from '../command.ts';
import { knownHostsFile, withOtherStates } from '../state/home.ts';

/** The `k3s_` types imply the first source, so they need no required_providers. */
function k3sSources(options: K3sProviderOptions = {}): [string, ProviderFactory][] {
  const factory: ProviderFactory = async (context) =>
    (await import('@clusterkit/providers-k3s')).k3sProvider(options)(context);
  return [
    ['hashicorp/k3s', factory],
    ['clusterkit/k3s', factory],
  ];
}

const cni: ProviderFactory = async (context) => {
  const [{ cniProvider }, { sshHosts }] = await Promise.all([
    import('@clusterkit/cni/provider'),
    import('./ssh-access.ts'),
  ]);
  return cniProvider({ openHosts: () => sshHosts(context.env) })(context);
};

function apiProvider(emulation?: Emulation): ProviderFactory {
  return async (context) =>
    new (await import('@clusterkit/providers-gcp/internal/deployment-manager')).ApiProvider(context, {
      emulator: emulation?.env,
    });
}

export const providers: ReadonlyMap<string, ProviderFactory> = new Map([
  ...coreProviders,
  ...k3sSources(),
  ...googleProviders(),
  ['clusterkit/gcp', apiProvider()],
  // The type cni_plugins implies the first source, so it needs no required_providers.
  ['hashicorp/cni', cni],
  ['clusterkit/cni', cni],
  ['siderolabs/talos', async (context) => (await import('@clusterkit/providers-gcp/talos')).provider(context)],
]);

/** For a run, whose providers remember host keys beside its state. */
export function builtInProviders(
  invocation: Invocation,
  settings: Settings | undefined,
  statePath: string,
  orders?: K3sProviderOptions['orders'],
): ValidateOptions['providers'] {
  const { emulation } = invocation;
  const table = new Map([
    ...providers,
    ...googleProviders({ emulator: emulation?.env }),
    ['clusterkit/gcp', apiProvider(emulation)],
    ...k3sSources({ knownHostsFile: knownHostsFile(statePath), orders }),
  ]);
  return withOtherStates(invocation, table, settings);
}

export function builtInProvisioners(statePath: string): ProvisionersFactory {
  return async (context) =>
    (await import('@clusterkit/providers-core/provisioners')).coreProvisioners({
      knownHostsFile: knownHostsFile(statePath),
    })(context);
}
