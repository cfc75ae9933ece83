import { parentOf } from '../../model/place.ts';
import { serviceOf } from '../cloud.ts';
import type { Call, Handler, Service } from '../cloud.ts';
import { requireFields } from '../decoding.ts';
import type { Fields } from '../fields.ts';
import { listing } from '../paging.ts';
import { bucketHandlers, bucketOf, LINK_ROOT } from './buckets.ts';
import { objectHandlers } from './objects.ts';

/** The key of the bucket or object whose access list a call is about. */
function subjectOf(call: Call): string {
  const key = bucketOf(call) + (call.name.startsWith('objectAccess') ? `/o/${encodeURIComponent(call.ids[1]!)}` : '');
  call.cloud.store.get(key);
  return key;
}

const listOf = (call: Call): string =>
  `${subjectOf(call)}/${call.name.startsWith('default') ? 'defaultObjectAcl' : 'acl'}`;
const entryOf = (call: Call, entity: string = call.ids.at(-1)!): string =>
  `${listOf(call)}/${encodeURIComponent(entity)}`;

function grant(call: Call): Fields {
  const entry = { ...call.body, ...(call.verb !== 'insert' && { entity: call.cloud.store.get(entryOf(call)).entity }) };
  requireFields(entry, ['entity', 'role']);
  const key = entryOf(call, String(entry.entity));
  const path = key.slice('storage/'.length);
  const stored = { ...entry, bucket: call.ids[0], id: path, selfLink: LINK_ROOT + path };
  call.cloud.store.put(key, stored, { owner: parentOf(parentOf(key)) });
  return stored;
}

/** All three kinds of access list behave alike. They are kept, but never enforced. */
const ACCESS_CONTROLS: Readonly<Record<string, Handler>> = {
  insert: grant,
  patch: grant,
  update: grant,
  get: (call) => call.cloud.store.get(entryOf(call)),
  list: (call) => listing(call, 'items', listOf(call)),
  delete: (call) => call.cloud.store.delete(entryOf(call)),
};

const bucketsAndObjects = serviceOf({ ...bucketHandlers, ...objectHandlers });

export const service: Service = (call) =>
  call.name.includes('AccessControls.') ? ACCESS_CONTROLS[call.verb] : bucketsAndObjects(call);
