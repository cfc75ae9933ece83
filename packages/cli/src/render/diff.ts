// Compares two values into a tree that holds nothing sensitive, so that whatever prints it cannot leak.
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from '@clusterkit/graph/internal';
import {
  stringValue,
  withoutUrlPasswords,
  compareStrings,
  dynamicType,
  identical,
  isMapping,
  isSequence,
  markedPaths,
  markPaths,
  SENSITIVE,
  valueKey,
  withMarks,
} from '@clusterkit/hcl/internal';
import type { Path, Type, Value } from '@clusterkit/hcl/internal';
import { align } from './alignment.ts';
import type { Aligned } from './alignment.ts';

export type Edit = 'keep' | 'add' | 'remove' | 'change';

export interface Entry {
  readonly key: string;
  readonly diff: Diff;
  /** Of a block in a map of blocks. */
  readonly label?: string;
}

export type Diff = { readonly edit: Edit; readonly replaces: boolean } & (
  | { readonly kind: 'scalar'; readonly before: Side; readonly after: Side }
  | { readonly kind: 'unknown'; readonly before: Diff | undefined }
  | { readonly kind: 'masked'; readonly marking?: 'gained' | 'lost'; readonly sameValue: boolean }
  | { readonly kind: 'write-only' }
  /** The two sides have nothing in common. */
  | { readonly kind: 'swap'; readonly before: Diff; readonly after: Diff }
  | { readonly kind: 'list' | 'set'; readonly items: readonly Diff[] }
  | { readonly kind: 'map' | 'object'; readonly entries: readonly Entry[] }
  | { readonly kind: 'block'; readonly entries: readonly Entry[]; readonly blocks: readonly Entry[] }
);

/** Undefined where there is no value at all. */
export type Side = Value | undefined;

/** What is known about the place of a value. */
export interface Place {
  /** Where this is dynamic, values are shown as JSON would have them: maps as objects, and sets as lists. */
  readonly type: Type;
  /** What is left of the paths that force replacement. */
  readonly replacePaths: readonly Path[];
  /** Ignores sensitivity. */
  readonly reveal: boolean;
  /** The schema of the objects here or, in a collection, of its members. */
  readonly block?: BlockSchema;
  readonly isBlock?: boolean;
}

const isSensitive = (value: Side): boolean => value !== undefined && (value.marks & SENSITIVE) !== 0;
const isNothing = (value: Side): boolean => value === undefined || value.kind === 'null';
const itemsOf = (value: Side): readonly Value[] => (value && isSequence(value) ? value.items : []);
const entryOf = (value: Side, key: string): Side => (value && isMapping(value) ? value.entries.get(key) : undefined);
export const isMultiline = (value: Side): boolean => value?.kind === 'string' && value.value.includes('\n');

export const withoutNull = (value: Side): Side => (value?.kind === 'null' ? undefined : value);

function editOf(before: Side, after: Side, same: () => boolean): Edit {
  if (before === undefined) return 'add';
  if (after === undefined) return 'remove';
  return same() ? 'keep' : 'change';
}

function allKept(entries: readonly Entry[]): boolean {
  return entries.every(({ diff }) => diff.edit === 'keep');
}

function pathsUnder({ replacePaths }: Place, key: string | number | undefined): readonly Path[] {
  if (replacePaths.length === 0) return replacePaths;
  const nameOf = ([step]: Path): unknown =>
    step?.kind === 'index' ? 'value' in step.key && step.key.value : step?.name;
  return replacePaths.filter((path) => path.length > 0 && nameOf(path) === key).map((path) => path.slice(1));
}

function inside(place: Place, key: string | number | undefined): Place {
  const { type } = place;
  const member =
    type.kind === 'object'
      ? type.attributes.get(String(key))
      : type.kind === 'tuple'
        ? type.elements[Number(key)]
        : 'element' in type
          ? type.element
          : undefined;
  return { ...place, type: member ?? dynamicType, replacePaths: pathsUnder(place, key) };
}

function keysOf(before: Side, after: Side): string[] {
  const [old, next] = [before, after].map((side) => (side && isMapping(side) ? [...side.entries.keys()] : []));
  if (!old?.length || !next?.length) return [...(old ?? []), ...(next ?? [])];
  return [...new Set([...old, ...next])].sort(compareStrings);
}

function familyOf(value: Value): string {
  return isSequence(value) ? 'sequence' : isMapping(value) ? 'mapping' : value.kind;
}

export function diffValues(before: Side, after: Side, place: Place): Diff {
  const replaces = place.replacePaths.some((path) => path.length === 0);
  const replacesWithin = place.replacePaths.length > 0;
  if (!place.reveal && (isSensitive(after) || (isSensitive(before) && after?.kind !== 'unknown'))) {
    const sameValue = !!before && !!after && after.whollyKnown && identical(before, after);
    const remarked = before && after && isSensitive(before) !== isSensitive(after);
    const marking = remarked ? (isSensitive(after) ? 'gained' : 'lost') : undefined;
    const edit = editOf(before, after, () => sameValue && !remarked);
    return { kind: 'masked', edit, replaces: replacesWithin, marking, sameValue };
  }
  if (after?.kind === 'unknown') {
    const old = before && diffValues(before, undefined, { ...place, replacePaths: [] });
    return { kind: 'unknown', edit: before ? 'change' : 'add', replaces: replacesWithin, before: old };
  }
  if (before && after && familyOf(before) !== familyOf(after)) {
    const scalars = [before, after].every((side) => !isSequence(side) && !isMapping(side));
    if (!scalars) {
      const old = diffValues(before, undefined, { ...place, replacePaths: [] });
      return { kind: 'swap', edit: 'change', replaces: false, before: old, after: diffValues(undefined, after, place) };
    }
  }
  const sample = after ?? before;
  if (sample && isSequence(sample)) {
    const kind = place.type.kind === 'set' ? 'set' : 'list';
    const items = diffItems(before, after, place);
    const edit = editOf(before, after, () => items.every((item) => item.edit === 'keep'));
    return { kind, edit, replaces: kind === 'set' ? replacesWithin : replaces, items };
  }
  if (sample?.kind === 'object' && place.block && place.type.kind !== 'map')
    return diffBlock(before, after, place.block, place);
  if (sample && isMapping(sample)) {
    const entries = diffEntries(before, after, place);
    const edit = editOf(before, after, () => allKept(entries));
    return { kind: place.type.kind === 'map' ? 'map' : 'object', edit, replaces, entries };
  }
  const edit = editOf(
    before,
    after,
    () => !!before && !!after && (identical(before, after) || (isNothing(before) && isNothing(after))),
  );
  return { kind: 'scalar', edit, replaces: replacesWithin, before: shown(before, place), after: shown(after, place) };
}

function shown(scalar: Side, { reveal }: Place): Side {
  if (reveal || scalar?.kind !== 'string') return scalar;
  const text = withoutUrlPasswords(scalar.value);
  return text === scalar.value ? scalar : stringValue(text);
}

function diffEntries(before: Side, after: Side, place: Place): Entry[] {
  const entries: Entry[] = [];
  for (const key of keysOf(before, after)) {
    // An object type has every attribute always, so null there means that it is not set.
    const [old, next] = [entryOf(before, key), entryOf(after, key)].map((side) =>
      place.type.kind === 'object' ? withoutNull(side) : side,
    );
    if (old || next) entries.push({ key, diff: diffValues(old, next, inside(place, key)) });
  }
  return entries;
}

function alignItems(before: readonly Value[], after: readonly Value[], place: Place): Aligned[] {
  if (
    before.length === 0 ||
    after.length === 0 ||
    place.type.kind === 'tuple' ||
    (place.block && place.type.kind !== 'set')
  ) {
    const length = Math.max(before.length, after.length);
    return Array.from({ length }, (_, index) => [index, index]);
  }
  const oldKeys = before.map((item) => valueKey(item));
  const newKeys = after.map((item) => valueKey(item));
  if (place.type.kind === 'set') {
    const unmatched = new Map(newKeys.map((key, index) => [key, index]));
    const old = oldKeys.map((key, index): Aligned => [index, unmatched.get(key)]);
    const matched = new Set(old.map(([, index]) => index));
    return old.concat([...newKeys.keys()].filter((index) => !matched.has(index)).map((index) => [undefined, index]));
  }
  const isObject = (item: Side): boolean =>
    !!item && isMapping(item) && (place.type.kind === 'dynamic' || item.kind === 'object');
  return align(
    oldKeys,
    newKeys,
    (x, y) => (isObject(before[x]) && isObject(after[y])) || (isMultiline(before[x]) && isMultiline(after[y])),
  );
}

function diffItems(before: Side, after: Side, place: Place): Diff[] {
  const [old, next] = [itemsOf(before), itemsOf(after)];
  return alignItems(old, next, place).map(([x, y]) =>
    diffValues(x === undefined ? x : old[x], y === undefined ? y : next[y], inside(place, y ?? x)),
  );
}

/** Gives a copy the marks of its original, or hides it whole if the two have drifted apart. */
function markedLike(copy: Side, original: Side): Side {
  if (!copy || !original || copy.kind === 'unknown' || (original.deepMarks & SENSITIVE) === 0) return copy;
  return identical(copy, original) ? markPaths(copy, markedPaths(original)) : withMarks(copy, SENSITIVE);
}

function attributeValue(object: Side, name: string, { sensitive, copyOf }: AttributeSchema, other: Side): Side {
  const value = withoutNull(entryOf(object, name));
  if (value && sensitive) return withMarks(value, SENSITIVE);
  // The old copy also gives away an original that becomes sensitive only now.
  return copyOf === undefined ? value : markedLike(markedLike(value, entryOf(object, copyOf)), entryOf(other, copyOf));
}

/** Providers on the older plugin SDK store an empty string for an attribute that is not set. */
function isUnset(value: Side): boolean {
  return value === undefined || (value.kind === 'string' && value.value === '');
}

function diffAttributes(before: Side, after: Side, block: BlockSchema, place: Place): Entry[] {
  const entries: Entry[] = [];
  for (const [key, attribute] of block.attributes) {
    // Most attributes of a large schema are unset.
    if (isNothing(entryOf(before, key)) && isNothing(entryOf(after, key)) && !attribute.writeOnly) continue;
    let old = attributeValue(before, key, attribute, after);
    let next = attributeValue(after, key, attribute, before);
    if (place.isBlock) [old, next] = [isUnset(old) ? undefined : old, isUnset(next) ? undefined : next];
    const replacePaths = pathsUnder(place, key);
    if (attribute.writeOnly) {
      const edit = editOf(before, after, () => replacePaths.length === 0);
      entries.push({ key, diff: { kind: 'write-only', edit, replaces: replacePaths.length > 0 } });
    } else if (old || next) {
      const within = { type: attribute.type, replacePaths, reveal: place.reveal, block: attribute.nested?.block };
      entries.push({ key, diff: diffValues(old, next, within) });
    }
  }
  return entries.sort((left, right) => compareStrings(left.key, right.key));
}

function diffNestedBlocks(before: Side, after: Side, key: string, nested: NestedBlockSchema, parent: Place): Entry[] {
  const [old, next] = [withoutNull(entryOf(before, key)), withoutNull(entryOf(after, key))];
  if (!old && !next) return [];
  const single = nested.nesting === 'single' || nested.nesting === 'group';
  const type: Type = single ? dynamicType : { kind: nested.nesting, element: dynamicType };
  const diff = diffValues(old, next, {
    type,
    replacePaths: pathsUnder(parent, key),
    reveal: parent.reveal,
    block: nested.block,
    isBlock: true,
  });
  const member = (each: Diff): Diff => (diff.replaces && each.edit !== 'keep' ? { ...each, replaces: true } : each);
  if (diff.kind === 'map') return diff.entries.map((entry) => ({ key, label: entry.key, diff: member(entry.diff) }));
  return 'items' in diff ? diff.items.map((item) => ({ key, diff: member(item) })) : [{ key, diff }];
}

function diffBlock(before: Side, after: Side, block: BlockSchema, place: Place): Diff {
  const entries = diffAttributes(before, after, block, place);
  const blocks = [...block.blocks]
    .sort(([left], [right]) => compareStrings(left, right))
    .flatMap(([key, nested]) => diffNestedBlocks(before, after, key, nested, place));
  const edit = editOf(before, after, () => allKept(entries) && allKept(blocks));
  const replaces = place.replacePaths.some((path) => path.length === 0);
  return place.isBlock
    ? { kind: 'block', edit, replaces, entries, blocks }
    : { kind: 'object', edit, replaces, entries };
}

export function diffObjects(
  before: Value,
  after: Value,
  block: BlockSchema,
  replacePaths: readonly Path[],
  reveal: boolean,
): Diff {
  return diffValues(withoutNull(before), withoutNull(after), {
    type: dynamicType,
    replacePaths,
    reveal,
    block,
    isBlock: true,
  });
}
