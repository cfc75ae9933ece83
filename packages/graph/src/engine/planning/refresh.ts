import { isDeepStrictEqual } from 'node:util';
import { failure, identical, unmarkDeep } from '@clusterkit/hcl';
import type { ProviderObject } from '../../provider/provider.ts';
import type { ResourceSchema } from '../../provider/schema.ts';
import { markSensitive, withoutWriteOnly } from '../../schema/index.ts';
import { identityOf, withIdentity, withoutInstance } from '../../state/identity.ts';
import { objectKey, type StoredObject } from '../../state/state.ts';
import type { ProviderInstance } from '../evaluation/configured-providers.ts';
import { parseProviderAddress } from '../../provider-address.ts';
import type { CallSite } from '../providers/calls.ts';
import { decodeObject, encodeObject, requireConforming, sensitivePaths } from '../providers/objects.ts';
import { announced } from '../providers/progress.ts';
import type { Draft } from './draft.ts';
import { confirm } from './recovery.ts';

export interface CurrentObject extends ProviderObject {
  readonly stored: StoredObject;
}

/** Brings a stored object up to date in the draft's prior state. Undefined when it is gone. */
export async function refreshObject(
  draft: Draft,
  stored: StoredObject,
  schema: ResourceSchema,
  provider: ProviderInstance,
  site: CallSite,
): Promise<CurrentObject | undefined> {
  if (stored.becoming)
    return refreshObject(draft, await resume(draft, stored, schema, provider, site), schema, provider, site);
  const { refresh, mode } = draft.inputs;
  const origin = draft.originOf(stored.address);
  const retyped = origin !== undefined && origin.type !== stored.address.type;
  const before = await (retyped
    ? takeOver(stored, origin.type, schema, provider, site)
    : decodeObject(stored, schema, provider.provider, site));
  if (stored.unconfirmed) {
    const found = await confirm(stored, before, schema, provider.provider, site);
    draft.objects.delete(objectKey(stored));
    if (!found) return undefined;
    const tainted = stored.tainted || found.unfinished === true;
    const confirmed = { ...stored, ...encodeObject(schema, found), tainted, unconfirmed: undefined };
    draft.objects.set(objectKey(stored), confirmed);
    return { ...found, stored: confirmed };
  }
  const now = refresh ? await read(draft, stored, before, schema, provider, site) : before;
  const drifted = now.value !== before.value && !identical(now.value, before.value);
  if (stored.deposed === undefined && (drifted || (origin && mode === 'refresh-only'))) {
    const action = now.value.kind === 'null' ? 'delete' : drifted ? 'update' : 'no-op';
    draft.drift.push(draft.describe(stored, provider, schema, { action, before: before.value, after: now.value }));
  }
  if (now.value.kind === 'null') {
    draft.objects.delete(objectKey(stored));
    return undefined;
  }
  const outdated =
    drifted ||
    retyped ||
    now.private !== stored.private ||
    (now.identity !== undefined && !isDeepStrictEqual(now.identity, identityOf(stored))) ||
    stored.schemaVersion !== schema.version ||
    stored.provider !== provider.address ||
    stored.providerKey !== provider.key;
  const foreign = withIdentity(retyped ? withoutInstance(stored.foreign) : stored.foreign, now.identity);
  const fresh = outdated
    ? { ...stored, ...encodeObject(schema, now), provider: provider.address, providerKey: provider.key, foreign }
    : stored;
  if (outdated) draft.objects.set(objectKey(stored), fresh);
  return { value: now.value, private: now.private, identity: identityOf(fresh), stored: fresh };
}

/** The update of a resumable object may have spread, as to a new host, where a read of the old record would not look. */
async function resume(
  draft: Draft,
  { becoming, ...stored }: StoredObject,
  schema: ResourceSchema,
  { provider }: ProviderInstance,
  site: CallSite,
): Promise<StoredObject> {
  const found =
    schema.resumable &&
    (await confirm(becoming!, await decodeObject(becoming!, schema, provider, site), schema, provider, site));
  const resumed = found ? { ...stored, ...encodeObject(schema, found) } : stored;
  draft.objects.set(objectKey(resumed), resumed);
  return resumed;
}

function read(
  draft: Draft,
  stored: StoredObject,
  before: ProviderObject,
  schema: ResourceSchema,
  { provider }: ProviderInstance,
  site: CallSite,
): Promise<ProviderObject> {
  return announced(draft.inputs.walk.run, 'refresh', stored, before.value, async () => {
    const current = { ...before, value: unmarkDeep(before.value) };
    const found = await site.ask('Cannot read the object', () => provider.read(stored.address.type, current, site));
    if (found.value === current.value) return { ...found, value: before.value };
    requireConforming(schema, found.value, site);
    const value = markSensitive(
      schema.block,
      withoutWriteOnly(schema.block, found.value),
      sensitivePaths(before.value),
    );
    site.conceal(value);
    return { ...found, value };
  });
}

async function takeOver(
  stored: StoredObject,
  type: string,
  schema: ResourceSchema,
  { provider }: ProviderInstance,
  site: CallSite,
): Promise<ProviderObject> {
  const { address, schemaVersion, attributes } = stored;
  const source = parseProviderAddress(stored.provider)?.source ?? stored.provider;
  const from = {
    type,
    schemaVersion,
    attributes,
    private: stored.private,
    identity: identityOf(stored),
    provider: source,
  };
  const moved = await site.ask('Cannot move the object', () => provider.move?.(from, address.type, site));
  if (!moved) {
    const detail = `A ${type} cannot become a ${address.type}. Remove the moved block, and import the object or let it be replaced.`;
    throw failure('unsupported-move', 'Resource type mismatch', detail);
  }
  requireConforming(schema, moved.value, site);
  return { ...moved, value: markSensitive(schema.block, moved.value, stored.sensitivePaths) };
}
