import type * as compute from '../../discovery/generated/compute.v1.ts';
import { lastSegment } from '../../model/place.ts';
import { invalid, invalidField } from '../errors.ts';
import { checkTarget, imageAt } from './links.ts';
import { createObject } from './objects.ts';
import { quirk, siblingOf, siteOf } from './site.ts';
import type { Quirk, Request } from './site.ts';

const disks = quirk<compute.Disk>({
  defaults: { status: 'READY', physicalBlockSizeBytes: '4096' },
  complete(disk, site, previous) {
    disk.type = siblingOf(site, 'diskTypes', lastSegment(disk.type || 'pd-standard')).link;
    checkTarget(site.cloud, disk.type);
    let leastSize = previous?.sizeGb;
    if (!previous && disk.sourceImage) {
      const image = imageAt(site.cloud, disk.sourceImage);
      Object.assign(disk, { sourceImage: image.selfLink, sourceImageId: image.id });
      leastSize = image.diskSizeGb;
    }
    if (!Number(disk.sizeGb)) disk.sizeGb = leastSize ?? '500';
    if (Number(disk.sizeGb) < Number(leastSize)) {
      throw invalidField('resource.sizeGb', disk.sizeGb, `The disk cannot be smaller than ${leastSize} GB.`);
    }
  },
  view: (disk, { cloud, link }) => void (disk.users = cloud.store.usersOf(link)),
  actions: {
    createSnapshot({ sizeGb }, { cloud, project, link }, { body }: Request<compute.Snapshot>) {
      const snapshot = siteOf(cloud, `projects/${project}/global/snapshots/${body.name}`);
      createObject(snapshot, { ...body, sourceDisk: link, diskSizeGb: sizeGb });
    },
  },
});

const images = quirk<compute.Image>({
  defaults: { status: 'READY', sourceType: 'RAW', archiveSizeBytes: '1000000000', storageLocations: ['us'] },
  complete(image, { cloud }, previous) {
    if (previous) return;
    const { rawDisk, sourceDisk, sourceImage, sourceSnapshot } = image;
    if ([rawDisk?.source, sourceDisk, sourceImage, sourceSnapshot].filter(Boolean).length !== 1) {
      throw invalid('An image needs exactly one of rawDisk.source, sourceDisk, sourceImage and sourceSnapshot.');
    }
    if (sourceImage) image.sourceImage = imageAt(cloud, sourceImage).selfLink;
    if (rawDisk) image.rawDisk = { source: '', containerType: 'TAR' };
    image.diskSizeGb ??= sourceDisk ? cloud.store.get<compute.Disk>(sourceDisk).sizeGb : '10';
  },
});

export const diskQuirks: Readonly<Record<string, Quirk>> = {
  disks,
  images,
  snapshots: { defaults: { status: 'READY' } },
  resourcePolicies: { defaults: { status: 'READY' } },
};
