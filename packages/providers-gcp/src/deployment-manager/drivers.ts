// Picks the driver for a resource by its type.
import type { ApiObject } from '../client/request.ts';
import { action, enabledService } from './action.ts';
import { ApiObjectDriver } from './api-object.ts';
import { Catalogue, parseTypeName, type TypeName } from './catalogue.ts';
import { Collection } from './collection.ts';
import type { Connection, Driver, Spec } from './driver.ts';
import { memberBinding } from './policy.ts';
import { providedObject, typeProviderRecord } from './type-provider/provided-object.ts';

const TYPE_PROVIDER = /^(gcp-types\/deploymentmanager-\w+:typeProviders|deploymentmanager\.\w+\.typeProviders?)$/;
const ENABLE_SERVICE = 'deploymentmanager.v2.virtual.enableService';
const SERVICES: TypeName = { api: 'serviceusage', version: 'v1', member: 'services', isShort: false };

export const isTypeProvider = (type: string): boolean => TYPE_PROVIDER.test(type);

export class Drivers {
  readonly #catalogue: Catalogue;
  readonly #descriptors: Map<string, Promise<ApiObject>> = new Map();

  constructor(env: Connection['env']) {
    this.#catalogue = new Catalogue(env);
  }

  /** Rejects for a type that does not exist, and for properties that cannot be right. */
  async for(spec: Spec, connection: Connection): Promise<Driver> {
    const { type, runsOn, typeProvider } = spec;
    const open = async (name: TypeName): Promise<Collection> =>
      new Collection(await this.#catalogue.find(name, runsOn !== undefined, connection.limits.signal), connection);
    const name = parseTypeName(type);
    if (runsOn) {
      if (name) return action(await open(name), spec);
      throw new Error(`An action must be a method of a Google API, written gcp-types/API-VERSION:METHOD.`);
    }
    if (typeProvider) return providedObject(spec, connection, this.#descriptors);
    if (isTypeProvider(type)) return typeProviderRecord(spec);
    if (type === ENABLE_SERVICE) return enabledService(await open(SERVICES), spec);
    if (!name) {
      const forms = 'compute.v1.instance, gcp-types/API-VERSION:COLLECTION or PROJECT/TYPE_PROVIDER:COLLECTION';
      throw new Error(`The type ${type} is unknown. Write one like ${forms}, or import the template of that name.`);
    }
    const [, holders] = /^virtual\.(.+)\.iamMemberBinding$/.exec(name.member) ?? [];
    if (holders) return memberBinding(await open({ ...name, member: holders }), spec);
    return new ApiObjectDriver(await open(name), spec);
  }
}
