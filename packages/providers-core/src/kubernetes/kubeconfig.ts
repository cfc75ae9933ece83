import { resolve } from 'node:path';
import { decodeText } from '@clusterkit/hcl/internal';
import { readBounded } from '@clusterkit/hcl/internal/node';
import { decodeBase64 } from '../base64.ts';
import { isFields, parseYaml, stringifyYaml, textField, type Fields } from './data.ts';
import { KubernetesError } from './error.ts';
import type { ExecPlugin, KubernetesTarget } from './target.ts';

export interface KubeconfigEntry extends Fields {
  readonly name: string;
}

/** The document as plain data, with every field that it had, known here or not. */
export interface Kubeconfig extends Fields {
  readonly clusters: readonly KubeconfigEntry[];
  readonly users: readonly KubeconfigEntry[];
  readonly contexts: readonly KubeconfigEntry[];
  readonly 'current-context'?: string;
}

export interface ContextChoice {
  /** The current context by default. */
  readonly context?: string;
  /** In place of the context's own. */
  readonly cluster?: string;
  readonly user?: string;
  /** The kubeconfig's folder, for the files that it names. Without it, naming a file is an error. */
  readonly directory?: string;
}

const lists = ['clusters', 'users', 'contexts'] as const;
const unsupported = ['proxy-url', 'auth-provider', 'as', 'as-uid', 'as-groups', 'as-user-extra'];

/** Reads YAML or JSON. Empty text is an empty kubeconfig. `name` is for messages. */
export async function parseKubeconfig(text: string, name = 'The kubeconfig'): Promise<Kubeconfig> {
  const data = await parseYaml(text).catch((error: Error) => {
    // The reader's own words may quote a secret.
    const place = /line \d+/.exec(error.message);
    const remedy = /\btabs\b/i.test(error.message) ? ' Indent with spaces, not tabs.' : '';
    throw new KubernetesError(`${name} is not valid YAML${place ? ` (${place[0]})` : ''}.${remedy}`);
  });
  const document = data ?? {};
  if (!isFields(document) || (document['kind'] ?? 'Config') !== 'Config') {
    throw new KubernetesError(`${name} is not a kubeconfig: it must be a YAML mapping of kind Config.`);
  }
  const entries = (list: string): KubeconfigEntry[] => {
    const items = document[list] ?? [];
    if (Array.isArray(items) && items.every((item) => isFields(item) && typeof item['name'] === 'string')) return items;
    throw new KubernetesError(`${name} is not a kubeconfig: "${list}" must be a list of entries that have a name.`);
  };
  const [clusters, users, contexts] = [entries('clusters'), entries('users'), entries('contexts')];
  return { apiVersion: 'v1', kind: 'Config', ...document, clusters, users, contexts };
}

export function stringifyKubeconfig(config: Kubeconfig): Promise<string> {
  return stringifyYaml(config);
}

/** Entries of `added` replace those of the same name, and all else stays. The current context is set only if unset. */
export function mergeKubeconfig(existing: Kubeconfig, added: Kubeconfig): Kubeconfig {
  const merged = lists.map((list) => {
    const fresh = new Map(added[list].map((entry) => [entry.name, entry]));
    const kept = existing[list].map((entry) => fresh.get(entry.name) ?? entry);
    for (const { name } of kept) fresh.delete(name);
    return [list, [...kept, ...fresh.values()]];
  });
  const current = existing['current-context'] || added['current-context'] || '';
  return { ...existing, ...Object.fromEntries(merged), 'current-context': current };
}

function withoutEmpty(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
}

/** A kubeconfig whose one cluster, user and context all have this name. */
export function kubeconfigFor(target: KubernetesTarget, name: string, tokenFile?: string): Kubeconfig {
  const encoded = (pem = ''): string => Buffer.from(pem).toString('base64');
  const { server, token, username, password, exec, namespace } = target;
  const cluster = withoutEmpty({
    server,
    'certificate-authority-data': encoded(target.certificateAuthority),
    'tls-server-name': target.serverName,
    'insecure-skip-tls-verify': target.insecure,
  });
  const user = withoutEmpty({
    'client-certificate-data': encoded(target.clientCertificate),
    'client-key-data': encoded(target.clientKey),
    ...(tokenFile ? { tokenFile } : { token }),
    username,
    password,
    exec:
      exec &&
      withoutEmpty({
        ...exec,
        env: exec.env && Array.from(exec.env, ([variable, value]) => ({ name: variable, value })),
        interactiveMode: 'Never',
      }),
  });
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: withoutEmpty({ cluster: name, user: name, namespace }) }],
    'current-context': name,
  };
}

function entryOf(config: Kubeconfig, kind: 'cluster' | 'user' | 'context', name: string): Fields {
  const entries = config[`${kind}s`];
  const entry = entries.find((candidate) => candidate.name === name);
  if (!entry) {
    const names = entries.map((candidate) => JSON.stringify(candidate.name)).join(', ') || 'none';
    throw new KubernetesError(`The kubeconfig has no ${kind} named ${JSON.stringify(name)}. It has: ${names}.`);
  }
  const fields = isFields(entry[kind]) ? entry[kind] : {};
  const refused = unsupported.find((field) => fields[field]);
  if (refused) throw new KubernetesError(`The kubeconfig's ${kind} "${name}" sets ${refused}, which is not supported.`);
  return fields;
}

function pluginOf(exec: unknown, directory: string | undefined): ExecPlugin | undefined {
  if (!isFields(exec)) return undefined;
  const [apiVersion, command] = [textField(exec, 'apiVersion'), textField(exec, 'command')];
  if (!apiVersion || !command) throw new KubernetesError("The kubeconfig's exec needs an apiVersion and a command.");
  if (exec['interactiveMode'] === 'Always') {
    throw new KubernetesError(`The credential program ${command} needs a terminal, which it cannot have here.`);
  }
  const items = (name: string): unknown[] => (Array.isArray(exec[name]) ? exec[name] : []);
  return {
    apiVersion,
    command: directory !== undefined && command.includes('/') ? resolve(directory, command) : command,
    args: items('args').map(String),
    env: new Map(items('env').map((item) => [textField(item, 'name') ?? '', textField(item, 'value') ?? ''])),
    provideClusterInfo: exec['provideClusterInfo'] === true,
  };
}

/** The server and login of one context. */
export async function targetOf(config: Kubeconfig, choice: ContextChoice = {}): Promise<KubernetesTarget> {
  const { directory } = choice;
  const contextName = choice.context || config['current-context'];
  if (!contextName && !choice.cluster) throw new KubernetesError('The kubeconfig has no current context. Name one.');
  const context = contextName ? entryOf(config, 'context', contextName) : {};
  const cluster = entryOf(config, 'cluster', choice.cluster || (textField(context, 'cluster') ?? ''));
  const userName = choice.user || textField(context, 'user');
  const user = userName ? entryOf(config, 'user', userName) : {};

  async function file(fields: Fields, name: string): Promise<string | undefined> {
    const path = textField(fields, name);
    if (path === undefined) return undefined;
    if (directory === undefined) throw new KubernetesError(`This kubeconfig may not name a file, as ${name} does.`);
    return readSettingsFile(resolve(directory, path), `${path}, the kubeconfig's ${name}`);
  }
  async function pem(fields: Fields, name: string): Promise<string | undefined> {
    const encoded = textField(fields, `${name}-data`);
    if (encoded === undefined) return file(fields, name);
    const bytes = decodeBase64(encoded);
    if (!bytes) throw new KubernetesError(`The kubeconfig's ${name}-data is not base64.`);
    return bytes.toString();
  }

  const server = textField(cluster, 'server');
  if (!server) throw new KubernetesError("The kubeconfig's cluster has no server.");
  const settings = {
    certificateAuthority: await pem(cluster, 'certificate-authority'),
    serverName: textField(cluster, 'tls-server-name'),
    insecure: cluster['insecure-skip-tls-verify'] === true,
    clientCertificate: await pem(user, 'client-certificate'),
    clientKey: await pem(user, 'client-key'),
    token: (await file(user, 'tokenFile')) ?? textField(user, 'token'),
    username: textField(user, 'username'),
    password: textField(user, 'password'),
    exec: pluginOf(user['exec'], directory),
    namespace: textField(context, 'namespace'),
  };
  return { server, ...withoutEmpty(settings) };
}

/** `title` names the file in an error. */
export function readSettingsFile(path: string, title: string): string {
  try {
    return decodeText(path, readBounded(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw code === undefined ? error : new KubernetesError(`Cannot read ${title} (${code}).`);
  }
}
