import { cacheDirectoryFor } from '@clusterkit/artifacts';
import { computed, defineDataSource, defineProvider, optional, required, shape } from '@clusterkit/graph/provider';
import type { ProviderFactory } from '@clusterkit/graph/provider';
import { PluginCache } from './cache.ts';
import { conflist, MACVLAN_MODES, NETWORK_TYPES } from './conflist.ts';
import { pluginsResource, type Client, type Hosts } from './resource.ts';

export type { Hosts, SshLogin } from './resource.ts';

export interface CniProviderOptions {
  /** Called once for each run. Without it, a resource with an `ssh` block is an error. */
  readonly openHosts?: () => Hosts;
}

const conflistSource = defineDataSource({
  schema: {
    name: required(shape.string),
    type: required(shape.oneOf(NETWORK_TYPES)),
    subnets: required(shape.list(shape.string)),
    bridge: optional(shape.string),
    master: optional(shape.string),
    mode: optional(shape.oneOf(MACVLAN_MODES)),
    masquerade: optional(shape.bool),
    default_route: optional(shape.bool, { default: true }),
    mtu: optional(shape.range(68, 65_535)),
    data_directory: optional(shape.string),
    json: computed(shape.string),
  },
  read: (inputs) => ({
    json: conflist({
      name: inputs.name,
      type: inputs.type,
      subnets: inputs.subnets,
      bridge: inputs.bridge ?? undefined,
      master: inputs.master ?? undefined,
      mode: inputs.mode ?? undefined,
      masquerade: inputs.masquerade ?? undefined,
      defaultRoute: inputs.default_route,
      mtu: inputs.mtu ?? undefined,
      dataDirectory: inputs.data_directory ?? undefined,
    }),
  }),
});

export function cniProvider({ openHosts }: CniProviderOptions = {}): ProviderFactory {
  return defineProvider({
    configure: (_inputs, { env }): Client => ({
      cache: new PluginCache({ cacheDirectory: cacheDirectoryFor(env), env }),
      hosts: openHosts?.(),
    }),
    close: ({ hosts }) => hosts?.close(),
    resources: { cni_plugins: pluginsResource },
    dataSources: { cni_conflist: conflistSource },
  });
}
