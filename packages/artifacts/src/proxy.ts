import { BlockList, isIP } from 'node:net';
import { ArtifactError } from './error.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

function inNetwork(host: string, network: string, bits: number): boolean {
  const version = isIP(network);
  if (version === 0 || isIP(host) !== version || !(bits <= (version === 4 ? 32 : 128))) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, bits, family);
  return list.check(host, family);
}

function isExempt(host: string, port: string, entry: string): boolean {
  if (entry === '*') return true;
  const network = /^(.+)\/(\d+)$/.exec(entry);
  if (network) return inNetwork(host, network[1]!, Number(network[2]));
  const [, name = entry, onlyPort = port] = isIP(entry) ? [] : (/^\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? []);
  const domain = name.replace(/^\*\./, '.');
  if (domain === '' || onlyPort !== port) return false;
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

/** The proxy for a URL by Go's rules, which OpenTofu follows: `HTTPS_PROXY`, `HTTP_PROXY`, `NO_PROXY`, never loopback. */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const setting = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const secure = url.protocol === 'https:';
  const variable = secure ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = setting(variable);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  if (proxy === '' || host === 'localhost' || host === '::1' || inNetwork(host, '127.0.0.0', 8)) return undefined;

  const port = url.port || (secure ? '443' : '80');
  const exemptions = setting('NO_PROXY').toLowerCase().split(',');
  if (exemptions.some((entry) => isExempt(host, port, entry.trim()))) return undefined;

  const address = proxy.includes('://') ? proxy : `http://${proxy}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new ArtifactError('invalid-url', `${variable} must be an http:// or https:// address.`);
}
