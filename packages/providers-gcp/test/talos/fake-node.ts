// A STAND-IN for a Talos node: it speaks a few calls of the machine API, and runs no Talos, etcd or Kubernetes.
// Real talosctl vouches for it in talosctl.lab.test.ts. Its messages are declared apart from the client's on purpose.
import { createSecureServer, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { SecureContextOptions, TLSSocket } from 'node:tls';
import { gzipSync } from 'node:zlib';
import { frame, unframe } from '@clusterkit/providers-core/internal/grpc';
import { kubeconfigFor, stringifyKubeconfig } from '@clusterkit/providers-core/kubernetes';
import { createCertificate, generateKey, parseCertificate, privateKeyPem } from '@clusterkit/providers-core/x509';
import protobuf from 'protobufjs';
import tar from 'tar-stream';
import { onTestFinished } from 'vitest';
import { decodeKey, fromBase64 } from '../../src/talos/credentials.ts';
import { parseDocuments, textOf, treeAt } from '../../src/talos/tree.ts';

const types = protobuf.parse(`syntax = "proto3";
  message Apply { bytes data = 1; int32 mode = 4; bool dryRun = 5; }
  message Partition { string label = 1; bool wipe = 2; }
  message Reset { bool graceful = 1; bool reboot = 2; repeated Partition partitions = 3; }
  message Result { repeated string warnings = 2; int32 mode = 3; }
  message Reply { repeated Result messages = 1; }
  message Release { string tag = 1; }
  message Version { Release version = 2; }
  message Versions { repeated Version messages = 1; }
  message Data { bytes bytes = 2; }`).root;

const encode = (name: string, fields: object) => types.lookupType(name).encode(fields).finish();
const decode = (name: string, bytes: Buffer) => {
  const type = types.lookupType(name);
  return type.toObject(type.decode(bytes), { defaults: true });
};
const refusal = (status: number, message: string) => Object.assign(new Error(message), { status });
const setting = (config: string, path: string) => textOf(treeAt(parseDocuments(config)[0], ...path.split('.'))) ?? '';

/** With a configuration, signed by the CA at `path` in it. Otherwise self-signed. */
async function issue(spec: object, days: number, config?: string, path?: string) {
  const key = await generateKey({ algorithm: 'ECDSA', curve: 'P256' });
  const issuer = config
    ? {
        certificate: parseCertificate(fromBase64(setting(config, `${path}.crt`))),
        key: decodeKey(setting(config, `${path}.key`)),
      }
    : undefined;
  const validity = { notBefore: new Date(Date.now() - 60_000), notAfter: new Date(Date.now() + days * 86_400_000) };
  const usages = ['digital_signature', 'server_auth', 'client_auth'] as const;
  const { pem } = await createCertificate(
    { subject: { commonName: 'fake' }, key, usages, ...validity, ...spec },
    issuer,
  );
  return { cert: pem, key: privateKeyPem(key), ca: issuer?.certificate.pem };
}

/** Stands in for trustd, from which a worker gets its certificate. */
export type Cluster = { controlPlaneConfig?: string; workers?: (() => Promise<void>)[] };

export async function fakeNode(host = '127.0.0.1', port = 0, cluster: Cluster = {}) {
  const node = {
    endpoint: '',
    config: undefined as string | undefined,
    isBootstrapped: false,
    /** How many calls of Bootstrap find the clock not yet set. */
    unreadyCalls: 0,
    onConnection: () => {},
    needsReboot: false,
    kubeconfigDays: 365,
    calls: [] as { name: string; node: unknown; verified: boolean; request?: object }[],
    /** As from instance metadata. */
    async boot(config: string | undefined) {
      node.config = config;
      const isWorker = config !== undefined && setting(config, 'machine.type') === 'worker';
      if (config && !isWorker) {
        cluster.controlPlaneConfig = config;
        for (const join of cluster.workers?.splice(0) ?? []) await join();
      }
      if (isWorker && !cluster.controlPlaneConfig) (cluster.workers ??= []).push(() => node.boot(config));
      else server.setSecureContext(await identity(config && cluster.controlPlaneConfig));
    },
  };
  const identity = (config?: string): Promise<SecureContextOptions> =>
    issue({ ipAddresses: [host] }, 1, config, 'machine.ca');

  async function kubeconfig(config: string) {
    const { ca, cert, key } = await issue({}, node.kubeconfigDays, config, 'cluster.ca');
    const server = setting(config, 'cluster.controlPlane.endpoint');
    const target = { server, certificateAuthority: ca, clientCertificate: cert, clientKey: key };
    const pack = tar.pack();
    pack.entry(
      { name: 'kubeconfig' },
      await stringifyKubeconfig(kubeconfigFor(target, setting(config, 'cluster.clusterName'))),
    );
    pack.finalize();
    const archive = gzipSync(await buffer(pack as AsyncIterable<Buffer>));
    return [archive.subarray(0, 100), archive.subarray(100)].map((bytes) => encode('Data', { bytes }));
  }

  async function answer(call: (typeof node.calls)[number], body: Buffer) {
    const done = (result = {}) => [encode('Reply', { messages: [result] })];
    const { config } = node;
    if (call.name === 'ApplyConfiguration') {
      const { data, mode, dryRun } = decode('Apply', body);
      call.request = { mode, dryRun };
      if (!setting(String(data), 'machine.type')) throw refusal(3, 'machine type is required');
      if (!dryRun && mode !== 3) await node.boot(String(data));
      return done({ mode: mode === 1 ? (node.needsReboot ? 0 : 2) : mode });
    }
    if (config === undefined) throw refusal(12, 'API is not implemented in maintenance mode');
    if (call.name === 'Version') return [encode('Versions', { messages: [{ version: { tag: 'v1.12.6' } }] })];
    if (call.name === 'Reset') {
      call.request = decode('Reset', body);
      node.isBootstrapped = false;
      await node.boot(undefined);
      return done();
    }
    if (setting(config, 'machine.type') === 'worker')
      throw refusal(9, 'this can only be performed on a control plane node');
    if (call.name === 'Kubeconfig') return kubeconfig(config);
    if (call.name !== 'Bootstrap') throw refusal(12, 'the stand-in does not have this call');
    if (node.unreadyCalls-- > 0) throw refusal(9, 'time is not in sync yet');
    if (node.isBootstrapped) throw refusal(6, 'etcd data directory is not empty');
    node.isBootstrapped = true;
    return done();
  }

  const sockets = new Set<Socket>();
  const server = createSecureServer({ ...(await identity()), requestCert: true, rejectUnauthorized: false });
  server.on('connection', (socket: Socket) => {
    sockets.add(socket);
    node.onConnection();
  });
  server.on('stream', async (stream: ServerHttp2Stream, headers) => {
    const name = headers[':path']!.replace('/machine.MachineService/', '');
    const verified = (stream.on('error', () => {}).session!.socket as TLSSocket).authorized;
    // A real node ends the handshake. This server has one setting for both of its modes, so it hangs up here.
    if (node.config && !verified) return stream.session!.destroy();
    const call = { name, node: headers['node'] ?? headers['nodes'], verified };
    node.calls.push(call);
    const head = { ':status': 200, 'content-type': 'application/grpc' };
    const chunks: Buffer[] = [];
    await new Promise((resolve) => stream.on('data', (chunk: Buffer) => chunks.push(chunk)).on('end', resolve));
    try {
      const messages = await answer(call, unframe(Buffer.concat(chunks))[0]!);
      stream.respond(head, { waitForTrailers: true });
      stream
        .on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': 0 }))
        .end(Buffer.concat(messages.map(frame)));
    } catch (error) {
      const { status = 13, message } = error as Error & { status?: number };
      if (!stream.destroyed)
        stream.respond({ ...head, 'grpc-status': status, 'grpc-message': message }, { endStream: true });
    }
  });
  await new Promise<void>((resolve, reject) => server.on('error', reject).listen(port, host, resolve));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  node.endpoint = `${host}:${(server.address() as AddressInfo).port}`;
  return node;
}
