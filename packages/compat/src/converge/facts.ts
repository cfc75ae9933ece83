import { outputOf, type Shell } from '@clusterkit/graph/internal/provider';
import type { Datum, Struct } from './template/datum.ts';

/** What `env` and `platform` tell of the machine that a file is run on. */
export interface Facts {
  readonly env: ReadonlyMap<string, string>;
  readonly platform: Struct;
}

// macOS has no os-release, so its facts are put in the same form.
const SYSTEM = `uname -s; if [ -r /etc/os-release ]; then cat /etc/os-release; elif command -v sw_vers >/dev/null; then
  echo "NAME=$(sw_vers -productName)"; echo "VERSION_ID=$(sw_vers -productVersion)"; echo "BUILD_ID=$(sw_vers -buildVersion)"; fi`;

function assignments(lines: readonly string[]): Map<string, string> {
  return new Map(lines.map((line) => [line.slice(0, line.indexOf('=')), line.slice(line.indexOf('=') + 1)]));
}

export async function readFacts(host: Shell, signal?: AbortSignal): Promise<Facts> {
  const [system, environment] = await Promise.all([
    outputOf(host, 'learn the platform', SYSTEM, { signal }),
    outputOf(host, 'read the environment', 'env -0', { signal }),
  ]);
  const [kernel = '', ...lines] = system.replaceAll('"', '').split('\n');
  const release = assignments(lines);
  const fields = new Map<string, Datum>([
    ['Build', release.get('BUILD_ID') ?? ''],
    ['OS', kernel.toLowerCase()],
    ['LinuxDistribution', release.get('ID') ?? ''],
    ['LinuxLSBLike', release.get('ID_LIKE')?.split(' ') ?? []],
    ['Name', release.get('NAME') ?? ''],
    ['PrettyName', release.get('PRETTY_NAME') ?? ''],
    ['Version', release.get('VERSION_ID') ?? ''],
  ]);
  return { env: assignments(environment.split('\0')), platform: { fields } };
}
