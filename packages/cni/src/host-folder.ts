import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import type { Artifact } from '@clusterkit/artifacts';
import { outputOf, quotePath, quoteShell, type Shell } from '@clusterkit/graph/internal/provider';
import { PLUGIN_MODE, VERSION_REQUEST, VERSION_TIMEOUT_MS, type InstalledFile, type PluginFolder } from './folder.ts';
import { isPluginName } from './release.ts';

const CLEANUP_TIMEOUT_MS = 5000;

const words = (names: Iterable<string>): string => Array.from(names, quoteShell).join(' ');

/** A folder on a Linux host, reached through its shell. The host needs no access to the network. */
export function hostFolder(host: Shell, directory: string, signal?: AbortSignal): PluginFolder {
  const folder = quotePath(directory);

  async function inspect(names?: readonly string[]): Promise<Map<string, InstalledFile>> {
    const command = `set -e; [ -e ${folder} ] || exit 0; cd ${folder}
      for name in ${names ? words(names) : '*'}; do
        [ -f "./$name" ] || continue
        sum=$(sha256sum <"./$name"); printf '%s %s %s\\n' "\${sum%% *}" "$(stat -L -c %a "./$name")" "$name"
      done`;
    const text = await outputOf(host, `read ${directory}`, command, { signal });
    const lines = [...text.matchAll(/^([\da-f]{64}) ([0-7]+) (.+)$/gm)].filter(([, , , name]) => isPluginName(name!));
    return new Map(lines.map(([, sha256, mode, name]) => [name!, { sha256: sha256!, mode: parseInt(mode!, 8) }]));
  }

  async function place(files: ReadonlyMap<string, Artifact>): Promise<void> {
    const staging = `${folder}/.staging-${randomUUID()}`;
    const purpose = `install plugins in ${directory}`;
    const names = words(files.keys());
    const prepare = `set -e; for name in ${names}; do
        if [ -d ${folder}/"$name" ]; then echo "$name is a folder. Move it away first." >&2; exit 1; fi
      done; umask 022; mkdir -p ${folder}; mkdir -m 700 ${staging}`;
    await outputOf(host, purpose, prepare, { signal });
    try {
      for (const [name, { path, size, sha256 }] of files) {
        const receive = `set -e; cd ${staging}; cat >${quotePath(name)}; chmod ${PLUGIN_MODE.toString(8)} ${quotePath(name)}
          echo ${quoteShell(`${sha256}  ${name}`)} | sha256sum -c >&2`;
        await outputOf(host, purpose, receive, { signal, input: { size, open: () => createReadStream(path) } });
      }
      await outputOf(host, purpose, `cd ${staging} && mv -f ${names} ..`, { signal });
    } finally {
      // The first failure is the one to report.
      await host.run(`rm -rf ${staging}`, { signal: AbortSignal.timeout(CLEANUP_TIMEOUT_MS) }).catch(() => undefined);
    }
  }

  return {
    architecture: async () => (await outputOf(host, 'learn the architecture', 'uname -m', { signal })).trim(),
    inspect,
    place,
    async remove(names) {
      await outputOf(host, `remove plugins from ${directory}`, `cd ${folder} && rm -f ${words(names)}`, { signal });
    },
    async askVersion(name) {
      const command = `CNI_COMMAND=VERSION timeout ${VERSION_TIMEOUT_MS / 1000} ${folder}/${quoteShell(name)}`;
      const { status, stdout } = await host.run(command, { input: VERSION_REQUEST, signal });
      return status === 0 ? Buffer.from(stdout).toString() : undefined;
    },
  };
}
