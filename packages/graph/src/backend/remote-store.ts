import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { failure, type Diagnostics, type DiagnosticsError } from '@clusterkit/hcl';
import { noCipher, type Cipher } from '../encryption/cipher.ts';
import { messageOf } from '../failures.ts';
import { quoteShell } from '../provider/shell.ts';
import { fileFailure, readIfPresent, realDisk, replaceFile } from '../state/disk.ts';
import { backUp, forgetVersions } from '../state/history.ts';
import { Journal, openJournal } from '../state/journal.ts';
import { withJournal } from '../state/recovery.ts';
import { unsealState, sealState } from '../state/sealed-state.ts';
import { stateDigest } from '../state/state-format.ts';
import { emptyState, type EditableStore, type JournalRecord, type LockRequest, type State } from '../state/state.ts';
import { pushed, stamped, successor } from '../state/succession.ts';
import { Turns } from '../state/turns.ts';
import type { BackendClient, StoredDocument } from './client.ts';
import { commandIn, forceUnlock, RemoteLock } from './remote-lock.ts';
import { asking } from './settings.ts';

/** How long a look at the lock vouches for the changes that are started after it. */
const LOCK_TRUST_MS = 1000;

export interface RemoteStoreOptions {
  /** `default` by default. */
  readonly workspace?: string;
  /** Stands for the state on this machine. The journal is beside it; the file itself is never written. */
  readonly path: string;
  /** Where a state is kept that the backend did not take. By default the folder of `path`. */
  readonly rescueDirectory?: string;
  /** Where the state is copied before a run first changes it: by default `path` with `.backup`; false for nowhere. */
  readonly backupPath?: string | false;
  readonly cipher?: Cipher;
}

/** One workspace of a remote backend, with a journal on this machine for the time between checkpoints. */
export function remoteStore(client: BackendClient, options: RemoteStoreOptions): EditableStore {
  const { workspace = 'default', rescueDirectory = dirname(options.path) } = options;
  return new RemoteState(client, { ...options, workspace, rescueDirectory });
}

type Settings = RemoteStoreOptions & { readonly workspace: string; readonly rescueDirectory: string };

interface Run {
  stored: State;
  version: string | undefined;
  /** Read with a fallback method, and so to be written again. */
  outdated: boolean;
  backedUp: boolean;
  readonly journal: Journal;
  /** Why nothing more may be started. */
  fault?: DiagnosticsError;
  rescuePath?: string;
}

class RemoteState implements EditableStore {
  readonly #client: BackendClient;
  readonly #options: Settings;
  readonly #cipher: Cipher;
  readonly #place: string;
  readonly #journalPath: string;
  readonly #turns = new Turns();
  #lock: RemoteLock | undefined;
  #lockSeenAt = 0;
  #run: Run | undefined;

  constructor(client: BackendClient, options: Settings) {
    this.#client = client;
    this.#options = options;
    this.#cipher = options.cipher ?? noCipher;
    this.#place = client.place(options.workspace);
    this.#journalPath = `${options.path}.journal`;
  }

  async lock(request: LockRequest): Promise<() => Promise<void>> {
    const { locks } = this.#client;
    const lock = locks && (await RemoteLock.acquire(locks, this.#options.workspace, this.#place, request));
    await this.#turns.take(this.#fileFailure, () => {
      this.#endRun();
      this.#lock = lock;
      this.#lockSeenAt = Date.now();
    });
    return () =>
      this.#turns.take(this.#fileFailure, async () => {
        const told = this.#run?.fault !== undefined;
        this.#endRun();
        if (this.#lock !== lock) return;
        this.#lock = undefined;
        await lock?.release().catch((error: unknown) => {
          if (!told) throw error;
        });
      });
  }

  load(diagnostics: Diagnostics): Promise<State> {
    return this.#turns.take(this.#fileFailure, async () => {
      if (this.#lock === undefined) this.#endRun();
      const { stored } = await this.#currentRun();
      const journal = await openJournal(this.#cipher, this.#journalPath, readIfPresent(this.#journalPath));
      return withJournal(stored, this.#journalPath, journal, this.#lock !== undefined, diagnostics);
    });
  }

  append(record: JournalRecord): Promise<void> {
    return this.#turns.batch(record, this.#fileFailure, async (records) => {
      const run = await this.#writableRun();
      // Also for a result, as a provisioner waits for that and has no intent of its own.
      if (Date.now() - this.#lockSeenAt > LOCK_TRUST_MS) await this.#attempt(run, () => this.#checkLock(run));
      await run.journal.write(run.stored, run.fault ? records.filter(({ kind }) => kind === 'result') : records);
      if (run.fault) throw run.fault;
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

  forceUnlock(id: string): Promise<void> {
    return forceUnlock(this.#client, this.#options.workspace, id);
  }

  #store(choose: (run: Run) => State): Promise<State> {
    return this.#turns.take(this.#fileFailure, async () => {
      const run = await this.#writableRun();
      const next = choose(run);
      await run.journal.announce(run.stored, stateDigest(next));
      if (next !== run.stored || run.fault) await this.#replaceState(run, next);
      await run.journal.restart(next);
      return next;
    });
  }

  async #replaceState(run: Run, next: State): Promise<void> {
    const { path, backupPath = `${path}.backup` } = this.#options;
    const seal = await this.#cipher.sealer();
    const { stored: previous, outdated } = run;
    const bytes = Buffer.from(sealState(seal, next));
    await this.#attempt(run, async () => {
      await this.#checkLock(run);
      run.version = await this.#put(run, bytes);
      run.stored = next;
      run.outdated = false;
    });
    // Also after a late success: the error that was shown names this file, so it must not fall behind.
    if (run.fault) await replaceFile(realDisk, this.#rescuePath(run), bytes);
    if (run.fault && run.stored !== next) throw run.fault;
    // After the write, so that a full disk does not keep the state from the backend.
    if (outdated) forgetVersions(realDisk, path);
    if (!run.backedUp && backupPath !== false && previous.lineage !== '')
      await backUp(realDisk, path, backupPath, sealState(seal, previous));
    run.backedUp = true;
  }

  async #put(run: Run, bytes: Buffer): Promise<string> {
    const { workspace } = this.#options;
    const outcome = await this.#client.put(workspace, bytes, { version: run.version, lockId: this.#lock?.id });
    if (typeof outcome === 'object') return outcome.version;
    if (outcome === 'lock-lost') throw this.#lockLost(run);
    // A write that was sent twice finds its own bytes.
    const found = await this.#client.get(workspace);
    if (found && bytes.equals(found.bytes)) return found.version;
    const cause = `Someone else wrote ${this.#place} during this run, so it was not overwritten.`;
    throw this.#fault(run, 'state-changed', 'The state was changed by another run', cause);
  }

  async #checkLock(run: Run): Promise<void> {
    if (this.#lock && !(await this.#lock.isHeld())) throw this.#lockLost(run);
    this.#lockSeenAt = Date.now();
  }

  /** The first failure stands for all that follow from it. */
  async #attempt(run: Run, call: () => Promise<void>): Promise<void> {
    try {
      await call();
    } catch (error) {
      const unlock = this.#lock ? `\n\nThe lock may remain: ${this.#lock.unlockCommand}` : '';
      this.#fault(run, 'state-write-failed', 'Failed to save state', messageOf(error) + unlock);
    }
  }

  #lockLost(run: Run): DiagnosticsError {
    this.#lock?.giveUp();
    const cause = `The lock on ${this.#place} was released or taken by someone else during this run.`;
    return this.#fault(run, 'state-lock-lost', 'The state lock was lost', cause);
  }

  #fault(run: Run, code: string, summary: string, cause: string): DiagnosticsError {
    const { workspace } = this.#options;
    const push = commandIn(workspace, `state push ${quoteShell(this.#rescuePath(run))}`);
    const advice =
      'No further resource was started, and what this run did is kept on this machine. Compare it with ' +
      `"${commandIn(workspace, 'state pull')}" if others have applied since, and store it with:\n\n  ${push}`;
    return (run.fault ??= failure(code, summary, `${cause}\n\n${advice}`));
  }

  /** Never the file of an earlier run, which may not have been pushed yet. */
  #rescuePath(run: Run): string {
    for (let count = 0; run.rescuePath === undefined; count++) {
      const path = join(this.#options.rescueDirectory, count === 0 ? 'errored.tfstate' : `errored.${count}.tfstate`);
      if (!existsSync(path)) run.rescuePath = path;
    }
    return run.rescuePath;
  }

  #writableRun(): Promise<Run> {
    mkdirSync(dirname(this.#options.path), { recursive: true, mode: 0o700 });
    return this.#currentRun();
  }

  async #currentRun(): Promise<Run> {
    if (this.#run) return this.#run;
    const document = await asking('Failed to read state', () => this.#client.get(this.#options.workspace));
    const { state: stored, outdated } = await this.#decode(document);
    const journal = new Journal(realDisk, this.#journalPath, this.#cipher);
    return (this.#run = { stored, outdated, version: document?.version, backedUp: false, journal });
  }

  async #decode(document: StoredDocument | undefined): Promise<{ state: State; outdated: boolean }> {
    if (!document?.bytes.length) return { state: emptyState(), outdated: false };
    return unsealState(this.#cipher, this.#place, document.bytes);
  }

  #endRun(): void {
    this.#run?.journal.close();
    this.#run = undefined;
  }

  readonly #fileFailure = (error: unknown): DiagnosticsError =>
    fileFailure(
      error,
      'state-write-failed',
      'Failed to keep state on this machine',
      'Free some space or fix the permissions, then run the command again.',
    );
}
