// What every project can read and nobody creates: zones, regions, machine and disk types, and public images.
import { digitsOf } from '../fields.ts';
import type { Fields } from '../fields.ts';
import { isRegion, isZone, regionOf, REGIONS, zonesOf } from '../locations.ts';
import { linkTo } from './site.ts';
import type { Site } from './site.ts';

const IMAGE_FAMILIES = new Map(
  Object.entries({
    'centos-cloud': 'centos-7 centos-stream-8 centos-stream-9 centos-stream-10',
    'cos-cloud': 'cos-stable cos-beta cos-dev cos-arm64-stable cos-117-lts cos-121-lts',
    'debian-cloud': 'debian-9 debian-10 debian-11 debian-12 debian-12-arm64 debian-13 debian-13-arm64',
    'fedora-coreos-cloud': 'fedora-coreos-stable fedora-coreos-testing fedora-coreos-next',
    'rhel-cloud': 'rhel-7 rhel-8 rhel-9 rhel-10',
    'rocky-linux-cloud': 'rocky-linux-8 rocky-linux-9 rocky-linux-10',
    'suse-cloud': 'sles-12 sles-15',
    'ubuntu-os-cloud': `ubuntu-1404-lts ubuntu-1604-lts ubuntu-1804-lts ubuntu-2004-lts ubuntu-2204-lts ubuntu-2204-lts-arm64
      ubuntu-2404-lts-amd64 ubuntu-2404-lts-arm64 ubuntu-minimal-2204-lts ubuntu-minimal-2404-lts-amd64`,
    'windows-cloud': 'windows-2016 windows-2019 windows-2022 windows-2025',
  }).map(([project, families]) => [project, families.split(/\s+/)]),
);
const IMAGE_RELEASE = 'v20260101';
const DISK_TYPES = ['local-ssd', 'pd-balanced', 'pd-extreme', 'pd-ssd', 'pd-standard'].concat(
  ['balanced', 'extreme', 'throughput'].map((name) => `hyperdisk-${name}`),
);
const SHARED_CORE_MEMORY = new Map([
  ['e2-micro', 1024],
  ['e2-small', 2048],
  ['e2-medium', 4096],
  ['f1-micro', 614],
  ['g1-small', 1740],
]);
const MEMORY_PER_CPU: Readonly<Record<string, number>> = { highcpu: 1024, standard: 4096, highmem: 8192 };

function machineType(name: string): Fields | undefined {
  const shared = SHARED_CORE_MEMORY.get(name);
  if (shared) return { guestCpus: name.startsWith('e2') ? 2 : 1, memoryMb: shared, isSharedCpu: true };
  const [, cpus, memory] = /^(?:[a-z]\d[a-z]?-)?custom-(\d+)-(\d+)(?:-ext)?$/.exec(name) ?? [];
  if (cpus) return { guestCpus: Number(cpus), memoryMb: Number(memory) };
  const [, size, count] = /^[a-z]\d[a-z]?-(standard|high[a-z]+|megamem|ultramem)-(\d+)g?(?:-\w+)?$/.exec(name) ?? [];
  return size ? { guestCpus: Number(count), memoryMb: Number(count) * (MEMORY_PER_CPU[size] ?? 16384) } : undefined;
}

/** Any dated name exists in a public project, since old configurations pin images that no list here could hold. */
function publicImage(project: string, name: string): Fields | undefined {
  const families = IMAGE_FAMILIES.get(project);
  if (!families || !/-v\d{8}[a-z]?$|^cos-.*(-\d+){3}$/.test(name)) return undefined;
  return {
    family: families.findLast((family) => name.startsWith(`${family}-`)),
    status: 'READY',
    sourceType: 'RAW',
    diskSizeGb: project === 'windows-cloud' ? '50' : '10',
    archiveSizeBytes: '1000000000',
    architecture: name.includes('arm64') ? 'ARM64' : 'X86_64',
  };
}

function entry(kind: string, name: string, selfLink: string, fields: Fields | undefined): Fields | undefined {
  const creationTimestamp = '2026-01-01T00:00:00.000Z';
  return (
    fields && { kind: `compute#${kind}`, id: digitsOf(selfLink, 18), name, creationTimestamp, selfLink, ...fields }
  );
}

export function catalogued({ project, kind, name, link, zone }: Site): Fields | undefined {
  const regionLink = linkTo(project, `regions/${regionOf(name)}`);
  switch (kind) {
    case 'zones':
      return entry(
        'zone',
        name,
        linkTo(project, `zones/${name}`),
        isZone(name) ? { status: 'UP', region: regionLink } : undefined,
      );
    case 'regions': {
      const zones = zonesOf(name).map((each) => linkTo(project, `zones/${each}`));
      return entry('region', name, regionLink, isRegion(name) ? { status: 'UP', zones } : undefined);
    }
    case 'machineTypes': {
      const fields = machineType(name);
      return entry('machineType', name, link, fields && { ...fields, zone });
    }
    case 'diskTypes':
      return entry('diskType', name, link, DISK_TYPES.includes(name) ? {} : undefined);
    case 'images':
      return entry('image', name, link, publicImage(project, name));
    case 'gateways':
      return name === 'default-internet-gateway' ? {} : undefined;
    case 'licenses':
    case 'acceleratorTypes':
      return {};
    default:
      return undefined;
  }
}

/** The names that a list of this collection shows. */
export function cataloguedNames({ project, kind }: Site): readonly string[] {
  switch (kind) {
    case 'zones':
      return REGIONS.flatMap(zonesOf);
    case 'regions':
      return REGIONS;
    case 'diskTypes':
      return DISK_TYPES;
    case 'images':
      return (IMAGE_FAMILIES.get(project) ?? []).map((family) => `${family}-${IMAGE_RELEASE}`);
    case 'machineTypes': {
      const sizes = Object.keys(MEMORY_PER_CPU).flatMap((size) => [2, 4, 8, 16].map((cpus) => `${size}-${cpus}`));
      return [
        ...SHARED_CORE_MEMORY.keys(),
        ...['e2', 'n1', 'n2'].flatMap((series) => sizes.map((size) => `${series}-${size}`)),
      ];
    }
    default:
      return [];
  }
}
