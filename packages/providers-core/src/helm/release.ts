import { ArgumentError, defineResource } from '@clusterkit/graph/provider';
import type { Change, Defined, Draft, Operation, Results } from '@clusterkit/graph/provider';
import { parseJson, stringifyJson, type JsonObject } from '@clusterkit/hcl/internal';
import { milliseconds } from '../timeouts.ts';
import { checkSource, folderVersion, localChart } from './chart.ts';
import { deploy, secretsOf, uninstall } from './commands.ts';
import { examineHelm } from './program.ts';
import { findRelease, type ReleaseRecord } from './record.ts';
import { only, releaseFields } from './schema.ts';
import type { Metadata, ReleaseAttributes, ReleaseFields, ReleaseInputs } from './schema.ts';
import type { Helm } from './session.ts';
import { CLOAK, cloakedValues, settingsOf, withoutValues } from './values.ts';

/** `metadata.values` of a release whose secrets cannot be told from its other values. */
const WITHHELD = JSON.stringify(CLOAK);

const LAST_LOOK_MS = 10_000;

const exists = (record: ReleaseRecord | undefined): record is ReleaseRecord =>
  record !== undefined && record.status !== 'uninstalled';

async function metadataOf(
  record: ReleaseRecord,
  release: ReleaseInputs | ReleaseAttributes,
  withheld: boolean,
): Promise<Metadata> {
  if (withheld) return { ...record.metadata, values: WITHHELD, notes: '' };
  const values = await cloakedValues(record.values, release.set_sensitive);
  return { ...record.metadata, values, notes: withoutValues(record.metadata.notes, secretsOf(release)) };
}

/** What a revision that was made elsewhere has changed, as the arguments that would have made it. */
function drift(current: ReleaseAttributes, before: Metadata, now: Metadata): Partial<ReleaseAttributes> {
  const visible = now.values !== WITHHELD;
  const normal = (values: string): string => stringifyJson(parseJson(values || '{}') ?? {});
  const surelySame = visible && !current.set_sensitive?.length && normal(now.values) === normal(before.values);
  return {
    ...(now.chart !== before.chart && { chart: now.chart }),
    ...(now.version !== before.version && { version: now.version }),
    ...(!surelySame && {
      values: [`# Revision ${now.revision} was made elsewhere.${visible ? `\n${now.values}` : ''}`],
    }),
  };
}

async function planRelease(draft: Draft<ReleaseFields>, { directory }: Operation<Helm>): Promise<void> {
  const { prior, inputs } = draft;
  if (inputs) await settingsOf(inputs);
  draft.fill({ status: 'deployed', manifest: null, resources: null });
  if (!prior) return;
  const folder = inputs && (await localChart(inputs, directory));
  const onDisk = folder && (await folderVersion(folder));
  const outdated = Boolean(onDisk) && onDisk !== only(prior.metadata)?.version;
  if (outdated || draft.changed('status')) draft.forget(['metadata']);
  // A chart on disk may still be rewritten by this apply. One from a repository stays at its version until asked.
  const mayMove = folder || !inputs || draft.changed('chart') || draft.changed('repository') || draft.changed('devel');
  if (draft.get('metadata').kind === 'unknown' && mayMove) draft.forget(['version']);
}

/** Helm takes a folder as it is, whatever version is asked for. */
async function checkFolderVersion(inputs: ReleaseInputs, directory: string): Promise<void> {
  const folder = await localChart(inputs, directory);
  const found = folder && (await folderVersion(folder));
  const wanted = /^v?(\d+\.\d+\.\d+\S*)$/.exec(inputs.version ?? '')?.[1];
  if (!found || !wanted || found.replace(/^v/, '') === wanted) return;
  throw new ArgumentError(
    'version',
    'Wrong chart version',
    `The chart in ${folder} has version ${found}. Change or remove version.`,
  );
}

/** Runs `work` within the operation's entry in `timeouts`. */
async function within<Result>(
  { timeouts }: Pick<ReleaseInputs, 'timeouts'>,
  verb: 'create' | 'read' | 'update' | 'delete',
  { signal }: Operation<Helm>,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const limit = timeouts?.[verb];
  if (!limit) return work(signal);
  const deadline = AbortSignal.timeout(milliseconds(limit));
  return work(AbortSignal.any([signal, deadline])).catch((error: unknown) => {
    throw deadline.aborted ? new Error(`The release took longer than timeouts.${verb}, which is ${limit}.`) : error;
  });
}

/** Versions 2 and 3 of the provider store single objects and empty lists differently. */
function upgradeTo3(attributes: JsonObject): JsonObject {
  const upgraded = { ...attributes };
  for (const [name, value] of Object.entries(attributes)) {
    if (!Array.isArray(value)) continue;
    if (name === 'metadata' || name === 'postrender') upgraded[name] = value[0] ?? null;
    else if (value.length === 0) upgraded[name] = null;
  }
  return upgraded;
}

export function helmRelease(major: number, defaultNamespace: string): Defined<'managed', Helm> {
  const wrap = (metadata: Metadata): ReleaseAttributes['metadata'] => (major === 2 ? [metadata] : metadata);

  async function results(
    record: ReleaseRecord,
    inputs: ReleaseInputs | ReleaseAttributes,
    withheld: boolean,
  ): Promise<Results<ReleaseFields>> {
    const metadata = wrap(await metadataOf(record, inputs, withheld));
    return {
      id: inputs.name,
      status: record.status,
      version: record.metadata.version,
      metadata,
      manifest: null,
      resources: null,
    };
  }

  async function deployed(inputs: ReleaseInputs, change: Change<Helm>): Promise<Results<ReleaseFields> | undefined> {
    // It has a signal of its own, since after an interrupt the release must still get into the state.
    const record = await findRelease(change.client, inputs, AbortSignal.timeout(LAST_LOOK_MS));
    const withheld =
      Boolean(inputs.set_wo?.length) || ['values', 'set', 'set_list'].some((name) => change.isSensitive(name));
    return exists(record) ? results(record, inputs, withheld) : undefined;
  }

  async function confirmed(inputs: ReleaseInputs, change: Change<Helm>): Promise<Results<ReleaseFields>> {
    const found = await deployed(inputs, change);
    if (found) return found;
    throw new Error(`Helm reported success, but the cluster has no release ${inputs.namespace}/${inputs.name}.`);
  }

  return defineResource<ReleaseFields, Helm>({
    version: major - 1,
    schema: releaseFields(major, defaultNamespace),
    validate: checkSource,
    redoneIfUnread: ['metadata'],
    plan: planRelease,
    examine: async (_inputs, _prior, { directory, env, signal }) => [await examineHelm({ directory, env }, signal)],
    upgrade: (attributes, version) => (major === 3 && version < 2 ? upgradeTo3(attributes) : attributes),

    async create(inputs, change) {
      const id = `${inputs.namespace}/${inputs.name}`;
      await checkFolderVersion(inputs, change.directory);
      const before = await findRelease(change.client, inputs, change.signal);
      if (exists(before) && !inputs.upgrade_install && !(inputs.replace && before.status === 'failed')) {
        const detail = `The cluster already has the release ${id}. Import it with that ID, or set upgrade_install = true.`;
        throw new ArgumentError('name', 'Release already exists', detail);
      }
      // A release that was there before must not be tainted, and so uninstalled, for an upgrade that failed.
      if (!exists(before)) await change.journal(id);
      try {
        const verb = inputs.upgrade_install ? 'upgrade' : 'install';
        await within(inputs, 'create', change, (signal) =>
          deploy(verb, { ...inputs, replace: before !== undefined }, change, signal),
        );
      } catch (error) {
        const left = exists(before) ? undefined : await deployed(inputs, change).catch(() => undefined);
        if (!left) throw error;
        change.report({
          severity: 'error',
          summary: 'The release was made, but is not ready',
          detail: (error as Error).message,
        });
        return left;
      }
      return confirmed(inputs, change);
    },

    async read(current, operation) {
      const record = await within(current, 'read', operation, (signal) =>
        findRelease(operation.client, current, signal),
      );
      if (!exists(record)) return null;
      const before = only(current.metadata);
      const same =
        before?.revision === record.metadata.revision && before.last_deployed === record.metadata.last_deployed;
      if (same) return { status: record.status };
      const now = await metadataOf(
        record,
        current,
        !before || before.values === WITHHELD || Boolean(current.set_wo_revision),
      );
      const found = { id: current.name, status: record.status, metadata: wrap(now) };
      if (before) return { ...found, ...drift(current, before, now) };
      const hasValues = stringifyJson(record.values) !== '{}';
      const values = hasValues ? ['# The values of the imported release, which these arguments replace.'] : null;
      return { ...found, chart: now.chart, version: now.version, values };
    },

    async update(inputs, prior, change) {
      await checkFolderVersion(inputs, change.directory);
      const sameChart = (['chart', 'repository', 'devel'] as const).every((name) => inputs[name] === prior[name]);
      const version = inputs.version ?? (sameChart ? prior.version : null);
      await within(inputs, 'update', change, (signal) => deploy('upgrade', { ...inputs, version }, change, signal));
      return confirmed(inputs, change);
    },

    async delete(current, operation) {
      if (!exists(await findRelease(operation.client, current, operation.signal))) return;
      await within(current, 'delete', operation, (signal) => uninstall(current, operation, signal));
    },

    async recover(planned, note, { client, signal }) {
      const record = note === undefined ? undefined : await findRelease(client, planned, signal);
      return exists(record) ? results(record, planned, true) : null;
    },

    import(id) {
      const [, namespace = 'default', name] = /^(?:([a-z\d-]+)\/)?([a-z\d.-]+)$/.exec(id) ?? [];
      if (!name) throw new Error('The ID of a helm_release is NAMESPACE/NAME.');
      return { name, namespace };
    },
  });
}
