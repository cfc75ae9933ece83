import { outline, plan, planToJson } from '@clusterkit/graph/internal';
import type { Plan } from '@clusterkit/graph/internal';
import { stringifyJson } from '@clusterkit/hcl';
import type { Invocation } from '../command.ts';
import { refuseForeignFlags, withProject } from '../front-ends/table.ts';
import type { Project } from '../project.ts';
import { renderPlan } from '../render/plan.ts';
import { printable } from '../render/text.ts';
import { markdownOf } from '../report/markdown.ts';
import { pageOf } from '../report/page.ts';
import { reportOf } from '../report/report.ts';
import { treeOf } from '../report/tree.ts';
import { engineOptions, runOptions } from '../runs/engine.ts';
import { loadSavedPlan } from '../runs/saved-plan.ts';
import { openRunState, withLock } from '../state/access.ts';

async function showPlan(invocation: Invocation, planned: Plan, project: Project): Promise<void> {
  const { flags, ui } = invocation;
  if (flags.on('json')) return ui.line(printable(stringifyJson(planToJson(planned, project))));
  if (flags.on('markdown')) return ui.write(markdownOf(reportOf(planned)));
  if (flags.on('html')) {
    // An outline opens no state, so the page can be made where the backend is out of reach.
    const nodes = await outline({ ...engineOptions(invocation, project), workspace: planned.workspace });
    return ui.write(pageOf({ ...reportOf(planned), root: treeOf(planned, nodes) }));
  }
  for (const text of renderPlan(planned, { style: ui.style, reveal: flags.on('show-sensitive') })) ui.write(text);
}

export async function showSavedPlan(invocation: Invocation, path: string): Promise<void> {
  refuseForeignFlags(invocation, undefined);
  const saved = await loadSavedPlan(invocation, path, 'show');
  await showPlan(invocation, saved.plan, saved.project);
}

/** A Converge plan cannot be saved, so the file that the argument names is planned on the spot. */
export function showFreshPlan(invocation: Invocation): Promise<void> {
  return withProject(invocation, 'run', async (project) => {
    const access = await openRunState(invocation, project);
    const options = runOptions(invocation, project, access);
    const planned = await withLock(invocation, access.store, 'OperationTypePlan', () => plan(options));
    await showPlan(invocation, planned, project);
  });
}
