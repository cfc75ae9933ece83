import { invalidField } from './errors.ts';

/** Each region with the letters of its zones. */
const ZONE_LETTERS = new Map(
  `us-central1:abcf europe-west1:bcd us-west1:abc asia-east1:abc us-east1:bcd asia-northeast1:abc asia-southeast1:abc
  us-east4:abc australia-southeast1:abc europe-west2:abc europe-west3:abc southamerica-east1:abc asia-south1:abc
  northamerica-northeast1:abc europe-west4:abc europe-north1:abc us-west2:abc asia-east2:abc europe-west6:abc
  asia-northeast2:abc asia-northeast3:abc us-west3:abc us-west4:abc asia-southeast2:abc europe-central2:abc
  europe-southwest1:abc europe-west8:abc europe-west9:abc us-east5:abc us-south1:abc me-west1:abc`
    .split(/\s+/)
    .map((entry) => entry.split(':') as [string, string]),
);

export const REGIONS: readonly string[] = [...ZONE_LETTERS.keys()];

export function zonesOf(region: string): string[] {
  return Array.from(ZONE_LETTERS.get(region) ?? '', (letter) => `${region}-${letter}`);
}

/** A region is its own. */
export function regionOf(location: string): string {
  return location.replace(/-[a-z]$/, '');
}

export function isRegion(location: string): boolean {
  return ZONE_LETTERS.has(location);
}

export function isZone(location: string): boolean {
  return zonesOf(regionOf(location)).includes(location);
}

export function checkLocation(location: string, kind: 'zone' | 'region' | 'location'): void {
  if ((kind !== 'zone' && isRegion(location)) || (kind !== 'region' && isZone(location))) return;
  throw invalidField(kind, location, `The emulator knows no such ${kind}.`);
}
