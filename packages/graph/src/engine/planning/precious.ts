// Refusals to destroy a precious object as the side effect of an edit.
import { failure, type Range } from '@clusterkit/hcl';
import type { InstanceAddress } from '../../address.ts';
import type { ActionReason } from '../../plan/plan.ts';
import { pastable } from '../../provider/shell.ts';

const SUMMARY = 'The plan would destroy data';

const CAUSES: Partial<Record<ActionReason, readonly [cause: string, remedy: string]>> = {
  replace_because_tainted: ['is tainted', 'run clusterkit untaint on it'],
  replace_by_triggers: ['has a replace_triggered_by that fires', 'remove that trigger'],
};

export function unaskedReplacement({ text }: InstanceAddress, reason: ActionReason, range: Range | undefined): Error {
  const [cause, remedy] = CAUSES[reason] ?? ['cannot take this change in place', 'undo the change'];
  const detail = `${text} ${cause}, and a replacement would destroy all its data. To keep it, ${remedy}. To replace it, pass -replace=${text}.`;
  return failure('precious', SUMMARY, detail, range);
}

export function unaskedDelete({ text }: InstanceAddress, range: Range | undefined): Error {
  const detail =
    `${text} is no longer in the configuration, and deleting it would destroy all its data. If it has a new name, add ` +
    `a moved block. To leave it running, use clusterkit state rm. To destroy it, run clusterkit destroy -target=${pastable(text)}.`;
  return failure('precious', SUMMARY, detail, range);
}
