// Images, disks, and the many ways to name an image.
import { objectsIn, textAt } from '../client/request.ts';
import { stringsOf } from '../model/data.ts';
import { escapePath, lastSegment, pathOfLink, placeOf, relativeLink } from '../model/place.ts';
import { named, type Field, type Table, type Tables } from '../model/table.ts';
import { deleteAt, unlessGone } from '../model/updating.ts';
import type { Work } from '../model/work.ts';
import { GLOBAL, labelled, link, place, setLabels, shortLink, ZONAL } from './fields.ts';

const publicProjects: readonly (readonly [RegExp, string])[] = [
  [/^(centos|debian|fedora-coreos|rhel|rocky-linux|windows|cos|opensuse)\b/, '$1-cloud'],
  [/^ubuntu\b/, 'ubuntu-os-cloud'],
  [/^sles\b/, 'suse-cloud'],
];

interface ImageName {
  readonly project: string | undefined;
  readonly name: string;
  /** Undefined when it may be either an image or a family. */
  readonly isFamily: boolean | undefined;
}

function parseImage(text: string): ImageName {
  const path = relativeLink(text);
  const name = lastSegment(path);
  const isFamily = /(?:^|\/)family\//.test(path) || (path.includes('global/images/') ? false : undefined);
  const [, project] = /^projects\/([^/]+)\//.exec(path) ?? /^(?!family\/|global\/)([^/]+)\/[^/]+$/.exec(path) ?? [];
  return { project, name, isFamily };
}

/** The link of an image or a family. A short name is looked for in the object's project, then in a public one. */
export async function resolveImage(work: Work, text: string): Promise<string> {
  if (text.includes('global/images/')) return text;
  const { project, name, isFamily } = parseImage(text);
  const known = publicProjects.flatMap(([pattern, owner]) => pattern.exec(name)?.[0].replace(pattern, owner) ?? []);
  for (const owner of project ? [project] : [placeOf(work, 'project'), ...known]) {
    for (const kind of isFamily ? ['family/'] : ['', 'family/']) {
      const path = `projects/${owner}/global/images/${kind}${name}`;
      const request = work.request({ service: 'compute', path: escapePath(path) });
      if (await (known.includes(owner) ? work.client.findLasting(request) : work.client.find(request))) return path;
    }
  }
  throw new Error(`There is no image or image family "${text}". Give it as PROJECT/NAME, or check its spelling.`);
}

const variants = ['arm64', 'minimal', 'pro', 'core'];

/** Google's own images spread the words of their family over their name. Any other must hold them in one piece. */
function suggestsFamily({ project, name }: ImageName, family: string): boolean {
  const [words, wanted] = [name.split('-'), family.split('-')];
  if (variants.some((variant) => words.includes(variant) !== wanted.includes(variant))) return false;
  if (!publicProjects.some(([pattern]) => pattern.test(name)) || !project?.endsWith('-cloud'))
    return `-${name}-`.includes(`-${family}-`);
  return wanted.every((word) => words.includes(word) || word === 'lts' || word === 'amd64');
}

function sameImage(stored: string, configured: string, mayBeNewestOfFamily: boolean): boolean {
  const [actual, wanted] = [parseImage(stored), parseImage(configured)];
  if (wanted.project && actual.project && wanted.project !== actual.project) return false;
  if (actual.name === wanted.name) return true;
  if (!mayBeNewestOfFamily || wanted.isFamily === false || actual.isFamily !== false) return false;
  return suggestsFamily(actual, wanted.name);
}

/** A template keeps the name of a family. */
export const templateImage: Field = {
  take: relativeLink,
  same: (stored: string | null, configured: string | null) =>
    !!stored && !!configured && sameImage(stored, configured, false),
};

/** A disk knows only the image that its family held, so a family whose name that image does not bear stays as written. */
export const diskImage: Field = {
  at: 'sourceImage',
  take: (found: string, _, prior) =>
    typeof prior === 'string' && prior && parseImage(prior).isFamily !== false && !sameImage(found, prior, true)
      ? prior
      : found,
  same: (stored: string | null, configured: string | null) =>
    !!stored && !!configured && sameImage(stored, configured, true),
};

const guestOsFeatures: Field = { computed: true, fields: named('type') };

const computeImage: Table = {
  service: 'compute',
  path: `${GLOBAL}/images/{name}`,
  labels: 'labels',
  fields: {
    ...named('name description family disk_size_gb storage_locations'),
    ...labelled(),
    licenses: link(`${GLOBAL}/licenses`, { key: relativeLink }),
    guest_os_features: guestOsFeatures,
    source_disk: link(`${ZONAL}/disks`),
    source_image: link(`${GLOBAL}/images`),
    source_snapshot: link(`${GLOBAL}/snapshots`),
    raw_disk: {
      only: 'send',
      fields: { source: {}, container_type: { default: 'TAR' }, sha1: { at: 'sha1Checksum' } },
    },
  },
  updates: [setLabels],
};

/** Compute refuses to delete a disk that is attached. */
async function detachEverywhere(work: Work): Promise<void> {
  const disk = await work.get();
  for (const user of stringsOf(disk['users'])) {
    const path = pathOfLink(user);
    const attached = objectsIn((await work.find({ path }))?.['disks']);
    for (const { deviceName } of attached.filter(({ source }) => source === disk['selfLink'])) {
      // That the instance is gone by now must not pass for the disk's being gone.
      await unlessGone(work.change({ path: `${path}/detachDisk`, query: { deviceName: deviceName as string } }));
    }
  }
}

const computeDisk: Table = {
  service: 'compute',
  path: `${ZONAL}/disks/{name}`,
  labels: 'labels',
  fields: {
    ...named('name description physical_block_size_bytes'),
    // The API fills it in from the image, which must not look like a change.
    architecture: { only: 'send' },
    ...labelled(),
    zone: place,
    type: shortLink(`${ZONAL}/diskTypes`, { default: 'pd-standard' }),
    size: {
      at: 'sizeGb',
      replace: (stored: number, planned: unknown) => typeof planned === 'number' && planned < stored,
    },
    image: diskImage,
    snapshot: link(`${GLOBAL}/snapshots`, { at: 'sourceSnapshot' }),
    source_disk: link(`${ZONAL}/disks`),
    licenses: link(`${GLOBAL}/licenses`, { key: relativeLink }),
    guest_os_features: guestOsFeatures,
    disk_id: { at: 'id', only: 'read' },
  },
  async creation(body, work) {
    const image = textAt(body, 'sourceImage');
    return image ? { body: { ...body, sourceImage: await resolveImage(work, image) } } : {};
  },
  updates: [setLabels, { fields: ['size'], verb: '/resize' }],
  async remove(work) {
    await detachEverywhere(work);
    await deleteAt(work);
  },
};

export const imageTables: Tables = { google_compute_image: computeImage, google_compute_disk: computeDisk };
