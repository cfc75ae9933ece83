import { ArgumentError } from '@clusterkit/graph/provider';
import type { Value } from '@clusterkit/hcl';
import type { KubernetesClient } from '../kubernetes/client.ts';
import { isKubernetesError, unlessAbsent } from '../kubernetes/error.ts';
import { withServerTypes } from './coercion.ts';
import { jsonText, parseDocument, textAt, withoutNulls } from './document.ts';

export interface Identity {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
}

export interface Applying {
  readonly fieldManager: string;
  readonly force: boolean;
  readonly dryRun?: 'All';
}

export function identityOf(document: Value): Identity {
  const text = (...path: string[]): string => textAt(document, ...path) ?? '';
  const metadata = { name: text('metadata', 'name'), namespace: text('metadata', 'namespace') || undefined };
  return { apiVersion: text('apiVersion'), kind: text('kind'), metadata };
}

/** As `import` takes it. */
export function importId({ apiVersion, kind, metadata: { name, namespace } }: Identity): string {
  return `apiVersion=${apiVersion},kind=${kind},${namespace ? `namespace=${namespace},` : ''}name=${name}`;
}

/** The place of one object in a cluster. */
export class RemoteObject {
  readonly identity: Identity;
  readonly #api: KubernetesClient;
  readonly #path: string;
  readonly #signal: AbortSignal;

  private constructor(api: KubernetesClient, identity: Identity, path: string, signal: AbortSignal) {
    this.identity = identity;
    this.#api = api;
    this.#path = path;
    this.#signal = signal;
  }

  /** Undefined when the cluster has no such kind. */
  static async locate(
    api: KubernetesClient,
    identity: Identity,
    signal: AbortSignal,
  ): Promise<RemoteObject | undefined> {
    const { apiVersion, kind, metadata } = identity;
    const resource = await api.resourceOf(apiVersion, kind, { signal });
    if (resource?.namespaced && !metadata.namespace) {
      throw new ArgumentError(
        'manifest',
        'Missing namespace',
        `A ${kind} lives in a namespace. Set metadata.namespace.`,
      );
    }
    const path = resource && (await api.pathOf({ apiVersion, kind, metadata: { ...metadata } }, { signal }));
    return path === undefined ? undefined : new RemoteObject(api, identity, path, signal);
  }

  async get(): Promise<Value | undefined> {
    const text = await unlessAbsent(this.#api.text('GET', this.#path, { signal: this.#signal }));
    return text === undefined ? undefined : parseDocument(text);
  }

  /** Server-side apply. The large OpenAPI document is fetched only when the server objects to a type. */
  async apply(manifest: Value, applying: Applying): Promise<Value> {
    const [query, signal] = [{ ...applying, fieldValidation: 'Strict' }, this.#signal];
    const contentType = 'application/apply-patch+yaml';
    const send = async (document: Value): Promise<Value> =>
      parseDocument(
        await this.#api.text('PATCH', this.#path, { query, signal, contentType, body: jsonText(document) }),
      );
    const document = withoutNulls(manifest);
    try {
      return await send(document);
    } catch (error) {
      if (
        !isKubernetesError(error) ||
        !/expected (string|numeric|boolean)|cannot unmarshal|must be of type/.test(error.message)
      )
        throw error;
      return send(await withServerTypes(this.#api, this.identity, document, signal));
    }
  }

  async delete(): Promise<void> {
    // Without this, a Job leaves its pods behind.
    await this.#api.delete(this.#path, { signal: this.#signal, body: { propagationPolicy: 'Background' } });
  }
}
