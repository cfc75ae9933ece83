// Where an object lives, and the paths and ids that say so.
import { textAt } from '../client/request.ts';
import type { Attributes } from './data.ts';
import type { Scope } from './table.ts';

export const placeNames: readonly string[] = ['project', 'region', 'zone', 'location'];
const placeholder = /\{(\+?)(\w+)\}/g;

export function lastSegment(link: string): string {
  return link.slice(link.lastIndexOf('/') + 1);
}

export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/'));
}

/** From `projects/` on. */
export function relativeLink(link: string): string {
  return link.replace(/^.*?\/(?=projects\/)/, '');
}

export function isZone(location: string): boolean {
  return /^[^-]+-[^-]+-[^-]+$/.test(location);
}

export function regionOf(location: string): string {
  return isZone(location) ? location.replace(/-[^-]+$/, '') : location;
}

/** The object's own project, region, zone or location, or else the provider's. '' when neither has one. */
export function placeOf({ attributes, settings }: Scope, name: string): string {
  const own = (attribute: string): string => lastSegment(textAt(attributes, attribute));
  if (name === 'project') return own(name) || settings.project;
  if (name === 'zone') return own(name) || settings.zone;
  if (name === 'location') return own(name) || settings.region || settings.zone;
  return own('region') || regionOf(own('zone') || own('location')) || settings.region || regionOf(settings.zone);
}

function valueFor(scope: Scope, name: string): string {
  const isPlace = placeNames.includes(name);
  const text = isPlace ? placeOf(scope, name) : textAt(scope.attributes, name);
  if (text !== '') return text;
  const setting = name === 'location' ? 'zone' : name;
  const elsewhere = isPlace ? `, or set ${setting} in the provider block, or GOOGLE_${setting.toUpperCase()}` : '';
  throw new Error(`No ${name} is given. Set the ${name} argument${elsewhere}.`);
}

/** Unescaped, as ids and links in bodies are. */
export function fill(template: string, scope: Scope): string {
  return template.replace(placeholder, (_, whole: string, name: string) =>
    whole ? valueFor(scope, name) : lastSegment(valueFor(scope, name)),
  );
}

export function escapeSegment(text: string): string {
  if (text === '.' || text === '..') throw new Error(`"${text}" is not a name that Google Cloud accepts.`);
  return encodeURIComponent(text).replaceAll('%40', '@');
}

export function escapePath(path: string): string {
  return path.split('/').map(escapeSegment).join('/');
}

/** The path at which to ask about the object that a link names. */
export function pathOfLink(link: string): string {
  return escapePath(relativeLink(link));
}

export function fillPath(template: string, scope: Scope): string {
  return template.replace(placeholder, (found) => escapePath(fill(found, scope)));
}

/** Accepts a link that fits the template, or its last values alone, such as `REGION/NAME`. */
export function matchTemplate(template: string, id: string): Attributes | undefined {
  const names = Array.from(template.matchAll(placeholder), ([, , name = '']) => name);
  const full = new RegExp(`^${template.replace(placeholder, '([^/]+)')}$`).exec(relativeLink(id));
  const values = full?.slice(1) ?? id.split('/');
  if (values.length > names.length || values.includes('')) return undefined;
  return Object.fromEntries(names.slice(-values.length).map((name, index) => [name, values[index]]));
}
