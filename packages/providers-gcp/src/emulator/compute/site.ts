import type { Cloud } from '../cloud.ts';
import type { Fields, Writable } from '../fields.ts';
import { regionOf } from '../locations.ts';

/** The start of every link. An object's link is also its key in the store. */
export const ROOT = 'https://www.googleapis.com/compute/v1/';

/** Where a Compute object is. */
export interface Site {
  readonly cloud: Cloud;
  readonly project: string;
  /** `global`, `regions/R` or `zones/Z`. */
  readonly scope: string;
  /** The collection as paths spell it, which is the same in every scope. */
  readonly kind: string;
  readonly name: string;
  readonly link: string;
  readonly zone?: string;
  /** Of a zonal object too. */
  readonly region?: string;
}

const PATH = /^projects\/([^/]+)\/(?:(global|(?:regions|zones)\/[^/]+)\/)?([^/]+)(?:\/([^/]+))?/;

export function linkTo(project: string, path: string): string {
  return `${ROOT}projects/${project}/${path}`;
}

/** From a link, or a request's path. A few of those leave out `global`. */
export function siteOf(cloud: Cloud, path: string): Site {
  const [, project = '', scope = 'global', kind = '', name = ''] = PATH.exec(path.replace(ROOT, '')) ?? [];
  const location = scope.split('/')[1];
  const zone = scope.startsWith('zones/') ? location : undefined;
  const link = linkTo(project, `${scope}/${kind}/${name}`);
  return { cloud, project, scope, kind, name, link, zone, region: location && regionOf(location) };
}

export function siblingOf({ cloud, project, scope }: Site, kind: string, name: string): Site {
  return siteOf(cloud, `projects/${project}/${scope}/${kind}/${name}`);
}

export interface Request<Body = Fields> {
  readonly body: Body;
  readonly query: ReadonlyMap<string, string>;
}

/** What one collection does beyond what its schema says. Hooks change the object in place. */
export interface Quirk<T = Fields> {
  readonly required?: readonly string[];
  readonly defaults?: T;
  /** Fields that `patch` and `update` cannot change. */
  readonly fixed?: readonly string[];
  /** Its links do not keep their targets from being deleted. */
  readonly holdsNothing?: boolean;
  /** Runs before `required` is checked. */
  prepare?(object: T, site: Site, request: Request): void;
  /** Runs before every write. It may give more keys that the object uses. */
  complete?(object: T, site: Site, previous: T | undefined): readonly (string | undefined)[] | void;
  /** Runs after every write. */
  saved?(object: T, site: Site, previous: T | undefined): void;
  /** Adds the fields that depend on other objects. */
  view?(object: T, site: Site): void;
  /** Runs after the object has gone, and may still refuse. */
  deleted?(object: T, site: Site): void;
  readonly actions?: Readonly<Record<string, (object: T, site: Site, request: Request<never>) => void>>;
  /** Methods that only read. */
  readonly reports?: Readonly<Record<string, (object: T, site: Site) => Fields>>;
}

/** Lets hooks see the generated type, which the body has been checked against. */
export function quirk<T>(typed: Quirk<Writable<T>>): Quirk {
  return typed as unknown as Quirk;
}
