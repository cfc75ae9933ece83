import type * as container from '../../discovery/generated/container.v1.ts';
import type { Call, Cloud } from '../cloud.ts';
import type { Writable } from '../fields.ts';
import { checkLocation, isZone } from '../locations.ts';

export type Cluster = Writable<container.Cluster>;
export type NodePool = Writable<container.NodePool>;

export const NAME = '[a-z](?:[-a-z0-9]{0,38}[a-z0-9])?';

/** A cluster's place. Both versions of the API, and both of their path styles, lead to the same objects. */
export interface Place {
  readonly cloud: Cloud;
  readonly project: string;
  readonly location: string;
  /** `projects/P/locations/L`. */
  readonly parent: string;
  readonly name: string;
  readonly key: string;
}

export function placeOf(
  { cloud, ids: [project = '', location = '', cluster = ''] }: Call,
  name: string = cluster,
): Place {
  if (location !== '-') checkLocation(location, 'location');
  const parent = `projects/${project}/locations/${location}`;
  return { cloud, project, location, parent, name, key: `container/${parent}/clusters/${name}` };
}

export function poolKey({ key }: Place, pool: string | undefined): string {
  return `${key}/nodePools/${pool}`;
}

export function selfLinkOf({ location }: Place, key: string): string {
  const path = key.replace(/^#?container\//, '');
  return `https://container.googleapis.com/v1/${isZone(location) ? path.replace('/locations/', '/zones/') : path}`;
}
