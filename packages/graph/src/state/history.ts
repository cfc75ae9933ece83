// Each backup moves into a folder when the next one takes its place, so keeping versions copies nothing. A hard link
// would not do: OpenTofu and Terraform write the state and its backup in place.
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { errorCode, PRIVATE_MODE, replaceFile, sizeOf, type Disk } from './disk.ts';

const KEPT_VERSIONS = 10;

const backupOf = (statePath: string): string => `${statePath}.backup`;
const historyOf = (statePath: string): string => `${statePath}.history`;
const namesIn = (folder: string): string[] => (fs.existsSync(folder) ? fs.readdirSync(folder) : []);

/** The files of a history, oldest first. */
function numbered(folder: string): string[] {
  const names = namesIn(folder).filter((name) => /^\d+\.backup$/.test(name));
  return names.sort((left, right) => parseInt(left) - parseInt(right));
}

function shelveBackup(disk: Disk, statePath: string): void {
  const [backup, folder] = [backupOf(statePath), historyOf(statePath)];
  if (!fs.lstatSync(backup, { throwIfNoEntry: false })?.isFile() || sizeOf(backup) === 0) return;
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const names = numbered(folder);
    // Another tool may have written it.
    fs.chmodSync(backup, PRIVATE_MODE);
    disk.rename(backup, join(folder, `${parseInt(names.at(-1) ?? '0') + 1}.backup`));
    for (const name of names.slice(0, 1 - KEPT_VERSIONS)) disk.remove(join(folder, name));
  } catch (error) {
    // An old version is not worth failing to save the new one.
    if (errorCode(error) === undefined) throw error;
  }
}

/** Writes the backup of a run. If that has the usual place, the one before it joins the history. */
export function backUp(disk: Disk, statePath: string, backupPath: string, data: string | Uint8Array): Promise<void> {
  const isUsual = backupPath === backupOf(statePath);
  return replaceFile(disk, backupPath, data, isUsual ? () => shelveBackup(disk, statePath) : undefined);
}

/** For a change of encryption, after which these would stay behind in the clear or under a retired key. */
export function forgetVersions(disk: Disk, statePath: string): void {
  const folder = historyOf(statePath);
  for (const name of numbered(folder)) disk.remove(join(folder, name));
  if (fs.lstatSync(backupOf(statePath), { throwIfNoEntry: false })?.isFile()) disk.remove(backupOf(statePath));
}

/** The files on this machine that hold earlier versions of a state: its backup, its history, and the backups of edits. */
export function versionFiles(statePath: string): string[] {
  const [folder, history, prefix] = [dirname(statePath), historyOf(statePath), `${basename(statePath)}.`];
  const edits = namesIn(folder).filter(
    (name) => name.startsWith(prefix) && /^\d+\.backup$/.test(name.slice(prefix.length)),
  );
  return [
    backupOf(statePath),
    ...numbered(history)
      .toReversed()
      .map((name) => join(history, name)),
    ...edits.map((name) => join(folder, name)),
  ].filter((path) => sizeOf(path) > 0);
}
