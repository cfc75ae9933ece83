import { resolve } from 'node:path';
import {
  block,
  computed,
  defineResource,
  notYetKnown,
  optional,
  outputOf,
  probed,
  optionalComputed,
  required,
  shape,
} from '@clusterkit/graph/internal/provider';
import type { Attributes, Inputs, Operation, Results, Shell } from '@clusterkit/graph/internal/provider';
import { nullValue, stringType, stringValue } from '@clusterkit/hcl';
import type { PluginCache } from './cache.ts';
import { k3sFolders } from './k3s.ts';
import { checkPlugins, DEFAULT_DIRECTORY, installPlugins, removePlugins } from './plugins.ts';
import type { PluginSums, Target } from './plugins.ts';
import { ARCHITECTURES, checkChoice, CniError, DEFAULT_VERSION, type ArchiveChoice } from './release.ts';

export interface SshLogin {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly privateKey?: string;
  readonly password?: string;
  readonly hostKey?: string;
  /** Whether commands must run through sudo. */
  readonly sudo: boolean;
}

/** The SSH connections of one run. */
export interface Hosts {
  /** A `trial` waits only briefly, and does not remember the host's key. */
  shell(login: SshLogin, trial?: boolean): Shell;
  close(): void | Promise<void>;
}

export interface Client {
  readonly cache: PluginCache;
  readonly hosts: Hosts | undefined;
}

const schema = {
  version: optionalComputed(shape.string),
  mirror: optional(shape.string),
  url: optional(shape.string, { conflictsWith: ['version', 'mirror', 'arch'] }),
  sha256: optional(shape.string),
  arch: optional(shape.oneOf(ARCHITECTURES)),
  plugins: optional(
    shape.checked(shape.set(shape.string), ({ length }) => (length > 0 ? undefined : 'must name a plugin')),
  ),
  directory: optional(shape.string, { conflictsWith: ['k3s'] }),
  k3s: block({
    version: required(shape.string),
    flannel_backend: optional(shape.string),
    data_directory: optional(shape.string),
  }),
  ssh: block(
    {
      host: required(shape.string, { replace: true }),
      port: optional(shape.range(1, 65_535), { default: 22, replace: true }),
      user: optional(shape.string, { default: 'root' }),
      private_key: optional(shape.string, { sensitive: true }),
      password: optional(shape.string, { sensitive: true }),
      host_key: optional(shape.string),
      sudo: optional(shape.bool, { default: false }),
    },
    { replace: (prior, planned) => prior.kind === 'null' || planned.kind !== 'object' },
  ),
  path: computed(shape.string, { recompute: true }),
  archive_sha256: computed(shape.string, { recompute: true }),
  files: computed(shape.map(shape.string), { recompute: true }),
  status: computed(shape.map(shape.string), { recompute: true }),
};

type Arguments = Inputs<typeof schema>;

function choiceOf({ version, mirror, url, sha256 }: Arguments): ArchiveChoice {
  return {
    version: version ?? undefined,
    mirror: mirror ?? undefined,
    url: url ?? undefined,
    sha256: sha256 ?? undefined,
  };
}

function pathOf({ directory, k3s }: Arguments): string {
  if (!k3s) return directory ?? DEFAULT_DIRECTORY;
  const { version, flannel_backend: backend, data_directory: data } = k3s;
  return k3sFolders({ version, flannelBackend: backend ?? undefined, dataDirectory: data ?? undefined }).binaries;
}

function shellOf(ssh: NonNullable<Arguments['ssh']>, client: Client, trial?: boolean): Shell {
  if (!client.hosts) throw new CniError('This program has given the cni provider no way to reach SSH hosts.');
  const { host, port, user, sudo } = ssh;
  const secrets = { privateKey: ssh.private_key ?? undefined, password: ssh.password ?? undefined };
  const login = { host, port, user, sudo, hostKey: ssh.host_key ?? undefined, ...secrets };
  return client.hosts.shell(login, trial);
}

function targetOf({ ssh }: Arguments, path: string, { client, directory, signal }: Operation<Client>): Target {
  return ssh
    ? { host: shellOf(ssh, client), directory: path, signal }
    : { directory: resolve(directory, path), signal };
}

function allInstalled(files: PluginSums): Map<string, string> {
  return new Map(Array.from(files.keys(), (name) => [name, 'installed']));
}

async function install(inputs: Arguments, operation: Operation<Client>): Promise<Results<typeof schema>> {
  const path = pathOf(inputs);
  const { archiveSha256, plugins } = await installPlugins({
    ...choiceOf(inputs),
    ...targetOf(inputs, path, operation),
    cache: operation.client.cache,
    onProgress: (bytes) => operation.part({ name: 'CNI plugins', activity: 'Downloading', bytes }),
    arch: inputs.arch ?? undefined,
    plugins: inputs.plugins ?? undefined,
  });
  return { path, archive_sha256: archiveSha256, files: plugins, status: allInstalled(plugins) };
}

export const pluginsResource = defineResource<typeof schema, Client>({
  schema,
  validate(inputs) {
    checkChoice(choiceOf(inputs));
    pathOf(inputs);
  },
  plan(draft) {
    const { prior, inputs } = draft;
    if (inputs) draft.fill({ path: pathOf(inputs) });
    // Planning the default shows the upgrade when a later clusterkit pins another.
    if (draft.configured('version').kind === 'null') {
      const { kind } = draft.configured('url');
      if (kind === 'unknown') draft.forget(['version']);
      else draft.set('version', kind === 'null' ? stringValue(DEFAULT_VERSION) : nullValue(stringType));
    }
    if (!prior) return;
    if (draft.changed('version')) draft.forget(['archive_sha256', 'files', 'status']);
    else if (!draft.changed('files')) draft.fill({ status: allInstalled(prior.files) });
  },
  async examine({ ssh }, _prior, { address = 'cni_plugins', client, signal }) {
    if (!ssh) return ssh === null ? [] : [notYetKnown(`The host of ${address}`)];
    const logIn = async (): Promise<string> => {
      await outputOf(shellOf(ssh, client, true), 'run sha256sum', 'sha256sum </dev/null', { signal });
      return 'Logged in, and ran sha256sum.';
    };
    return [await probed(`CNI host ${ssh.user}@${ssh.host}`, logIn)];
  },
  create: install,
  read: async (current, operation) => ({
    status: await checkPlugins(current.files, targetOf(current, current.path, operation)),
  }),
  async update(inputs, prior, operation) {
    const results = await install(inputs, operation);
    const dropped = new Map([...prior.files].filter(([name]) => !results.files.has(name)));
    if (results.path !== prior.path) await moveOut(inputs, prior, operation);
    else if (dropped.size > 0) await removePlugins(dropped, targetOf(inputs, prior.path, operation));
    return results;
  },
  delete: (current, operation) => removePlugins(current.files, targetOf(current, current.path, operation)),
});

/** Two paths may name one folder, so the plugins are installed once more after the old ones have gone. */
async function moveOut(
  inputs: Arguments,
  prior: Attributes<typeof schema>,
  operation: Operation<Client>,
): Promise<void> {
  await removePlugins(prior.files, targetOf(inputs, prior.path, operation));
  await install(inputs, operation);
}
