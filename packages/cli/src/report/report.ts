import { objectKey, selectorText } from '@clusterkit/graph/internal';
import type { Change, Plan, Selector } from '@clusterkit/graph/internal';
import { renderChange } from '../render/change.ts';
import { destructionReason, isDestructive, lossText } from '../render/destructive.ts';
import { singleLine } from '../render/markup.ts';
import { isShownOutput, NOTHING_TO_DO, renderOutputChanges, shownDrift } from '../render/plan.ts';
import { isShown, tally, tallyText } from '../render/tally.ts';
import { counted, createStyle } from '../render/text.ts';
import type { Style } from '../render/text.ts';
import { KINDS } from './model.ts';
import type { Entry, Kind, Report, Section } from './model.ts';
import { withCopiesMarked } from '../render/copies.ts';

/** Goes before each symbol of a diff. The renderer spells out control characters, so no value holds one. */
const MARK = '\u0001';
const marked = (text: string): string => (/^[-+~]$/.test(text) ? MARK + text : text);
const marking = (): Style => ({ ...createStyle(false), green: marked, red: marked, yellow: marked });

/** Moves each line's symbol to the first column. */
function diffLines(text: string): string[] {
  return text
    .replace(/^\n|\n$/g, '')
    .split('\n')
    .map((line) => {
      const [plain, at] = [line.replaceAll(MARK, ''), line.indexOf(MARK)];
      // A replacement's -/+ has no room in one column.
      if (at === 0) return `~   ${plain.slice(3)}`;
      const leads = at > 0 && line.slice(0, at).trim() === '';
      return leads ? `${plain[at]}${plain.slice(0, at)} ${plain.slice(at + 1)}` : ` ${plain}`;
    });
}

function kindOf({ action, importId, previousAddress }: Change): Kind {
  if (action === 'delete') return 'destroy';
  if (action === 'delete-then-create' || action === 'create-then-delete') return 'replace';
  if (action !== 'no-op') return action;
  if (importId !== undefined) return 'import';
  return previousAddress ? 'move' : 'unchanged';
}

/** The changes behind a report's entries, in the same order. */
export function reportedChanges(plan: Plan): Change[] {
  const kinds = Object.keys(KINDS);
  return plan.changes
    .filter((change) => isShown(change) || change.address.mode === 'managed')
    .sort((left, right) => kinds.indexOf(kindOf(left)) - kinds.indexOf(kindOf(right)));
}

function factsOf({ workspace, timestamp, mode, targets, excludes }: Plan): string[] {
  const listed = (lead: string, selectors: readonly Selector[]): string | false =>
    selectors.length > 0 &&
    `${lead} ${selectors.length > 3 ? `${selectors.length} addresses` : selectors.map(selectorText).join(', ')}`;
  const facts = [
    `workspace ${workspace}`,
    `planned ${timestamp.replace('T', ' ').replace('Z', ' UTC')}`,
    mode !== 'normal' && `${mode} mode`,
    listed('only', targets),
    listed('without', excludes),
  ];
  return facts.filter((fact) => fact !== false).map(singleLine);
}

export function reportOf(given: Plan): Report {
  const plan = withCopiesMarked(given);
  const options = { style: marking(), reveal: false };
  const entries = reportedChanges(plan).map((change): Entry => ({
    title: singleLine(objectKey(change)),
    kind: kindOf(change),
    reason: isDestructive(change) ? singleLine(destructionReason(change, plan.mode)) : undefined,
    diff: isShown(change) ? diffLines(renderChange(change, plan.schemas, options, false)) : [],
  }));
  const count = (wanted: Kind): number => entries.filter(({ kind }) => kind === wanted).length;
  const hasWork = count('unchanged') < entries.length;
  const hasOutputs = plan.outputs.some(isShownOutput);
  const drift = shownDrift(plan, hasWork || hasOutputs);
  const outputs = hasOutputs ? Array.from(renderOutputChanges(plan.outputs, options)) : [];
  const sections: Section[] = [
    { title: 'Changes to outputs', diff: outputs.flatMap(diffLines) },
    {
      title: `${counted(drift.length, 'object')} changed outside of clusterkit`,
      diff: drift.flatMap((change) => diffLines(renderChange(change, plan.schemas, options, true))),
    },
  ].filter(({ diff }) => diff.length > 0);
  const quiet = sections.length > 0 ? 'Only the state changes.' : `No changes. ${NOTHING_TO_DO[plan.mode]}`;
  return {
    summary: hasWork ? `Plan: ${tallyText(tally(plan.changes))}` : quiet,
    caution: entries.some(({ reason }) => reason) ? lossText(count('replace'), count('destroy')) : undefined,
    facts: factsOf(plan),
    entries,
    sections,
  };
}
