import { shape, type ProviderContext } from '@clusterkit/graph/provider';

export const API_PORT = 50_000;

/** What a release of the provider assumes when the configuration does not say. */
export interface Defaults {
  readonly talos: string;
  readonly kubernetes: string;
}

const releases: readonly (readonly [minor: string, defaults: Defaults | undefined])[] = [
  ['0.10', { talos: 'v1.12', kubernetes: '1.35.0' }],
  ['0.9', { talos: 'v1.11', kubernetes: '1.34.0' }],
  // It assumes a Talos that is newer than any that is generated here.
  ['0.11', undefined],
];

export function defaultsFor(context: ProviderContext): Defaults | undefined {
  const release = releases.find(([minor]) => [0, 1, 2].some((patch) => context.allowsVersion(`${minor}.${patch}`)));
  if (release) return release[1];
  throw new Error(
    'The built-in talos provider stands in for versions 0.9 to 0.11, and the version constraints admit none of ' +
      'them. Change the constraint in required_providers.',
  );
}

/** Of Talos 1.x. NaN for other text. */
export function minorOf(version: string): number {
  return Number(/^v?1\.(\d+)(?:\.\d+(?:-[\w.-]+)?)?$/.exec(version)?.[1]);
}

export const talosVersionShape = shape.checked(shape.string, (version) =>
  minorOf(version) >= 3 ? undefined : 'must be a Talos version from v1.3 on, such as "v1.12"',
);
