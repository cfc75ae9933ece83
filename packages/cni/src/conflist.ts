import { isIP } from 'node:net';
import { CniError } from './release.ts';

export const NETWORK_TYPES = ['bridge', 'ptp', 'macvlan'] as const;
export const MACVLAN_MODES = ['bridge', 'private', 'vepa', 'passthru'] as const;

export interface Network {
  readonly name: string;
  readonly type: (typeof NETWORK_TYPES)[number];
  /** host-local gives each container one address from each. */
  readonly subnets: readonly string[];
  /** For bridge: the bridge's name, `cni0` by default. */
  readonly bridge?: string;
  /** For macvlan: the host's interface, by default that of its default route. */
  readonly master?: string;
  readonly mode?: (typeof MACVLAN_MODES)[number];
  /** For bridge and ptp: hides the containers behind the host's address, which needs iptables. */
  readonly masquerade?: boolean;
  /** True by default. */
  readonly defaultRoute?: boolean;
  readonly mtu?: number;
  /** Where host-local keeps its leases. */
  readonly dataDirectory?: string;
}

const ONLY_FOR: readonly (readonly [setting: keyof Network, types: readonly Network['type'][]])[] = [
  ['bridge', ['bridge']],
  ['master', ['macvlan']],
  ['mode', ['macvlan']],
  ['masquerade', ['bridge', 'ptp']],
];

function defaultRouteFor(subnet: string): string {
  const [, address = '', length] = /^([^/%]+)\/(\d{1,3})$/.exec(subnet) ?? [];
  const family = isIP(address);
  // host-local needs room for the network's address, a gateway and a container.
  if (family !== 0 && Number(length) <= (family === 4 ? 30 : 126)) return family === 4 ? '0.0.0.0/0' : '::/0';
  throw new CniError(`${JSON.stringify(subnet)} is not a subnet of four addresses or more, such as 10.22.0.0/24.`);
}

function check(network: Network): void {
  const { name, type, subnets, bridge, master } = network;
  if (!/^[a-z\d][\w.-]*$/i.test(name)) {
    throw new CniError("A network's name begins with a letter or a digit, and holds only those, _, . and -.");
  }
  if (!NETWORK_TYPES.includes(type)) throw new CniError(`A network's type is one of ${NETWORK_TYPES.join(', ')}.`);
  if (subnets.length === 0) throw new CniError('A network needs a subnet.');
  for (const [setting, types] of ONLY_FOR) {
    if (network[setting] === undefined || types.includes(type)) continue;
    throw new CniError(`A ${type} network has no ${setting} setting.`);
  }
  const unfit = [bridge, master].find((device) => device !== undefined && !/^[^\s/:]{1,15}$/.test(device));
  if (unfit !== undefined) throw new CniError(`${JSON.stringify(unfit)} cannot name a Linux network interface.`);
}

/** The text of a `.conflist` file, for plugins from v1.0.0 on. */
export function conflist(network: Network): string {
  check(network);
  const { name, type, subnets, master, mode, masquerade, mtu, defaultRoute = true, dataDirectory } = network;
  const routes = Array.from(new Set(subnets.map(defaultRouteFor)), (dst) => ({ dst }));
  const ipam = {
    type: 'host-local',
    ranges: subnets.map((subnet) => [{ subnet }]),
    routes: defaultRoute ? routes : undefined,
    dataDir: dataDirectory,
  };
  const own = type === 'bridge' ? { bridge: network.bridge ?? 'cni0', isGateway: true } : { master, mode };
  const plugins = [{ type, ...own, ipMasq: masquerade, mtu, ipam }];
  return `${JSON.stringify({ cniVersion: '1.0.0', name, plugins }, undefined, 2)}\n`;
}
