import { closeSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { failure, isDiagnosticsError, type Diagnostics, type DiagnosticsError } from '@clusterkit/hcl';
import { noCipher, type Cipher } from '../encryption/cipher.ts';
import {
  fileFailure,
  followLinks,
  inodeOf,
  readIfPresent,
  realDisk,
  removeLeftovers,
  sizeOf,
  swapIn,
  syncDirectoryOf,
  type Disk,
} from './disk.ts';
import { acquireLock, isHeld, type FileLock } from './file-lock.ts';
import { backUp, forgetVersions, versionFiles } from './history.ts';
import { Journal, openJournal } from './journal.ts';
import { describeLockInfo, lockInfoPath, readLockInfo } from './lock-info.ts';
import { recover, withJournal } from './recovery.ts';
import { sealState, unsealState } from './sealed-state.ts';
import { stateDigest } from './state-format.ts';
import { emptyState, type EditableStore, type JournalRecord, type LockRequest, type State } from './state.ts';
import { pushed, stamped, successor } from './succession.ts';
import { Turns } from './turns.ts';

export interface LocalStoreOptions {
  /** Where the state is copied before a run first changes it: by default its path with `.backup`; false for nowhere. */
  readonly backupPath?: string | false;
  /** Another file to start from, which is neither locked nor written. */
  readonly readFrom?: string;
  /** For the state, its journal and its backup. */
  readonly cipher?: Cipher;
  readonly disk?: Disk;
}

/** A state file on this machine, with its lock, journal and backup. Nothing is touched until a method is called. */
export function localStore(path: string, options: LocalStoreOptions = {}): EditableStore {
  return new StateFile(path, options);
}

function journalPathOf(statePath: string): string {
  return `${followLinks(statePath)}.journal`;
}

/** What is known of the files from one reading of the state until the lock ends or the state is read again. */
interface Run {
  stored: State;
  /** False while `stored` came from another file. */
  inPlace: boolean;
  /** Read with a fallback method, and so to be written again. */
  outdated: boolean;
  backedUp: boolean;
  readonly journal: Journal;
}

class StateFile implements EditableStore {
  readonly #path: string;
  readonly #backupPath: string | false;
  readonly #disk: Disk;
  readonly #cipher: Cipher;
  #readFrom: string;
  #lock: FileLock | undefined;
  #run: Run | undefined;
  readonly #turns = new Turns();

  constructor(path: string, options: LocalStoreOptions) {
    const { backupPath = `${path}.backup`, readFrom = path, disk = realDisk, cipher = noCipher } = options;
    this.#cipher = cipher;
    this.#path = path;
    this.#backupPath = backupPath;
    this.#readFrom = readFrom;
    this.#disk = disk;
  }

  async lock(request: LockRequest): Promise<() => Promise<void>> {
    let lock: FileLock;
    try {
      lock = await acquireLock(this.#disk, this.#path, followLinks(this.#path), request);
    } catch (error) {
      throw this.#lockFailure(error);
    }
    await this.#turns.take(this.#lockFailure, () => {
      this.#endRun();
      this.#lock = lock;
    });
    return () =>
      this.#turns.take(this.#lockFailure, () => {
        if (this.#lock !== lock) return;
        this.#endRun();
        this.#lock = undefined;
        // An empty file beside a backup is evidence of a loss, and stays until a person has decided.
        lock.release(lock.madePlaceholder || this.#usableBackup() === undefined);
      });
  }

  load(diagnostics: Diagnostics): Promise<State> {
    return this.#turns.take(this.#readFailure, async () => {
      if (this.#lock === undefined) this.#endRun();
      const { stored, journal } = await this.#readConsistently();
      if (this.#lock?.excludesTofu === false) {
        diagnostics.warning(
          'state-lock-weak',
          'The state lock does not exclude OpenTofu or Terraform',
          'The optional package fs-native-extensions could not be loaded here, so only a lock file guards ' +
            `${this.#path}. Run no other tool on this state at the same time.`,
        );
      }
      const plain = await this.#openJournal(journal);
      return withJournal(stored, journalPathOf(this.#path), plain, this.#lock !== undefined, diagnostics);
    });
  }

  append(record: JournalRecord): Promise<void> {
    return this.#turns.batch(record, this.#writeFailure, async (records) => {
      const { journal, stored } = await this.#writableRun();
      await journal.write(stored, records);
    });
  }

  checkpoint(state: State): Promise<State> {
    // The caller may go on changing its maps while this waits for its turn.
    const contents = stamped(state, state.lineage, state.serial);
    return this.#store(({ stored, outdated }) => successor(stored, contents, outdated));
  }

  overwrite(state: State): Promise<State> {
    return this.#store(({ stored }) => pushed(stored, state));
  }

  repair(state: State): Promise<void> {
    return this.#turns.take(this.#writeFailure, async () => {
      this.#endRun();
      await this.#replaceState(this.#newRun(state, false), state, sealState(await this.#cipher.sealer(), state));
    });
  }

  /** Never overrides a living holder. */
  async forceUnlock(id: string): Promise<void> {
    const refusal = (detail: string): DiagnosticsError => failure('state-unlock', 'Failed to unlock state', detail);
    try {
      const info = readLockInfo(this.#path);
      if (await isHeld(this.#disk, followLinks(this.#path))) {
        throw refusal(
          `A running process holds the lock on ${this.#path}. End it, and the lock ends too.${describeLockInfo(info)}`,
        );
      }
      if (inodeOf(lockInfoPath(this.#path)) === undefined) throw refusal(`${this.#path} is not locked.`);
      if (info !== undefined && info.ID !== id) throw refusal(`The lock has another ID.${describeLockInfo(info)}`);
      this.#disk.remove(lockInfoPath(this.#path));
    } catch (error) {
      throw fileFailure(error, 'state-unlock', 'Failed to unlock state', 'Check the permissions of its folder.');
    }
  }

  #store(choose: (run: Run) => State): Promise<State> {
    return this.#turns.take(this.#writeFailure, async () => {
      const run = await this.#writableRun();
      const next = choose(run);
      const text = next === run.stored && run.inPlace ? undefined : sealState(await this.#cipher.sealer(), next);
      await run.journal.announce(run.stored, stateDigest(next));
      if (text !== undefined) await this.#replaceState(run, next, text);
      await run.journal.restart(next);
      return next;
    });
  }

  async #replaceState(run: Run, next: State, text: string | Uint8Array): Promise<void> {
    const target = followLinks(this.#path);
    const lock = this.#lock;
    if (!run.backedUp) {
      if (lock !== undefined) removeLeftovers(this.#disk, [target, journalPathOf(this.#path), `${this.#path}.backup`]);
      // A copy of an outdated file would stay behind in the clear, or under a key that is being retired.
      const previous =
        run.outdated && run.inPlace ? sealState(await this.#cipher.sealer(), run.stored) : readIfPresent(target);
      if (run.outdated && run.inPlace) forgetVersions(this.#disk, this.#path);
      if (this.#backupPath !== false && previous?.length)
        await backUp(this.#disk, this.#path, this.#backupPath, previous);
      run.backedUp = true;
    }
    const descriptor = await swapIn(this.#disk, target, text, (opened) => lock?.extend(opened));
    run.stored = next;
    run.inPlace = true;
    run.outdated = false;
    run.journal.close();
    this.#readFrom = this.#path;
    try {
      await syncDirectoryOf(this.#disk, target);
    } finally {
      if (lock === undefined) closeSync(descriptor);
      else lock.adopt(descriptor);
    }
  }

  async #writableRun(): Promise<Run> {
    if (this.#lock === undefined) mkdirSync(dirname(this.#path), { recursive: true });
    return this.#run ?? this.#beginRun(readIfPresent(this.#readFrom));
  }

  async #beginRun(bytes: Buffer | undefined): Promise<Run> {
    if (this.#readFrom !== this.#path && sizeOf(journalPathOf(this.#readFrom)) > 0) {
      throw failure(
        'journal-pending',
        'The state has an unfinished journal',
        `A copy of ${this.#readFrom} would lack what an interrupted run did. First run "clusterkit apply ` +
          '-refresh-only" on that state, without -state-out.',
      );
    }
    const { state, outdated } = await this.#decode(bytes);
    return this.#newRun(state, outdated);
  }

  #newRun(stored: State, outdated: boolean): Run {
    this.#run = {
      stored,
      outdated,
      inPlace: this.#readFrom === this.#path,
      backedUp: false,
      journal: new Journal(this.#disk, journalPathOf(this.#path), this.#cipher),
    };
    return this.#run;
  }

  #endRun(): void {
    this.#run?.journal.close();
    this.#run = undefined;
  }

  /** Without the lock, another run's checkpoint may fall between the two reads. */
  async #readConsistently(): Promise<{ stored: State; journal: Buffer | undefined }> {
    if (this.#run !== undefined) return { stored: this.#run.stored, journal: readIfPresent(journalPathOf(this.#path)) };
    for (;;) {
      const inode = inodeOf(this.#readFrom);
      const bytes = readIfPresent(this.#readFrom);
      const journal = readIfPresent(journalPathOf(this.#path));
      if (inodeOf(this.#readFrom) === inode) return { stored: (await this.#beginRun(bytes)).stored, journal };
    }
  }

  #openJournal(bytes: Buffer | undefined): Promise<Buffer | undefined> {
    return openJournal(this.#cipher, journalPathOf(this.#path), bytes);
  }

  async #decode(bytes: Buffer | undefined): Promise<{ state: State; outdated: boolean }> {
    if (!bytes?.length) return { state: bytes ? await this.#emptyFileState() : emptyState(), outdated: false };
    try {
      return await unsealState(this.#cipher, this.#readFrom, bytes);
    } catch (error) {
      const [damage] = isDiagnosticsError(error) ? error.diagnostics : [];
      if (damage?.code !== 'state-damaged') throw error;
      const remedy = this.#restoreAdvice() ?? 'Repair it or restore it from a copy; there is no backup beside it.';
      throw failure(damage.code, damage.summary, `${damage.detail} ${remedy}`);
    }
  }

  /** Every tool makes an empty file to lock when there is no state, but a killed Terraform also leaves one. */
  async #emptyFileState(): Promise<State> {
    const advice = this.#restoreAdvice();
    if (advice === undefined || this.#lock?.madePlaceholder || (await this.#journalFollowsNothing()))
      return emptyState();
    throw failure(
      'state-damaged',
      'Empty state file',
      `${this.#readFrom} has no contents, though a state was stored here before. A tool was probably killed while ` +
        `writing it, and going on would create everything again. ${advice} To start afresh, delete the empty file.`,
    );
  }

  async #journalFollowsNothing(): Promise<boolean> {
    const bytes = await this.#openJournal(readIfPresent(journalPathOf(this.#path)));
    return bytes !== undefined && recover(emptyState(), journalPathOf(this.#path), bytes).records.length > 0;
  }

  #usableBackup(): string | undefined {
    const backups = [this.#backupPath, `${this.#readFrom}.backup`].filter((path) => path !== false);
    return backups.find((path) => sizeOf(path) > 0) ?? versionFiles(this.#readFrom)[0];
  }

  #restoreAdvice(): string | undefined {
    const backup = this.#usableBackup();
    return (
      backup &&
      `The backup ${backup} holds an earlier state. List the versions with "clusterkit state history", and bring ` +
        'one back with "clusterkit state restore". For a deployment or a file of your own, give both -state=FILE.'
    );
  }

  readonly #lockFailure = (error: unknown): DiagnosticsError =>
    fileFailure(
      error,
      'state-lock-failed',
      'Error acquiring the state lock',
      `Locking needs ${this.#path} and its folder to be writable. To only read it, pass -lock=false.`,
    );

  readonly #readFailure = (error: unknown): DiagnosticsError =>
    fileFailure(
      error,
      'state-unreadable',
      'Failed to read state',
      `Check that ${this.#readFrom} is a file that you may read.`,
    );

  readonly #writeFailure = (error: unknown): DiagnosticsError =>
    fileFailure(
      error,
      'state-write-failed',
      'Failed to save state',
      `${this.#path} is whole, and its journal keeps what was recorded before this. Free some space or fix the ` +
        'permissions, then run the command again.',
    );
}
