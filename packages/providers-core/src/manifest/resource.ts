import { ArgumentError, blocks, computed, defineResource, optional, required, shape } from '@clusterkit/graph/provider';
import type { Attributes, Draft, Inputs, Operation } from '@clusterkit/graph/provider';
import { fromNative, isMapping, type Value } from '@clusterkit/hcl';
import type { Cluster } from '../kubernetes/cluster.ts';
import { isKubernetesError } from '../kubernetes/error.ts';
import { milliseconds, timeoutField } from '../timeouts.ts';
import { poll } from '../waiting.ts';
import { fieldAt, jsonText, parseFieldPath, settledPart, textAt } from './document.ts';
import { observedManifest } from './drift.ts';
import { matches, rollingKinds, unmet, type Wait } from './readiness.ts';
import { identityOf, importId, RemoteObject, type Applying, type Identity } from './remote-object.ts';

const DEFAULT_TIMEOUT = '10m';
/** How long a CRD that was just applied gets to take effect. A misspelt kind should not cost the whole timeout. */
const KIND_WAIT_MS = 30_000;

const PATH_RULE = 'must name a field, as in spec.ports[0].name or metadata.labels["a/b"]';
const fieldPath = shape.checked(shape.string, (text) => (parseFieldPath(text) ? undefined : PATH_RULE));
const patterns = shape.checked(shape.map(shape.string), (fields) =>
  [...fields.keys()].every(parseFieldPath) ? undefined : `has a key that ${PATH_RULE}`,
);
const once = { maxItems: 1 };

const schema = {
  manifest: required(shape.any),
  object: computed(shape.any, { recompute: true, copyOf: 'manifest' }),
  computed_fields: optional(shape.list(fieldPath)),
  field_manager: blocks({ name: optional(shape.string), force_conflicts: optional(shape.bool) }, once),
  timeouts: blocks({ create: timeoutField, update: timeoutField, delete: timeoutField }, once),
  wait: blocks(
    {
      rollout: optional(shape.bool),
      fields: optional(patterns),
      condition: blocks({ type: required(shape.string), status: required(shape.string) }),
    },
    once,
  ),
  wait_for: optional(shape.object({ fields: shape.nullable(patterns) }), { deprecated: 'Use a wait block.' }),
};

type Arguments = Inputs<typeof schema>;
type Stored = Attributes<typeof schema>;

const waitOf = ({ wait, wait_for }: Arguments): Wait | undefined => wait[0] ?? wait_for ?? undefined;

const timeoutOf = ({ timeouts }: Arguments, verb: 'create' | 'update' | 'delete'): string =>
  timeouts[0]?.[verb] ?? DEFAULT_TIMEOUT;

/** The real provider's name for itself is the default, so that either can take over from the other. */
function applyingOf({ field_manager: [manager] }: Arguments): Applying {
  return { fieldManager: manager?.name || 'Terraform', force: manager?.force_conflicts ?? false };
}

/** An imported object has no manifest until its first apply. */
const storedIdentity = ({ manifest, object }: Stored): Identity =>
  identityOf(fieldAt(manifest, 'kind') ? manifest : object);

function validate(inputs: Arguments): void {
  const { manifest } = inputs;
  const invalid = (detail: string): Error => new ArgumentError('manifest', 'Invalid manifest', detail);
  if (!isMapping(manifest)) throw invalid('It must be an object. For YAML text, use yamldecode().');
  const missing = ['apiVersion', 'kind', 'metadata.name'].find((path) => !textAt(manifest, ...path.split('.')));
  if (missing) throw invalid(`It has no ${missing}.`);
  if (!/^([a-z\d][a-z\d.-]*\/)?[a-z\d]+$/.test(textAt(manifest, 'apiVersion')!))
    throw invalid('Its apiVersion must be like v1 or apps/v1.');
  if (fieldAt(manifest, 'status')) throw invalid('The cluster decides the status of an object. Remove it.');
  if (inputs.wait.length > 0 && inputs.wait_for)
    throw new ArgumentError('wait_for', 'Conflicting arguments', 'Use only the wait block.');
  if (waitOf(inputs)?.rollout && !rollingKinds.includes(textAt(manifest, 'kind')!)) {
    throw new ArgumentError('wait', 'Invalid wait', `Only these kinds have a rollout: ${rollingKinds.join(', ')}.`);
  }
}

/** Another version of the same group is the same object. Where a whole part is unknown, no change is assumed. */
function isAnotherObject(before: Identity, manifest: Value): boolean {
  const group = (apiVersion: string | undefined): string | undefined => apiVersion?.replace(/[^/]*$/, '');
  const differs = (
    holder: Value | undefined,
    key: string,
    old: string | undefined,
    part = (text?: string): string | undefined => text,
  ): boolean =>
    holder !== undefined &&
    isMapping(holder) &&
    (holder.entries.get(key)?.kind === 'unknown' || part(textAt(holder, key) || undefined) !== part(old));
  const metadata = fieldAt(manifest, 'metadata');
  return (
    differs(manifest, 'apiVersion', before.apiVersion, group) ||
    differs(manifest, 'kind', before.kind) ||
    differs(metadata, 'name', before.metadata.name) ||
    // An object outside all namespaces is stored without the one that its manifest may name.
    (before.metadata.namespace !== undefined && differs(metadata, 'namespace', before.metadata.namespace))
  );
}

async function plan(draft: Draft<typeof schema>): Promise<void> {
  const { prior, inputs } = draft;
  if (prior && isAnotherObject(identityOf(prior.object), draft.get('manifest'))) draft.replace('manifest');
  for (const [field, pattern] of (inputs && waitOf(inputs)?.fields) ?? []) {
    await matches(pattern, '').catch(() => {
      throw new ArgumentError(
        'wait',
        'Invalid wait',
        `The pattern for ${field} is neither "*" nor a regular expression.`,
      );
    });
  }
}

async function locate(identity: Identity, { client, signal }: Operation<Cluster>): Promise<RemoteObject | undefined> {
  return RemoteObject.locate((await client.open()).api, identity, signal);
}

async function awaitKind(
  inputs: Arguments,
  verb: 'create' | 'update',
  operation: Operation<Cluster>,
): Promise<RemoteObject> {
  const identity = identityOf(inputs.manifest);
  let remote: RemoteObject | undefined;
  await poll(Math.min(KIND_WAIT_MS, milliseconds(timeoutOf(inputs, verb))), operation.signal, async () => {
    remote = await locate(identity, operation);
    return remote ? undefined : 'kind';
  });
  if (remote) return remote;
  const detail = `The cluster has no ${identity.kind} in ${identity.apiVersion}. Check the spelling, or add depends_on for what installs its CRD.`;
  throw new ArgumentError('manifest', 'Unknown kind', detail);
}

async function applyManifest(remote: RemoteObject, inputs: Arguments): Promise<Value> {
  try {
    return await remote.apply(inputs.manifest, applyingOf(inputs));
  } catch (error) {
    if (!isKubernetesError(error, 409)) throw error;
    const remedy =
      'To take these fields over, set force_conflicts = true in a field_manager block. Otherwise remove them from the manifest.';
    throw new ArgumentError('manifest', 'Another manager owns some fields', `${error.message}\n\n${remedy}`);
  }
}

/** Resolves to the object as it was last seen. */
async function awaitReady(
  remote: RemoteObject,
  applied: Value,
  inputs: Arguments,
  verb: 'create' | 'update',
  signal: AbortSignal,
): Promise<Value> {
  const wait = waitOf(inputs);
  if (!wait) return applied;
  let live = applied;
  const limit = timeoutOf(inputs, verb);
  const pending = await poll(milliseconds(limit), signal, async () => {
    const found = await remote.get();
    if (!found) throw new Error('The object was deleted while it was being waited for.');
    return unmet(wait, (live = found));
  });
  if (pending === undefined) return live;
  throw new Error(`After ${limit}, ${pending}. Look at the object, or raise timeouts.${verb}.`);
}

/** Asks the server only if the manifest is not plainly there. */
async function withDrift(remote: RemoteObject, current: Stored, live: Value): Promise<Value> {
  const { manifest } = current;
  if (!fieldAt(manifest, 'kind')) return manifest;
  const ignored = (current.computed_fields ?? ['metadata.annotations', 'metadata.labels']).map(
    (text) => parseFieldPath(text) ?? [],
  );
  const apparent = observedManifest(manifest, manifest, live, ignored);
  if (apparent === manifest) return manifest;
  try {
    return observedManifest(
      manifest,
      await remote.apply(manifest, { ...applyingOf(current), force: true, dryRun: 'All' }),
      live,
      ignored,
    );
  } catch (error) {
    // The login may be read-only, or the way back may be forbidden.
    if ([400, 403, 422].some((status) => isKubernetesError(error, status))) return apparent;
    throw error;
  }
}

export const kubernetesManifest = defineResource<typeof schema, Cluster>({
  version: 1,
  schema,
  validate,
  redoneIfUnread: ['object'],
  plan,

  async create(inputs, change) {
    const remote = await awaitKind(inputs, 'create', change);
    const id = importId(remote.identity);
    if (await remote.get()) {
      throw new ArgumentError('manifest', 'Object already exists', `To manage it here, import it with the ID "${id}".`);
    }
    await change.journal(id);
    const applied = await applyManifest(remote, inputs);
    const live = await awaitReady(remote, applied, inputs, 'create', change.signal).catch((error: Error) => {
      change.report({ severity: 'error', summary: 'The object was made, but is not ready', detail: error.message });
      return applied;
    });
    return { object: settledPart(live) };
  },

  async read(current, operation) {
    const remote = await locate(storedIdentity(current), operation);
    const live = await remote?.get();
    return remote && live ? { object: settledPart(live), manifest: await withDrift(remote, current, live) } : null;
  },

  async update(inputs, _prior, change) {
    const remote = await awaitKind(inputs, 'update', change);
    return {
      object: settledPart(
        await awaitReady(remote, await applyManifest(remote, inputs), inputs, 'update', change.signal),
      ),
    };
  },

  async delete(current, operation) {
    const remote = await locate(storedIdentity(current), operation);
    const uid = textAt(await remote?.get(), 'metadata', 'uid');
    if (!remote || uid === undefined) return;
    await remote.delete();
    const limit = timeoutOf(current, 'delete');
    const finalizers = await poll(milliseconds(limit), operation.signal, async () => {
      const live = await remote.get();
      // A controller may have made another of the same name.
      if (textAt(live, 'metadata', 'uid') !== uid) return undefined;
      const held = fieldAt(live, 'metadata', 'finalizers') ?? fieldAt(live, 'spec', 'finalizers');
      return held ? jsonText(held) : 'none';
    });
    if (finalizers !== undefined)
      throw new Error(`After ${limit}, the object is still being deleted. Its finalizers: ${finalizers}.`);
  },

  async recover(planned, note, operation) {
    const live = note === undefined ? undefined : await (await locate(identityOf(planned.manifest), operation))?.get();
    return live ? { object: settledPart(live) } : null;
  },

  import(id) {
    const [, apiVersion, kind, namespace, name] =
      /^apiVersion=([^,]+),kind=([^,]+),(?:namespace=([^,]+),)?name=(.+)$/.exec(id) ?? [];
    if (!name)
      throw new Error(
        'The ID has the form apiVersion=v1,kind=ConfigMap,namespace=default,name=a, without the namespace if there is none.',
      );
    return { object: fromNative({ apiVersion, kind, metadata: { name, namespace: namespace ?? null } }) };
  },
});
