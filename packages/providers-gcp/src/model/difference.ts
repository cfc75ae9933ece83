// Plans as Google's provider does: unset is the same as empty, and a stored spelling outlives an equivalent one.
import { groupBy, pathTo } from '@clusterkit/graph/internal/provider';
import { indexStep, type Path } from '@clusterkit/hcl/internal';
import { isApiObject, objectsIn } from '../client/request.ts';
import { holdsUnknown, isZero, UNKNOWN, type Attributes } from './data.ts';
import { defaultOf, type Slot } from './slot.ts';
import type { Scope } from './table.ts';

function canonical(data: unknown, key: (text: string) => string, unordered: boolean): string {
  if (isZero(data)) return '';
  if (typeof data === 'string') return key(data) && JSON.stringify(key(data));
  if (typeof data !== 'object') return (data as number | boolean).toString();
  const parts = Array.isArray(data)
    ? data.map((item) => canonical(item, key, false))
    : Object.entries(data as Attributes).map(
        ([name, item]) => `${JSON.stringify(name)}:${canonical(item, key, false)}`,
      );
  return `[${(unordered || isApiObject(data) ? [...new Set(parts)].sort() : parts).join()}]`;
}

/** Equal for values that mean the same. */
function fingerprint({ block, field, type }: Slot, data: unknown): string {
  if (!block) return canonical(data, (text) => field?.key?.(text) ?? text, type.kind === 'set');
  const items = objectsIn(block.nesting === 'single' ? [data] : data).map(
    (item) => `{${block.slots.map((slot) => fingerprint(slot, item[slot.name])).join()}}`,
  );
  return (block.nesting === 'set' ? items.sort() : items).join();
}

function differs(slot: Slot, before: unknown, after: unknown): boolean {
  return before !== after && (holdsUnknown(after) || fingerprint(slot, before) !== fingerprint(slot, after));
}

/** Each configured block takes over a stored one that it would not change. */
function planSet(
  slots: readonly Slot[],
  prior: unknown,
  configured: readonly Attributes[],
  scope: Scope,
): Attributes[] {
  const given = slots.filter(({ field, computed, block }) => field && !field.same && !computed && !block);
  const keyOf = (item: Attributes): string => given.map((slot) => fingerprint(slot, item[slot.name])).join();
  const stored = groupBy(objectsIn(prior), keyOf);
  return configured.map((config) => {
    const fresh = planObject(slots, undefined, config, scope);
    const match = stored.get(keyOf(fresh))?.find((item) => {
      const planned = planObject(slots, item, config, scope);
      return !slots.some((slot) => differs(slot, item[slot.name], planned[slot.name]));
    });
    return match ?? fresh;
  });
}

/** `prior` is undefined in an object or a block that is new. */
function planSlot(slot: Slot, prior: unknown, configured: unknown, scope: Scope): unknown {
  const { block, field } = slot;
  if (!field) return prior ?? (block ? [] : null);
  if (configured === UNKNOWN || block?.nesting === 'single') return configured;
  const unset = block ? isZero(configured) : configured === null || (configured === '' && slot.computed);
  const wanted = unset && !block ? defaultOf(slot, scope.settings) : configured;
  if (slot.computed && unset && isZero(wanted)) return prior === undefined ? UNKNOWN : prior;
  if (prior !== undefined && !holdsUnknown(wanted)) {
    if (!block && !differs(slot, prior, wanted)) return prior;
    if (field.same?.(prior as never, wanted as never, scope)) return prior;
  }
  if (!block) return wanted;
  if (block.nesting === 'set') return planSet(block.slots, prior, objectsIn(wanted), scope);
  const before = objectsIn(prior);
  return objectsIn(wanted).map((item, index) => planObject(block.slots, before[index], item, scope));
}

export function planObject(
  slots: readonly Slot[],
  prior: Attributes | undefined,
  config: Attributes,
  scope: Scope,
): Attributes {
  const planned: Record<string, unknown> = {};
  for (const slot of slots) planned[slot.name] = planSlot(slot, prior?.[slot.name], config[slot.name], scope);
  return planned;
}

function isFixed({ updatable, field, settable, block }: Slot): boolean {
  if (!field || updatable) return false;
  return block ? block.slots.some(isFixed) : settable || field.only === undefined;
}

/** The paths of the changes that cannot be made in place. */
export function replacedPaths(
  slots: readonly Slot[],
  prior: Attributes,
  planned: Attributes,
  parent: Path = [],
): Path[] {
  return slots.flatMap((slot): Path[] => {
    const { name, block, field } = slot;
    const [before, after] = [prior[name], planned[name]];
    if (!field || !differs(slot, before, after)) return [];
    const path = pathTo(name, parent);
    if (field.replace?.(before as never, after as never, prior, planned)) return [path];
    if (!isFixed(slot)) return [];
    if (block?.nesting !== 'list' || after === UNKNOWN) return [path];
    const [old, fresh] = [objectsIn(before), objectsIn(after)];
    if (old.length !== fresh.length && block.maxItems !== 1) return [path];
    return Array.from({ length: Math.max(old.length, fresh.length) }, (_, index) =>
      replacedPaths(block.slots, old[index] ?? {}, fresh[index] ?? {}, [...path, indexStep(index)]),
    ).flat();
  });
}

/** Whether anything differs under a dotted name without indices. */
export function differsAt(slots: readonly Slot[], fullName: string, before: Attributes, after: Attributes): boolean {
  const [name = '', ...rest] = fullName.split('.');
  const slot = slots.find((candidate) => candidate.name === name)!;
  if (rest.length === 0) return differs(slot, before[name], after[name]);
  const [old, fresh] = [objectsIn(before[name]), objectsIn(after[name])];
  const longer = old.length > fresh.length ? old : fresh;
  return longer.some((_, index) => differsAt(slot.block!.slots, rest.join('.'), old[index] ?? {}, fresh[index] ?? {}));
}
