// Properties against properties, which is exact, and against what an API answers, which respells things.
import { isApiObject, textAt, type ApiObject } from '../client/request.ts';
import { isZero, UNKNOWN } from '../model/data.ts';

export type FieldPath = readonly string[];

/** Autoscalers and automatic upgrades change these, so a difference is no drift. */
const MANAGED_BY_GOOGLE = new Set(['targetSize', 'initialNodeCount', 'version', 'currentMasterVersion']);

export function member(parent: unknown, name: string): unknown {
  return isApiObject(parent) && Object.hasOwn(parent, name) ? parent[name] : undefined;
}

export const objectOr = (value: unknown): ApiObject => (isApiObject(value) ? value : {});

export function without(object: ApiObject, names: readonly string[]): ApiObject {
  return Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));
}

export function mapMembers(object: ApiObject, change: (value: unknown, name: string) => unknown): ApiObject {
  const entries = Object.entries(object).map(([name, value]) => [name, change(value, name)] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function changedNames(from: ApiObject, to: ApiObject): string[] {
  return Object.keys({ ...from, ...to }).filter((name) => !isEqual(member(from, name), member(to, name)));
}

export function isEqual(left: unknown, right: unknown): boolean {
  if (isApiObject(left) && isApiObject(right)) return changedNames(left, right).length === 0;
  if (!Array.isArray(left) || !Array.isArray(right)) return (left ?? null) === (right ?? null);
  return left.length === right.length && left.every((item, index) => isEqual(item, right[index]));
}

/** The deepest paths that differ. A list counts as one value. */
export function changedPaths(from: ApiObject, to: ApiObject): FieldPath[] {
  return changedNames(from, to).flatMap((name) => {
    const [old, next] = [member(from, name), member(to, name)];
    return isApiObject(old) && isApiObject(next) ? changedPaths(old, next).map((path) => [name, ...path]) : [[name]];
  });
}

/** A copy with `value` at `path`. Undefined takes the member out. */
export function withValue(root: unknown, [name, ...rest]: FieldPath, value: unknown): ApiObject {
  const inner = rest.length > 0 ? withValue(member(root, name!), rest, value) : value;
  return mapMembers({ ...objectOr(root), [name!]: inner }, (item) => item);
}

/** RFC 7386: what changed, with null for what was taken out. */
export function mergePatch(from: ApiObject, to: ApiObject): ApiObject {
  const patchOf = (old: unknown, next: unknown): unknown =>
    isApiObject(old) && isApiObject(next) ? mergePatch(old, next) : (next ?? null);
  return Object.fromEntries(
    changedNames(from, to).map((name) => [name, patchOf(member(from, name), member(to, name))]),
  );
}

export function patched(target: unknown, patch: ApiObject): ApiObject {
  return mapMembers({ ...objectOr(target), ...patch }, (value, name) => {
    const change = member(patch, name);
    return isApiObject(change) ? patched(member(target, name), change) : (value ?? undefined);
  });
}

/** What is not known yet is taken to stay as it is. */
export function assumeUnchanged(from: unknown, to: unknown): unknown {
  if (to === UNKNOWN) return from;
  if (Array.isArray(to)) return to.map((item, at) => assumeUnchanged(Array.isArray(from) ? from[at] : undefined, item));
  return isApiObject(to) ? mapMembers(to, (value, name) => assumeUnchanged(member(from, name), value)) : to;
}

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
  return new Map((Array.isArray(list) ? list : []).map((item) => [keyOf(item), item]));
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
