import { isIP, SocketAddress } from 'node:net';
import {
  bitString,
  bytesOf,
  decode,
  encode,
  isTagged,
  itemsOf,
  octetString,
  oid,
  oidOf,
  sequence,
  tagged,
  trueValue,
  type Der,
} from './der.ts';
import { ia5Bytes } from './name.ts';
import { extendedUsageOids, isExtendedUsage, keyUsages, type Usage } from './usages.ts';

export interface AlternativeNames {
  readonly dnsNames?: readonly string[];
  readonly ipAddresses?: readonly string[];
  readonly uris?: readonly string[];
}

const extensionOids = {
  subjectKeyId: '2.5.29.14',
  keyUsage: '2.5.29.15',
  alternativeNames: '2.5.29.17',
  basicConstraints: '2.5.29.19',
  authorityKeyId: '2.5.29.35',
  extendedKeyUsage: '2.5.29.37',
} as const;
type ExtensionName = keyof typeof extensionOids;

const nameTags = { dns: 2, uri: 6, ip: 7 } as const;

export function extension(name: ExtensionName, value: Der, critical: boolean = false): Der {
  return sequence([oid(extensionOids[name]), critical ? trueValue() : undefined, octetString(encode(value))]);
}

export function findExtension(extensions: readonly Der[], name: ExtensionName): Der | undefined {
  const found = extensions.map(itemsOf).find(([type]) => oidOf(type) === extensionOids[name]);
  return found && decode(bytesOf(found.at(-1)));
}

export function keyUsageExtension(usages: readonly Usage[]): Der | undefined {
  const bits = keyUsages.map((usage) => (usages.includes(usage) ? '1' : '0')).join('');
  const length = bits.lastIndexOf('1') + 1;
  if (length === 0) return undefined;
  const bytes = bits.slice(0, length).match(/.{1,8}/g)!;
  const value = bitString(Buffer.from(bytes.map((byte) => parseInt(byte.padEnd(8, '0'), 2))), -length & 7);
  return extension('keyUsage', value, true);
}

export function extendedUsageExtension(usages: readonly Usage[]): Der | undefined {
  const purposes = usages.filter(isExtendedUsage).map((usage) => oid(extendedUsageOids[usage]));
  return purposes.length === 0 ? undefined : extension('extendedKeyUsage', sequence(purposes));
}

function addressBytes(text: string): Buffer {
  if (isIP(text) === 0 || text.includes('%')) throw new Error('An IP address is not valid.');
  if (isIP(text) === 4) return Buffer.from(text.split('.').map(Number));
  // A URL writes an embedded IPv4 address in hexadecimal too.
  const halves = new URL(`http://[${text}]`).hostname.slice(1, -1).split('::');
  const [head = '', tail = ''] = halves.map((half) =>
    half.replace(/([0-9a-f]+):?/g, (_, group: string) => group.padStart(4, '0')),
  );
  const hex = head + tail.padStart(32 - head.length, '0');
  return Buffer.from(hex.replace(/^0{20}ffff/, ''), 'hex');
}

function addressText(bytes: Buffer): string {
  if (bytes.length === 4) return bytes.join('.');
  return new SocketAddress({ family: 'ipv6', address: bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:') }).address;
}

export function alternativeNamesExtension(names: AlternativeNames, critical: boolean): Der | undefined {
  const { dnsNames = [], ipAddresses = [], uris = [] } = names;
  const items = [
    dnsNames.map((name) => tagged(nameTags.dns, ia5Bytes(name, 'A DNS name'))),
    ipAddresses.map((address) => tagged(nameTags.ip, addressBytes(address))),
    uris.map((uri) => tagged(nameTags.uri, ia5Bytes(uri, 'A URI'))),
  ].flat();
  return items.length === 0 ? undefined : extension('alternativeNames', sequence(items), critical);
}

export function alternativeNamesOf(extensions: readonly Der[]): Required<AlternativeNames> {
  const items = itemsOf(findExtension(extensions, 'alternativeNames') ?? sequence([]));
  const ofKind = (tag: number): Buffer[] => items.filter((item) => isTagged(item, tag)).map(bytesOf);
  return {
    dnsNames: ofKind(nameTags.dns).map(String),
    ipAddresses: ofKind(nameTags.ip).map(addressText),
    uris: ofKind(nameTags.uri).map(String),
  };
}
