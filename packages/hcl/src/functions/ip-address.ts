export interface Address {
  readonly bits: 32 | 128;
  readonly value: bigint;
}

/** `value` is the first address. */
export interface Network extends Address {
  readonly length: number;
}

/** Leading zeros are decimal, as in OpenTofu: `010` is ten. */
function parseV4(text: string): bigint | undefined {
  const octets = /^\d+\.\d+\.\d+\.\d+$/.test(text) ? text.split('.').map(Number) : [];
  if (octets.length === 0 || octets.some((octet) => octet > 255)) return undefined;
  return BigInt(octets.reduce((sum, octet) => sum * 256 + octet));
}

function parseV6(text: string): bigint | undefined {
  const tail = text.lastIndexOf(':') + 1;
  const embedded = parseV4(text.slice(tail));
  const halves = (embedded === undefined ? text : `${text.slice(0, tail)}0:0`).split('::');
  const [left = [], right = []] = halves.map((half) => (half === '' ? [] : half.split(':')));
  const missing = 8 - left.length - right.length;
  if (halves.length > 2 || (halves.length === 2 ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...left, ...Array.from({ length: missing }, () => '0'), ...right];
  if (!groups.every((group) => /^0*[\da-f]{1,4}$/i.test(group))) return undefined;
  return groups.reduce((sum, group) => (sum << 16n) + BigInt(`0x${group}`), 0n) + (embedded ?? 0n);
}

export function parseAddress(text: string): Address | undefined {
  const bits = text.includes(':') ? 128 : 32;
  const value = bits === 32 ? parseV4(text) : parseV6(text);
  return value === undefined ? undefined : { bits, value };
}

export function sizeOf({ bits, length }: Network): bigint {
  return 1n << BigInt(bits - length);
}

export function parseNetwork(text: string): Network | undefined {
  const [, host = '', digits] = /^([^/]*)\/(\d+)$/.exec(text) ?? [];
  const address = parseAddress(host);
  if (!address || Number(digits) > address.bits) return undefined;
  const network = { ...address, length: Number(digits) };
  return { ...network, value: address.value - (address.value % sizeOf(network)) };
}

export function includes(outer: Network, inner: Network): boolean {
  const isInRange = inner.value >= outer.value && inner.value + sizeOf(inner) <= outer.value + sizeOf(outer);
  return inner.bits === outer.bits && isInRange;
}

/** An address in `::ffff:0:0/96` counts, and is written, as the IPv4 address inside it. */
export function unmapped(network: Network): Network {
  if (network.value >> 32n !== 0xffffn) return network;
  return { bits: 32, value: BigInt.asUintN(32, network.value), length: network.length - 96 };
}

export function addressText(address: Address): string {
  const { bits, value } = unmapped({ ...address, length: address.bits });
  if (bits === 32) return [24, 16, 8, 0].map((shift) => (Number(value) >>> shift) & 255).join('.');
  const groups = Array.from({ length: 8 }, (_, index) => BigInt.asUintN(16, value >> BigInt(112 - 16 * index)));
  const text = groups.map((group) => group.toString(16)).join(':');
  // The first of the longest runs of zeros becomes "::".
  const [run] = [...text.matchAll(/\b0(?::0)+\b/g)].sort((a, b) => b[0].length - a[0].length);
  if (!run) return text;
  return `${text.slice(0, Math.max(0, run.index - 1))}::${text.slice(run.index + run[0].length + 1)}`;
}

export function networkText(network: Network): string {
  return `${addressText(network)}/${unmapped(network).length}`;
}
