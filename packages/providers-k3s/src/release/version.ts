export interface Version {
  readonly major: number;
  readonly minor: number;
  /** Every number, most significant first. A release comes after its candidates. */
  readonly order: readonly number[];
}

/** Reads a tag such as `v1.31.2+k3s1` or `v1.32.4-rc1+k3s1`. */
export function parseVersion(tag: string): Version | undefined {
  const [, major, minor, patch, candidate, build] = /^v(\d+)\.(\d+)\.(\d+)(?:-rc\.?(\d+))?\+k3s(\d+)$/.exec(tag) ?? [];
  if (major === undefined) return undefined;
  const order = [major, minor, patch, build, candidate ?? Number.MAX_SAFE_INTEGER].map(Number);
  return { major: Number(major), minor: Number(minor), order };
}

export function compareVersions(left: Version, right: Version): number {
  return left.order.map((part, index) => part - right.order[index]!).find((difference) => difference !== 0) ?? 0;
}
