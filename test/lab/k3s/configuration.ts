// Writes a k3s_cluster as HCL.
import { SSH_PORT } from '../sshd-host.ts';
import type { Lab } from './stand-in/lab.ts';
import type { Machine } from './stand-in/machine.ts';

export interface NodeBlock extends Record<string, unknown> {
  name: string;
  host: string;
}

const BLOCKS = ['ssh', 'datastore', 'cni_plugins'];

/** An expression, where a value would otherwise be written as a literal. */
export const expression =
  (text: string): (() => string) =>
  () =>
    text;

function valueText(value: unknown): string {
  return typeof value === 'function' ? value() : JSON.stringify(value).replace(/([$%])\{/g, '$1$1{');
}

function blockText(header: string, fields: object, more: string[] = []): string {
  const lines = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => (BLOCKS.includes(name) ? blockText(name, value) : `${name} = ${valueText(value)}`));
  return `${header} {\n${[...lines, ...more].join('\n').replace(/^/gm, '  ')}\n}`;
}

export function clusterText(settings: object, servers: NodeBlock[], agents: NodeBlock[]): string {
  const nodes = [
    ...servers.map((node) => blockText('server', node)),
    ...agents.map((node) => blockText('agent', node)),
  ];
  return `${blockText('resource "k3s_cluster" "main"', settings, nodes)}\n`;
}

export const nodeOn = ({ name, ipv4 }: Machine): NodeBlock => ({ name, host: ipv4 });

/** Leads every download to the lab's own server. */
export function labSettings({ releases, privateKey }: Lab): Record<string, unknown> {
  return {
    channel_url: `${releases.origin}/channels`,
    release_url: `${releases.origin}/download`,
    timeout: '100s',
    ssh: { port: SSH_PORT, private_key: privateKey, timeout: '20s' },
  };
}
