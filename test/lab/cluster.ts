import { once } from 'node:events';
import { cpSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { project, runCli, writeFiles } from '../cli.ts';
import { fixture, LabHost, newKeyPair, SSH_PORT } from './hosts.ts';
import { peerOutput, runPeer } from './programs.ts';

export const RELEASE = 'v1.30.1+k3s1';

/** Serves stand-ins for the list of k3s channels and for the installer, and gives the override file that uses them. */
async function serveDownloads() {
  const channels = {
    data: [
      { id: 'stable', latest: 'v1.29.1+k3s1' },
      { id: 'latest', latest: RELEASE },
    ],
  };
  const server = createServer((request, response) => {
    response.setHeader('content-type', 'text/plain');
    response.end(
      request.url === '/channels' ? JSON.stringify(channels) : readFileSync(fixture('stand-ins/install.sh')),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return `
    data "http" "k3s_version" { url = "${origin}/channels" }
    data "http" "k3s_installer" { url = "${origin}/install.sh" }
  `;
}

/**
 * New hosts and a root module that calls a k3s module on them, for `clusterkit` or `tofu` to apply. Names that begin
 * with `server` are servers. Every node has two labels, an annotation and a taint.
 */
export async function newCluster({ tool, module, subnet, names, user = 'root', inputs = {} }) {
  const key = newKeyPair();
  const hosts = await Promise.all(
    names.map((name, index) => new LabHost(name, `${subnet}.${index + 1}`, key.publicKey).start()),
  );
  const cwd = project();
  cpSync(module, join(cwd, 'k3s'), { recursive: true, filter: (path) => !path.endsWith('.git') });
  writeFiles(cwd, { 'k3s/lab_override.tf': await serveDownloads() });

  const node = ({ address }) => ({
    ip: address,
    connection: { user, port: SSH_PORT, private_key: key.privateKey, timeout: '3s' },
    flags: ['--kubelet-arg=max-pods=50'],
    labels: { tier: 'blue', zone: 'a' },
    annotations: { owner: 'lab' },
    taints: { dedicated: 'lab:NoSchedule' },
  });
  const nodes = Object.fromEntries(hosts.map((host) => [host.name, node(host)]));
  const role = (prefix) => Object.fromEntries(Object.entries(nodes).filter(([name]) => name.startsWith(prefix)));
  function configure() {
    const root = {
      module: { k3s: { source: './k3s', servers: role('server'), agents: role('agent'), ...inputs } },
      output: { kube_config: { value: '${module.k3s.kube_config}', sensitive: true } },
    };
    writeFiles(cwd, { 'main.tf.json': JSON.stringify(root) });
  }
  configure();
  if (tool === 'tofu') await peerOutput('tofu', ['init'], { cwd });

  /** Runs the tool on `nodes` as they now stand. */
  async function run(command, ...flags) {
    configure();
    const args = [command, '-no-color', ...flags];
    if (tool !== 'tofu') return runCli(args, { cwd, env: { SSH_AUTH_SOCK: undefined } });
    const { status, ...output } = await runPeer('tofu', args, { cwd });
    return { code: status, ...output };
  }
  const resources = () => JSON.parse(readFileSync(join(cwd, 'terraform.tfstate'), 'utf8')).resources;
  return { hosts, nodes, run, resources };
}
