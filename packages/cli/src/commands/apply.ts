import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command, Invocation } from '../command.ts';
import { usageError } from '../flags.ts';
import { frontEndFlags, frontEndOf, refuseForeignFlags } from '../front-ends/table.ts';
import { applyAndReport, applyFlags, planAndApply } from '../runs/applying.ts';
import { runOptions } from '../runs/engine.ts';
import { modeFlags, refreshFlags, scopeFlags } from '../runs/planning.ts';
import { loadSavedPlan } from '../runs/saved-plan.ts';
import { openState, withLock } from '../state/access.ts';
import { withRunView, type RunView } from '../views/run-view.ts';

/** A folder or a .tf file is no saved plan, so it gets the advice that `plan` gives. */
function namesConfiguration({ context }: Invocation, file: string): boolean {
  if (frontEndOf(file) || /\.(tf|tofu)$/.test(file)) return true;
  return statSync(resolve(context.directory, file), { throwIfNoEntry: false })?.isDirectory() ?? false;
}

async function applySaved(invocation: Invocation, view: RunView, file: string): Promise<number> {
  const { context, flags } = invocation;
  refuseForeignFlags(invocation, undefined);
  const { plan, project, place } = await loadSavedPlan(invocation, resolve(context.directory, file), 'apply');
  const fixed = flags
    .all(...Object.keys({ ...modeFlags, ...refreshFlags, ...scopeFlags }))
    .find(({ name }) => name !== plan.mode || !flags.on(name));
  if (fixed)
    throw usageError(`Cannot use -${fixed.name} with a saved plan`, 'Give it to the plan command that makes the file.');
  const access = await openState(invocation, project.settings);
  if (access.workspace !== plan.workspace) {
    const detail = `It was made in "${plan.workspace}", and "${access.workspace}" is selected. Select the other first.`;
    throw usageError('The saved plan is for another workspace', detail);
  }
  // Two states that are both empty cannot be told apart by their contents.
  if (access.place !== place) {
    const detail = `It was made for ${place ?? 'a local state'}, and this folder uses ${access.place ?? 'a local state'}. Run "clusterkit init" as for the plan, or plan again.`;
    throw usageError('The saved plan is for another backend', detail);
  }
  const options = runOptions(invocation, project, access, view);
  await withLock(invocation, access.store, 'OperationTypeApply', () => applyAndReport(plan, options, view));
  return 0;
}

export const command: Command = {
  arguments: '[PLAN_FILE|FILE]',
  example: 'clusterkit apply -var-file=prod.tfvars',
  flags: { ...applyFlags, ...modeFlags, ...frontEndFlags },
  run(invocation) {
    const [file] = invocation.args;
    return withRunView(invocation, (view) =>
      file === undefined || namesConfiguration(invocation, file)
        ? planAndApply(invocation, view)
        : applySaved(invocation, view, file),
    );
  },
};
