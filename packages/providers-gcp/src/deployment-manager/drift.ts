// Properties against what an API answers, which respells things and adds its own.
import { isApiObject, textAt } from '../client/request.ts';
import { isZero, listOf, UNKNOWN } from '../model/data.ts';
import { isEqual, mapMembers, member } from './comparison.ts';

/** Autoscalers and automatic upgrades change these, so a difference is no drift. */
const MANAGED_BY_GOOGLE = new Set(['targetSize', 'initialNodeCount', 'version', 'currentMasterVersion']);

function isSpelling(wanted: string, found: string): boolean {
  const tail = wanted.replace(/^https:\/\/[^/]+\/(?:.*?\/)?(?=projects\/)|^\/+/, '');
  if (found === tail || found.endsWith(`/${tail}`) || tail.endsWith(`/${found}`)) return true;
  if (wanted === 'default' && found.endsWith('-compute@developer.gserviceaccount.com')) return true;
  // Enums come back in capitals, and one port as a range.
  return found === wanted || found === wanted.toUpperCase() || found === `${wanted}-${wanted}`;
}

/** Whether the API's value says all that the wanted one says. */
export function satisfies(wanted: unknown, found: unknown): boolean {
  if (wanted === UNKNOWN || wanted === null || wanted === undefined) return true;
  if (isApiObject(wanted)) return Object.entries(wanted).every(([name, item]) => satisfies(item, member(found, name)));
  if (found === undefined || found === null) return isZero(wanted);
  if (Array.isArray(found)) {
    const items: unknown[] = Array.isArray(wanted) ? wanted : [wanted];
    const isAt = (item: unknown, at: number): boolean => satisfies(item, found[at]);
    const isAnywhere = (item: unknown): boolean => found.some((other) => satisfies(item, other));
    return items.length === found.length && items.every((item, at) => isAt(item, at) || isAnywhere(item));
  }
  if (typeof wanted === 'object' || typeof found === 'object') return false;
  return isSpelling(`${wanted as string}`, `${found as string}`);
}

const keyOf = (item: unknown): string => textAt(item, 'name') || textAt(item, 'key');

function byKey(list: unknown): Map<string, unknown> {
  return new Map(listOf(list).map((item) => [keyOf(item), item]));
}

/**
 * `wanted`, with the object's own value wherever it does not satisfy that. With `last`, the object as it was seen
 * before, only what has changed since then counts, so that a spelling that we do not know is never a difference.
 */
export function observed(wanted: unknown, found: unknown, last?: { readonly value: unknown }): unknown {
  if ((last && isEqual(last.value, found)) || satisfies(wanted, found)) return wanted;
  if (isApiObject(wanted)) {
    return mapMembers(wanted, (item, name) =>
      MANAGED_BY_GOOGLE.has(name)
        ? item
        : observed(item, member(found, name), last && { value: member(last.value, name) }),
    );
  }
  if (!Array.isArray(wanted) || wanted.length === 0 || !wanted.every(keyOf)) return found;
  // Others may add named items, such as node pools and metadata keys. Those are not ours.
  const [now, before] = [byKey(found), byKey(last?.value)];
  return wanted.flatMap((item) => {
    const key = keyOf(item);
    if (!now.has(key)) return last && !before.has(key) ? [item] : [];
    return [observed(item, now.get(key), last && { value: before.get(key) })];
  });
}
