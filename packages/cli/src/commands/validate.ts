import { validate } from '@clusterkit/graph';
import { stringifyJson } from '@clusterkit/hcl';
import type { Diagnostic } from '@clusterkit/hcl';
import type { Command, Invocation } from '../command.ts';
import { frontEndFlags, withProject } from '../front-ends/table.ts';
import { loadProject, testDirectoryOf, type Project } from '../project.ts';
import { diagnosticJson } from '../render/diagnostic-json.ts';
import { printable } from '../render/text.ts';
import { engineOptions } from '../runs/engine.ts';
import { testDirectoryFlags, variableFlags } from '../shared-flags.ts';

function check(invocation: Invocation): Promise<void> {
  const testDirectory = invocation.flags.on('no-tests') ? undefined : testDirectoryOf(invocation);
  const loadFolder = (): Promise<Project> => loadProject(invocation, { testDirectory });
  return withProject(invocation, 'check', (project) => checkProject(invocation, project), loadFolder);
}

async function checkProject(invocation: Invocation, project: Project): Promise<void> {
  const options = engineOptions(invocation, project);
  await validate(options);
  // A downloaded module is not the user's to correct.
  const local = project.tests.flatMap(({ runs }) =>
    runs.flatMap(({ alternative }) => (alternative?.local ? alternative.module : [])),
  );
  for (const root of new Set(local)) await validate({ ...options, configuration: { ...project, root } });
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
  arguments: '[FILE]',
  example: 'clusterkit validate -json',
  flags: {
    json: { help: 'Print the result as JSON.' },
    'no-tests': { help: 'Leave out the test files and their modules.' },
    ...testDirectoryFlags,
    ...variableFlags,
    ...frontEndFlags,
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
