import type { ProviderContext } from '@clusterkit/graph/provider';

/** The last minor version of each major version that a built-in provider stands in for. */
export type Releases = Readonly<Record<number, number>>;

const lastPatch = 9;

export function admitsMajor(context: ProviderContext, releases: Releases, major: number): boolean {
  for (let minor = releases[major] ?? -1; minor >= 0; minor--) {
    for (let patch = 0; patch <= lastPatch; patch++) {
      if (context.allowsVersion(`${major}.${minor}.${patch}`)) return true;
    }
  }
  return false;
}

/** The newest major version that the configuration's constraints admit. Throws if they admit none. */
export function newestMajor(context: ProviderContext, name: string, releases: Releases): number {
  const majors = Object.keys(releases).map(Number);
  const admitted = majors.findLast((major) => admitsMajor(context, releases, major));
  if (admitted !== undefined) return admitted;
  const last = majors.at(-1)!;
  throw new Error(
    `The built-in ${name} provider stands in for versions ${majors[0]}.0 to ${last}.${releases[last]}, and the ` +
      'version constraints admit none of them. Change the constraint in required_providers.',
  );
}
