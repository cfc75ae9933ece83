import { BlockList, isIP } from 'node:net';
import { endpointText } from '@clusterkit/providers-core/hosts';

export interface Range {
  readonly text: string;
  readonly family: 'ipv4' | 'ipv6';
  readonly address: string;
  contains(address: string): boolean;
}

export function parseRange(text: string): Range | undefined {
  const [, address = '', digits] = /^([^/%]+)\/(\d{1,3})$/.exec(text) ?? [];
  const version = isIP(address);
  if (version === 0 || Number(digits) > (version === 4 ? 32 : 128)) return undefined;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const block = new BlockList();
  block.addSubnet(address, Number(digits), family);
  return { text, family, address, contains: (other) => isIP(other) === version && block.check(other, family) };
}

/** Two ranges are either apart, or one holds the other. */
export function overlap(left: Range, right: Range): boolean {
  return left.contains(right.address) || right.contains(left.address);
}

export function isHostName(text: string): boolean {
  return isIP(text) !== 0 || /^\w[\w.-]*$/.test(text);
}

export function serverUrl(host: string, port: number): string {
  return `https://${endpointText({ host, port })}`;
}
