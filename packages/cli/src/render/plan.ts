import type { Action, Change, OutputChange, Plan, PlanMode } from '@clusterkit/graph';
import { dynamicType } from '@clusterkit/hcl';
import { actionSymbol, renderChange } from './change.ts';
import type { RenderOptions } from './change.ts';
import { renderDestructive } from './destructive.ts';
import { nameText, renderDiff, symbol } from './diff-text.ts';
import { diffValues, withoutNull } from './diff.ts';
import { isShown, tally, tallyText } from './tally.ts';
import { withCopiesMarked } from './copies.ts';

const LEGEND: readonly (readonly [Action, string])[] = [
  ['create', 'create'],
  ['update', 'update in-place (current -> planned)'],
  ['delete', 'destroy'],
  ['delete-then-create', 'destroy and then create replacement'],
  ['create-then-delete', 'create replacement and then destroy'],
  ['read', 'read (data resources)'],
  ['forget', 'forget'],
];

export const NOTHING_TO_DO: Readonly<Record<PlanMode, string>> = {
  normal: 'Your infrastructure matches the configuration.',
  destroy: 'No objects need to be destroyed.',
  'refresh-only': 'Your infrastructure still matches the configuration.',
};

/** Outside a refresh-only plan, drift is worth reading only where it explains a change. */
export function shownDrift(plan: Plan, hasWork: boolean): readonly Change[] {
  if (plan.mode === 'refresh-only') return plan.drift;
  const relevant = new Set(hasWork ? plan.relevantDrift : []);
  return plan.drift.filter(({ address, action }) => action !== 'no-op' && relevant.has(address.text));
}

function* renderDrift(plan: Plan, drift: readonly Change[], options: RenderOptions): Generator<string> {
  const { bold, cyan } = options.style;
  yield `\n${bold(cyan('Note:'))} ${bold('Objects have changed outside of clusterkit')} since the last apply:\n`;
  for (const change of drift) yield `\n${renderChange(change, plan.schemas, options, true)}`;
  yield plan.mode === 'refresh-only'
    ? '\nApplying this refresh-only plan records these changes in the state, and changes\nno object.\n'
    : '\nThe plan below may undo these changes, or follow from them.\n';
}

function* renderChanges(plan: Plan, changes: readonly Change[], options: RenderOptions): Generator<string> {
  const actions = new Set(changes.map(({ action }) => action));
  const legend = LEGEND.filter(([action]) => actions.has(action));
  if (legend.length > 0) yield '\nResource actions are indicated with the following symbols:\n';
  for (const [action, meaning] of legend) yield `${actionSymbol(action, options.style)} ${meaning}\n`;
  yield '\nclusterkit will perform the following actions:\n';
  for (const change of changes) yield `\n${renderChange(change, plan.schemas, options, false)}`;
  yield `\n${options.style.bold('Plan:')} ${tallyText(tally(changes))}\n`;
}

export function* renderOutputChanges(
  outputs: readonly OutputChange[],
  { style, reveal }: RenderOptions,
): Generator<string> {
  const width = outputs.reduce((widest, { name }) => Math.max(widest, nameText(name).length), 0);
  for (const { name, before, after } of outputs.filter(isShownOutput)) {
    const diff = diffValues(withoutNull(before), withoutNull(after), { type: dynamicType, replacePaths: [], reveal });
    const text = renderDiff(diff, { style, symbols: true, showUnchanged: false, depth: 0 }, true);
    yield `${symbol(diff.edit, style)} ${nameText(name).padEnd(width)} = ${text}\n`;
  }
}

export function isShownOutput({ action, before, after }: OutputChange): boolean {
  return action !== 'no-op' && (before.kind !== 'null' || after.kind !== 'null');
}

/** Yields one change at a time, so that a plan of any size takes little memory. */
export function* renderPlan(given: Plan, options: RenderOptions): Generator<string> {
  const plan = options.reveal ? given : withCopiesMarked(given);
  const { bold, green } = options.style;
  const changes = plan.changes.filter(isShown);
  const hasOutputs = plan.outputs.some(isShownOutput);
  const drift = shownDrift(plan, changes.length > 0 || hasOutputs);
  if (drift.length > 0) yield* renderDrift(plan, drift, options);
  if (changes.length > 0) yield* renderChanges(plan, changes, options);
  if (hasOutputs) yield '\nChanges to Outputs:\n';
  yield* renderOutputChanges(plan.outputs, options);
  // Last, so that it is on the screen when the question comes.
  if (changes.length > 0) return yield* renderDestructive(changes, plan.mode, options.style);
  if (hasOutputs) yield '\nApplying this plan saves these outputs to the state, and changes no object.\n';
  else if (drift.length === 0) yield `\n${bold(green('No changes.'))} ${bold(NOTHING_TO_DO[plan.mode])}\n`;
}
