import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Environment, Operation, Surroundings } from '@clusterkit/graph/internal/provider';
import { runProcess } from '../hosts/process.ts';
import { Cluster } from '../kubernetes/cluster.ts';
import { kubeconfigFor } from '../kubernetes/kubeconfig.ts';
import type { ClusterSurroundings } from '../kubernetes/provider-settings.ts';
import { findHelm, type HelmProgram } from './program.ts';
import type { Settings } from './schema.ts';
import { withoutValues } from './values.ts';

/** Each of these would lead helm to another cluster or login than the provider's, or make it print secrets. */
const OVERRIDING = /^(KUBECONFIG$|KUBERNETES_(SERVICE|MASTER)|HELM_(KUBE|NAMESPACE$|DEBUG$))/;

/** helm reads a token file again each minute, and a token is renewed some minutes before it runs out. */
const TOKEN_REWRITE_MS = 30_000;

/** One operation's runs of helm, with a folder that only this user can read. */
export interface Session {
  readonly major: number;
  readonly folder: string;
  /** May be added to. */
  readonly env: Record<string, string | undefined>;
  /** Resolves to the file's path. */
  write(name: string, text: string): Promise<string>;
  run(args: readonly string[]): Promise<void>;
}

function environmentFor(settings: Settings, { directory, env }: Surroundings): Environment {
  const path = (given: string | null, variable: string): string | undefined => {
    const chosen = given || env[variable];
    return chosen && resolve(directory, chosen);
  };
  const own = {
    HELM_DRIVER: settings.helm_driver,
    HELM_PLUGINS: path(settings.plugins_path, 'HELM_PLUGINS_PATH'),
    HELM_REGISTRY_CONFIG: path(settings.registry_config_path, 'HELM_REGISTRY_CONFIG_PATH'),
    HELM_REPOSITORY_CONFIG: path(settings.repository_config_path, 'HELM_REPOSITORY_CONFIG_PATH'),
    HELM_REPOSITORY_CACHE: path(settings.repository_cache, 'HELM_REPOSITORY_CACHE'),
    HELM_BURST_LIMIT: settings.burst_limit?.toString(),
    HELM_QPS: settings.qps?.toString(),
  };
  const inherited = Object.entries(env).filter(([name]) => !OVERRIDING.test(name));
  return Object.fromEntries([
    ...inherited,
    ...Object.entries(own).filter((entry): entry is [string, string] => Boolean(entry[1])),
  ]);
}

/** One configuration of the provider. */
export class Helm {
  readonly settings: Settings;
  readonly cluster: Cluster;
  /** Where helm keeps its records. */
  readonly storage: 'secrets' | 'configmaps';
  readonly #surroundings: Surroundings;
  #program: Promise<HelmProgram> | undefined;

  constructor(settings: Settings, surroundings: ClusterSurroundings) {
    this.settings = settings;
    this.cluster = new Cluster(settings.kubernetes ?? {}, surroundings);
    this.#surroundings = { directory: surroundings.directory, env: environmentFor(settings, surroundings) };
    const driver = this.#surroundings.env['HELM_DRIVER'] || 'secret';
    if (!/^(secret|configmap)s?$/.test(driver)) {
      throw new Error(
        `The helm_driver "${driver}" is not supported by the built-in provider. Use secret or configmap.`,
      );
    }
    this.storage = driver.startsWith('secret') ? 'secrets' : 'configmaps';
  }

  async session(
    operation: Pick<Operation, 'part'>,
    signal: AbortSignal,
    secrets: readonly (string | null)[],
    work: (session: Session) => Promise<void>,
  ): Promise<void> {
    const { target } = await this.cluster.open();
    const { path, major } = await (this.#program ??= findHelm(this.#surroundings, signal, operation));
    const folder = await mkdtemp(join(tmpdir(), 'clusterkit-helm-'));
    const write: Session['write'] = async (name, text) => {
      const file = join(folder, name);
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      await writeFile(file, text, { mode: 0o600 });
      return file;
    };
    const { renewToken } = target;
    const writeToken = renewToken && (async (): Promise<string> => write('token', await renewToken()));
    let rewriting: Promise<unknown> | undefined;
    // After a failure the earlier token serves until the next try.
    const timer =
      writeToken && setInterval(() => void (rewriting = writeToken().catch(() => undefined)), TOKEN_REWRITE_MS);
    try {
      const kubeconfig = await write(
        'kubeconfig',
        JSON.stringify(kubeconfigFor(target, 'cluster', await writeToken?.())),
      );
      const env = { ...this.#surroundings.env, KUBECONFIG: kubeconfig, KUBECACHEDIR: join(folder, 'discovery') };
      const run: Session['run'] = async (args) => {
        const result = await runProcess([path, ...args], { ...this.#surroundings, env }, { signal });
        if (result.status === 0) return;
        // Only lint explains itself on standard output, where install prints the chart's notes.
        const said = Buffer.concat(
          args[0] === 'lint' || args[0] === 'repo' ? [result.stdout, result.stderr] : [result.stderr],
        ).toString();
        throw new Error(`helm ${args[0]} failed:\n${withoutValues(said, secrets).trim().slice(-4000)}`);
      };
      await work({ major, folder, env, write, run });
    } finally {
      clearInterval(timer);
      await rewriting;
      await rm(folder, { recursive: true, force: true });
    }
  }
}
