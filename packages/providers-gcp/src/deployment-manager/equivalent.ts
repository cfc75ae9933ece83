// The google_* resource that says all that a gcp_resource says, if there is one.
import type { BlockSchema, Call, ProviderContext } from '@clusterkit/graph/provider';
import { identical, nullValue, type Value } from '@clusterkit/hcl';
import { dig, objectsIn, type ApiObject } from '../client/request.ts';
import { isZero, toData, toValue, without, type Attributes } from '../model/data.ts';
import { expand, withBlocks } from '../model/mapping.ts';
import { placeNames } from '../model/place.ts';
import { schemas } from '../model/schemas.ts';
import { defaultOf, resourceType, type Slot } from '../model/slot.ts';
import { GoogleProvider, type GoogleOptions } from '../provider.ts';
import { tables } from '../resources/tables.ts';
import { readSettings, type Settings } from '../settings.ts';
import { parseTypeName } from './catalogue.ts';
import { segmentsIn } from './collection.ts';
import { isEqual, objectOr } from './comparison.ts';
import { satisfies } from './drift.ts';
import { PLACE_PROPERTIES } from './placement.ts';
import { foundIn, grantsOf, specOf } from './record.ts';

interface Written {
  readonly attributes: ReadonlyMap<string, unknown>;
  readonly blocks: readonly (readonly [type: string, body: Written])[];
}

export interface Equivalent {
  readonly type: string;
  readonly importId: string;
  readonly body: Written;
  /** All of its attributes once it is imported, for what refers to it. */
  readonly attributes: Attributes;
}

const NEWEST_MAJOR = 7;
/** These say where an object goes or how it is answered, and its id says the first again. */
const NOT_FIELDS = [...PLACE_PROPERTIES, 'clusterId', 'accountId', 'roleId', 'projection'];
/** For each API: the id of a grant without a condition, around the part that imports it, and its type. */
const MEMBER_TYPES: readonly (readonly [api: string, id: RegExp, type: string])[] = [
  ['cloudresourcemanager', /^projects\/(\S+ \S+ [^\s%]+)$/, 'google_project_iam_member'],
  ['iam', /^(\S+ \S+ [^\s%]+)$/, 'google_service_account_iam_member'],
  ['storage', /^(b\/\S+ \S+ [^\s%]+)$/, 'google_storage_bucket_iam_member'],
];
const WRAPPERS = ['cluster', 'nodePool', 'role', 'serviceAccount'];

/** What the API would decide is written only where the deployment set it. */
function settable(slots: readonly Slot[], imported: Attributes, wanted: unknown, settings: Settings): Attributes {
  const entries = slots.flatMap((slot): [string, unknown][] => {
    const { name, field, block, computed } = slot;
    const value = imported[name];
    const given = dig(wanted, slot.at);
    const byDefault = defaultOf(slot, settings);
    const identifies = name === 'name' || placeNames.includes(name);
    if (!slot.settable || !field || name === 'id' || value === null || value === undefined) return [];
    if (computed && given === undefined && !identifies) return [];
    if (block) {
      const items = objectsIn(value).map((item, at) =>
        settable(block.slots, item, Array.isArray(given) ? given[at] : given, settings),
      );
      return items.length > 0 && ((slot.at !== '' && given !== undefined) || !items.every(isZero))
        ? [[name, items]]
        : [];
    }
    const isImplied = byDefault === null ? isZero(value) && given === undefined : isEqual(value, byDefault);
    return isImplied ? [] : [[name, value]];
  });
  return Object.fromEntries(entries);
}

function isComplete({ attributes, blocks }: BlockSchema, config: Attributes): boolean {
  return (
    [...attributes].every(([name, { required }]) => !required || Object.hasOwn(config, name)) &&
    [...blocks].every(([name, { block, minItems = 0 }]) => {
      const items = objectsIn(config[name]);
      return items.length >= minItems && items.every((item) => isComplete(block, item));
    })
  );
}

function written(slots: readonly Slot[], config: Attributes): Written {
  const present = slots.filter(({ name }) => Object.hasOwn(config, name));
  const rank = ({ name }: Slot): number => {
    if (name === 'name') return 0;
    return placeNames.includes(name) ? 1 : 2;
  };
  const plain = present.filter(({ block }) => !block).sort((left, right) => rank(left) - rank(right));
  return {
    attributes: new Map(plain.map(({ name }) => [name, config[name]])),
    blocks: present.flatMap(({ name, block }) =>
      block ? objectsIn(config[name]).map((item) => [name, written(block.slots, item)] as const) : [],
    ),
  };
}

function fieldsOf(properties: ApiObject): ApiObject {
  const wrapper = WRAPPERS.find((name) => !isZero(objectOr(properties[name])));
  if (wrapper) return objectOr(properties[wrapper]);
  // Google's provider gives a group manager its template as its one version.
  const { instanceTemplate, ...fields } = without(properties, NOT_FIELDS);
  return instanceTemplate ? { versions: [{ instanceTemplate }], ...fields } : fields;
}

/** Tries each candidate on the real object: it is imported, and planned with the configuration that would be written. */
export class Equivalents {
  readonly #provider: GoogleProvider;
  readonly #settings: Settings;
  #configured: Promise<void> | undefined;

  constructor({ env, directory }: Pick<ProviderContext, 'env' | 'directory'>, options: GoogleOptions) {
    const context = { env, directory, allowsVersion: (): boolean => true };
    this.#provider = new GoogleProvider(context, options);
    this.#settings = readSettings({}, context, NEWEST_MAJOR, false);
  }

  /** `resource` is a gcp_resource whose object exists. */
  async of(resource: Value, signal: AbortSignal): Promise<Equivalent | undefined> {
    const spec = specOf(resource);
    const api = spec && !spec.runsOn && grantsOf(resource).length === 0 && parseTypeName(spec.type)?.api;
    if (!api) return undefined;
    const { id } = foundIn(resource);
    if (spec.type.endsWith('.iamMemberBinding')) {
      const [, form, type] = MEMBER_TYPES.find(([service]) => service === api) ?? [];
      const importId = form?.exec(id)?.[1];
      return type && importId ? this.#try(type, decodeURIComponent(importId), {}, signal) : undefined;
    }
    const path = api === 'container' ? id.replace('/zones/', '/locations/') : id;
    for (const [type, table] of Object.entries(tables)) {
      if (table.service !== api || table.parseId || table.inherits || !segmentsIn(table.path, path)) continue;
      // Such a type, like a router's NAT, is only a part of the object at its path.
      if (table.importPath && api !== 'storage') continue;
      const importId = decodeURIComponent(api === 'storage' ? path.replace(/^b\//, `${spec.project}/`) : path);
      const found = await this.#try(type, importId, fieldsOf(spec.properties), signal);
      if (found) return found;
    }
    return undefined;
  }

  async #try(name: string, importId: string, wanted: ApiObject, signal: AbortSignal): Promise<Equivalent | undefined> {
    const provider = this.#provider;
    await (this.#configured ??= provider.configure(toValue({ kind: 'object', attributes: new Map() }, {})));
    let refused = false;
    const call: Call = { signal, report: ({ severity }) => (refused ||= severity === 'error') };
    const { slots, type, schema } = resourceType(
      name,
      (schemas.managed as Record<string, string>)[name]!,
      tables[name]!,
    );
    const prior = await provider.read(name, await provider.import(name, importId, call), call);
    if (prior.value.kind === 'null') return undefined;
    const attributes = toData(prior.value) as Attributes;
    const chosen = settable(slots, attributes, wanted, this.#settings);
    const sent = expand(slots, attributes, { settings: this.#settings, attributes });
    if (!isComplete(schema.block, chosen) || !satisfies(wanted, sent)) return undefined;
    const config = toValue(type, withBlocks(slots, chosen));
    await provider.validate('managed', name, config, call);
    if (refused) return undefined;
    const planned = await provider.plan({ type: name, prior, config, proposed: nullValue(type) }, call).catch(() => {});
    if (refused || !planned || !identical(planned.value, prior.value)) return undefined;
    return { type: name, importId, body: written(slots, chosen), attributes };
  }
}
