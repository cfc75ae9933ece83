// A create that was cut short left an intent and no result. Its object may exist, so the plan looks for it.
import { unmarkDeep } from '@clusterkit/hcl';
import type { Provider, ProviderObject } from '../../provider/provider.ts';
import type { ResourceSchema } from '../../provider/schema.ts';
import { markSensitive } from '../../schema/index.ts';
import { objectKey, type State, type StoredObject } from '../../state/state.ts';
import type { CallSite } from '../providers/calls.ts';
import { requireConforming } from '../providers/objects.ts';

/** Sets a new object aside when the one that it was to replace is still there. */
const SET_ASIDE = '00000000';

/** The stored objects, and beside them those that may exist. */
export function withUnconfirmed({ objects, interrupted = [] }: State): ReadonlyMap<string, StoredObject> {
  if (interrupted.length === 0) return objects;
  const all = new Map(objects);
  for (const { action, planned } of interrupted) {
    if (action !== 'create' || !planned) continue;
    const object = {
      ...planned,
      unconfirmed: true,
      deposed: objects.has(planned.address.text) ? SET_ASIDE : undefined,
    };
    all.set(objectKey(object), object);
  }
  return all;
}

/** Takes out those that the plan did not get to, because they are outside its targets. */
export function dropUnconfirmed(objects: Map<string, StoredObject>): void {
  for (const [key, { unconfirmed }] of objects) if (unconfirmed) objects.delete(key);
}

/** Undefined unless the provider finds the object. */
export async function confirm(
  { address, sensitivePaths }: StoredObject,
  planned: ProviderObject,
  schema: ResourceSchema,
  provider: Provider,
  site: CallSite,
): Promise<ProviderObject | undefined> {
  const bare = { value: unmarkDeep(planned.value), private: planned.private };
  const found = await site.ask('Cannot look for the object', () => provider.recover?.(address.type, bare, site));
  if (!found) {
    const detail = `${address.text} may exist, and its provider cannot look for it. If it does, import it or delete it; otherwise the next apply creates another.`;
    site.diagnostics.warning('unrecovered', 'Object may exist outside the state', detail);
    return undefined;
  }
  if (found.value.kind === 'null') return undefined;
  requireConforming(schema, found.value, site);
  return { value: markSensitive(schema.block, found.value, sensitivePaths), private: found.private };
}
