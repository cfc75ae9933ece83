import { once } from 'node:events';
import { isIP, isIPv6 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, type ConnectionOptions } from 'node:tls';
import { GrpcChannel, GrpcError } from '@clusterkit/providers-core/internal/grpc';
import { privateKeyPem } from '@clusterkit/providers-core/x509';
import { decodeKey, fromBase64, expiresWithin, type ClientConfiguration } from './credentials.ts';
import { Messages, type Procedure, type Result } from './messages.ts';
import { API_PORT } from './versions.ts';

interface NodeTarget {
  readonly node: string;
  /** The host that is dialled, with a port if it is not 50000. It passes calls on to `node`. */
  readonly endpoint: string;
  readonly client: ClientConfiguration;
}

const CONNECT_MS = 10_000;
const ANSWER_MS = 60_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3000;

const STATUS = { invalidArgument: 3, alreadyExists: 6, permissionDenied: 7, unimplemented: 12, unauthenticated: 16 };
const FINAL = new Set([STATUS.invalidArgument, STATUS.permissionDenied, STATUS.unimplemented, STATUS.unauthenticated]);

/** The node's certificate is not from this cluster's CA, as in maintenance mode. */
class UntrustedNode extends Error {}
const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_(?:VERIFY|GET_ISSUER)|CERT_SIGNATURE_FAILURE/;

const statusOf = (error: unknown): number | undefined => (error instanceof GrpcError ? error.status : undefined);

function addressOf(endpoint: string): { host: string; port: number } {
  const [, bracketed, plain, port = API_PORT] = /^(?:\[(.+)]|([\w.-]+))(?::(\d{1,5}))?$/.exec(endpoint) ?? [];
  const host = isIPv6(endpoint) ? endpoint : (bracketed ?? plain);
  if (host !== undefined && Number(port) <= 65_535) return { host, port: Number(port) };
  throw new Error(`${JSON.stringify(endpoint)} is not the address of a node. Give a host, or a host and a port.`);
}

/** The calls of one resource operation, each tried again until the node is ready or the time is up. */
export class NodeClient {
  readonly #messages = new Messages();
  readonly #node: string;
  readonly #address: { host: string; port: number };
  readonly #identity: ConnectionOptions;
  readonly #interruption: AbortSignal;
  readonly #timeout: number;
  readonly #deadline: number;

  constructor({ node, endpoint, client }: NodeTarget, timeout: number, signal: AbortSignal) {
    // It is not dialled, but goes in a header.
    addressOf(node);
    if (expiresWithin(client.client_certificate, 0)) {
      throw new Error('The certificate in client_configuration has expired. Apply talos_machine_secrets to renew it.');
    }
    this.#node = node;
    this.#address = addressOf(endpoint);
    this.#identity = {
      ca: fromBase64(client.ca_certificate),
      cert: fromBase64(client.client_certificate),
      key: privateKeyPem(decodeKey(client.client_key)),
    };
    this.#interruption = signal;
    this.#timeout = timeout;
    this.#deadline = Date.now() + timeout;
  }

  /** A node that has no configuration yet cannot prove who it is, so only `mayBeNew` sends one unverified. */
  applyConfiguration(text: string, mode: number, options: { dryRun?: boolean; mayBeNew: boolean }): Promise<Result> {
    const fields = { data: Buffer.from(text), mode, dryRun: options.dryRun };
    return this.#persist(async () => {
      const results = await this.#call('ApplyConfiguration', fields).catch((error: unknown) => {
        if (!(error instanceof UntrustedNode) || !options.mayBeNew) throw error;
        return this.#connected({ rejectUnauthorized: false }, async (channel) => {
          // Another cluster's node hangs up on a client with no certificate, and so is sent no secret.
          await this.#send(channel, 'Version', {}).catch((refusal: unknown) => {
            if (statusOf(refusal) === undefined) throw error;
          });
          return this.#send(channel, 'ApplyConfiguration', fields);
        });
      });
      return results[0] ?? {};
    });
  }

  async bootstrap(): Promise<void> {
    await this.#persist(() =>
      this.#call('Bootstrap').catch((error: unknown) => {
        if (statusOf(error) !== STATUS.alreadyExists) throw error;
      }),
    );
  }

  /** A gzipped tar file. */
  async kubeconfigArchive(): Promise<Buffer> {
    const parts = await this.#persist(() => this.#call('Kubeconfig'));
    return Buffer.concat(parts.flatMap(({ data }) => (data ? [data] : [])));
  }

  /** Ends when the node no longer answers as a member of the cluster. */
  async reset(graceful: boolean, reboot: boolean): Promise<void> {
    const partitions = ['STATE', 'EPHEMERAL'].map((label) => ({ label, wipe: true }));
    await this.#persist(() => this.#call('Reset', { graceful, reboot, partitions }));
    await this.#persist(async () => {
      const answers = await this.#call('Version').then(Boolean, () => false);
      this.#interruption.throwIfAborted();
      if (answers || Date.now() >= this.#deadline) throw new Error('it is still resetting');
    });
  }

  async #persist<T>(attempt: () => Promise<T>): Promise<T> {
    const { host, port } = this.#address;
    const name = `The Talos node ${this.#node}, at ${isIPv6(host) ? `[${host}]` : host}:${port},`;
    let failure: Error | undefined;
    for (let pause = FIRST_PAUSE_MS; Date.now() < this.#deadline; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      try {
        return await attempt();
      } catch (error) {
        this.#interruption.throwIfAborted();
        const { message } = error as Error;
        if (FINAL.has(statusOf(error) ?? 0) || /only .*control plane/i.test(message)) {
          throw new Error(`${name} refused: ${message}`);
        }
        // An attempt that the deadline cut short says less than the one before it.
        if (!failure || Date.now() < this.#deadline) failure = error as Error;
      }
      await sleep(Math.max(0, Math.min(pause, this.#deadline - Date.now())), undefined, { signal: this.#interruption });
    }
    const remedy =
      failure instanceof UntrustedNode
        ? 'If the machine was rebuilt, apply with -replace on its talos_machine_configuration_apply.'
        : `Check that it is running and that a firewall rule admits TCP port ${port} from here, or raise timeouts.`;
    throw new Error(
      `${name} is not ready after ${this.#timeout / 1000}s: ${failure?.message ?? 'no time to ask'}. ${remedy}`,
    );
  }

  #call(procedure: Procedure, fields: Record<string, unknown> = {}): Promise<Result[]> {
    return this.#connected(this.#identity, (channel) => this.#send(channel, procedure, fields));
  }

  async #send(channel: GrpcChannel, procedure: Procedure, fields: Record<string, unknown>): Promise<Result[]> {
    const request = this.#messages.encode(procedure, fields);
    const replies = await channel.collect(`/machine.MachineService/${procedure}`, request, { node: this.#node });
    const results = replies.flatMap((reply) => this.#messages.decode(procedure, reply));
    const failed = results.find(({ origin }) => origin?.error);
    if (failed) throw new Error(failed.origin?.error);
    return results;
  }

  async #connected<T>(options: ConnectionOptions, work: (channel: GrpcChannel) => Promise<T>): Promise<T> {
    const { host } = this.#address;
    const socket = connect({
      ...options,
      ...this.#address,
      servername: isIP(host) ? undefined : host,
      ALPNProtocols: ['h2'],
    });
    let silence = 'it does not answer';
    socket.once('connect', () => (silence = 'it accepts connections, but stays silent')).on('error', () => {});
    const stop = (): void => void socket.destroy(new Error(silence));
    const limit = (most: number): NodeJS.Timeout =>
      setTimeout(stop, Math.max(1, Math.min(most, this.#deadline - Date.now())));
    let timer = limit(CONNECT_MS);
    let channel: GrpcChannel | undefined;
    this.#interruption.addEventListener('abort', stop);
    try {
      await once(socket, 'secureConnect');
      clearTimeout(timer);
      timer = limit(ANSWER_MS);
      channel = new GrpcChannel(socket, 'https://talos');
      return await work(channel);
    } catch (error) {
      if (!UNTRUSTED.test(String((error as NodeJS.ErrnoException).code))) throw error;
      throw new UntrustedNode(
        "its certificate is not from this cluster's CA, so it has no configuration or another cluster's",
      );
    } finally {
      clearTimeout(timer);
      this.#interruption.removeEventListener('abort', stop);
      channel?.close();
      socket.destroy();
    }
  }
}
