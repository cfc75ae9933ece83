// Where each generation of the plugins is published.

export const DEFAULT_VERSION = 'v1.9.1';

export interface ArchiveChoice {
  /** A release such as `v1.9.1`, a flannel release such as `v1.9.1-flannel1`, or a commit of 2016 or 2017. */
  readonly version?: string;
  /** Takes the place of everything before the version's folder, or before the file name for a commit. */
  readonly mirror?: string;
  /** Any gzipped tar file of plugins, in place of a version. It needs `sha256`. */
  readonly url?: string;
  /** Of the archive. With it, the published checksum is not fetched. */
  readonly sha256?: string;
}

export interface ArchiveLocation {
  /** To try in order. A commit does not tell which of two names its archive has. */
  readonly urls: readonly string[];
  /** Whether a `.sha256` file lies beside the archive. */
  readonly hasChecksumFile: boolean;
  readonly sha256?: string;
}

const PLUGIN_RELEASES = 'https://github.com/containernetworking/plugins/releases/download';
const FLANNEL_RELEASES = 'https://github.com/flannel-io/cni-plugin/releases/download';
const COMMIT_ARCHIVES = 'https://storage.googleapis.com/kubernetes-release/network-plugins';

export const ARCHITECTURES = ['amd64', 'arm', 'arm64', 'mips64le', 'ppc64le', 'riscv64', 's390x'] as const;

/** What `uname -m` and Node call them. */
const MACHINE_NAMES: ReadonlyMap<string, string> = new Map([
  ['x86_64', 'amd64'],
  ['x64', 'amd64'],
  ['aarch64', 'arm64'],
  ['armv6l', 'arm'],
  ['armv7l', 'arm'],
  ['armv8l', 'arm'],
  ['ppc64', 'ppc64le'],
]);

/** A failure that the user can mend. Its message says how. */
export class CniError extends Error {
  override readonly name: string = 'CniError';
}

export function architectureOf(machine: string): string {
  const name = MACHINE_NAMES.get(machine) ?? machine;
  if (ARCHITECTURES.some((known) => known === name)) return name;
  throw new CniError(
    `No CNI plugins are built for ${JSON.stringify(machine)}. Use one of ${ARCHITECTURES.join(', ')}.`,
  );
}

export function checkChoice({ version, mirror, url, sha256 }: ArchiveChoice): void {
  if (url !== undefined && (version ?? mirror) !== undefined) {
    throw new CniError('A URL names the archive by itself. Leave out the version and the mirror, or the URL.');
  }
  if (sha256 !== undefined && !/^[\da-f]{64}$/i.test(sha256)) {
    throw new CniError('A SHA-256 checksum has 64 hexadecimal digits.');
  }
  if (version !== undefined) locateVersion(version, 'amd64', mirror);
}

function locateVersion(version: string, arch: string, mirror: string | undefined): ArchiveLocation {
  const base = (usual: string): string => mirror?.replace(/\/$/, '') ?? usual;
  if (/^[\da-f]{40}$/.test(version)) {
    const names = [...(arch === 'amd64' ? [version] : []), `${arch}-${version}`];
    return { urls: names.map((name) => `${base(COMMIT_ARCHIVES)}/cni-${name}.tar.gz`), hasChecksumFile: false };
  }
  const [, major, minor, suffix = ''] = /^v?(\d+)\.(\d+)\.\d+(-[\w.]+)?$/.exec(version) ?? [];
  if (major === undefined || (major === '0' && Number(minor) < 6)) {
    throw new CniError(
      `${JSON.stringify(version)} is not a version of the CNI plugins. Give a release from v0.6.0 on, such as ` +
        `${DEFAULT_VERSION}, a flannel release such as v1.9.1-flannel1, or all 40 digits of a commit.`,
    );
  }
  const tag = version.replace(/^v?/, 'v');
  const system = major === '0' && Number(minor) < 8 ? '' : 'linux-';
  const url = suffix.startsWith('-flannel')
    ? `${base(FLANNEL_RELEASES)}/${tag}/cni-plugin-flannel-linux-${arch}-${tag}.tgz`
    : `${base(PLUGIN_RELEASES)}/${tag}/cni-plugins-${system}${arch}-${tag}.tgz`;
  return { urls: [url], hasChecksumFile: true };
}

export function locateArchive(choice: ArchiveChoice, arch: string): ArchiveLocation {
  checkChoice(choice);
  const { version = DEFAULT_VERSION, mirror, url } = choice;
  const location = url === undefined ? locateVersion(version, arch, mirror) : { urls: [url], hasChecksumFile: false };
  return { ...location, sha256: choice.sha256?.toLowerCase() };
}

export function isPluginName(name: string): boolean {
  return /^\w[\w.-]*$/.test(name);
}

/** The name under which an archive's entry is installed. Undefined for what is no plugin. */
export function pluginNameOf(path: string): string | undefined {
  const name = path.replace(/^bin\//, '');
  if (!isPluginName(name) || /^(LICENSE|NOTICE|README)\b/.test(name)) return undefined;
  return ARCHITECTURES.some((arch) => name === `flannel-${arch}`) ? 'flannel' : name;
}
