import { resolve } from 'node:path';
import { cacheDirectoryFor } from '@clusterkit/artifacts';
import {
  DEFAULT_DIRECTORY,
  DEFAULT_VERSION,
  installPlugins,
  k3sFolders,
  listPlugins,
  PluginCache,
} from '@clusterkit/cni/internal';
import { verifyPlugins, type PluginOptions, type PluginStatus } from '@clusterkit/cni/internal';
import { failure, isDiagnosticsError } from '@clusterkit/hcl';
import type { Command, Invocation } from '../../command.ts';
import { usageError, type FlagTable } from '../../flags.ts';
import type { OpenHosts } from '../../providers/ssh-access.ts';
import { inColumns } from '../../render/columns.ts';
import { counted, printable } from '../../render/text.ts';
import { sshFlags } from '../../shared-flags.ts';
import { withDownloadBar } from '../../views/download-bar.ts';

const folderFlags: FlagTable = {
  dir: { value: 'DIR', help: `The folder of the plugins. ${DEFAULT_DIRECTORY} by default.` },
  k3s: { value: 'VERSION', help: 'Use the folder in which this version of k3s looks.' },
  'flannel-backend': { value: 'NAME', help: "With -k3s: the node's flannel backend, such as none." },
  'data-dir': { value: 'DIR', help: "With -k3s: the node's data folder, if it is not the usual one." },
  ...sshFlags,
};

const archiveFlags: FlagTable = {
  version: { value: 'VERSION', help: `A release, a flannel release or a commit. ${DEFAULT_VERSION} by default.` },
  plugins: { value: 'NAME,...', help: 'Only these plugins. May be repeated.' },
  arch: { value: 'ARCH', help: "Such as amd64 or arm64. The machine's own by default." },
  mirror: { value: 'URL', help: 'Fetch releases from URL/VERSION/FILE.' },
  url: { value: 'URL', help: 'Fetch this archive in place of a release. Needs -sha256.' },
  sha256: { value: 'HEX', help: "The archive's checksum, in place of the published one." },
  ...folderFlags,
};

const OUTCOMES: Readonly<Record<PluginStatus, string>> = {
  installed: 'unchanged',
  missing: 'installed',
  changed: 'replaced',
  'wrong mode': 'mode corrected',
};

interface Report {
  readonly rows: readonly (readonly [name: string, text: string])[];
  readonly summary: string;
  readonly failed?: boolean;
}

function directoryOf({ flags }: Invocation): string {
  const version = flags.text('k3s');
  const [stray] = version === undefined ? flags.all('flannel-backend', 'data-dir') : flags.all('dir');
  if (stray)
    throw usageError(
      `Cannot use -${stray.name} ${version === undefined ? 'without' : 'with'} -k3s`,
      'Name the folder with either -dir or -k3s.',
    );
  if (flags.text('dir') === '') throw usageError('The flag -dir needs a folder', 'Write -dir=DIR.');
  if (version === undefined) return flags.text('dir') ?? DEFAULT_DIRECTORY;
  return k3sFolders({ version, flannelBackend: flags.text('flannel-backend'), dataDirectory: flags.text('data-dir') })
    .binaries;
}

function optionsOf(invocation: Invocation): PluginOptions & { readonly directory: string } {
  const { context, flags } = invocation;
  const { env } = context;
  const plugins = flags.all('plugins').flatMap(({ value }) => value.split(',').map((name) => name.trim()));
  return {
    cache: new PluginCache({ cacheDirectory: cacheDirectoryFor(env), env }),
    directory: directoryOf(invocation),
    version: flags.text('version'),
    mirror: flags.text('mirror'),
    url: flags.text('url'),
    sha256: flags.text('sha256'),
    arch: flags.text('arch'),
    plugins: plugins.length > 0 ? plugins : undefined,
    signal: context.interruption(),
  };
}

async function hostsOf(invocation: Invocation): Promise<OpenHosts | undefined> {
  if (invocation.flags.all(...Object.keys(sshFlags)).length === 0) return undefined;
  return (await import('../../providers/ssh-access.ts')).openSshHosts(invocation);
}

function explain(error: unknown, summary: string): unknown {
  if (!(error instanceof Error) || isDiagnosticsError(error) || error.name === 'AbortError') return error;
  const remedy =
    'code' in error && error.code === 'EACCES' ? '\n\nRun it as root, or choose another folder with -dir.' : '';
  return failure('cni', summary, error.message + remedy);
}

/** One host's failure does not keep the others from their turn. */
function onEachMachine(verb: string, work: (options: PluginOptions) => Promise<Report>): Command['run'] {
  return async (invocation) => {
    const { context, ui } = invocation;
    const heading = `Cannot ${verb} the CNI plugins`;
    const ssh = await hostsOf(invocation);
    try {
      const options = optionsOf(invocation);
      const local = { ...options, directory: resolve(context.directory, options.directory) };
      const targets = ssh ? Array.from(ssh.hosts.values(), (host) => ({ ...options, host })) : [local];
      const results = await withDownloadBar(invocation, (onProgress) =>
        Promise.allSettled(targets.map((target) => work({ ...target, onProgress }))),
      );
      results.forEach((result, index) => {
        if (result.status === 'rejected') return ui.showFailure(explain(result.reason, heading));
        const { rows, summary } = result.value;
        const { directory, host } = targets[index]!;
        for (const line of inColumns(rows)) ui.line(printable(line));
        ui.line(ui.style.bold(printable(`${directory}${host ? ` on ${host.name}` : ''}: ${summary}.`)));
      });
      return results.every((result) => result.status === 'fulfilled' && !result.value.failed) ? 0 : 1;
    } catch (error) {
      throw explain(error, heading);
    } finally {
      await ssh?.close();
    }
  };
}

export const commands: Readonly<Record<'install' | 'list' | 'verify', Command>> = {
  install: {
    example: 'clusterkit cni install -version=v1.9.1 -plugins=bridge,host-local,loopback',
    flags: archiveFlags,
    run: onEachMachine('install', async (options) => {
      const { found } = await installPlugins(options);
      const written = [...found.values()].filter((status) => status !== 'installed').length;
      const summary = `${counted(written, 'plugin')} written, ${found.size - written} unchanged`;
      return { rows: Array.from(found, ([name, status]) => [name, OUTCOMES[status]]), summary };
    }),
  },
  list: {
    example: 'clusterkit cni list -k3s=v1.31.2+k3s1',
    flags: folderFlags,
    run: onEachMachine('list', async (options) => {
      const files = await listPlugins(options);
      const rows = Array.from(
        files,
        ([name, { mode, sha256 }]) => [name, `${mode.toString(8).padStart(4, '0')}  ${sha256}`] as const,
      );
      return { rows, summary: counted(files.size, 'plugin') };
    }),
  },
  verify: {
    example: 'clusterkit cni verify -version=v1.9.1',
    flags: archiveFlags,
    run: onEachMachine('verify', async (options) => {
      const verdicts = await verifyPlugins(options);
      const faulty = [...verdicts.values()].filter(({ status }) => status !== 'installed').length;
      const rows = Array.from(verdicts, ([name, { status, supportedVersions: versions }]) => {
        return [name, status === 'installed' ? `ok${versions ? `  CNI ${versions.join(', ')}` : ''}` : status] as const;
      });
      return {
        rows,
        summary: `${counted(verdicts.size - faulty, 'plugin')} verified, ${faulty} not`,
        failed: faulty > 0,
      };
    }),
  },
};
