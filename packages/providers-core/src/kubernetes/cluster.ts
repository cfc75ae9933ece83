import { probed, type Finding } from '@clusterkit/graph/internal/provider';
import { KubernetesClient } from './client.ts';
import { resolveTarget, type ClusterSurroundings, type Connection } from './provider-settings.ts';
import type { KubernetesTarget } from './target.ts';

export interface OpenCluster {
  readonly target: KubernetesTarget;
  readonly api: KubernetesClient;
}

/** Nothing is read before the first use, because the same apply may still have to write the kubeconfig. */
export class Cluster {
  readonly #connection: Connection;
  readonly #surroundings: ClusterSurroundings;
  #opened: Promise<OpenCluster> | undefined;

  constructor(connection: Connection, { directory, env, tokenRenewals }: ClusterSurroundings) {
    this.#connection = connection;
    this.#surroundings = { directory, env, tokenRenewals };
  }

  open(): Promise<OpenCluster> {
    return (this.#opened ??= resolveTarget(this.#connection, this.#surroundings).then((target) => ({
      target,
      api: new KubernetesClient(target, this.#surroundings),
    })));
  }

  examine(provider: string, signal: AbortSignal): Promise<Finding> {
    return probed(`Cluster of the ${provider} provider`, async () => {
      try {
        const { target, api } = await this.open();
        // Unlike /version, this is closed to strangers.
        await api.text('GET', '/api', { signal });
        return `${new URL(target.server).host} accepts the login.`;
      } catch (error) {
        const remedy = "Check the provider block's address and login, unless this apply is to make them.";
        throw new Error(`${(error as Error).message}\n${remedy}`);
      }
    });
  }

  async close(): Promise<void> {
    (await this.#opened?.catch(() => undefined))?.api.close();
  }
}
