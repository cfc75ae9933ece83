// Where a folder keeps its states, and how they are encrypted.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { localStore, noCipher } from '@clusterkit/graph/internal';
import type {
  BackendClient,
  BackendTable,
  Cipher,
  Declared,
  EditableStore,
  Encryption,
  KeyProviderTable,
  LocalBackend,
  ProviderTable,
  Settings,
  Workspaces,
} from '@clusterkit/graph/internal';
import { coreBackends } from '@clusterkit/providers-core/internal/backends';
import { googleBackends, googleKeyProviders } from '@clusterkit/providers-gcp/internal/backends';
import { failure } from '@clusterkit/hcl';
import type { Invocation } from '../command.ts';
import { usageError } from '../flags.ts';
import { dataDirectoryOf, loadProjectSettings, openWorkspaces } from '../project.ts';

export const backends: BackendTable = new Map([...googleBackends, ...coreBackends]);

export interface StateHome {
  /** Set for a remote backend. */
  readonly client?: BackendClient;
  readonly local?: LocalBackend;
  /** The state's file, or the name beside which a remote state has its journal, backups and host keys. */
  pathOf(workspace: string): string;
  storeOf(workspace: string, backupPath?: string | false): EditableStore;
}

export function knownHostsFile(statePath: string): string {
  return `${statePath}.known_hosts`;
}

export function recordPathOf(invocation: Invocation): string {
  return join(dataDirectoryOf(invocation), 'terraform.tfstate');
}

/** Another language's files go by the `terraform` block of their folder. */
async function declaredOf(invocation: Invocation, settings: Settings): Promise<Declared | undefined> {
  return settings.declared ?? (await loadProjectSettings(invocation)).declared;
}

function refuseKms(): never {
  throw usageError(
    'Cannot combine -emulate and gcp_kms',
    'The emulator has no Cloud KMS. Give a pbkdf2 method in TF_ENCRYPTION.',
  );
}

export async function encryptionOf(invocation: Invocation, settings: Settings): Promise<Encryption> {
  const { context, emulation, ui } = invocation;
  const { directory, env } = context;
  const declared = await declaredOf(invocation, settings);
  if (!declared?.encryption.length && !env.TF_ENCRYPTION)
    return { state: noCipher, plan: noCipher, remoteState: () => noCipher };
  const { loadEncryption } = await import('@clusterkit/graph/internal/backends');
  const keyProviders: KeyProviderTable = emulation ? new Map([['gcp_kms', refuseKms]]) : googleKeyProviders;
  return loadEncryption({ directory, env, declared, keyProviders, onWarning: (warning) => ui.report(warning) });
}

export function localHome(invocation: Invocation, local: LocalBackend | undefined, cipher: Cipher): StateHome {
  const pathOf = (workspace: string): string => openWorkspaces(invocation, { backend: local }).statePath(workspace);
  return { local, pathOf, storeOf: (workspace, backupPath) => localStore(pathOf(workspace), { backupPath, cipher }) };
}

/** A local block needs no `init`, unless it turns away from a state that is here: a run would make everything again. */
function refuseLeftBehind(invocation: Invocation, { backend, declared }: Settings): void {
  if (!backend || invocation.emulation || invocation.flags.all('state').length > 0) return;
  const usual = openWorkspaces(invocation);
  const workspace = usual.current();
  const [old, named] = [usual.statePath(workspace), openWorkspaces(invocation, { backend }).statePath(workspace)];
  const holdsState = (path: string): boolean => (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > 0;
  if (holdsState(named) || !holdsState(old)) return;
  const detail = `The state is still in ${old}. Run "clusterkit init", which offers to move it to ${named}.`;
  throw failure('backend-uninitialized', 'Backend initialization required', detail, declared?.backend?.headerRange);
}

/** Under `-emulate` no remote backend is ever opened. */
export async function openHome(invocation: Invocation, settings: Settings, cipher: Cipher): Promise<StateHome> {
  const declared = await declaredOf(invocation, settings);
  const isPlain = (declared?.backend?.labels[0] ?? 'local') === 'local' && !existsSync(recordPathOf(invocation));
  if (isPlain && settings.declared) refuseLeftBehind(invocation, settings);
  if (!declared || isPlain || invocation.emulation) return localHome(invocation, settings.backend, cipher);
  const { homeAt, initializedBackend } = await import('./backends.ts');
  const home = await homeAt(invocation, await initializedBackend(invocation, declared), cipher);
  return home.client || settings.declared ? home : localHome(invocation, settings.backend, cipher);
}

/** Asks a remote backend which workspaces it has. */
export async function workspacesIn(invocation: Invocation, { client, local }: StateHome): Promise<Workspaces> {
  if (!client) return openWorkspaces(invocation, { backend: local });
  const { asking } = await import('@clusterkit/graph/internal/backends');
  const names = await asking('Failed to list workspaces', async () => client.workspaces?.list());
  return openWorkspaces(invocation, undefined, names ?? []);
}

/** Lets `terraform_remote_state` read every backend, and decrypt what it finds. */
export function withOtherStates(invocation: Invocation, table: ProviderTable, settings: Settings = {}): ProviderTable {
  let encryption: Promise<Encryption> | undefined;
  const otherStates = {
    backends,
    cipherFor: async (address: string) =>
      (await (encryption ??= encryptionOf(invocation, settings))).remoteState(address),
  };
  return {
    get(source, demand) {
      const factory = table.get(source, demand);
      return factory && source === 'terraform.io/builtin/terraform'
        ? (context) => factory({ ...context, otherStates })
        : factory;
    },
    remedy: (source) => table.remedy?.(source),
  };
}
