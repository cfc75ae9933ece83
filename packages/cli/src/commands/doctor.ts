import { examine } from '@clusterkit/graph/internal';
import type { Finding } from '@clusterkit/graph/internal/provider';
import type { Command, Invocation } from '../command.ts';
import { usageError } from '../flags.ts';
import { deploymentFlags } from '../front-ends/deployment-flags.ts';
import { frontEndOf, withProject } from '../front-ends/table.ts';
import { loadProject, requireFiles, type Project } from '../project.ts';
import { printable } from '../render/text.ts';
import { runOptions } from '../runs/engine.ts';
import { parallelismFlags } from '../runs/planning.ts';
import { stateFlags, variableFlags } from '../shared-flags.ts';
import { openState } from '../state/access.ts';

const MARGIN = ' '.repeat('skipped  '.length);

function show({ ui }: Invocation, { status, subject, detail }: Finding): void {
  const { green, red, yellow, bold } = ui.style;
  const label = { ok: green, failed: red, skipped: yellow }[status](status.padEnd(MARGIN.length));
  ui.line(label + bold(printable(subject)));
  ui.line(printable(detail).replace(/\n+/g, '\n').replace(/^/gm, MARGIN));
}

async function check(invocation: Invocation, project: Project): Promise<number> {
  const { ui } = invocation;
  requireFiles(project);
  const access = await openState(invocation, project.settings);
  const { findings, errors } = await examine(runOptions(invocation, project, access));
  const detail = `It is valid, and its state${access.place ? ` in ${access.place}` : ''} can be read.`;
  const all: readonly Finding[] = [
    errors.length === 0
      ? { status: 'ok', subject: 'Configuration', detail }
      : { status: 'failed', subject: 'Configuration', detail: 'Mend the errors below. They may hide other faults.' },
    ...findings,
  ];
  for (const finding of all) show(invocation, finding);
  const count = (status: Finding['status']): number => all.filter((each) => each.status === status).length;
  ui.line(`\n${count('ok')} ok, ${count('failed')} failed, ${count('skipped')} skipped. Nothing was changed.`);
  for (const error of errors) ui.report(error);
  return count('failed') > 0 ? 1 : 0;
}

export const command: Command = {
  arguments: '[FILE]',
  example: 'clusterkit doctor -var-file=prod.tfvars',
  flags: {
    ...variableFlags,
    ...parallelismFlags,
    ...stateFlags,
    ...deploymentFlags,
    emulate: { refused: 'The emulator needs no credential. Try the configuration with "clusterkit plan -emulate".' },
  },
  run(invocation) {
    if (frontEndOf(invocation.args[0])?.name === 'Converge')
      throw usageError(
        'A Converge file has no checks of this kind',
        'Run "clusterkit plan FILE", which tries each host.',
      );
    return withProject(invocation, 'run', (project) => check(invocation, project), loadProject);
  },
};
