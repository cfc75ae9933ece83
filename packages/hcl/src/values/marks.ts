import { mapEntries, mappingOf, sequenceOf } from './construct.ts';
import { ALL_MARKS, isMapping, isSequence, type Marks, type Value } from './value.ts';

function innerMarks(value: Value): Marks {
  return isSequence(value) || isMapping(value) ? value.innerMarks : 0;
}

/** Adds to the marks that the value has. */
export function withMarks<V extends Value>(value: V, marks: Marks): V {
  if ((marks & ~value.marks) === 0) return value;
  return { ...value, marks: value.marks | marks, deepMarks: value.deepMarks | marks };
}

/** Leaves the marks inside the value as they are. */
export function withoutMarks<V extends Value>(value: V, which: Marks = ALL_MARKS): V {
  if ((value.marks & which) === 0) return value;
  const marks = value.marks & ~which;
  return { ...value, marks, deepMarks: marks | innerMarks(value) };
}

export function unmarkDeep(value: Value, which: Marks = ALL_MARKS): Value {
  if ((innerMarks(value) & which) === 0) return withoutMarks(value, which);
  const unmark = (member: Value): Value => unmarkDeep(member, which);
  const kept = value.marks & ~which;
  if (isSequence(value)) return withMarks(sequenceOf(value.kind, value.type, value.items.map(unmark)), kept);
  if (isMapping(value)) return withMarks(mappingOf(value.kind, value.type, mapEntries(value.entries, unmark)), kept);
  return value;
}
