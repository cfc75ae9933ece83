import { isIP } from 'node:net';
import { ipAddressText, ipNetworkSize, parseIpAddress, parseIpNetwork, type IpNetwork } from '@clusterkit/hcl/internal';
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

function parseSubnet(subnet: string): IpNetwork {
  const [address = ''] = subnet.split('/');
  // Unlike HCL's functions, host-local refuses leading zeros.
  const network = isIP(address) === 0 ? undefined : parseIpNetwork(subnet);
  // It needs room for the network's address, a gateway and a container.
  if (!network || ipNetworkSize(network) < 4n) {
    throw new CniError(`${JSON.stringify(subnet)} is not a subnet of four addresses or more, such as 10.22.0.0/24.`);
  }
  if (parseIpAddress(address)?.value === network.value) return network;
  throw new CniError(`${subnet} names an address inside a subnet. Write ${ipAddressText(network)}/${network.length}.`);
}

/** host-local would refuse a wrong subnet only when the first container starts. */
function checkSubnets(subnets: readonly string[]): void {
  if (subnets.length === 0) throw new CniError('A network needs a subnet.');
  const ordered = subnets
    .map((text) => ({ text, ...parseSubnet(text) }))
    .sort((a, b) => a.bits - b.bits || Number(a.value - b.value));
  for (const [index, subnet] of ordered.entries()) {
    const next = ordered[index + 1];
    if (next?.bits !== subnet.bits || next.value >= subnet.value + ipNetworkSize(subnet)) continue;
    throw new CniError(`The subnets ${subnet.text} and ${next.text} overlap. Remove or change one of them.`);
  }
}

function defaultRouteFor(subnet: string): string {
  return subnet.includes(':') ? '::/0' : '0.0.0.0/0';
}

function check(network: Network): void {
  const { name, type, subnets, bridge, master } = network;
  if (!/^[a-z\d][\w.-]*$/i.test(name)) {
    throw new CniError("A network's name begins with a letter or a digit, and holds only those, _, . and -.");
  }
  if (!NETWORK_TYPES.includes(type)) throw new CniError(`A network's type is one of ${NETWORK_TYPES.join(', ')}.`);
  checkSubnets(subnets);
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
