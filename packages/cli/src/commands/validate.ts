import { validate } from '@clusterkit/graph';
import { stringifyJson } from '@clusterkit/hcl';
import type { Diagnostic } from '@clusterkit/hcl';
import type { Command, Invocation } from '../command.ts';
import { engineOptions, loadProject, openWorkspaces } from '../project.ts';
import { diagnosticJson } from '../render/diagnostic-json.ts';
import { printable } from '../render/text.ts';
import { testDirectoryFlags, variableFlags } from '../shared-flags.ts';

async function check(invocation: Invocation): Promise<void> {
  const project = await loadProject(invocation);
  const workspaces = openWorkspaces(invocation, project.settings);
  const workspace = workspaces.current();
  await validate(engineOptions(invocation, project, { workspace, path: workspaces.statePath(workspace) }));
}

async function checkAsJson(invocation: Invocation): Promise<number> {
  const { ui } = invocation;
  const found: Diagnostic[] = [];
  ui.diagnosticSink = (diagnostic) => found.push(diagnostic);
  await check(invocation).catch((error: unknown) => ui.showFailure(error));
  ui.showDiagnostics();
  const errors = found.filter(({ severity }) => severity === 'error').length;
  const counts = { valid: errors === 0, error_count: errors, warning_count: found.length - errors };
  ui.line(printable(stringifyJson({ format_version: '1.0', ...counts, diagnostics: found.map(diagnosticJson) }, '  ')));
  return errors === 0 ? 0 : 1;
}

export const command: Command = {
  example: 'clusterkit validate -json',
  flags: {
    json: { help: 'Print the result as JSON.' },
    'no-tests': { help: 'Changes nothing: validate does not read test files.' },
    ...testDirectoryFlags,
    ...variableFlags,
  },
  async run(invocation) {
    const { flags, ui } = invocation;
    if (flags.on('json')) return checkAsJson(invocation);
    await check(invocation);
    ui.showDiagnostics();
    ui.line(`${ui.style.bold(ui.style.green('Success!'))} The configuration is valid.`);
    return 0;
  },
};
