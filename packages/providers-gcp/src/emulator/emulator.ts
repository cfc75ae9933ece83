import { parseIpNetwork } from '@clusterkit/hcl/internal';
import type { KubernetesTarget } from '@clusterkit/providers-core/kubernetes';
import type { Cloud } from './cloud.ts';
import { ROOT } from './compute/site.ts';
import { Dispatcher } from './dispatch.ts';
import type { LoggedRequest } from './dispatch.ts';
import { emulatorEnvironment } from './environment.ts';
import { EmulatorError } from './errors.ts';
import { Faults, methodPattern } from './faults.ts';
import type { Fault } from './faults.ts';
import { openJournal } from './journal.ts';
import { Operations } from './operations.ts';
import { httpServer, listen, LOOPBACK, stop } from './server.ts';
import { methodIds, serviceLoader } from './services.ts';
import { newToken, Tokens } from './tokens.ts';

export interface EmulatorOptions {
  /** On 127.0.0.1. A free one by default. */
  readonly port?: number;
  /** A random one by default. It never expires. */
  readonly token?: string;
  /** How long tokens from `/token` and from impersonation last. An hour by default. */
  readonly tokenLifetimeMs?: number;
  /** How long each operation runs. By default it is done in its first answer. */
  readonly operationMs?: number;
  readonly now?: () => number;
  /** The most that a list gives at a time. 500 by default. */
  readonly pageSize?: number;
  /** Where external addresses come from. By default a reserved range that leads nowhere. */
  readonly externalRange?: string;
  /** The API server that stands behind every GKE cluster: a kubeconfig's text, or what was read from one. */
  readonly kubeconfig?: string | KubernetesTarget;
  /** Keeps the objects and the token between runs. One emulator at a time may use it. */
  readonly file?: string;
  readonly faults?: readonly Fault[];
  /** Takes each request in place of `requests`, which otherwise grows without end. */
  readonly onRequest?: (request: LoggedRequest) => void;
}

export interface Emulator {
  readonly url: string;
  readonly token: string;
  /** The variables that send clusterkit, and Google's own provider, here. */
  readonly env: Readonly<Record<string, string>>;
  /** In the order in which they were answered. */
  readonly requests: LoggedRequest[];
  /** Gives the function that lifts the fault. */
  inject(fault: Fault): () => void;
  /** What clients have made, without what came with it or with a project: `compute/projects/p/global/networks/n`. */
  objects(): string[];
  close(): Promise<void>;
}

const HOUR_MS = 3_600_000;

/** A misspelt fault would never strike, and the trial would seem to pass. */
async function checkFaults(faults: readonly Fault[] = []): Promise<void> {
  const ids = faults.length > 0 ? await methodIds() : [];
  for (const { on } of faults) {
    const pattern = methodPattern(on);
    if (ids.some((id) => pattern.test(id))) continue;
    throw new EmulatorError(
      `No method matches the fault's ${JSON.stringify(on)}. Give an id such as compute.instances.insert or container.*.clusters.create.`,
    );
  }
}

/** Rejects with EmulatorError when an option cannot be used. */
export async function startEmulator(options: EmulatorOptions = {}): Promise<Emulator> {
  const {
    now = () => Date.now(),
    pageSize = 500,
    externalRange = '240.0.0.0/8',
    kubeconfig,
    tokenLifetimeMs,
  } = options;
  if (parseIpNetwork(externalRange)?.bits !== 32) {
    throw new EmulatorError(
      `The external range ${JSON.stringify(externalRange)} is not an IPv4 range such as 127.0.1.0/24.`,
    );
  }
  await checkFaults(options.faults);
  const served = serviceLoader();
  const { api: compute } = await served('compute/v1')!;
  const journal = openJournal(options.file);
  const { store } = journal;
  const token = options.token ?? store.find<{ token: string }>('#token')?.token ?? newToken();
  store.put('#token', { token });
  journal.save();
  const faults = new Faults();
  for (const fault of options.faults ?? []) faults.inject(fault);
  const operations = new Operations(store, faults, now, options.operationMs ?? 0);
  const tokens = new Tokens(token, tokenLifetimeMs ?? HOUR_MS, now);
  const cloud: Cloud = { store, operations, tokens, now, pageSize, externalRange, compute };

  let controlPlane: Promise<void> | undefined;
  const startControlPlane = (): Promise<void> =>
    (controlPlane ??= import('./container/control-plane.ts').then(async ({ openControlPlane }) => {
      cloud.controlPlane = await openControlPlane(cloud, kubeconfig);
      journal.save();
    }));
  const closing = new AbortController();
  // A token opens the real API server too, so other users of this machine get none unless a test asks for them.
  const issuesTokens = kubeconfig === undefined || tokenLifetimeMs !== undefined;
  const dispatcher = new Dispatcher({
    cloud,
    faults,
    journal,
    issuesTokens,
    closing: closing.signal,
    served,
    startControlPlane,
  });
  const requests: LoggedRequest[] = [];
  const server = httpServer(dispatcher, options.onRequest ?? ((request) => requests.push(request)));

  async function close(): Promise<void> {
    if (closing.signal.aborted) return;
    closing.abort();
    await controlPlane?.catch(() => {});
    await Promise.all([stop(server), cloud.controlPlane?.close()]);
    journal.close();
  }

  function objects(): string[] {
    operations.settle();
    const made = [...store.entries()].filter(([key, { owner }]) => !key.startsWith('#') && owner === undefined);
    return made.map(([key]) => key.replace(ROOT, 'compute/')).sort();
  }

  try {
    if (kubeconfig !== undefined) await startControlPlane();
    const url = `http://${LOOPBACK}:${await listen(server, options.port ?? 0)}`;
    const env = emulatorEnvironment(url, token);
    return { url, token, env, requests, inject: (fault) => faults.inject(fault), objects, close };
  } catch (error) {
    await close();
    throw error;
  }
}
