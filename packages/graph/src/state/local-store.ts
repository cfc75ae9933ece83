import { closeSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { failure, isDiagnosticsError, type Diagnostics, type DiagnosticsError } from '@clusterkit/hcl';
import {
  fileFailure,
  followLinks,
  inodeOf,
  readIfPresent,
  realDisk,
  removeLeftovers,
  replaceFile,
  sizeOf,
  swapIn,
  syncDirectoryOf,
  type Disk,
} from './disk.ts';
import { acquireLock, isHeld, type FileLock } from './file-lock.ts';
import { Journal } from './journal.ts';
import { describeLockInfo, lockInfoPath, readLockInfo } from './lock-info.ts';
import { interruptionWarning, recover, replay } from './recovery.ts';
import { decodeState, sameContent, serializeState, stateDigest } from './state-format.ts';
import { emptyState, type JournalRecord, type LockRequest, type State, type StateStore } from './state.ts';
import { stamped, successor } from './succession.ts';

export interface LocalStoreOptions {
  /** Where the state is copied before a run first changes it: by default its path with `.backup`; false for nowhere. */
  readonly backupPath?: string | false;
  /** Another file to start from, which is neither locked nor written. */
  readonly readFrom?: string;
  readonly disk?: Disk;
}

export interface LocalStore extends StateStore {
  /** Like `checkpoint`, but takes the lineage of `state` and counts on from its serial. */
  overwrite(state: State): Promise<State>;
  /** Clears what a dead process left of the lock with this ID. A living holder is never overridden. */
  forceUnlock(id: string): Promise<void>;
}

/** A state file on this machine, with its lock, journal and backup. Nothing is touched until a method is called. */
export function localStore(path: string, options: LocalStoreOptions = {}): LocalStore {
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
  backedUp: boolean;
  readonly journal: Journal;
}

/** Records that wait for the same sync. */
interface Batch {
  readonly records: JournalRecord[];
  readonly durable: Promise<void>;
}

class StateFile implements LocalStore {
  readonly #path: string;
  readonly #backupPath: string | false;
  readonly #disk: Disk;
  #readFrom: string;
  #lock: FileLock | undefined;
  #run: Run | undefined;
  #batch: Batch | undefined;
  /** All file work takes its turn here, so a checkpoint finds exactly the earlier records in the journal. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(path: string, { backupPath = `${path}.backup`, readFrom = path, disk = realDisk }: LocalStoreOptions) {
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
    await this.#inTurn(this.#lockFailure, () => {
      this.#endRun();
      this.#lock = lock;
    });
    return () =>
      this.#inTurn(this.#lockFailure, () => {
        if (this.#lock !== lock) return;
        this.#endRun();
        this.#lock = undefined;
        // An empty file beside a backup is evidence of a loss, and stays until a person has decided.
        lock.release(lock.madePlaceholder || this.#usableBackup() === undefined);
      });
  }

  load(diagnostics: Diagnostics): Promise<State> {
    return this.#inTurn(this.#readFailure, () => {
      if (this.#lock === undefined) this.#endRun();
      const { stored, journal } = this.#readConsistently();
      if (this.#lock?.excludesTofu === false) {
        diagnostics.warning(
          'state-lock-weak',
          'The state lock does not exclude OpenTofu or Terraform',
          'The optional package fs-native-extensions could not be loaded here, so only a lock file guards ' +
            `${this.#path}. Run no other tool on this state at the same time.`,
        );
      }
      if (journal === undefined) return stored;
      const { records, unapplied } = recover(stored, journalPathOf(this.#path), journal);
      if (unapplied !== undefined) diagnostics.add(unapplied.warning);
      const state = replay(stored, records);
      if (state.interrupted?.length) diagnostics.add(interruptionWarning(state.interrupted, this.#lock !== undefined));
      return state;
    });
  }

  // Not async: a whole batch shares one promise, which `#inTurn` has marked as handled.
  append(record: JournalRecord): Promise<void> {
    if (this.#batch === undefined) {
      const records: JournalRecord[] = [];
      const durable = this.#inTurn(this.#writeFailure, async () => {
        await new Promise((resolve) => setImmediate(resolve));
        if (this.#batch?.records === records) this.#batch = undefined;
        const { journal, stored } = this.#writableRun();
        await journal.write(stored, records);
      });
      this.#batch = { records, durable };
    }
    this.#batch.records.push(record);
    return this.#batch.durable;
  }

  checkpoint(state: State): Promise<State> {
    // The caller may go on changing its maps while this waits for its turn.
    const contents = stamped(state, state.lineage, state.serial);
    return this.#store((stored) => successor(stored, contents));
  }

  overwrite(state: State): Promise<State> {
    return this.#store((stored) => {
      const unchanged = stored.lineage !== '' && sameContent(stored, state);
      // OpenTofu saves a pushed state twice, and counts both.
      return stamped(state, state.lineage, unchanged ? state.serial : state.serial + 2);
    });
  }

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

  #inTurn<Result>(
    explain: (error: unknown) => DiagnosticsError,
    work: () => Result | Promise<Result>,
  ): Promise<Result> {
    this.#batch = undefined;
    const done = this.#queue.then(work).catch((error: unknown) => {
      throw explain(error);
    });
    this.#queue = done.catch(() => {});
    return done;
  }

  #store(choose: (stored: State) => State): Promise<State> {
    return this.#inTurn(this.#writeFailure, async () => {
      const run = this.#writableRun();
      const next = choose(run.stored);
      const text = next === run.stored && run.inPlace ? undefined : serializeState(next);
      await run.journal.announce(run.stored, stateDigest(next));
      if (text !== undefined) await this.#replaceState(run, next, text);
      await run.journal.restart(next);
      return next;
    });
  }

  async #replaceState(run: Run, next: State, text: string): Promise<void> {
    const target = followLinks(this.#path);
    const lock = this.#lock;
    if (!run.backedUp) {
      if (lock !== undefined) removeLeftovers(this.#disk, [target, journalPathOf(this.#path), `${this.#path}.backup`]);
      const previous = readIfPresent(target);
      if (this.#backupPath !== false && previous?.length) await replaceFile(this.#disk, this.#backupPath, previous);
      run.backedUp = true;
    }
    const descriptor = await swapIn(this.#disk, target, text, (opened) => lock?.extend(opened));
    run.stored = next;
    run.inPlace = true;
    run.journal.close();
    this.#readFrom = this.#path;
    try {
      await syncDirectoryOf(this.#disk, target);
    } finally {
      if (lock === undefined) closeSync(descriptor);
      else lock.adopt(descriptor);
    }
  }

  #writableRun(): Run {
    if (this.#lock === undefined) mkdirSync(dirname(this.#path), { recursive: true });
    return this.#run ?? this.#beginRun(readIfPresent(this.#readFrom));
  }

  #beginRun(bytes: Buffer | undefined): Run {
    if (this.#readFrom !== this.#path && sizeOf(journalPathOf(this.#readFrom)) > 0) {
      throw failure(
        'journal-pending',
        'The state has an unfinished journal',
        `A copy of ${this.#readFrom} would lack what an interrupted run did. First run "clusterkit apply ` +
          '-refresh-only" on that state, without -state-out.',
      );
    }
    this.#run = {
      stored: this.#decode(bytes),
      inPlace: this.#readFrom === this.#path,
      backedUp: false,
      journal: new Journal(this.#disk, journalPathOf(this.#path)),
    };
    return this.#run;
  }

  #endRun(): void {
    this.#run?.journal.close();
    this.#run = undefined;
  }

  /** Without the lock, another run's checkpoint may fall between the two reads. */
  #readConsistently(): { stored: State; journal: Buffer | undefined } {
    if (this.#run !== undefined) return { stored: this.#run.stored, journal: readIfPresent(journalPathOf(this.#path)) };
    for (;;) {
      const inode = inodeOf(this.#readFrom);
      const bytes = readIfPresent(this.#readFrom);
      const journal = readIfPresent(journalPathOf(this.#path));
      if (inodeOf(this.#readFrom) === inode) return { stored: this.#beginRun(bytes).stored, journal };
    }
  }

  #decode(bytes: Buffer | undefined): State {
    if (bytes === undefined) return emptyState();
    if (bytes.length === 0) return this.#emptyFileState();
    try {
      return decodeState(this.#readFrom, bytes);
    } catch (error) {
      const [damage] = isDiagnosticsError(error) ? error.diagnostics : [];
      if (damage?.code !== 'state-damaged') throw error;
      const remedy = this.#restoreAdvice() ?? 'Repair it or restore it from a copy; there is no backup beside it.';
      throw failure(damage.code, damage.summary, `${damage.detail} ${remedy}`);
    }
  }

  /** Every tool makes an empty file to lock when there is no state, but a killed Terraform also leaves one. */
  #emptyFileState(): State {
    const advice = this.#restoreAdvice();
    if (advice === undefined || this.#lock?.madePlaceholder || this.#journalFollowsNothing()) return emptyState();
    throw failure(
      'state-damaged',
      'Empty state file',
      `${this.#readFrom} has no contents, though a state was stored here before. A tool was probably killed while ` +
        `writing it, and going on would create everything again. ${advice} To start afresh, delete the empty file.`,
    );
  }

  #journalFollowsNothing(): boolean {
    const bytes = readIfPresent(journalPathOf(this.#path));
    return bytes !== undefined && recover(emptyState(), journalPathOf(this.#path), bytes).records.length > 0;
  }

  #usableBackup(): string | undefined {
    return [this.#backupPath, `${this.#readFrom}.backup`].find((path): path is string => !!path && sizeOf(path) > 0);
  }

  #restoreAdvice(): string | undefined {
    const backup = this.#usableBackup();
    return (
      backup && `The backup ${backup} holds the state from before the last run that changed it: copy it over the file.`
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
