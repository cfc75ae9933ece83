// Where the properties of a resource put its object, by the conventions of Deployment Manager.
import { isApiObject, type ApiObject } from '../client/request.ts';
import { holdsUnknown, UNKNOWN } from '../model/data.ts';
import { escapeSegment, lastSegment, relativeLink } from '../model/place.ts';
import { singular } from './catalogue.ts';
import { fillInOrder, PLACEHOLDER, segmentsIn } from './collection.ts';
import { member } from './comparison.ts';
import type { Spec } from './driver.ts';

/** Properties that say where an object goes, whether or not its body has them too. */
export const PLACE_PROPERTIES: readonly string[] = ['parent', 'project', 'projectId', 'location', 'region', 'zone'];

/** The properties that may give a placeholder such as `{zone}`, `{clusterId}` or `{clustersId}`. */
export function propertiesFor(placeholder: string): string[] {
  const name = placeholder.replace(/[{}+]/g, '');
  const stem = singular(name.replace(/Id$/, ''));
  return [...new Set([name, `${stem}Id`, stem, ...(stem === 'location' ? ['zone', 'region'] : [])])];
}

/** BigQuery keeps the parts of a name in members such as `datasetReference`. */
export function firstGiven(properties: ApiObject, names: readonly string[]): unknown {
  const references = Object.entries(properties).flatMap(([name, value]) => (name.endsWith('Reference') ? [value] : []));
  const values = [properties, ...references].flatMap((holder) => names.map((name) => member(holder, name)));
  return values.find((value) => value !== undefined && value !== null && !isApiObject(value));
}

function parentSegments(template: string, { properties, project, type }: Spec): unknown[] {
  const placeholders = template.match(PLACEHOLDER)?.slice(0, -1) ?? [];
  const parent = member(properties, 'parent');
  if (parent === UNKNOWN) return [UNKNOWN];
  const form = template.split('/').slice(0, -2).join('/');
  const given = typeof parent === 'string' ? segmentsIn(form, relativeLink(parent)) : undefined;
  if (given) return given;
  if (typeof parent === 'string' && placeholders.length > 0)
    throw new Error(`The parent of a ${type} must be of the form ${form}.`);
  return placeholders.map((placeholder) => {
    const names = propertiesFor(placeholder);
    const value = firstGiven(properties, names) ?? (names.includes('project') ? project : undefined);
    if (value === undefined) throw new Error(`A ${type} needs the property ${names.at(2) ?? names[0]}.`);
    return value;
  });
}

/** The path of the object whose last segment is `name`. Undefined while a part of it is not known. */
export function pathOf(template: string, spec: Spec, name: unknown): string | undefined {
  const whole = typeof name === 'string' && name.includes('/') ? segmentsIn(template, relativeLink(name)) : undefined;
  const segments = whole ?? [...parentSegments(template, spec).map(lastOf), name];
  if (holdsUnknown(segments)) return undefined;
  return fillInOrder(
    template,
    segments.map((segment) => escapeSegment(`${segment as string}`)),
  );
}

/** A reference often gives a link where a name is meant. */
function lastOf(segment: unknown): unknown {
  return typeof segment === 'string' ? lastSegment(segment) : segment;
}
