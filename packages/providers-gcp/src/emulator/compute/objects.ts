// Writes Compute objects. All that differs between collections is in their quirks.
import { fieldOf } from '../../discovery/index.ts';
import type { Field } from '../../discovery/index.ts';
import { nextSerial, timestamp } from '../cloud.ts';
import { alreadyExists } from '../errors.ts';
import { fillDefaults, fingerprintOf, isFields, pruned } from '../fields.ts';
import type { Fields } from '../fields.ts';
import { getObject, heldLinks } from './links.ts';
import { quirkOf } from './quirks.ts';
import { linkTo } from './site.ts';
import type { Site } from './site.ts';

const FIRST_ID = 4_000_000_000_000_000_000n;

function newId({ cloud }: Site): string {
  return String(FIRST_ID + BigInt(nextSerial(cloud)));
}

/** A regional or global collection has the schema of its plain name. */
export function schemaOf({ cloud: { compute }, kind }: Site): string {
  return compute.methods[`${kind}.get`]?.response ?? '';
}

export function declaredField(site: Site, name: string): Field | undefined {
  return fieldOf(site.cloud.compute, schemaOf(site), name);
}

function refreshFingerprints(site: Site, object: Fields): void {
  if (declaredField(site, 'labelFingerprint')) object.labelFingerprint = fingerprintOf(object.labels ?? {});
  for (const part of [object.metadata, object.tags]) {
    if (isFields(part)) part.fingerprint = fingerprintOf(part.items ?? []);
  }
  if (declaredField(site, 'fingerprint')) object.fingerprint = fingerprintOf({ ...object, fingerprint: undefined });
}

export function saveObject(site: Site, given: Fields, owner?: string): void {
  const { store } = site.cloud;
  const quirk = quirkOf(site.kind);
  const previous = store.find(site.link);
  const object = fillDefaults(pruned(given), quirk.defaults ?? {});
  const alsoUses = quirk.complete?.(object, site, previous) ?? [];
  for (const name of Object.keys(object)) if (declaredField(site, name)?.inputOnly) delete object[name];
  if (isFields(object.labels) && Object.keys(object.labels).length === 0) delete object.labels;
  refreshFingerprints(site, object);
  const uses = quirk.holdsNothing ? [] : [...heldLinks(object), ...alsoUses.filter((key) => key !== undefined)];
  store.put(site.link, object, { uses, owner: owner ?? store.ownerOf(site.link) });
  quirk.saved?.(object, site, previous);
}

/** The fields that the server sets once, and that no request changes. */
export function identityOf(site: Site, previous?: Fields): Fields {
  const { project, scope, zone, region, name, link } = site;
  return {
    kind: declaredField(site, 'kind')?.default,
    id: previous?.id ?? newId(site),
    creationTimestamp: previous?.creationTimestamp ?? timestamp(site.cloud),
    name,
    selfLink: link,
    zone: zone && linkTo(project, scope),
    region: zone ? undefined : region && linkTo(project, scope),
  };
}

export function createObject(site: Site, fields: Fields, owner?: string): void {
  if (site.cloud.store.has(site.link)) throw alreadyExists(site.link);
  const identity = identityOf(site);
  const byId = site.link.slice(0, -site.name.length) + String(identity.id);
  saveObject(site, { ...fields, ...identity, selfLinkWithId: declaredField(site, 'selfLinkWithId') && byId }, owner);
  site.cloud.store.put(`#id:${byId}`, { name: site.name }, { owner: site.link });
}

export function deleteObject(site: Site): void {
  const object = site.cloud.store.get(site.link);
  site.cloud.store.delete(site.link);
  quirkOf(site.kind).deleted?.(object, site);
}

export function viewObject(site: Site): Fields {
  const object = getObject(site.cloud, site.link);
  quirkOf(site.kind).view?.(object, site);
  return object;
}
