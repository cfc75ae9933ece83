import { loadApi } from '../discovery/index.ts';
import type { Api, ApiId } from '../discovery/index.ts';
import { attachedClusters } from './attached.ts';
import type { Service } from './cloud.ts';
import { service as compute } from './compute/service.ts';
import { service as container } from './container/service.ts';
import { iam, iamCredentials } from './iam.ts';
import { osLogin } from './os-login.ts';
import { billing, resourceManager, serviceUsage } from './projects.ts';
import { routerFor } from './routes.ts';
import { serviceNetworking } from './service-networking.ts';
import { service as storage } from './storage/service.ts';

/** By the first two segments of a path. A beta version without a table of its own has the fields of v1. */
const SERVICES = new Map<string, readonly [ApiId, Service]>([
  ['cloudbilling/v1', ['cloudbilling.v1', billing]],
  ['cloudresourcemanager/v1', ['cloudresourcemanager.v1', resourceManager]],
  ['compute/v1', ['compute.v1', compute]],
  ['compute/alpha', ['compute.v1', compute]],
  ['compute/beta', ['compute.v1', compute]],
  ['container/v1', ['container.v1', container]],
  ['container/v1beta1', ['container.v1beta1', container]],
  ['gkemulticloud/v1', ['gkemulticloud.v1', attachedClusters]],
  ['iam/v1', ['iam.v1', iam]],
  ['iamcredentials/v1', ['iamcredentials.v1', iamCredentials]],
  ['oslogin/v1', ['oslogin.v1', osLogin]],
  ['servicenetworking/v1', ['servicenetworking.v1', serviceNetworking]],
  ['serviceusage/v1', ['serviceusage.v1', serviceUsage]],
  ['storage/v1', ['storage.v1', storage]],
]);

export interface Served {
  readonly api: Api;
  readonly service: Service;
  readonly route: ReturnType<typeof routerFor>;
}

/** The methods that belong to no discovery document. */
const OTHER_METHODS = ['oauth2.token.create', 'openidconnect.userinfo.get', 'containerregistry.token.get'];

/** Loads every table. */
export async function methodIds(): Promise<string[]> {
  const apis = await Promise.all(Array.from(SERVICES.values(), ([id]) => loadApi(id)));
  return [...OTHER_METHODS, ...apis.flatMap((api) => Object.keys(api.methods).map((name) => `${api.name}.${name}`))];
}

/** Gives the API at a prefix such as `compute/v1`. Each table is loaded once, when it is first asked for. */
export function serviceLoader(): (prefix: string) => Promise<Served> | undefined {
  const loaded = new Map<ApiId, Promise<Served>>();
  return (prefix) => {
    const [id, service] = SERVICES.get(prefix) ?? [];
    if (!id || !service) return undefined;
    if (!loaded.has(id))
      loaded.set(
        id,
        loadApi(id).then((api) => ({ api, service, route: routerFor(api) })),
      );
    return loaded.get(id);
  };
}
