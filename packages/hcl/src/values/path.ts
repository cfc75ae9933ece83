import {
  countValue,
  listValue,
  mapEntries,
  mapValue,
  nullValue,
  orderedObject,
  stringValue,
  tupleValue,
} from './construct.ts';
import { identical, valueKey } from './identity.ts';
import { withMarks } from './marks.ts';
import { formatNumber } from './number-text.ts';
import { setValue } from './set.ts';
import { goQuote } from './text.ts';
import { dynamicType, isCollectionType, type Type } from './type.ts';
import { isMapping, isSequence, type MarkedPath, type Path, type PathStep, type Value } from './value.ts';

export function attributeStep(name: string): PathStep {
  return { kind: 'attribute', name };
}

export function indexStep(key: string | number): PathStep {
  return { kind: 'index', key: typeof key === 'string' ? stringValue(key) : countValue(key) };
}

/** The step to a member of anything but a set. */
export function memberStep(parent: Type, selector: string | number): PathStep {
  return parent.kind === 'object' ? attributeStep(String(selector)) : indexStep(selector);
}

/** The name or position that a step selects, whichever way it is written. */
function selectorOf(step: PathStep): string | number | undefined {
  if (step.kind === 'attribute') return step.name;
  const { key } = step;
  if (key.kind === 'string') return key.value;
  return key.kind === 'number' && typeof key.value === 'number' ? key.value : undefined;
}

function memberAt(value: Value, step: PathStep): Value | undefined {
  if (value.kind === 'set') {
    return step.kind === 'index' ? value.items.find((member) => identical(member, step.key)) : undefined;
  }
  const selector = selectorOf(step);
  if (typeof selector === 'string') return isMapping(value) ? value.entries.get(selector) : undefined;
  return selector !== undefined && isSequence(value) ? value.items[selector] : undefined;
}

/** Has the marks of all that it lies in. Undefined when the path leads nowhere, or through a null or an unknown. */
export function valueAt(value: Value, path: Path): Value | undefined {
  let current = value;
  for (const step of path) {
    const member = memberAt(current, step);
    if (!member) return undefined;
    current = withMarks(member, current.marks);
  }
  return current;
}

function keyText(key: Value): string {
  if (key.deepMarks !== 0) return '(sensitive)';
  if (key.kind === 'string') return goQuote(key.value);
  if (key.kind === 'number') return formatNumber(key.value);
  return key.kind === 'bool' ? String(key.value) : '...';
}

/** Such as `.a[0]["k"]`. For people: it hides marked keys and elides a set's compound members. */
export function pathText(path: Path): string {
  return path.map((step) => (step.kind === 'attribute' ? `.${step.name}` : `[${keyText(step.key)}]`)).join('');
}

function stepsEqual(a: PathStep, b: PathStep): boolean {
  if (a.kind === 'attribute') return b.kind === 'attribute' && a.name === b.name;
  return b.kind === 'index' && identical(a.key, b.key);
}

export function pathsEqual(a: Path, b: Path): boolean {
  return a.length === b.length && a.every((step, i) => stepsEqual(step, b[i]!));
}

function stepTo(parent: Value, member: Value, selector: string | number): PathStep {
  return parent.kind === 'set' ? { kind: 'index', key: member } : memberStep(parent.type, selector);
}

function rebuiltElementType(collection: Value, members: Iterable<Value>): Type {
  for (const { type } of members) {
    if (type.kind !== 'dynamic') return type;
  }
  return isCollectionType(collection.type) ? collection.type.element : dynamicType;
}

/** Returns the value itself when no member changes. */
function mapMembers(value: Value, change: (member: Value, selector: string | number) => Value): Value {
  if (isSequence(value)) {
    const items = value.items.map(change);
    if (items.every((item, i) => item === value.items[i])) return value;
    if (value.kind === 'tuple') return withMarks(tupleValue(items), value.marks);
    return withMarks(
      (value.kind === 'set' ? setValue : listValue)(rebuiltElementType(value, items), items),
      value.marks,
    );
  }
  if (!isMapping(value)) return value;
  let changed = false;
  const entries = mapEntries(value.entries, (entry, key) => {
    const result = change(entry, key);
    changed ||= result !== entry;
    return result;
  });
  if (!changed) return value;
  if (value.kind === 'object') return withMarks(orderedObject(entries, value.type), value.marks);
  return withMarks(mapValue(rebuiltElementType(value, entries.values()), entries), value.marks);
}

/** Rebuilds a value from the bottom up. The elements of a collection must keep one type. */
export function transform(value: Value, change: (value: Value, path: Path) => Value): Value {
  const visit = (current: Value, path: Path): Value => {
    const rebuilt = mapMembers(current, (member, at) => visit(member, [...path, stepTo(current, member, at)]));
    return change(rebuilt, path);
  };
  return visit(value, []);
}

export function unknownAsNull(value: Value): Value {
  if (value.whollyKnown) return value;
  return value.kind === 'unknown' ? withMarks(nullValue(value.type), value.marks) : mapMembers(value, unknownAsNull);
}

/** Outer values come before what they hold. */
export function markedPaths(value: Value): MarkedPath[] {
  const found: MarkedPath[] = [];
  const visit = (current: Value, path: Path): void => {
    if (current.marks !== 0) found.push({ path, marks: current.marks });
    const descend = (member: Value, selector: string | number): void => {
      if (member.deepMarks !== 0) visit(member, [...path, stepTo(current, member, selector)]);
    };
    if (isSequence(current)) current.items.forEach(descend);
    else if (isMapping(current)) current.entries.forEach(descend);
  };
  if (value.deepMarks !== 0) visit(value, []);
  return found;
}

/** Paths that lead nowhere are passed over. Marks inside a set move to the set. */
export function markPaths(value: Value, marked: readonly MarkedPath[]): Value {
  return marked.length === 0 ? value : markFrom(value, marked, 0);
}

function markFrom(value: Value, marked: readonly MarkedPath[], depth: number): Value {
  let marks = 0;
  const below = new Map<string | number | undefined, MarkedPath[]>();
  for (const entry of marked) {
    const step = entry.path[depth];
    if (!step) {
      marks |= entry.marks;
      continue;
    }
    const selector = value.kind === 'set' && step.kind === 'index' ? valueKey(step.key) : selectorOf(step);
    const group = below.get(selector);
    if (group) group.push(entry);
    else below.set(selector, [entry]);
  }
  if (below.size === 0) return withMarks(value, marks);
  const result = mapMembers(value, (member, selector) => {
    const group = below.get(value.kind === 'set' ? valueKey(member) : selector);
    return group ? markFrom(member, group, depth + 1) : member;
  });
  return withMarks(result, marks);
}
