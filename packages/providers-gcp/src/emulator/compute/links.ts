import type { Image } from '../../discovery/generated/compute.v1.ts';
import { lastSegment } from '../../model/place.ts';
import type { Cloud } from '../cloud.ts';
import { invalidField, notFound, notReady } from '../errors.ts';
import { isFields } from '../fields.ts';
import type { Fields } from '../fields.ts';
import { checkLocation } from '../locations.ts';
import { catalogued, cataloguedNames } from './catalogue.ts';
import { linkTo, ROOT, siblingOf, siteOf } from './site.ts';
import type { Site } from './site.ts';

const LINK =
  /^(?:https?:\/\/[^/]+\/compute\/\w+\/|\/)?(?:(?:projects\/)?([^/]+)\/)??((?:global|(?:regions|zones)\/[^/]+)\/[a-zA-Z]+\/(?:family\/)?[^/]+)$/;
const FREE_TEXT = new Set(['description', 'metadata', 'labels', 'items', 'tags', 'zone', 'region']);
/** A bare name is refused in these, with the kind of object that each must name. */
const TARGET_KINDS = new Map([
  ['network', 'networks'],
  ['subnetwork', 'subnetworks'],
  ['instanceTemplate', 'instanceTemplates'],
  ['sourceImage', 'images'],
  ['urlMap', 'urlMaps'],
  ['targetPools', 'targetPools'],
]);
/** Links that only say where an object came from, or that lead to what it owns. */
const LOOSE = /^(selfLink.*|source(Image|Snapshot|Disk)|instances|instanceGroup|peerings)$/;

/** The same site by name, if it was given by numeric id. */
export function byName(site: Site): Site {
  const name = site.cloud.store.find<{ name: string }>(`#id:${site.link}`)?.name;
  return name === undefined ? site : siblingOf(site, site.kind, name);
}

function findObject(site: Site): Fields | undefined {
  return site.cloud.store.find(site.link) ?? catalogued(site);
}

export function getObject<T extends Fields = Fields>(cloud: Cloud, link: string): T {
  const object = findObject(siteOf(cloud, link));
  if (object === undefined) throw notFound(link);
  return object as T;
}

/** The links of a collection, in order. */
export function linksIn(site: Site): string[] {
  const fixed = cataloguedNames(site).map((name) => siblingOf(site, site.kind, name).link);
  return [...fixed, ...site.cloud.store.keysIn(linkTo(site.project, `${site.scope}/${site.kind}`))].sort();
}

/** The newest image of a family that is not deprecated. */
export function familyImage(cloud: Cloud, project: string, family: string): Image {
  const images = linksIn(siteOf(cloud, `projects/${project}/global/images`))
    .map((link) => getObject<Image>(cloud, link))
    .filter((image) => image.family === family && (image.deprecated?.state ?? 'ACTIVE') === 'ACTIVE');
  const [newest] = images.sort((left, right) => Number(BigInt(right.id!) - BigInt(left.id!)));
  if (newest === undefined) throw notFound(linkTo(project, `global/images/family/${family}`));
  return newest;
}

export function imageAt(cloud: Cloud, link: string): Image {
  const { project, name } = siteOf(cloud, link);
  return name === 'family' ? familyImage(cloud, project, lastSegment(link)) : getObject(cloud, link);
}

/** The full link for any of the ways to write one, or undefined for other text. */
export function fullLink(text: string, project: string): string | undefined {
  const [, named, path] = LINK.exec(text) ?? [];
  return path && linkTo(named ?? project, path);
}

/** Calls `visit` on each string that may be a link, and gives a copy with what it returns. */
function mapLinks(value: unknown, field: string, visit: (text: string, field: string) => string): unknown {
  if (typeof value === 'string') return visit(value, field);
  if (Array.isArray(value)) return value.map((item) => mapLinks(item, field, visit));
  if (!isFields(value)) return value;
  const members = Object.entries(value);
  return Object.fromEntries(
    members.map(([name, member]) => [name, FREE_TEXT.has(name) ? member : mapLinks(member, name, visit)]),
  );
}

export function checkScope({ zone, region }: Site): void {
  if (region !== undefined) checkLocation(zone ?? region, zone ? 'zone' : 'region');
}

export function checkTarget(cloud: Cloud, link: string): void {
  const site = siteOf(cloud, link);
  checkScope(site);
  if (site.kind === 'images') imageAt(cloud, link);
  else if (!cloud.store.has(link)) getObject(cloud, link);
  const verb = cloud.operations.runningOn(link)?.fields.operationType;
  if (verb === 'insert' || verb === 'delete') throw notReady(link);
}

/** A request's body with its links written in full. `resolve` checks each of them, and may respell it. */
export function withFullLinks(body: Fields, project: string, resolve: (link: string) => string): Fields {
  return mapLinks(body, '', (text, field) => {
    const link = fullLink(text, project);
    const kind = TARGET_KINDS.get(field);
    if (kind && text !== '' && !link?.includes(`/${kind}/`)) {
      throw invalidField(`resource.${field}`, text, `The URL is malformed: it must lead to one of the ${kind}.`);
    }
    return link === undefined ? text : resolve(link);
  }) as Fields;
}

/** The objects that cannot be deleted while this one links to them. */
export function heldLinks(object: Fields): string[] {
  const links: string[] = [];
  const holding = Object.entries(object).filter(([name]) => !LOOSE.test(name));
  mapLinks(Object.fromEntries(holding), '', (text) => {
    if (text.startsWith(ROOT)) links.push(text);
    return text;
  });
  return links;
}
