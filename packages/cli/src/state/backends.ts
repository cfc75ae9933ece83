// Which backend a folder uses, by its block and what `init` recorded. Loaded only when there is more to it than a local file.
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { DEFAULT_WORKSPACE } from '@clusterkit/graph/internal';
import type { Cipher, Declared } from '@clusterkit/graph/internal';
import {
  backendSchema,
  blockArguments,
  blockHash,
  conform,
  entriesOf,
  localBackendOf,
  openBackend,
  readRecord,
  remoteStore,
  requireWorkspaces,
  withOverrides,
} from '@clusterkit/graph/internal/backends';
import type { BackendRecord } from '@clusterkit/graph/internal/backends';
import { failure, identical, isDiagnosticsError } from '@clusterkit/hcl';
import type { Invocation } from '../command.ts';
import { dataDirectoryOf } from '../project.ts';
import { backends, localHome, recordPathOf, type StateHome } from './home.ts';

/** What the block says, with these values of `-backend-config` laid over it. Undefined without a block. */
export async function configuredBackend(
  { context }: Invocation,
  declared: Declared,
  overrides: readonly string[] = [],
): Promise<BackendRecord | undefined> {
  const block = declared.backend;
  if (!block) return undefined;
  const [type = ''] = block.labels;
  const schema = await backendSchema(backends, type, block.headerRange);
  const written = await blockArguments(block, schema, declared);
  return { type, hash: blockHash(type, written), config: withOverrides(written, overrides, schema, context.directory) };
}

export async function hasSameArguments(recorded: BackendRecord, wanted: BackendRecord): Promise<boolean> {
  if (recorded.type !== wanted.type) return false;
  try {
    return identical(conform(await backendSchema(backends, wanted.type), entriesOf(recorded.config)), wanted.config);
  } catch (error) {
    if (isDiagnosticsError(error)) return false;
    throw error;
  }
}

export const CHANGE_REMEDY: string =
  'Run "clusterkit init -migrate-state" to take the state along, or "clusterkit init -reconfigure" to leave it where it is.';

/** A changed block must pass through `init`, or a run would start from an empty state and make everything again. */
export async function initializedBackend(
  invocation: Invocation,
  declared: Declared,
): Promise<BackendRecord | undefined> {
  const recorded = readRecord(recordPathOf(invocation));
  const wanted = await configuredBackend(invocation, declared);
  if (!recorded && (!wanted || wanted.type === 'local')) return wanted;
  if (recorded && wanted) {
    if (recorded.type === wanted.type && recorded.hash === wanted.hash) return recorded;
    if (await hasSameArguments(recorded, wanted)) return wanted;
  }
  const detail = recorded
    ? `This folder was initialized with the "${recorded.type}" backend, and the block has ${wanted ? 'changed' : 'gone'} since. ${CHANGE_REMEDY}`
    : 'Run "clusterkit init", which also offers to move a local state there.';
  throw failure('backend-uninitialized', 'Backend initialization required', detail, declared.backend?.headerRange);
}

export async function homeAt(
  invocation: Invocation,
  backend: BackendRecord | undefined,
  cipher: Cipher,
): Promise<StateHome> {
  if (!backend || backend.type === 'local')
    return localHome(invocation, backend && localBackendOf(backend.config), cipher);
  const { context } = invocation;
  const client = await openBackend(backends, backend.type, backend.config, context);
  const pathOf = (workspace: string): string =>
    join(
      dataDirectoryOf(invocation),
      'backends',
      hash('sha256', client.place(workspace)).slice(0, 16),
      'terraform.tfstate',
    );
  return {
    client,
    pathOf,
    storeOf(workspace, backupPath) {
      if (workspace !== DEFAULT_WORKSPACE) requireWorkspaces(client);
      return remoteStore(client, {
        workspace,
        path: pathOf(workspace),
        rescueDirectory: context.directory,
        backupPath,
        cipher,
      });
    },
  };
}
