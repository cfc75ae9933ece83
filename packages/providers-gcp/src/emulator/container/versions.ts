import type { ServerConfig } from '../../discovery/generated/container.v1.ts';
import { invalid } from '../errors.ts';

/** Made up, in GKE's form, newest first. */
const VERSIONS = ['1.35.1-gke.1000', '1.34.3-gke.1000', '1.33.5-gke.1000', '1.32.9-gke.1000'];
const DEFAULT_VERSION = VERSIONS[1]!;
const CHANNELS = [
  ['RAPID', 0],
  ['REGULAR', 1],
  ['STABLE', 2],
  ['EXTENDED', 1],
] as const;

export function serverConfig(): ServerConfig {
  return {
    defaultClusterVersion: DEFAULT_VERSION,
    validMasterVersions: VERSIONS,
    validNodeVersions: VERSIONS,
    defaultImageType: 'COS_CONTAINERD',
    validImageTypes: ['COS_CONTAINERD', 'UBUNTU_CONTAINERD', 'WINDOWS_LTSC_CONTAINERD'],
    channels: CHANNELS.map(([channel, newest]) => ({
      channel,
      defaultVersion: VERSIONS[newest],
      upgradeTargetVersion: VERSIONS[newest],
      validVersions: VERSIONS.slice(newest),
    })),
  };
}

/** Any version of the right form is accepted, since no list here could follow GKE's releases. */
export function resolveVersion(wanted: string | undefined, fallback: string = DEFAULT_VERSION): string {
  if (!wanted || wanted === '-') return fallback;
  if (wanted === 'latest') return VERSIONS[0]!;
  const [, minor, patch, build] = /^(1\.\d+)(?:(\.\d+)(-gke\.\d+)?)?$/.exec(wanted) ?? [];
  if (!minor) throw invalid(`Version "${wanted}" is invalid.`);
  const known = VERSIONS.find((version) => version.startsWith(wanted + (patch ? '-' : '.')));
  return known ?? `${minor}${patch ?? '.0'}${build ?? '-gke.1000'}`;
}
