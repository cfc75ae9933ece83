// A real etcd and a real kube-apiserver on loopback, started from files that are named as k3s names them.
import { execFile, spawn } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { KubernetesClient } from '@clusterkit/providers-core/kubernetes';
import type { KubernetesTarget } from '@clusterkit/providers-core/kubernetes';
import { authorityIn, issueLeaf, type AuthorityFiles, type Pair } from './certificates.ts';
import { program } from './programs.ts';

const run = promisify(execFile);
const asFlags = (flags: object): string[] => Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

async function end(child?: ChildProcess): Promise<void> {
  if (child?.kill('SIGKILL')) await once(child, 'exit');
}

/** Throws what kube-apiserver says of flags that it cannot read. */
export async function checkApiServerFlags(flags: string[]): Promise<void> {
  await run(program('kube-apiserver'), [...flags, '--version']).catch(({ stderr }) => {
    throw new Error(`apiserver exited: ${stderr.trim().split('\n').at(-1)}`);
  });
}

export class ControlPlane {
  readonly folder = mkdtempSync(join(tmpdir(), 'clusterkit-api-'));
  /** With the client certificate of an administrator. */
  target: KubernetesTarget;
  client: KubernetesClient;
  /** A proxy with this certificate may say who its user is, in X-Remote-User and X-Remote-Group. */
  proxyCertificate: Pair;
  private etcd?: ChildProcess;
  private apiServer?: ChildProcess;
  private etcdAccess: { endpoints: string; cacert: string; cert: string; key: string };

  /** Writes a private file, and gives its path. */
  file(name: string, content: string): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  /** Starts empty, or from a snapshot file. */
  async startEtcd(files: AuthorityFiles, snapshot?: string): Promise<void> {
    const data = join(this.folder, 'etcd-data');
    if (snapshot) await run(program('etcdctl'), ['snapshot', 'restore', snapshot, `--data-dir=${data}`]);
    const [own, peer] = [await this.leaf(files, 'etcd/server-ca'), await this.leaf(files, 'etcd/peer-ca')];
    const url = `https://127.0.0.1:${await freePort()}`;
    this.etcdAccess = { endpoints: url, cacert: own.ca, cert: own.certificate, key: own.key };
    this.etcd = this.start(
      'etcd',
      asFlags({
        'data-dir': data,
        'listen-client-urls': url,
        'advertise-client-urls': url,
        'listen-peer-urls': 'https://127.0.0.1:0',
        'cert-file': own.certificate,
        'key-file': own.key,
        'trusted-ca-file': own.ca,
        'client-cert-auth': true,
        'peer-cert-file': peer.certificate,
        'peer-key-file': peer.key,
        'peer-trusted-ca-file': peer.ca,
        'heartbeat-interval': 10,
        'election-timeout': 50,
        'unsafe-no-fsync': true,
      }),
    );
    await this.waitFor(this.etcd, async () => this.log().includes('serving client requests'));
  }

  async etcdctl(...args: string[]): Promise<string> {
    const flags = asFlags({ ...this.etcdAccess, 'dial-timeout': '30s', 'command-timeout': '30s' });
    return (await run(program('etcdctl'), [...flags, ...args])).stdout;
  }

  /** Replaces the one that is running, if any. */
  async startApiServer(files: AuthorityFiles, serviceRange: string, extraFlags: string[]): Promise<void> {
    this.client?.close();
    await end(this.apiServer);
    const serving = await this.leaf(files, 'server-ca');
    const port = await freePort();
    const serviceKey = this.file('service.key', files['service.key']);
    const flags = asFlags({
      'etcd-servers': this.etcdAccess.endpoints,
      'etcd-cafile': this.etcdAccess.cacert,
      'etcd-certfile': this.etcdAccess.cert,
      'etcd-keyfile': this.etcdAccess.key,
      'bind-address': '127.0.0.1',
      'secure-port': port,
      // It refuses to advertise loopback. Nothing dials these documentation addresses.
      'advertise-address': /^[^,]*:/.test(serviceRange) ? '2001:db8::1' : '192.0.2.1',
      'endpoint-reconciler-type': 'none',
      'tls-cert-file': serving.certificate,
      'tls-private-key-file': serving.key,
      'client-ca-file': this.file('client-ca.crt', files['client-ca.crt']),
      'requestheader-client-ca-file': this.file('request-header-ca.crt', files['request-header-ca.crt']),
      'requestheader-allowed-names': 'system:auth-proxy',
      'requestheader-username-headers': 'X-Remote-User',
      'requestheader-group-headers': 'X-Remote-Group',
      'anonymous-auth': false,
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-account-key-file': serviceKey,
      'service-account-signing-key-file': serviceKey,
      'service-cluster-ip-range': serviceRange,
      'authorization-mode': 'Node,RBAC',
      // Each of these waits for a controller that does not run.
      'disable-admission-plugins': 'ServiceAccount,TaintNodesByCondition',
    });
    this.apiServer = this.start('kube-apiserver', [...flags, ...extraFlags]);

    const admin = await issueLeaf(authorityIn(files, 'client-ca'), {
      commonName: 'admin',
      organization: 'system:masters',
    });
    this.proxyCertificate = await issueLeaf(authorityIn(files, 'request-header-ca'), {
      commonName: 'system:auth-proxy',
    });
    this.target = {
      server: `https://127.0.0.1:${port}`,
      certificateAuthority: files['server-ca.crt'],
      clientCertificate: admin.certificate,
      clientKey: admin.key,
    };
    this.client = new KubernetesClient(this.target);
    for (const path of ['/readyz', '/api/v1/namespaces/default', '/api/v1/namespaces/kube-node-lease']) {
      await this.waitFor(this.apiServer, () => this.client.text('GET', path, { retries: 0 }).catch(() => false));
    }
  }

  async stop(): Promise<void> {
    this.client?.close();
    await Promise.all([end(this.apiServer), end(this.etcd)]);
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** The paths of a new certificate for loopback, of its key and of its CA. */
  private async leaf(files: AuthorityFiles, name: string): Promise<Pair & { ca: string }> {
    const authority = authorityIn(files, name);
    const { certificate, key } = await issueLeaf(authority, { commonName: 'lab' }, ['127.0.0.1', 'kubernetes']);
    return {
      ca: this.file(`${name}.crt`, authority.certificate),
      certificate: this.file(`${name}.leaf.crt`, certificate + authority.certificate),
      key: this.file(`${name}.leaf.key`, key),
    };
  }

  private start(name: string, args: string[]): ChildProcess {
    const log = this.file('log', '');
    const child = spawn(program(name), args, { stdio: ['ignore', 'ignore', 'pipe'], env: { GOGC: '400' } });
    child.stderr.on('data', (chunk) => child.killed || appendFileSync(log, chunk));
    return child;
  }

  private log(): string {
    return readFileSync(join(this.folder, 'log'), 'utf8');
  }

  private async waitFor(child: ChildProcess, isUp: () => Promise<unknown>): Promise<void> {
    const deadline = Date.now() + 100_000;
    while (!(await isUp())) {
      if (child.exitCode !== null || child.killed || Date.now() > deadline) {
        throw new Error(`${child.spawnfile} did not start:\n${this.log().slice(-2000)}`);
      }
      await sleep(50);
    }
  }
}
