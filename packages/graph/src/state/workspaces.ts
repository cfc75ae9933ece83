// Workspaces in the layout of OpenTofu's local backend.
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { compareStrings, didYouMean, failure } from '@clusterkit/hcl/internal';
import type { Environment } from '../provider/provider.ts';
import { readIfPresent } from './disk.ts';

export const DEFAULT_WORKSPACE: string = 'default';

const STATE_FILE = 'terraform.tfstate';
/** What a URL's path may hold unescaped. */
const NAME = /^[\w.~$&+=:@-]+$/;

export interface WorkspaceOptions {
  /** The root module's folder. The other paths may be relative to it. */
  readonly directory: string;
  /** Holds the name of the selected workspace. `.terraform` by default. */
  readonly dataDirectory?: string;
  /** For `TF_WORKSPACE`. */
  readonly env?: Environment;
  /** Holds a folder for each workspace but the default one. `terraform.tfstate.d` by default. */
  readonly workspaceDirectory?: string;
  /** The default workspace's state. `terraform.tfstate` by default. */
  readonly defaultStatePath?: string;
  /** The workspaces of a remote backend, in place of folders. Making and deleting their states is left to the caller. */
  readonly remoteNames?: readonly string[];
}

/** A refusal is a `DiagnosticsError`. */
export interface Workspaces {
  /** Whether `TF_WORKSPACE` picks the current workspace. */
  readonly overridden: boolean;
  current(): string;
  list(): string[];
  exists(name: string): boolean;
  /** Throws unless the workspace exists and may be removed. */
  checkRemovable(name: string): void;
  statePath(name: string): string;
  /** Also selects it. */
  create(name: string): void;
  /** False if it was selected already. */
  select(name: string): boolean;
  /** Deletes the workspace's folder, whatever its state holds. */
  remove(name: string): void;
}

function checked(name: string): string {
  if (NAME.test(name) && name !== '.' && name !== '..') return name;
  const detail = `${JSON.stringify(name)} is not allowed. A name has only letters, digits and the signs - _ . ~ $ & + = : @.`;
  throw failure('workspace-name', 'Invalid workspace name', detail);
}

export function localWorkspaces(options: WorkspaceOptions): Workspaces {
  const dataDirectory = resolve(options.directory, options.dataDirectory ?? '.terraform');
  const parent = resolve(options.directory, options.workspaceDirectory ?? `${STATE_FILE}.d`);
  const selectionPath = join(dataDirectory, 'environment');
  const override = options.env?.TF_WORKSPACE || undefined;
  const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

  const selected = (): string => readIfPresent(selectionPath)?.toString().trim() || DEFAULT_WORKSPACE;
  const current = (): string => checked(override ?? selected());
  const { remoteNames } = options;
  const isStored = (name: string): boolean => remoteNames?.includes(name) ?? isFolder(join(parent, name));
  const exists = (name: string): boolean => name === DEFAULT_WORKSPACE || isStored(checked(name));

  function list(): string[] {
    const names = remoteNames ?? (isFolder(parent) ? readdirSync(parent) : []);
    const others = names.filter((name) => name !== DEFAULT_WORKSPACE && isStored(name));
    return [DEFAULT_WORKSPACE, ...others.sort(compareStrings)];
  }

  function requireExisting(name: string): void {
    if (exists(name)) return;
    const remedy = didYouMean(name, list()).trim() || `Create it with "clusterkit workspace new ${name}".`;
    throw failure('workspace-missing', `Workspace "${name}" doesn't exist`, remedy);
  }

  function refuseOverride(): never {
    const detail = `The environment variable TF_WORKSPACE selects "${override}". Change or unset it, and try again.`;
    throw failure('workspace-overridden', 'The workspace is overridden', detail);
  }

  function remember(name: string): void {
    mkdirSync(dataDirectory, { recursive: true });
    writeFileSync(selectionPath, name);
  }

  function checkRemovable(name: string): void {
    requireExisting(name);
    if (name === current()) {
      throw failure('workspace-active', `Workspace "${name}" is your active workspace`, 'Select another one first.');
    }
    if (name === DEFAULT_WORKSPACE) {
      throw failure('workspace-default', 'The default workspace cannot be deleted', 'Destroy what it holds instead.');
    }
  }

  return {
    overridden: override !== undefined,
    current,
    list,
    exists,
    checkRemovable,
    statePath: (name) =>
      name === DEFAULT_WORKSPACE
        ? resolve(options.directory, options.defaultStatePath ?? STATE_FILE)
        : join(parent, checked(name), STATE_FILE),
    create(name) {
      if (override !== undefined && override !== name) refuseOverride();
      if (exists(name)) {
        const remedy = `Switch to it with "clusterkit workspace select ${name}".`;
        throw failure('workspace-exists', `Workspace "${name}" already exists`, remedy);
      }
      if (!remoteNames) mkdirSync(join(parent, name), { recursive: true });
      remember(name);
    },
    select(name) {
      if (override !== undefined) refuseOverride();
      requireExisting(name);
      if (name === selected()) return false;
      remember(name);
      return true;
    },
    remove(name) {
      checkRemovable(name);
      if (!remoteNames) rmSync(join(parent, name), { recursive: true });
    },
  };
}
