import {
  ipAddressText,
  ipNetworkContains,
  ipNetworkSize,
  parseIpAddress,
  parseIpNetwork,
} from '@clusterkit/hcl/internal';
import type { IpNetwork } from '@clusterkit/hcl/internal';
import type { Subnetwork } from '../../discovery/generated/compute.v1.ts';
import { ApiError, invalidField } from '../errors.ts';
import type { Site } from './site.ts';

const LEASES = '#leases:';

export function parseRange(text: string | undefined, field: string): IpNetwork {
  const range = parseIpNetwork(text ?? '');
  if (range === undefined) throw invalidField(field, text, 'Must be a range in CIDR form.');
  return range;
}

export function hostAt(range: IpNetwork, offset: number): string {
  return ipAddressText({ bits: range.bits, value: range.value + BigInt(offset) });
}

function nextFree({ cloud: { store } }: Site, pool: string, range: IpNetwork, owner: string | undefined): string {
  // Google keeps the first two and the last two addresses of a range.
  const count = Number(ipNetworkSize(range)) - 4;
  const start = store.find<{ next: number }>(pool)?.next ?? 0;
  for (let step = 0; step < count; step++) {
    const index = (start + step) % count;
    const address = hostAt(range, index + 2);
    if (store.has(`${pool}/${address}`)) continue;
    store.put(pool, { next: index + 1 }, { owner });
    return address;
  }
  throw new ApiError(400, 'ipSpaceExhausted', `The IP space of ${hostAt(range, 0)}/${range.length} is exhausted.`);
}

/** Frees the object's addresses, so that it holds only those that it then leases again. */
export function releaseAll({ cloud: { store }, link }: Site): void {
  for (const key of store.ownedBy(link)) if (key.startsWith(LEASES)) store.erase(key);
}

interface Lease {
  readonly address: string;
  /** The link of the address object that reserves it. */
  readonly reservation?: string;
}

/**
 * Gives the object at `site` the address that it asks for, or the next free one, of the subnetwork with this link or
 * else of the external range. It goes back when the object goes.
 */
export function lease(site: Site, subnetwork: string | undefined, wanted: string | undefined): Lease {
  const { store, externalRange } = site.cloud;
  const pool = LEASES + (subnetwork ?? 'external');
  const cidr = subnetwork ? store.get<Subnetwork>(subnetwork).ipCidrRange : externalRange;
  const range = parseRange(cidr, 'ipCidrRange');
  const address = wanted || nextFree(site, pool, range, subnetwork);
  const parsed = parseIpAddress(address);
  if (!parsed || (subnetwork && !ipNetworkContains(range, { ...parsed, length: parsed.bits }))) {
    throw invalidField('address', address, subnetwork ? `It is not in the range ${cidr}.` : 'It is not an IP address.');
  }
  const holder = store.ownerOf(`${pool}/${address}`) ?? site.link;
  if (holder === site.link) {
    store.put(`${pool}/${address}`, {}, { owner: site.link });
    return { address };
  }
  // Only forwarding rules can share a reserved address.
  const others = store.usersOf(holder).filter((user) => user !== site.link);
  const isFree = others.length === 0 || site.kind === 'forwardingRules';
  if (holder.includes('/addresses/') && site.kind !== 'addresses' && isFree) return { address, reservation: holder };
  throw invalidField('address', address, 'The IP address is already in use.');
}
