// A change that was cut short left an intent and no result. What it made may exist, so the plan looks for it.
import { unmarkDeep } from '@clusterkit/hcl';
import type { Provider, ProviderObject, RecoveredObject } from '../../provider/provider.ts';
import type { ResourceSchema } from '../../provider/schema.ts';
import { markSensitive } from '../../schema/index.ts';
import { objectKey, type State, type StoredObject } from '../../state/state.ts';
import type { CallSite } from '../providers/calls.ts';
import { requireConforming } from '../providers/objects.ts';

/** Sets a new object aside while the one that it was to replace is still there. */
function freeDeposedKey(objects: State['objects'], { address }: StoredObject): string {
  for (let count = 0; ; count++) {
    const deposed = count.toString(16).padStart(8, '0');
    if (!objects.has(objectKey({ address, deposed }))) return deposed;
  }
}

/** The stored objects, and beside them those that may exist. */
export function withUnconfirmed({ objects, interrupted = [] }: State): ReadonlyMap<string, StoredObject> {
  if (interrupted.length === 0) return objects;
  const all = new Map(objects);
  for (const { action, planned } of interrupted) {
    if (!planned) continue;
    const old = objects.get(planned.address.text);
    if (action === 'update' && old) all.set(objectKey(old), { ...old, becoming: planned });
    if (action !== 'create') continue;
    const object = { ...planned, unconfirmed: true, deposed: old && freeDeposedKey(objects, old) };
    all.set(objectKey(object), object);
  }
  return all;
}

/** Takes out those that the plan did not get to, because they are outside its targets. */
export function dropUnconfirmed(objects: Map<string, StoredObject>): void {
  for (const [key, object] of objects) {
    if (object.unconfirmed) objects.delete(key);
    else if (object.becoming) objects.set(key, { ...object, becoming: undefined });
  }
}

/** Does what the result of a `create_before_destroy` would have: the object that was set aside deposes the old one. */
export function promote(objects: Map<string, StoredObject>, successor: StoredObject): void {
  const { address, deposed } = successor;
  objects.set(objectKey(successor), { ...objects.get(address.text)!, deposed });
  objects.set(address.text, { ...successor, deposed: undefined });
}

/** Undefined unless the provider finds the object. */
export async function confirm(
  { address, sensitivePaths }: StoredObject,
  planned: ProviderObject,
  schema: ResourceSchema,
  provider: Provider,
  site: CallSite,
): Promise<RecoveredObject | undefined> {
  const bare = { value: unmarkDeep(planned.value), private: planned.private };
  const found = await site.ask('Cannot look for the object', () => provider.recover?.(address.type, bare, site));
  if (!found) {
    const detail = `${address.text} may exist, and its provider cannot look for it. If it does, import it or delete it; otherwise the next apply creates another.`;
    site.diagnostics.warning('unrecovered', 'Object may exist outside the state', detail);
    return undefined;
  }
  if (found.value.kind === 'null') return undefined;
  requireConforming(schema, found.value, site);
  return { ...found, value: markSensitive(schema.block, found.value, sensitivePaths) };
}
