import { jsonOf } from './data.ts';
import { KubernetesError, unlessAbsent } from './error.ts';
import type { KubernetesTarget } from './target.ts';
import { Transport, type CallOptions, type ClientOptions, type Method, type RequestOptions } from './transport.ts';

export interface ObjectMetadata {
  readonly name: string;
  readonly namespace?: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly deletionTimestamp?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly [field: string]: unknown;
}

export interface KubernetesObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMetadata;
  readonly [field: string]: unknown;
}

/** A kind as the server's discovery describes it. */
export interface ApiResource {
  /** The plural, as in paths. */
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

export interface ApplyOptions extends CallOptions {
  readonly fieldManager: string;
  /** Takes fields over from other managers. Otherwise that is a 409 whose `causes` name them. */
  readonly force?: boolean;
  readonly dryRun?: boolean;
}

export type PatchType = 'merge' | 'strategic-merge' | 'json';

const PAGE_SIZE = 500;

/** A path with each `${part}` escaped, as in apiPath`/api/v1/nodes/${name}`. A part cannot lead to another object. */
export function apiPath(fixed: TemplateStringsArray, ...parts: string[]): string {
  const escaped = parts.map((part) => {
    if (/^\.{0,2}$/.test(part)) throw new KubernetesError(`"${part}" cannot be the name of a Kubernetes object.`);
    return encodeURIComponent(part);
  });
  return String.raw({ raw: fixed }, ...escaped);
}

function groupPath(apiVersion: string): string {
  const [group = '', ...version] = apiVersion.split('/');
  return version.length === 0 ? apiPath`/api/${group}` : apiPath`/apis/${group}/${version.join('/')}`;
}

/** A thin client of the Kubernetes API. The caller names the type of an answer, which is not checked. */
export class KubernetesClient {
  private readonly transport: Transport;
  private readonly namespace: string;
  private readonly groups = new Map<string, Promise<readonly ApiResource[]>>();

  constructor(target: KubernetesTarget, options: ClientOptions = {}) {
    this.transport = new Transport(target, options);
    this.namespace = target.namespace || 'default';
  }

  /** For answers that are not JSON, such as that of `/readyz`, or whose numbers must stay exact. */
  text(method: Method, path: string, options?: RequestOptions): Promise<string> {
    return this.transport.text(method, path, options);
  }

  async request<Result = KubernetesObject>(method: Method, path: string, options?: RequestOptions): Promise<Result> {
    const result = jsonOf(await this.text(method, path, options));
    if (result === undefined) throw new KubernetesError(`The answer to ${method} ${path} is not JSON.`);
    return result as Result;
  }

  /** Undefined when there is no such object. */
  get<Result = KubernetesObject>(path: string, options?: CallOptions): Promise<Result | undefined> {
    return unlessAbsent(this.request<Result>('GET', path, options));
  }

  /** Every item of a collection, page by page. `query` may hold selectors. */
  async list<Item = KubernetesObject>(path: string, options: CallOptions = {}): Promise<Item[]> {
    type Page = { items?: Item[] | null; metadata?: { continue?: string } };
    const pages: Item[][] = [];
    let next: string | undefined;
    do {
      const query = { limit: PAGE_SIZE, ...options.query, continue: next };
      const page = await this.request<Page>('GET', path, { ...options, query });
      pages.push(page.items ?? []);
      next = page.metadata?.continue;
    } while (next);
    return pages.flat();
  }

  create<Result = KubernetesObject>(path: string, body: unknown, options?: CallOptions): Promise<Result> {
    return this.request('POST', path, { ...options, body });
  }

  /** A JSON merge patch by default, in which null deletes a key. */
  patch<Result = KubernetesObject>(
    path: string,
    body: unknown,
    options: CallOptions & { readonly type?: PatchType } = {},
  ): Promise<Result> {
    const contentType = `application/${options.type ?? 'merge'}-patch+json`;
    return this.request('PATCH', path, { ...options, body, contentType });
  }

  /** False when the object was already gone. `body` is a DeleteOptions. */
  async delete(path: string, options?: RequestOptions): Promise<boolean> {
    return (await unlessAbsent(this.text('DELETE', path, options))) !== undefined;
  }

  /** Server-side apply. The server refuses fields that it does not know. */
  async apply<Result = KubernetesObject>(object: KubernetesObject, options: ApplyOptions): Promise<Result> {
    const path = await this.pathOf(object, options);
    if (path === undefined) {
      const message = `The cluster has no kind ${object.kind} in ${object.apiVersion}.`;
      throw new KubernetesError(`${message} Check the spelling, or install its CRD first.`, { reason: 'NoKindMatch' });
    }
    const { fieldManager, force, dryRun } = options;
    const query = { fieldManager, force, dryRun: dryRun ? 'All' : undefined, fieldValidation: 'Strict' };
    return this.request('PATCH', path, {
      ...options,
      query: { ...query, ...options.query },
      body: object,
      contentType: 'application/apply-patch+yaml',
    });
  }

  /** Undefined when the server has no such kind. A miss asks again, because a CRD may have arrived since. */
  async resourceOf(apiVersion: string, kind: string, options?: CallOptions): Promise<ApiResource | undefined> {
    const find = (resources: readonly ApiResource[] = []): ApiResource | undefined =>
      resources.find((resource) => resource.kind === kind && !resource.name.includes('/'));
    const known = find(await this.groups.get(apiVersion)?.catch(() => []));
    if (known) return known;
    const asking = this.get<{ resources?: ApiResource[] }>(groupPath(apiVersion), { signal: options?.signal });
    const resources = asking.then((group) => group?.resources ?? []);
    this.groups.set(apiVersion, resources);
    return find(await resources);
  }

  /** Where an object lives. Undefined when the server has no such kind. */
  async pathOf({ apiVersion, kind, metadata }: KubernetesObject, options?: CallOptions): Promise<string | undefined> {
    const resource = await this.resourceOf(apiVersion, kind, options);
    if (!resource) return undefined;
    const scope = resource.namespaced ? apiPath`/namespaces/${metadata.namespace || this.namespace}` : '';
    return groupPath(apiVersion) + scope + apiPath`/${resource.name}/${metadata.name}`;
  }

  /** Ends the open connections. */
  close(): void {
    this.transport.close();
  }
}
