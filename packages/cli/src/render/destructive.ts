// The changes that lose an object, and why each does.
import { objectKey } from '@clusterkit/graph/internal';
import type { Change, PlanMode } from '@clusterkit/graph/internal';
import { pathText, SENSITIVE, valueAt } from '@clusterkit/hcl/internal';
import type { Path } from '@clusterkit/hcl/internal';
import { actionSymbol, cause } from './change.ts';
import { counted, printable } from './text.ts';
import type { Style } from './text.ts';

const MOST_PATHS = 3;
const MOST_DELETES = 20;

export function isDestructive({ address, action }: Change): boolean {
  return address.mode === 'managed' && action.includes('delete');
}

/** The keys of a sensitive map are secret too, so a path ends where such a value begins. */
function publicPart({ before, after }: Change, path: Path): Path {
  const isSecret = (length: number): boolean =>
    [before, after].some((side) => ((valueAt(side, path.slice(0, length))?.marks ?? 0) & SENSITIVE) !== 0);
  const end = path.findIndex((_, index) => isSecret(index + 1));
  return end < 0 ? path : path.slice(0, end + 1);
}

function forcingPaths(change: Change): string {
  const paths = change.replacePaths.filter((path) => path.length > 0).map((path) => publicPart(change, path));
  if (paths.length === 0) return 'its provider cannot make this change in place';
  const texts = paths.map((path) => {
    const isUnknown = valueAt(change.after, path)?.kind === 'unknown';
    return `${pathText(path).replace(/^\./, '')}${isUnknown ? ' (known after apply)' : ''}`;
  });
  const names = [...new Set(texts)];
  const more = names.length > MOST_PATHS ? ` and ${names.length - MOST_PATHS} more` : '';
  return `${names.slice(0, MOST_PATHS).join(', ')}${more} cannot change in place`;
}

/** A clause that begins with "because". */
export function destructionReason(change: Change, mode: PlanMode): string {
  const { action, reason, deposed, trigger } = change;
  if (action === 'delete') {
    if (mode === 'destroy') return 'because this is a plan to destroy';
    if (deposed !== undefined) return 'because a failed replacement left it behind';
    return cause(change) ?? 'because the configuration no longer has it';
  }
  if (reason === 'replace_because_tainted') return 'because it is tainted';
  if (reason === 'replace_by_request') return 'because -replace names it';
  if (reason === 'replace_by_triggers') return `because ${trigger} changes, and is in its replace_triggered_by`;
  return `because ${forcingPaths(change)}`;
}

export function lossText(replaced: number, deleted: number): string {
  const parts = [replaced > 0 && counted(replaced, 'replacement'), deleted > 0 && counted(deleted, 'deletion')];
  return `This plan destroys ${counted(replaced + deleted, 'object')}: ${parts.filter(Boolean).join(' and ')}.`;
}

/** Every replacement has a line, since its reason can be hard to find in a long diff. */
export function* renderDestructive(changes: readonly Change[], mode: PlanMode, style: Style): Generator<string> {
  const lost = changes.filter(isDestructive);
  if (lost.length === 0) return;
  const deletes = lost.filter(({ action }) => action === 'delete');
  const replacements = lost.filter(({ action }) => action !== 'delete');
  yield `\n${style.bold(style.red(`Caution: ${lossText(replacements.length, deletes.length)}`))}\n`;
  for (const change of replacements.concat(deletes.slice(0, MOST_DELETES))) {
    const reason = mode === 'destroy' ? '' : `, ${printable(destructionReason(change, mode))}`;
    yield `${actionSymbol(change.action, style)} ${style.bold(printable(objectKey(change)))}${reason}\n`;
  }
  if (deletes.length > MOST_DELETES) yield `    and ${deletes.length - MOST_DELETES} more, shown above\n`;
}
