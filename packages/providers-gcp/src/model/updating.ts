import { isGoogleApiError } from '../client/error.ts';
import { dig, type ApiObject } from '../client/request.ts';
import { expand } from './mapping.ts';
import type { Update } from './table.ts';
import type { Work } from './work.ts';

async function send(work: Work, update: Update, whole: ApiObject): Promise<unknown> {
  const { fields, verb = '', method = verb ? 'POST' : 'PATCH', fingerprint } = update;
  const slots = work.type.slots.filter(({ name }) => fields.includes(name));
  const body = update.body ? update.body(whole, work) : expand(slots, work.attributes, work, work.prior);
  // Each of these sets values, so a second copy changes nothing more.
  const request = { method, query: update.query?.(work), repeatable: true };
  if (!fingerprint) return work.call(verb, { ...request, body });
  const [member, path] = fingerprint;
  return work.client.untilCurrent(work, async () =>
    work.call(verb, { ...request, body: { ...body, [member]: dig(await work.get(), path) } }),
  );
}

/** Runs, in order, the updates whose fields differ. Tells whether there were any. */
export async function applyUpdates(
  work: Work,
  updates: readonly Update[] = work.type.table.updates ?? [],
): Promise<boolean> {
  const due = updates.filter(({ fields }) => work.changed(...fields));
  if (due.length === 0) return false;
  const whole = expand(work.type.slots, work.attributes, work, work.prior);
  for (const update of due) await (update.run ? update.run(work, whole) : send(work, update, whole));
  return true;
}

/** What is already gone counts as deleted. */
export async function unlessGone(deletion: Promise<unknown>): Promise<void> {
  try {
    await deletion;
  } catch (error) {
    if (!isGoogleApiError(error, 'missing')) throw error;
  }
}

export function deleteAt(work: Work, path: string = work.path()): Promise<void> {
  return unlessGone(work.change({ method: 'DELETE', path, repeatable: true }));
}

export async function destroy(work: Work): Promise<void> {
  const { attributes, type } = work;
  const refuse = (setting: string): Error =>
    new Error(`${work.text('id')} is protected from deletion. To delete it, first set ${setting} and apply.`);
  if (attributes['deletion_policy'] === 'ABANDON') return;
  if (attributes['deletion_policy'] === 'PREVENT') throw refuse('deletion_policy = "DELETE"');
  if (attributes['deletion_protection'] === true) throw refuse('deletion_protection = false');
  try {
    await work.queued(() => (type.table.remove ? unlessGone(type.table.remove(work)) : deleteAt(work)));
  } catch (error) {
    // Not every API answers 404 to the second copy of a delete whose first answer was lost.
    if (!isGoogleApiError(error, 'refused') || (await work.fetch())) throw error;
  }
}
