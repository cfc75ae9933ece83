import { execFile } from 'node:child_process';
import type { Environment } from '@clusterkit/artifacts';
import { tethered } from '@clusterkit/graph/internal/provider';
import { isFields, jsonOf, textField } from './data.ts';
import { KubernetesError } from './error.ts';
import type { Credential, ExecPlugin, KubernetesTarget } from './target.ts';

const TIME_LIMIT_MS = 120_000;

export interface IssuedCredential extends Credential {
  /** In milliseconds since 1970. */
  readonly expires: number;
}

export interface ExecContext {
  /** The plugin's whole environment, beneath its own `env`. Empty by default. */
  readonly env?: Environment;
  /** Where the plugin runs. */
  readonly directory?: string;
  readonly signal?: AbortSignal;
}

function requestFor(plugin: ExecPlugin, target: KubernetesTarget): string {
  const cluster = {
    server: target.server,
    'tls-server-name': target.serverName,
    'insecure-skip-tls-verify': target.insecure,
    'certificate-authority-data': target.certificateAuthority && btoa(target.certificateAuthority),
  };
  const spec = { interactive: false, cluster: plugin.provideClusterInfo ? cluster : undefined };
  return JSON.stringify({ apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec });
}

/** Runs a credential plugin, without a shell or a terminal. Its standard output is never quoted. */
export async function runExecPlugin(
  plugin: ExecPlugin,
  target: KubernetesTarget,
  context: ExecContext,
): Promise<IssuedCredential> {
  const failure = (problem: string): KubernetesError =>
    new KubernetesError(`The credential program ${plugin.command} ${problem}`);
  const own = Object.fromEntries(plugin.env ?? []);
  const env = { ...context.env, ...own, KUBERNETES_EXEC_INFO: requestFor(plugin, target) };
  const options = { env, cwd: context.directory, signal: context.signal, timeout: TIME_LIMIT_MS };
  const output = await new Promise<string>((resolve, reject) => {
    const child = tethered(() =>
      execFile(plugin.command, plugin.args ?? [], options, (error, stdout, stderr) => {
        if (!error) resolve(stdout);
        else if (context.signal?.aborted) reject(context.signal.reason);
        else if (error.code === 'ENOENT') reject(failure('was not found. Install it, or put it on PATH.'));
        else if (error.killed) reject(failure(`did not end within ${TIME_LIMIT_MS / 1000} seconds.`));
        else reject(failure(`failed (${error.code ?? error.signal}). ${stderr.trim().slice(-2000)}`.trim()));
      }),
    );
    child.stdin?.end();
  });

  const answer = jsonOf(output);
  if (!isFields(answer) || answer['kind'] !== 'ExecCredential') throw failure('did not print an ExecCredential.');
  if (answer['apiVersion'] !== plugin.apiVersion) throw failure(`did not answer in ${plugin.apiVersion}.`);
  const field = (name: string): string | undefined => textField(answer['status'], name);
  const token = field('token');
  const clientCertificate = field('clientCertificateData');
  const clientKey = field('clientKeyData');
  if (!clientCertificate !== !clientKey || !(token || clientKey)) {
    throw failure('gave neither a token nor a certificate with its key.');
  }
  return { token, clientCertificate, clientKey, expires: Date.parse(field('expirationTimestamp') ?? '') || Infinity };
}
