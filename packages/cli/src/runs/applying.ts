import { apply, hasChanges, plan } from '@clusterkit/graph';
import type { EngineEvent, Plan, PlanMode, RunOptions } from '@clusterkit/graph';
import type { Invocation } from '../command.ts';
import { usageError, type FlagTable } from '../flags.ts';
import { withProject } from '../front-ends/table.ts';
import { requireFiles, type Project } from '../project.ts';
import { showSensitiveFlags, stateWriteFlags } from '../shared-flags.ts';
import { openRunState, withLock } from '../state/access.ts';
import type { RunView } from '../views/run-view.ts';
import { runOptions } from './engine.ts';
import { warnAcrossProviders } from './plan-warnings.ts';
import { planChoices, refreshFlags, runFlags, scopeFlags, type PlanChoices } from './planning.ts';

export const applyFlags: FlagTable = {
  'auto-approve': { help: 'Do not ask before making changes.' },
  ...refreshFlags,
  ...scopeFlags,
  ...runFlags,
  ...stateWriteFlags,
  ...showSensitiveFlags,
};

const QUESTIONS: Readonly<Record<PlanMode, readonly [question: string, explanation: string]>> = {
  normal: ['Do you want to perform these actions', 'clusterkit will make the changes shown above.'],
  destroy: ['Do you really want to destroy all resources', 'Everything shown above will be deleted. There is no undo.'],
  'refresh-only': ['Do you want to record these changes', 'Only the state will change.'],
};

const NOTHING_DONE = { added: 0, changed: 0, destroyed: 0, imported: 0, forgotten: 0 };

function approvalNeeded(): never {
  throw usageError('Approval is needed', 'Questions are turned off. Add -auto-approve, or apply a saved plan.');
}

async function isApproved({ flags, ui }: Invocation, planned: Plan): Promise<boolean> {
  if (flags.on('auto-approve') || !hasChanges(planned)) return true;
  if (!ui.mayAsk) approvalNeeded();
  const [question, explanation] = QUESTIONS[planned.mode];
  const where = planned.workspace === 'default' ? '' : ` in workspace "${planned.workspace}"`;
  ui.line();
  return ui.confirm(`${question}${where}?`, explanation);
}

function isCheckWarning(event: EngineEvent): boolean {
  return event.type === 'warning' && ['check-unknown', 'condition-failed'].includes(event.diagnostic.code);
}

export async function applyAndReport(planned: Plan, options: RunOptions, view: RunView): Promise<void> {
  const result = await view.whileApplying(planned, () => apply(planned, options));
  view.applied(result, planned.mode);
  if (planned.mode !== 'destroy') view.outputs(result.state, planned.schemas);
}

/** Plans, asks and applies under one lock. Resolves to the exit code. */
export async function planAndApply(invocation: Invocation, view: RunView, fixedMode?: PlanMode): Promise<number> {
  const { flags } = invocation;
  if (flags.on('json') && !flags.on('auto-approve')) approvalNeeded();
  const choices = planChoices(invocation, fixedMode);
  return withProject(invocation, choices.mode === 'destroy' ? 'destroy' : 'run', (project) =>
    runProject(invocation, view, project, choices),
  );
}

export async function runProject(
  invocation: Invocation,
  view: RunView,
  project: Project,
  choices: PlanChoices,
): Promise<number> {
  const { flags, ui } = invocation;
  if (choices.mode !== 'destroy') requireFiles(project);
  const access = await openRunState(invocation, project);
  const options = runOptions(invocation, project, access, view);
  return withLock(invocation, access.store, 'OperationTypeApply', async () => {
    // Nobody reads the plan first, and the apply judges every check block again.
    const skipsChecks = flags.on('auto-approve') && choices.mode === 'normal';
    const onEvent = (event: EngineEvent): void => {
      if (!(skipsChecks && isCheckWarning(event))) options.onEvent?.(event);
    };
    const planned = await plan({ ...options, ...choices, onEvent });
    await warnAcrossProviders(planned, ui);
    view.plan(planned);
    if (!(await isApproved(invocation, planned))) {
      ui.line(`${choices.mode === 'destroy' ? 'Destroy' : 'Apply'} cancelled.`);
      return 1;
    }
    // A stateless apply checks everything afresh, so after an empty plan it might make a change that nobody approved.
    if (project.stateless && !hasChanges(planned))
      view.applied({ ...NOTHING_DONE, state: planned.priorState }, planned.mode);
    else await applyAndReport(planned, options, view);
    return 0;
  });
}
