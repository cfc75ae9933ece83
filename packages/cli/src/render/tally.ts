import type { Change } from '@clusterkit/graph';

export type Tally = Record<'add' | 'change' | 'import' | 'remove' | 'forget', number>;

/** Dropping a data source from the state is no news. */
export function isShown({ address, action, previousAddress, importId }: Change): boolean {
  if (address.mode === 'ephemeral' || (address.mode === 'data' && action === 'delete')) return false;
  return action !== 'no-op' || previousAddress !== undefined || importId !== undefined;
}

export function tally(changes: readonly Change[]): Tally {
  const counts: Tally = { add: 0, change: 0, import: 0, remove: 0, forget: 0 };
  for (const { address, action, importId } of changes) {
    if (address.mode !== 'managed') continue;
    if (action.includes('create')) counts.add++;
    if (action.includes('delete')) counts.remove++;
    if (action === 'update') counts.change++;
    if (action === 'forget') counts.forget++;
    if (importId !== undefined) counts.import++;
  }
  return counts;
}

export function tallyText(counts: Tally): string {
  const imports = counts.import > 0 ? `${counts.import} to import, ` : '';
  const forgets = counts.forget > 0 ? `, ${counts.forget} to forget` : '';
  return `${imports}${counts.add} to add, ${counts.change} to change, ${counts.remove} to destroy${forgets}.`;
}
