// From the name of a type to the API that serves it: a table that we ship, or else its discovery document.
import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheDirectoryFor, createHttpClient, readNote, redactUrls, writeNote } from '@clusterkit/artifacts/internal';
import type { Environment } from '@clusterkit/artifacts/internal';
import { didYouMean } from '@clusterkit/hcl/internal';
import { endpointOf, type Service } from '../client/endpoints.ts';
import { parseObject, textAt } from '../client/request.ts';
import { isShippedApi, loadApi, methodOf, readDiscovery, shapeOf, type Api } from '../discovery/index.ts';

export interface TypeName {
  readonly api: string;
  readonly version: string;
  /** As written: a collection, the singular of one, or the id of a method. */
  readonly member: string;
  readonly isShort: boolean;
}

export interface Target {
  readonly api: Api;
  /** Ends with the version and a slash. */
  readonly baseUrl: string;
  /** The collection, or for an action the method, as the API names it. */
  readonly member: string;
}

const SERVICES: ReadonlyMap<string, Service> = new Map([
  ['cloudbilling', 'cloud_billing'],
  ['cloudkms', 'kms'],
  ['cloudresourcemanager', 'resource_manager'],
  ['compute', 'compute'],
  ['container', 'container'],
  ['iam', 'iam'],
  ['oslogin', 'os_login'],
  ['servicenetworking', 'service_networking'],
  ['serviceusage', 'service_usage'],
  ['storage', 'storage'],
]);
const CACHE_LIFETIME = 7 * 86_400_000;

/** What the paths of newer APIs start with, which a base URL holds already. */
export const VERSION_PREFIX: RegExp = /^(?:[a-z]+\/)?v\d\w*\//;

/** Undefined for the type of a type provider, and for what is no type at all. */
export function parseTypeName(type: string): TypeName | undefined {
  const long = /^gcp-types\/([a-z][a-z0-9]*)-(\w+):([\w.]+)$/.exec(type);
  const [, api, version, member] = long ?? /^([a-z][a-z0-9]*)\.(v\d\w*|alpha|beta)\.([\w.]+)$/.exec(type) ?? [];
  return api && version && member ? { api, version, member, isShort: !long } : undefined;
}

export function singular(plural: string): string {
  return plural.replace(/ies$/, 'y').replace(/(?<=ss)es$|(?<!s)s$/, '');
}

function collectionsOf({ methods }: Api): string[] {
  return [...new Set(Object.keys(methods).map((id) => id.slice(0, Math.max(0, id.lastIndexOf('.')))))];
}

/** A short name gives the last parts of a collection. GKE's are those under `zones`. */
function findMember(api: Api, { member, isShort }: TypeName, isAction: boolean): string | undefined {
  if (isAction) return [member, member.slice(member.indexOf('.') + 1)].find((id) => Object.hasOwn(api.methods, id));
  const collections = collectionsOf(api);
  if (!isShort) return collections.find((collection) => collection === member);
  const stem = (name: string): string => `.${name.split('.').map(singular).join('.')}`;
  const rank = (name: string): number => (/^(projects\.|[^.]+$)/.test(name) ? 0 : 1000) + name.length;
  const matches = collections.filter((collection) => stem(collection).endsWith(stem(member)));
  return matches.sort((left, right) => rank(left) - rank(right))[0];
}

/** The fields of the objects of each type that a shipped table describes. Nothing is fetched. */
export async function declaredFields(types: Iterable<string>): Promise<Map<string, string[]>> {
  const apis = new Map<string, Api>();
  const fields = new Map<string, string[]>();
  for (const type of new Set(types)) {
    const name = parseTypeName(type);
    const id = `${name?.api}.${name?.version}`;
    if (!name || !isShippedApi(id)) continue;
    const api = apis.get(id) ?? (await loadApi(id));
    apis.set(id, api);
    const response = methodOf(api, `${findMember(api, name, false)}.get`)?.response;
    const shape = response === undefined ? undefined : shapeOf(api, response);
    if (shape?.type === 'object') fields.set(type, Object.keys(shape.fields));
  }
  return fields;
}

async function readCached(path: string): Promise<Api | undefined> {
  const file = await stat(path).catch(() => undefined);
  if (!file || Date.now() - file.mtimeMs > CACHE_LIFETIME) return undefined;
  return parseObject((await readNote(path))?.toString() ?? '') as Api | undefined;
}

/** Loads each API once. */
export class Catalogue {
  readonly #env: Environment;
  readonly #apis: Map<string, Promise<Api | undefined>> = new Map();
  readonly #targets: Map<string, Promise<Target>> = new Map();

  constructor(env: Environment) {
    this.#env = env;
  }

  /** Rejects, naming the type, when there is none such. */
  find(name: TypeName, isAction: boolean, signal: AbortSignal | undefined): Promise<Target> {
    const key = JSON.stringify([name, isAction]);
    if (!this.#targets.has(key)) this.#targets.set(key, this.#find(name, isAction, signal));
    return this.#targets.get(key)!;
  }

  async #find(name: TypeName, isAction: boolean, signal: AbortSignal | undefined): Promise<Target> {
    const id = `${name.api}.${name.version}`;
    const shipped = (table: string): Promise<Api | undefined> =>
      this.#once(table, async () => (isShippedApi(table) ? loadApi(table) : undefined));
    let api = await shipped(id);
    // A table leaves out the collections that are rarely used.
    if (!api || !findMember(api, name, isAction))
      api = (await this.#once(`fetched ${id}`, () => this.#fetch(name, signal))) ?? api;
    // A stand-in for Compute serves every version with the fields of v1.
    if (!api && name.api === 'compute' && /^(alpha|beta)$/.test(name.version)) api = await shipped('compute.v1');
    if (!api) {
      const source = this.#env['GOOGLE_DISCOVERY_CUSTOM_ENDPOINT'] ? 'The emulator, or custom endpoint,' : 'Google';
      throw new Error(`${source} has no API named ${name.api} ${name.version}.`);
    }
    const member = findMember(api, name, isAction);
    if (member !== undefined) return { api, member, baseUrl: this.#baseUrl(api, name) };
    const known = isAction ? Object.keys(api.methods) : collectionsOf(api);
    const hint = didYouMean(name.member, name.isShort ? known.map(singular) : known).trim();
    throw new Error(
      `${name.api} ${name.version} has no ${isAction ? 'method' : 'type'} ${name.member}. ${hint}`.trim(),
    );
  }

  #once(key: string, load: () => Promise<Api | undefined>): Promise<Api | undefined> {
    if (!this.#apis.has(key)) this.#apis.set(key, load());
    return this.#apis.get(key)!;
  }

  async #fetch({ api, version }: TypeName, signal: AbortSignal | undefined): Promise<Api | undefined> {
    const custom = this.#env['GOOGLE_DISCOVERY_CUSTOM_ENDPOINT'];
    const directory = `${(custom || 'https://www.googleapis.com/discovery/v1').replace(/\/$/, '')}/apis/${api}/${version}/rest`;
    const urls = custom ? [directory] : [directory, `https://${api}.googleapis.com/$discovery/rest?version=${version}`];
    const digest = createHash('sha256').update(directory).digest('hex').slice(0, 16);
    const path = join(cacheDirectoryFor(this.#env), 'discovery', `${api}.${version}.${digest}.json`);
    const cached = await readCached(path);
    if (cached) return cached;
    const http = await createHttpClient({ env: this.#env, signal });
    for (const url of urls) {
      const problem = `Cannot read the description of ${api} ${version} at ${redactUrls(url)}`;
      try {
        const { statusCode, body } = await http(url, { throwHttpErrors: false, followRedirect: false });
        // Google asks for a login where there is no public API.
        if ([401, 403, 404].includes(statusCode)) continue;
        if (statusCode !== 200) throw new Error(`the answer was ${statusCode}`);
        const found = readDiscovery(parseObject(body));
        await writeNote(path, JSON.stringify(found));
        return found;
      } catch (error) {
        signal?.throwIfAborted();
        throw new Error(`${problem}: ${redactUrls(textAt(error, 'message'))}.`, { cause: error });
      }
    }
    return undefined;
  }

  #baseUrl({ rootUrl, servicePath, methods }: Api, { api, version }: TypeName): string {
    const service = SERVICES.get(api);
    if (service) return endpointOf(service, {}, this.#env).replace(/\/v1\/$/, `/${version}/`);
    const custom = this.#env[`GOOGLE_${api.toUpperCase()}_CUSTOM_ENDPOINT`];
    if (custom) return custom;
    // The token goes there, and custom endpoints must not be mixed with real ones by mistake.
    if (this.#env['GOOGLE_DISCOVERY_CUSTOM_ENDPOINT'] || !/^https:\/\/[a-z0-9.-]+\.googleapis\.com\/$/.test(rootUrl))
      throw new Error(`Google did not say where ${api} is served. Set GOOGLE_${api.toUpperCase()}_CUSTOM_ENDPOINT.`);
    const [prefix = ''] = VERSION_PREFIX.exec(Object.values(methods)[0]?.path ?? '') ?? [];
    return rootUrl + servicePath + prefix;
  }
}
