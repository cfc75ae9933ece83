// A real etcd and kube-apiserver for any lab test. No controller or kubelet runs: pods stay Pending, a deleted
// namespace stays Terminating, and nothing collects garbage.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubernetesClient, kubeconfigFor, stringifyKubeconfig } from '@clusterkit/providers-core/kubernetes';
import type { KubernetesTarget } from '@clusterkit/providers-core/kubernetes';
import { issueLeaf, newAuthority, newKeyPem } from './certificates.ts';
import { program, type Finished } from './programs.ts';

export interface ApiServer {
  /** With the client certificate of an administrator. */
  readonly target: KubernetesTarget;
  /** Another way for an administrator to log in. */
  readonly token: string;
  readonly kubeconfig: string;
  readonly kubeconfigPath: string;
  readonly client: KubernetesClient;
  stop(): Promise<void>;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Runs the real kubectl or helm with this kubeconfig alone, and with its caches beside it. */
export function runKubeTool(tool: 'kubectl' | 'helm', kubeconfigPath: string, args: string[]): Promise<Finished> {
  const env = { KUBECONFIG: kubeconfigPath, HOME: `${kubeconfigPath}.home` };
  return new Promise((resolve) => {
    execFile(program(tool), args, { env }, (error, stdout, stderr) => {
      resolve({ status: error ? Number(error.code) : 0, stdout, stderr });
    });
  });
}

/** It takes about 4 seconds and 300 MB, so start one for a whole file: in `beforeAll`, with `stop` in `afterAll`. */
export async function startApiServer(): Promise<ApiServer> {
  const folder = mkdtempSync(join(tmpdir(), 'clusterkit-api-'));
  const file = (name: string, content: string): string => {
    writeFileSync(join(folder, name), content, { mode: 0o600 });
    return join(folder, name);
  };
  const authority = await newAuthority('lab');
  const serving = await issueLeaf(authority, { commonName: 'api' }, ['127.0.0.1', 'kubernetes']);
  const admin = await issueLeaf(authority, { commonName: 'admin', organization: 'system:masters' });
  const token = 'lab-admin-token';
  const serviceKey = file('service.key', await newKeyPem());
  const etcd = `http://127.0.0.1:${await freePort()}`;
  const logPath = join(folder, 'log');
  const log = openSync(logPath, 'a');
  const start = (name: string, flags: Record<string, string | number>) => {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    return spawn(program(name), args, { stdio: ['ignore', log, log], env: { GOGC: '400' } });
  };
  const port = await freePort();
  const children = [
    start('etcd', {
      'data-dir': join(folder, 'etcd'),
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': 'http://127.0.0.1:0',
      'heartbeat-interval': 10,
      'election-timeout': 50,
    }),
    start('kube-apiserver', {
      'etcd-servers': etcd,
      'bind-address': '127.0.0.1',
      'secure-port': port,
      // It refuses to advertise loopback. Nothing dials this documentation address.
      'advertise-address': '192.0.2.1',
      'endpoint-reconciler-type': 'none',
      'tls-cert-file': file('api.crt', serving.certificate),
      'tls-private-key-file': file('api.key', serving.key),
      'client-ca-file': file('ca.crt', authority.certificate),
      'token-auth-file': file('tokens.csv', `${token},admin,admin,system:masters\n`),
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-account-key-file': serviceKey,
      'service-account-signing-key-file': serviceKey,
      'service-cluster-ip-range': '10.43.0.0/16',
      'authorization-mode': 'Node,RBAC',
      'disable-admission-plugins': 'ServiceAccount',
    }),
  ];
  const target = {
    server: `https://127.0.0.1:${port}`,
    certificateAuthority: authority.certificate,
    clientCertificate: admin.certificate,
    clientKey: admin.key,
  };
  const client = new KubernetesClient(target);
  async function stop(): Promise<void> {
    client.close();
    await Promise.all(children.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
    rmSync(folder, { recursive: true, force: true });
  }

  const answers = (path: string) => client.text('GET', path, { retries: 0 }).catch(() => undefined);
  const deadline = Date.now() + 100_000;
  while (!(await answers('/readyz')) || !(await answers('/api/v1/namespaces/default'))) {
    if (Date.now() > deadline || children.some((child) => child.exitCode !== null)) {
      const said = readFileSync(logPath, 'utf8').slice(-3000);
      await stop();
      throw new Error(`The API server did not start:\n${said}`);
    }
    await sleep(100);
  }
  const kubeconfig = await stringifyKubeconfig(kubeconfigFor(target, 'lab'));
  return { target, token, kubeconfig, kubeconfigPath: file('kubeconfig', kubeconfig), client, stop };
}
