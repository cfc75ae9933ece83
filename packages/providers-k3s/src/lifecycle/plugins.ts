import { cacheDirectoryFor } from '@clusterkit/artifacts';
import { installPlugins, k3sFolders, PluginCache } from '@clusterkit/cni';
import { sha256 } from '../credentials/tokens.ts';
import { PLUGIN_LISTS } from '../host/layout.ts';
import type { Machine } from '../host/machine.ts';
import { putFile } from '../host/shell.ts';
import { flannelBackendOf } from '../spec/settings.ts';
import { inParallel, type Session } from './session.ts';

/** The plugins' checksums, which the survey verifies. An upgrade of k3s may replace the folder, so its version counts. */
function listFile({ cluster }: Session, { facts }: Machine): string {
  const { version, plugins, url, sha256: sum } = cluster.cniPlugins ?? {};
  const choice = JSON.stringify([version, plugins, url, sum, facts.version, flannelBackendOf(cluster) === 'none']);
  return PLUGIN_LISTS.replace('*', sha256(choice).slice(0, 12));
}

export function lacksPlugins(session: Session, machine: Machine): boolean {
  return session.cluster.cniPlugins !== undefined && !machine.facts.intactPlugins.includes(listFile(session, machine));
}

/** After k3s has started, because older versions look in a folder that they make themselves. */
export async function installCniPlugins(session: Session): Promise<void> {
  const { cluster, options, version, signal } = session;
  const cache = new PluginCache({ cacheDirectory: cacheDirectoryFor(options.env), env: options.env });
  const machines = session.nodes.map(({ machine }) => machine).filter((machine) => lacksPlugins(session, machine));
  await inParallel(machines, async (machine) => {
    const { dataDirectory } = machine.place;
    const directory = k3sFolders({ version, flannelBackend: flannelBackendOf(cluster), dataDirectory }).binaries;
    session.show(machine, 'Installing CNI plugins');
    const { plugins } = await installPlugins({
      ...cluster.cniPlugins,
      cache,
      host: machine.root,
      directory,
      signal,
      onProgress: (bytes) => session.show({ name: 'CNI plugins' }, 'Downloading', { bytes }),
    });
    const list = Array.from(plugins, ([name, sum]) => `${sum}  ${directory}/${name}\n`).join('');
    await machine.run('note the CNI plugins on', `rm -f ${PLUGIN_LISTS}\n${putFile(listFile(session, machine), list)}`);
    session.show(machine, 'Ready', { status: 'done' });
  });
}
