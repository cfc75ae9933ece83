// A root module that calls a k3s module on lab machines, for the real tofu to apply.
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { peerOutput } from '../programs.ts';
import { SSH_PORT } from '../sshd-host.ts';
import type { Machine } from './stand-in/machine.ts';

/** What each node gets. The cost of the public module is usually counted with these. */
export const MARKS = {
  labels: { tier: 'blue', zone: 'a' },
  annotations: { owner: 'lab' },
  taints: { dedicated: 'lab:NoSchedule' },
};

/** Only the module's two download addresses are overridden. It installs the lab's `latest` release. */
export async function prepareModule(cwd: string, module: string, servers: Machine[], agents: Machine[]): Promise<void> {
  const { releases, privateKey } = servers[0].lab;
  cpSync(module, join(cwd, 'k3s'), { recursive: true, filter: (path) => !path.endsWith('.git') });
  writeFileSync(
    join(cwd, 'k3s/lab_override.tf'),
    `data "http" "k3s_version" { url = "${releases.origin}/channels" }
     data "http" "k3s_installer" { url = "${releases.origin}/install.sh" }`,
  );
  const connection = { user: 'root', port: SSH_PORT, private_key: privateKey, agent: false, timeout: '30s' };
  const nodes = (machines: Machine[]) =>
    Object.fromEntries(machines.map(({ name, ipv4 }) => [name, { ip: ipv4, connection, ...MARKS }]));
  const root = { module: { k3s: { source: './k3s', servers: nodes(servers), agents: nodes(agents) } } };
  writeFileSync(join(cwd, 'main.tf.json'), JSON.stringify(root));
  await runTofu(cwd, 'init');
}

export function runTofu(cwd: string, ...args: string[]): Promise<string> {
  return peerOutput('tofu', [...args, '-no-color'], { cwd, env: { NO_PROXY: '*' } });
}
