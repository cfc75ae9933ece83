// Tells helm where a chart is, with every password in a private file.
import { readFile, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { ArgumentError } from '@clusterkit/graph/provider';
import type { ReleaseInputs, Settings } from './schema.ts';
import type { Session } from './session.ts';

export interface ChartSource {
  readonly reference: string;
  /** For install, upgrade and pull alike. */
  readonly flags: readonly string[];
  readonly local: boolean;
}

type Naming = Pick<ReleaseInputs, 'chart' | 'repository'>;

const isUrl = (text: string | null): boolean => /^[a-z][a-z\d+.-]*:\/\//i.test(text ?? '');

function referenceOf({ chart, repository }: Naming): string {
  if (repository?.startsWith('oci://')) return `${repository.replace(/\/+$/, '')}/${chart}`;
  return repository && !isUrl(repository) && !chart.includes('/') ? `${repository}/${chart}` : chart;
}

/** The chart's folder or archive, if it is on this machine. */
export async function localChart(naming: Naming, directory: string): Promise<string | undefined> {
  if (isUrl(naming.repository) || isUrl(naming.chart)) return undefined;
  const path = resolve(directory, referenceOf(naming));
  return (await stat(path).catch(() => undefined)) && path;
}

/** Undefined for an archive. The line is read as text, because YAML would take a version such as 1.10 for a number. */
export async function folderVersion(folder: string): Promise<string | undefined> {
  const text = await readFile(join(folder, 'Chart.yaml'), 'utf8').catch(() => '');
  return /^\uFEFF?["']?version["']?:[ \t]*["']?([\w.+-]+)/m.exec(text)?.[1];
}

export function checkSource(inputs: ReleaseInputs): void {
  const reference = referenceOf(inputs);
  if (isUrl(reference) && /^[^/]*\/\/[^/]*@/.test(reference)) {
    const detail =
      'A login in the address of a chart would show in the list of processes. Use repository with repository_username and repository_password.';
    throw new ArgumentError(isUrl(inputs.chart) ? 'chart' : 'repository', 'Invalid chart address', detail);
  }
  if (inputs.repository_username && !isUrl(inputs.repository) && !reference.startsWith('oci://')) {
    throw new ArgumentError(
      'repository_username',
      'Missing repository',
      "A login needs the repository's URL in repository.",
    );
  }
}

async function logInToRegistries(inputs: ReleaseInputs, settings: Settings, session: Session): Promise<void> {
  const { repository_username: username, repository_password: password } = inputs;
  const reference = referenceOf(inputs);
  const own = username && reference.startsWith('oci://') ? [{ url: reference, username, password }] : [];
  const logins = [...(settings.registries ?? []), ...settings.registry, ...own].map((login): [string, unknown] => {
    const [host = ''] = login.url.replace(/^\w+:\/\//, '').split('/');
    const key = /^(registry-1\.)?docker\.io$/.test(host) ? 'https://index.docker.io/v1/' : host;
    return [key, { auth: Buffer.from(`${login.username}:${login.password}`).toString('base64') }];
  });
  if (logins.length === 0) return;
  session.env['HELM_REGISTRY_CONFIG'] = await session.write(
    'registries.json',
    JSON.stringify({ auths: Object.fromEntries(logins) }),
  );
}

/** Helm takes a repository's password only as an argument or from its list of repositories, so it gets a list of one. */
async function addRepository(inputs: ReleaseInputs, session: Session): Promise<string> {
  const entry = {
    name: 'repository',
    url: inputs.repository,
    username: inputs.repository_username,
    password: inputs.repository_password,
    caFile: inputs.repository_ca_file,
    certFile: inputs.repository_cert_file,
    keyFile: inputs.repository_key_file,
    pass_credentials_all: inputs.pass_credentials,
  };
  session.env['HELM_REPOSITORY_CONFIG'] = await session.write(
    'repositories.yaml',
    JSON.stringify({ repositories: [entry] }),
  );
  session.env['HELM_REPOSITORY_CACHE'] = join(session.folder, 'repositories');
  await session.run(['repo', 'update', ...(session.major === 3 ? ['--fail-on-repo-update-fail'] : [])]);
  return `${entry.name}/${inputs.chart}`;
}

/** `--name=value` for each that is set, so that no value can be taken for a flag. */
export function flagsOf(flags: Readonly<Record<string, string | number | boolean | null | undefined>>): string[] {
  return Object.entries(flags).flatMap(([name, value]) => {
    if (value === true) return `--${name}`;
    return value || value === 0 ? `--${name}=${value}` : [];
  });
}

export async function chartSource(
  inputs: ReleaseInputs,
  settings: Settings,
  directory: string,
  session: Session,
): Promise<ChartSource> {
  await logInToRegistries(inputs, settings, session);
  const flags = flagsOf({
    version: inputs.version,
    devel: inputs.devel,
    verify: inputs.verify,
    keyring: inputs.keyring,
    'ca-file': inputs.repository_ca_file,
    'cert-file': inputs.repository_cert_file,
    'key-file': inputs.repository_key_file,
    'pass-credentials': inputs.pass_credentials,
  });
  const local = await localChart(inputs, directory);
  if (local) return { reference: local, flags, local: true };
  const indexed = isUrl(inputs.repository) && !inputs.repository?.startsWith('oci://') && !isUrl(inputs.chart);
  return { reference: indexed ? await addRepository(inputs, session) : referenceOf(inputs), flags, local: false };
}
