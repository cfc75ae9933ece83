// A release's arguments as helm's. Helm 4 is asked to apply and wait as Helm 3 does, which the real provider embeds.
import { readdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import type { Operation } from '@clusterkit/graph/provider';
import { chartSource, flagsOf, type ChartSource } from './chart.ts';
import { only, type ReleaseAttributes, type ReleaseInputs } from './schema.ts';
import type { Helm, Session } from './session.ts';
import { valuesFiles } from './values.ts';

export function secretsOf({
  set_sensitive,
  set_wo,
  repository_password,
}: Pick<ReleaseInputs, 'set_sensitive' | 'set_wo' | 'repository_password'>): (string | null)[] {
  return [...[...(set_sensitive ?? []), ...(set_wo ?? [])].map(({ value }) => value), repository_password];
}

function sharedFlags(release: ReleaseInputs | ReleaseAttributes, waits: boolean, { major }: Session): string[] {
  return flagsOf({
    namespace: release.namespace,
    timeout: `${release.timeout}s`,
    wait: waits && (major === 3 || 'legacy'),
    'no-hooks': release.disable_webhooks,
  });
}

async function postRenderFlags(inputs: ReleaseInputs, session: Session): Promise<string[]> {
  const postrender = only(inputs.postrender);
  if (!postrender) return [];
  const args = (postrender.args ?? []).map((arg) => `--post-renderer-args=${arg}`);
  if (session.major === 3) return [`--post-renderer=${postrender.binary_path}`, ...args];
  // Helm 4 runs only plugins. It splits their command at spaces, but not their arguments, and expands variables in both.
  const platformCommand = [{ command: 'env', args: ['--', '${CLUSTERKIT_POSTRENDER}'] }];
  const plugin = {
    apiVersion: 'v1',
    type: 'postrenderer/v1',
    name: 'clusterkit',
    version: '1.0.0',
    runtime: 'subprocess',
  };
  await session.write(
    'plugins/clusterkit/plugin.yaml',
    JSON.stringify({ ...plugin, runtimeConfig: { platformCommand } }),
  );
  session.env['CLUSTERKIT_POSTRENDER'] = postrender.binary_path;
  session.env['HELM_PLUGINS'] = [join(session.folder, 'plugins'), session.env['HELM_PLUGINS'] ?? []]
    .flat()
    .join(delimiter);
  return ['--post-renderer=clusterkit', ...args];
}

async function lint(
  { reference, flags, local }: ChartSource,
  values: readonly string[],
  session: Session,
): Promise<void> {
  let path = reference;
  if (!local) {
    await session.run(['pull', ...flags, `--destination=${session.folder}`, '--', reference]);
    path = join(
      session.folder,
      (await readdir(session.folder)).find((name) => name.endsWith('.tgz'))!,
    );
  }
  await session.run(['lint', ...values, '--', path]);
}

function verbFlags(verb: 'install' | 'upgrade', inputs: ReleaseInputs, major: number): string[] {
  if (verb === 'install') return flagsOf({ replace: inputs.replace });
  return flagsOf({
    install: true,
    'history-max': inputs.max_history,
    'cleanup-on-fail': inputs.cleanup_on_fail,
    [major === 3 ? 'force' : 'force-replace']: inputs.force_update,
    'reuse-values': inputs.reuse_values,
    // Given no values, helm would keep the old ones, although the configuration has dropped them.
    'reset-values': inputs.reset_values || !inputs.reuse_values,
  });
}

export function deploy(
  verb: 'install' | 'upgrade',
  inputs: ReleaseInputs,
  operation: Operation<Helm>,
  signal: AbortSignal,
): Promise<void> {
  const { client, directory } = operation;
  return client.session(operation, signal, secretsOf(inputs), async (session) => {
    const { major } = session;
    const files = await Promise.all(
      (await valuesFiles(inputs)).map((text, index) => session.write(`values-${index}.yaml`, text)),
    );
    const values = files.map((file) => `--values=${file}`);
    const source = await chartSource(inputs, client.settings, directory, session);
    if (inputs.lint) await lint(source, values, session);
    const flags = flagsOf({
      [major === 3 ? 'atomic' : 'rollback-on-failure']: inputs.atomic,
      'server-side': major > 3 && 'false',
      'create-namespace': inputs.create_namespace,
      'dependency-update': inputs.dependency_update,
      description: inputs.description,
      'disable-openapi-validation': inputs.disable_openapi_validation,
      'render-subchart-notes': inputs.render_subchart_notes,
      'skip-crds': inputs.skip_crds,
      'take-ownership': inputs.take_ownership,
      'wait-for-jobs': inputs.wait_for_jobs,
    });
    await session.run([
      verb,
      ...verbFlags(verb, inputs, major),
      ...sharedFlags(inputs, inputs.wait || inputs.atomic, session),
      ...flags,
      ...source.flags,
      ...values,
      ...(await postRenderFlags(inputs, session)),
      '--',
      inputs.name,
      source.reference,
    ]);
  });
}

export function uninstall(release: ReleaseAttributes, operation: Operation<Helm>, signal: AbortSignal): Promise<void> {
  return operation.client.session(operation, signal, secretsOf(release), (session) =>
    session.run(['uninstall', ...sharedFlags(release, release.wait, session), '--', release.name]),
  );
}
