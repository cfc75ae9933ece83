// Properties as plain data: how two sets of them differ, and patches between them.
import { isApiObject, type ApiObject } from '../client/request.ts';
import { UNKNOWN } from '../model/data.ts';

export type FieldPath = readonly string[];

export function member(parent: unknown, name: string): unknown {
  return isApiObject(parent) && Object.hasOwn(parent, name) ? parent[name] : undefined;
}

export const objectOr = (value: unknown): ApiObject => (isApiObject(value) ? value : {});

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

export const valueIn = (root: unknown, path: FieldPath): unknown => path.reduce(member, root);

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
