import { ipNetworkContains } from '@clusterkit/hcl/internal';
import type * as compute from '../../discovery/generated/compute.v1.ts';
import { nextSerial } from '../cloud.ts';
import type { Cloud } from '../cloud.ts';
import { invalid, invalidField } from '../errors.ts';
import { fillDefaults, hexOf } from '../fields.ts';
import type { Writable } from '../fields.ts';
import { REGIONS } from '../locations.ts';
import { hostAt, lease, parseRange } from './ip.ts';
import { checkTarget } from './links.ts';
import { createObject } from './objects.ts';
import { linkTo, quirk, siblingOf, siteOf } from './site.ts';
import type { Quirk, Request, Site } from './site.ts';

/** Any project exists: its default network is made when it is first named. */
export function ensureProject(cloud: Cloud, project: string): void {
  const key = `#projects/${project}`;
  if (cloud.store.has(key)) return;
  cloud.store.put(key, {});
  createObject(siteOf(cloud, `projects/${project}/global/networks/default`), { autoCreateSubnetworks: true }, key);
}

export function defaultNetwork({ cloud, project }: Site): string {
  const link = linkTo(project, 'global/networks/default');
  checkTarget(cloud, link);
  return link;
}

interface Attachment {
  network?: string;
  subnetwork?: string;
}

/** Fills in whichever of the network and the subnetwork is missing, and checks that they go together. */
export function attach(site: Site, attachment: Attachment): compute.Subnetwork {
  const { cloud, region } = site;
  if (!attachment.subnetwork) {
    const { project, name, link } = siteOf(cloud, attachment.network || defaultNetwork(site));
    if (!cloud.store.get(link).autoCreateSubnetworks) {
      throw invalid(`A subnetwork must be specified, since the network '${name}' is in custom subnet mode.`);
    }
    attachment.subnetwork = linkTo(project, `regions/${region}/subnetworks/${name}`);
  }
  const subnetwork = cloud.store.get<compute.Subnetwork>(attachment.subnetwork);
  if ((attachment.network ||= subnetwork.network) !== subnetwork.network) {
    throw invalidField('subnetwork', attachment.subnetwork, 'It is not in the given network.');
  }
  if (siteOf(cloud, attachment.subnetwork).region !== region) {
    throw invalidField('subnetwork', attachment.subnetwork, `It is not in the region ${region}.`);
  }
  return subnetwork;
}

function subnetworksOf(cloud: Cloud, network: string): string[] {
  return cloud.store.usersOf(network).filter((user) => user.includes('/subnetworks/'));
}

function rangesOf({ ipCidrRange, secondaryIpRanges = [] }: compute.Subnetwork): string[] {
  return [ipCidrRange, ...secondaryIpRanges.map((range) => range.ipCidrRange)].filter((range) => range !== undefined);
}

function checkRanges(subnetwork: compute.Subnetwork, { cloud, link }: Site): void {
  const others = subnetworksOf(cloud, subnetwork.network!).filter((other) => other !== link);
  const taken = others
    .flatMap((other) => rangesOf(cloud.store.get(other)))
    .map((text) => parseRange(text, 'ipCidrRange'));
  for (const text of rangesOf(subnetwork)) {
    const range = parseRange(text, 'resource.ipCidrRange');
    if (taken.some((other) => ipNetworkContains(other, range) || ipNetworkContains(range, other))) {
      throw invalidField('resource.ipCidrRange', text, 'It overlaps another range of the network.');
    }
    taken.push(range);
  }
}

const networks = quirk<compute.Network>({
  defaults: {
    routingConfig: { routingMode: 'REGIONAL', bgpBestPathSelectionMode: 'LEGACY' },
    networkFirewallPolicyEnforcementOrder: 'AFTER_CLASSIC_FIREWALL',
  },
  fixed: ['autoCreateSubnetworks', 'description'],
  // A legacy network, with one range of its own, is served as one in auto mode.
  complete: (network) => void (network.autoCreateSubnetworks ??= true),
  saved(network, site, previous) {
    if (previous) return;
    const { cloud, project, name, link } = site;
    const route = {
      network: link,
      destRange: '0.0.0.0/0',
      nextHopGateway: linkTo(project, 'global/gateways/default-internet-gateway'),
    };
    createObject(siblingOf(site, 'routes', `default-route-${hexOf(link, 16)}`), route, link);
    if (!network.autoCreateSubnetworks) return;
    for (const [index, region] of REGIONS.entries()) {
      const subnetwork = siteOf(cloud, `projects/${project}/regions/${region}/subnetworks/${name}`);
      createObject(subnetwork, { network: link, ipCidrRange: `10.${128 + 2 * index}.0.0/20` }, link);
    }
  },
  view: (network, { cloud, link }) => void (network.subnetworks = subnetworksOf(cloud, link).sort()),
  actions: {
    switchToCustomMode: (network) => void (network.autoCreateSubnetworks = false),
    addPeering(network, _, { body }: Request<compute.NetworksAddPeeringRequest>) {
      const peering = body.networkPeering ?? { name: body.name, network: body.peerNetwork };
      if (network.peerings?.some(({ name }) => name === peering.name)) throw invalid('The peering already exists.');
      (network.peerings ??= []).push({ ...peering, state: 'ACTIVE', exchangeSubnetRoutes: true });
    },
    removePeering(network, _, { body }: Request<compute.NetworksRemovePeeringRequest>) {
      network.peerings = network.peerings?.filter(({ name }) => name !== body.name);
    },
  },
});

const subnetworks = quirk<compute.Subnetwork>({
  required: ['network', 'ipCidrRange'],
  fixed: ['network', 'ipCidrRange'],
  defaults: {
    privateIpGoogleAccess: false,
    privateIpv6GoogleAccess: 'DISABLE_GOOGLE_ACCESS',
    purpose: 'PRIVATE',
    stackType: 'IPV4_ONLY',
  },
  complete(subnetwork, site, previous) {
    const range = parseRange(subnetwork.ipCidrRange, 'resource.ipCidrRange');
    if (previous && !ipNetworkContains(range, parseRange(previous.ipCidrRange, 'ipCidrRange'))) {
      throw invalidField('ipCidrRange', subnetwork.ipCidrRange, 'The new range must contain the old one.');
    }
    subnetwork.gatewayAddress = hostAt(range, 1);
    if (subnetwork.stackType === 'IPV4_ONLY') return;
    const prefix = `${hexOf(site.link, 4)}:0:0:0:0:0/64`;
    if (subnetwork.ipv6AccessType === 'INTERNAL') subnetwork.internalIpv6Prefix = `fd20:0:${prefix}`;
    else subnetwork.externalIpv6Prefix = `2001:db8:${prefix}`;
  },
  // The subnetworks of a network in auto mode are known to be apart.
  saved: (subnetwork, site, previous) =>
    previous || !site.cloud.store.ownerOf(site.link) ? checkRanges(subnetwork, site) : undefined,
});

const firewalls = quirk<compute.Firewall>({
  fixed: ['network'],
  defaults: { description: '', priority: 1000, direction: 'INGRESS', disabled: false, logConfig: { enable: false } },
  complete(firewall, site) {
    firewall.network ||= defaultNetwork(site);
    if (!firewall.allowed === !firewall.denied)
      throw invalid("Exactly one of 'allowed' and 'denied' must be specified.");
    if (firewall.direction === 'EGRESS') firewall.destinationRanges ??= ['0.0.0.0/0'];
    else if (!firewall.sourceTags && !firewall.sourceServiceAccounts) firewall.sourceRanges ??= ['0.0.0.0/0'];
    for (const range of [firewall.sourceRanges ?? [], firewall.destinationRanges ?? []].flat()) {
      parseRange(range.includes('/') ? range : `${range}/32`, 'resource.sourceRanges');
    }
  },
});

function reserve(address: Writable<compute.Address>, site: Site): void {
  if (address.addressType === 'EXTERNAL') {
    address.address = lease(site, undefined, address.address).address;
  } else if (site.region === undefined) {
    address.address ||= `10.${64 + (nextSerial(site.cloud) % 64)}.0.0`;
  } else {
    const subnetwork = attach(site, { subnetwork: address.subnetwork }).selfLink;
    address.subnetwork = subnetwork;
    address.purpose ??= 'GCE_ENDPOINT';
    address.address = lease(site, subnetwork, address.address).address;
  }
}

const addresses = quirk<compute.Address>({
  defaults: { description: '', addressType: 'EXTERNAL', networkTier: 'PREMIUM' },
  complete: (address, site, previous) => (previous ? undefined : reserve(address, site)),
  view(address, { cloud, link }) {
    address.users = cloud.store.usersOf(link);
    address.status = address.users.length > 0 ? 'IN_USE' : 'RESERVED';
  },
});

const routers = quirk<compute.Router>({
  required: ['network'],
  fixed: ['network'],
  complete({ bgp, nats = [] }) {
    if (bgp) fillDefaults(bgp, { advertiseMode: 'DEFAULT', keepaliveInterval: 20 });
    if (new Set(nats.map(({ name }) => name)).size < nats.length)
      throw invalid('NAT names must be unique in a router.');
    for (const nat of nats) {
      fillDefaults(nat, {
        type: 'PUBLIC',
        endpointTypes: ['ENDPOINT_TYPE_VM'],
        enableEndpointIndependentMapping: false,
      });
    }
  },
});

const routes = quirk<compute.Route>({
  required: ['destRange'],
  defaults: { priority: 1000 },
  complete: (route, site) => void (route.network ||= defaultNetwork(site)),
});

export const networkQuirks: Readonly<Record<string, Quirk>> = {
  networks,
  subnetworks,
  firewalls,
  addresses,
  routers,
  routes,
  targetVpnGateways: { required: ['network'], defaults: { status: 'READY' } },
  vpnTunnels: { defaults: { status: 'ESTABLISHED', ikeVersion: 2 } },
  vpnGateways: quirk<compute.VpnGateway>({
    required: ['network'],
    complete(gateway, site) {
      gateway.vpnInterfaces ??= [0, 1].map((id) => ({ id, ipAddress: lease(site, undefined, undefined).address }));
    },
  }),
};
