import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { hasChanges, isPlanFile, plan, writePlanFile } from '@clusterkit/graph/internal';
import { pastable } from '@clusterkit/graph/internal/provider';
import type { Command } from '../command.ts';
import { usageError } from '../flags.ts';
import { frontEndFlags, withProject } from '../front-ends/table.ts';
import { requireFiles } from '../project.ts';
import { printable, quoted } from '../render/text.ts';
import { runOptions } from '../runs/engine.ts';
import { warnAcrossProviders } from '../runs/plan-warnings.ts';
import { modeFlags, planChoices, refreshFlags, runFlags, scopeFlags } from '../runs/planning.ts';
import { lockFlags, showSensitiveFlags, stateFlags } from '../shared-flags.ts';
import { openRunState, withLock } from '../state/access.ts';
import { encryptionOf } from '../state/home.ts';
import { withRunView } from '../views/run-view.ts';

/** A slip of tab completion must not cost the state or a source file. */
function checkReplaceable(name: string, path: string, statePath: string): void {
  const holdsOther = (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > 0 && !isPlanFile(readFileSync(path));
  if (path !== statePath && !holdsOther) return;
  const what = path === statePath ? 'is the state file' : 'exists, and is not a saved plan';
  throw usageError('Invalid value for -out', `${quoted(name)} ${what}. Choose another name.`);
}

export const command: Command = {
  arguments: '[FILE]',
  example: 'clusterkit plan -var servers=3 -out=next.tfplan',
  flags: {
    out: { value: 'FILE', help: 'Save the plan for apply. The file holds secrets.' },
    'detailed-exitcode': { help: 'Exit with 2 when there are changes.' },
    ...modeFlags,
    ...refreshFlags,
    ...scopeFlags,
    ...runFlags,
    ...stateFlags,
    ...lockFlags,
    ...showSensitiveFlags,
    ...frontEndFlags,
    'state-out': { refused: 'A plan writes no state.' },
    backup: { refused: 'A plan writes no state.' },
    'generate-config-out': { refused: 'Write a resource block for each import block yourself.' },
  },
  run: (invocation) =>
    withRunView(invocation, (view) => {
      const { context, flags, ui } = invocation;
      const choices = planChoices(invocation);
      return withProject(invocation, choices.mode === 'destroy' ? 'destroy' : 'run', async (project) => {
        if (choices.mode !== 'destroy') requireFiles(project);
        const access = await openRunState(invocation, project);
        const out = flags.text('out');
        if (out) checkReplaceable(out, resolve(context.directory, out), access.path);
        const options = { ...runOptions(invocation, project, access, view), ...choices };
        const planned = await withLock(invocation, access.store, 'OperationTypePlan', () => plan(options));
        if (out)
          await writePlanFile(
            resolve(context.directory, out),
            {
              plan: planned,
              files: project.files,
              place: access.place,
              emulated: flags.on('emulate'),
            },
            (await encryptionOf(invocation, project.settings)).plan,
          );
        await warnAcrossProviders(planned, ui);
        view.plan(planned);
        if (out && !flags.on('json')) {
          ui.line(`\nSaved the plan to: ${printable(out)}`);
          if (!context.env.TF_IN_AUTOMATION)
            ui.line(
              `Apply exactly this plan with: clusterkit apply ${invocation.emulation ? '-emulate ' : ''}${printable(pastable(out))}`,
            );
        }
        return flags.on('detailed-exitcode') && hasChanges(planned) ? 2 : 0;
      });
    }),
};
