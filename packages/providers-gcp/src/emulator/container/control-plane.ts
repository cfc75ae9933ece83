// GKE's API servers accept Google's tokens, and a real one does not know ours. So a relay on loopback stands in front
// of it, and changes a valid token of the emulator for the kubeconfig's own login.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request as send } from 'node:https';
import { pipeline } from 'node:stream';
import { isKubernetesError, parseKubeconfig, serverUrl, targetOf } from '@clusterkit/providers-core/kubernetes';
import type { KubernetesTarget } from '@clusterkit/providers-core/kubernetes';
import { signCertificate, generateKey, privateKeyPem } from '@clusterkit/providers-core/x509';
import type { Cloud } from '../cloud.ts';
import { EmulatorError } from '../errors.ts';
import { listen, LOOPBACK, stop } from '../server.ts';
import { bearerOf } from '../tokens.ts';

export interface ControlPlane {
  /** The PEM of every cluster's CA. */
  readonly certificate: string;
  /** The relay's `host:port`, when there is an API server behind it. */
  readonly endpoint?: string;
  close(): Promise<void>;
}

type Identity = { cert: string; key: string; port?: number };

const IDENTITY = '#control-plane';
const DAY_MS = 86_400_000;

async function newIdentity(): Promise<Identity> {
  const key = await generateKey({ algorithm: 'ECDSA', curve: 'P256' });
  const { pem } = await signCertificate({
    subject: { commonName: 'clusterkit emulator' },
    key,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 3650 * DAY_MS),
    usages: ['digital_signature', 'cert_signing', 'server_auth'],
    isCa: true,
    ipAddresses: [LOOPBACK],
  });
  return { cert: pem, key: privateKeyPem(key) };
}

async function readTarget(kubeconfig: string | KubernetesTarget): Promise<KubernetesTarget> {
  try {
    const target = typeof kubeconfig === 'string' ? await targetOf(await parseKubeconfig(kubeconfig)) : kubeconfig;
    serverUrl(target);
    if (target.token || target.clientCertificate) return target;
  } catch (error) {
    throw isKubernetesError(error) ? new EmulatorError(error.message) : error;
  }
  throw new EmulatorError(
    "The kubeconfig's user needs a token or a client certificate: the emulator runs no login program.",
  );
}

function refuse(response: ServerResponse, code: number, reason: string, message: string): void {
  if (response.headersSent) return void response.destroy();
  const status = { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, reason, message };
  response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(status));
}

function relay(
  { tokens }: Cloud,
  target: KubernetesTarget,
  agent: Agent,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  const { host: _, authorization, ...headers } = request.headers;
  if (tokens.holderOf(bearerOf(authorization)) === undefined)
    return refuse(response, 401, 'Unauthorized', 'Unauthorized');
  const url = serverUrl(target);
  const onward = send(url, {
    agent,
    method: request.method,
    path: url.pathname.replace(/\/$/, '') + request.url,
    headers: target.token ? { ...headers, authorization: `Bearer ${target.token.trim()}` } : headers,
  });
  onward.on('response', (answer) => pipeline(answer, response.writeHead(answer.statusCode!, answer.headers), () => {}));
  onward.on('error', ({ message }) =>
    refuse(response, 502, 'BadGateway', `The emulator cannot reach ${url.host}: ${message}`),
  );
  response.on('close', () => response.writableFinished || onward.destroy());
  request.pipe(onward);
}

export async function openControlPlane(cloud: Cloud, kubeconfig?: string | KubernetesTarget): Promise<ControlPlane> {
  const identity = cloud.store.find<Identity>(IDENTITY) ?? (await newIdentity());
  const { cert: certificate, key } = identity;
  if (kubeconfig === undefined) {
    cloud.store.put(IDENTITY, identity);
    return { certificate, close: () => Promise.resolve() };
  }
  const target = await readTarget(kubeconfig);
  const agent = new Agent({
    keepAlive: true,
    ca: target.certificateAuthority,
    cert: target.clientCertificate,
    key: target.clientKey,
    servername: target.serverName,
    rejectUnauthorized: !target.insecure,
  });
  const server = createServer({ cert: certificate, key }, (request, response) => {
    try {
      relay(cloud, target, agent, request, response);
    } catch {
      refuse(response, 502, 'BadGateway', "The emulator cannot use the kubeconfig's certificate, key or token.");
    }
  });
  // The last run's port, if it is free, keeps the endpoints in a state or saved plan true.
  const port = await listen(server, identity.port ?? 0).catch(() => listen(server, 0));
  cloud.store.put(IDENTITY, { ...identity, port });
  return { certificate, endpoint: `${LOOPBACK}:${port}`, close: () => stop(server).finally(() => agent.destroy()) };
}
