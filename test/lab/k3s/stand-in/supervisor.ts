// A server's port 6443: k3s's own paths, and behind them the real API server.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request as forward } from 'node:https';
import type { Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import type { TLSSocket } from 'node:tls';
import { authorityIn, issueLeaf, type AuthorityFiles } from '../../certificates.ts';
import type { Daemon } from './daemon.ts';
import type { Datastore } from './datastore.ts';
import { listenInside } from './network.ts';
import { agentPasswordOf, MEMBER_NAME, readBootstrap, writePasswords, writeTokens } from './server-files.ts';

type Reply = readonly [status: number, body: string | object];

const failure = (code: number, message: string): Reply => [code, { kind: 'Status', status: 'Failure', message, code }];

class Supervisor {
  readonly upstream = new Agent({ keepAlive: true });
  private readonly daemon: Daemon;
  private readonly datastore: Datastore;
  /** Both are read once: a rotation takes effect at the next start. */
  private readonly passwords: Map<string, string>;
  private readonly bundle: string;

  constructor(daemon: Daemon, datastore: Datastore) {
    this.daemon = daemon;
    this.datastore = datastore;
    this.bundle = datastore.bootstrap.files['server-ca.crt'];
    this.passwords = new Map([
      ['server', datastore.password],
      ['node', agentPasswordOf(daemon) || datastore.password],
    ]);
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.daemon.machine.requests++;
    const reply = await this.ownReply(request).catch(({ message }) => failure(500, message));
    if (!reply) return this.proxy(request, response);
    const [status, body] = reply;
    response.writeHead(status, { 'content-type': typeof body === 'string' ? 'text/plain' : 'application/json' });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  }

  private userOf({ headers }: IncomingMessage): string | undefined {
    const login = Buffer.from(/^Basic (.*)/.exec(headers.authorization ?? '')?.[1] ?? '', 'base64').toString();
    return [...this.passwords].find(([user, password]) => login === `${user}:${password}`)?.[0];
  }

  private async ownReply(request: IncomingMessage): Promise<Reply | undefined> {
    const { daemon, datastore } = this;
    const path = request.url.split('?')[0];
    if (path === '/ping') return [200, 'pong'];
    if (path === '/cacerts') return [200, this.bundle];
    const isReady = datastore.servers.has(daemon) && datastore.isAvailable;
    if (!path.startsWith('/v1-k3s/') && path !== '/db/info')
      return isReady ? undefined : failure(503, 'apiserver not ready');

    const isLocal = /^(::ffff:)?127\.|^::1$/.test(request.socket.remoteAddress);
    const user = path === '/db/info' && isLocal ? 'server' : this.userOf(request);
    if (!user) return failure(401, 'not authorized');
    if (user !== 'server' && !['/v1-k3s/readyz', '/v1-k3s/config'].includes(path)) return failure(403, 'forbidden');
    if (path === '/db/info') {
      if (datastore.kind !== 'etcd') return failure(404, 'not found');
      // Releases before 2024 do not fail here, but list the server alone, without an ID.
      if (!datastore.hasQuorum) return [200, { members: [{ name: daemon.machine.read(daemon.data(MEMBER_NAME)) }] }];
      // Go leaves out a false `isLearner`.
      const describe = ({ name, isLearner, address }) => ({
        ID: Number.parseInt(name.slice(-8), 16) + 1,
        name,
        peerURLs: [`https://${address.includes(':') ? `[${address}]` : address}:2380`],
        isLearner: isLearner || undefined,
      });
      return [200, { members: datastore.members.map(describe) }];
    }
    if (!isReady) return failure(503, 'runtime core not ready');
    if (path === '/v1-k3s/readyz') return [200, 'ok'];
    if (path === '/v1-k3s/config' || path === '/v1-k3s/server-bootstrap') {
      return [200, { id: datastore.id, critical: daemon.settings.critical }];
    }
    if (path !== '/v1-k3s/token' || request.method !== 'PUT') return failure(404, 'not found');
    const { newToken } = await json(request);
    writePasswords(daemon, newToken);
    // All of it comes from this server's disk, so CAs that only the datastore has yet are lost.
    await datastore.save(newToken, readBootstrap(daemon));
    writeTokens(daemon, datastore);
    return [200, ''];
  }

  /** TLS ends here, so the user of a verified client certificate goes on in headers. */
  private proxy(request: IncomingMessage, response: ServerResponse): void {
    const { plane, controllers } = this.datastore;
    const socket = request.socket as TLSSocket;
    const { CN, O = [] } = socket.authorized ? socket.getPeerCertificate().subject : {};
    const identity = CN && { 'x-remote-user': CN, 'x-remote-group': O };
    const options = {
      agent: this.upstream,
      method: request.method,
      path: request.url,
      headers: { ...request.headers, ...identity },
      servername: 'kubernetes',
      ca: plane.target.certificateAuthority,
      ...(CN && { cert: plane.proxyCertificate.certificate, key: plane.proxyCertificate.key }),
    };
    const onward = forward(plane.target.server, options, (answer) => {
      answer.on('error', () => response.destroy()).pipe(response.writeHead(answer.statusCode, answer.headers));
      if (request.method !== 'GET') controllers.wake();
    });
    request.pipe(onward.on('error', () => response.destroy()));
    response.on('close', () => response.writableFinished || onward.destroy());
  }
}

/** Releases before October 2025 go on with the last certificate, whatever CA signed it, unless asked for a new one. */
async function servingCertificate(
  daemon: Daemon,
  files: AuthorityFiles,
  names: string[],
): Promise<{ cert: string; key: string }> {
  const { machine } = daemon;
  const [cache, request] = [
    daemon.data('server/tls/dynamic-cert.json'),
    daemon.data('server/tls/dynamic-cert-regenerate'),
  ];
  const kept = JSON.parse(machine.read(cache) ?? '{}');
  if (kept.names === names.join() && !machine.has(request)) return kept.pair;
  const { certificate, key } = await issueLeaf(authorityIn(files, 'server-ca'), { commonName: 'k3s' }, names);
  const pair = { cert: certificate + files['server-ca.crt'], key };
  machine.write(cache, JSON.stringify({ names: names.join(), pair }));
  machine.remove(request);
  return pair;
}

export async function startSupervisor(daemon: Daemon, datastore: Datastore, port: number): Promise<void> {
  const { settings, machine } = daemon;
  const { files } = datastore.bootstrap;
  const names = ['localhost', '127.0.0.1', '::1', 'kubernetes', daemon.nodeName, ...daemon.addresses];
  for (const key of ['tls-san', 'advertise-address', 'node-external-ip']) names.push(...settings.split(key));
  const supervisor = new Supervisor(daemon, datastore);
  const tls = { ...(await servingCertificate(daemon, files, names)), ca: files['client-ca.crt'] };
  const server = createServer({ ...tls, requestCert: true, rejectUnauthorized: false, keepAliveTimeout: 0 });
  server.on('request', (request, response) => void supervisor.handle(request, response));

  const sockets = new Set<Socket>();
  const listener = await listenInside(machine.host.pid, settings.one('bind-address') ?? '::', port, (socket) => {
    sockets.add(socket.setNoDelay().on('close', () => sockets.delete(socket)));
    server.emit('connection', socket);
  });
  daemon.onExit(() => {
    listener.close();
    for (const socket of sockets) socket.destroy();
    supervisor.upstream.destroy();
  });
}
