import { posix } from 'node:path';
import { CniError } from './release.ts';

export interface K3sNode {
  /** Such as `v1.31.2+k3s1`. */
  readonly version: string;
  /** The value of `flannel-backend`. Only `none` makes a difference. */
  readonly flannelBackend?: string;
  /** `/var/lib/rancher/k3s` by default. */
  readonly dataDirectory?: string;
}

export interface CniFolders {
  readonly binaries: string;
  readonly configuration: string;
}

/** For each minor version of k3s 1, the first patch whose plugin folder outlasts an upgrade. */
const FIRST_LASTING_PATCH: ReadonlyMap<number, number> = new Map([
  [28, 15],
  [29, 10],
  [30, 6],
  [31, 2],
]);

/** Where a k3s node looks. With its own flannel, it ignores /opt/cni/bin. */
export function k3sFolders({ version, flannelBackend, dataDirectory }: K3sNode): CniFolders {
  const [, minor, patch] = /^v?1\.(\d+)\.(\d+)(?:[-+][\w.+-]+)?$/.exec(version)?.map(Number) ?? [];
  if (minor === undefined || patch === undefined) {
    throw new CniError(`${JSON.stringify(version)} is not a k3s version, such as v1.31.2+k3s1.`);
  }
  if (flannelBackend === 'none') return { binaries: '/opt/cni/bin', configuration: '/etc/cni/net.d' };
  // Empty text, as from an unset shell variable, must not mean the current folder.
  const data = dataDirectory || '/var/lib/rancher/k3s';
  const lasting = minor > 31 || patch >= (FIRST_LASTING_PATCH.get(minor) ?? Infinity);
  return {
    binaries: posix.join(data, lasting ? 'data/cni' : 'data/current/bin'),
    configuration: posix.join(data, 'agent/etc/cni/net.d'),
  };
}
