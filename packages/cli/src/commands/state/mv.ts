import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { checkpointEdit, localStore, moveInState, parseSelector } from '@clusterkit/graph/internal';
import type { MoveResult } from '@clusterkit/graph/internal';
import type { Command, Invocation } from '../../command.ts';
import { usageError } from '../../flags.ts';
import { quoted } from '../../render/text.ts';
import { loadState, withLock } from '../../state/access.ts';
import { backupForEdit, dryRunFlags, editFlags, editState } from './editing.ts';

const OPERATION = 'state-mv';

function isSameFile(path: string, other: string): boolean {
  const [a, b] = [path, other].map((each) => statSync(each, { bigint: true, throwIfNoEntry: false }));
  return path === other || (a !== undefined && a.ino === b?.ino && a.dev === b.dev);
}

async function finish({ flags, ui }: Invocation, { moves }: MoveResult, save: () => Promise<unknown>): Promise<void> {
  const dryRun = flags.on('dry-run');
  if (!dryRun) await save();
  for (const { from, to } of moves) ui.line(`${dryRun ? 'Would move' : 'Move'} ${quoted(from)} to ${quoted(to)}`);
  if (!dryRun) ui.line(`Successfully moved ${moves.length} object(s).`);
}

export const command: Command = {
  arguments: 'SOURCE DESTINATION',
  example: 'clusterkit state mv random_id.old module.cluster.random_id.new',
  flags: {
    ...dryRunFlags,
    ...editFlags,
    'state-out': { value: 'FILE', help: 'Move into this state file, which is created if need be.' },
    'backup-out': { value: 'FILE', help: 'The same as -backup, for the file of -state-out.' },
  },
  async run(invocation) {
    const { args, context, flags } = invocation;
    const from = parseSelector(args[0] ?? '');
    const to = parseSelector(args[1] ?? '');
    const out = flags.text('state-out');
    if (!out && flags.text('backup-out')) throw usageError('The flag -backup-out needs -state-out', 'Use -backup.');
    await editState(invocation, OPERATION, async (state, store, { path, cipher }) => {
      const outPath = resolve(context.directory, out || path);
      if (isSameFile(path, outPath)) {
        const result = moveInState(state, from, to);
        return finish(invocation, result, () => checkpointEdit(store, state, result.destination));
      }
      const outStore = localStore(outPath, { backupPath: backupForEdit(invocation, outPath, 'backup-out'), cipher });
      await withLock(invocation, outStore, OPERATION, async () => {
        const other = await loadState(invocation, outStore);
        const result = moveInState(state, from, to, other);
        await finish(invocation, result, async () => {
          // In this order, a crash leaves the objects in both states and never in neither.
          await checkpointEdit(outStore, other, result.destination);
          await checkpointEdit(store, state, result.source);
        });
      });
    });
  },
};
