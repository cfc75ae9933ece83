import { asElements, sequenceOf } from './construct.ts';
import { valueKey } from './identity.ts';
import { unmarkDeep, withMarks } from './marks.ts';
import { formatTenDigits } from './number-text.ts';
import { compareNumbers } from './number.ts';
import { compareStrings, goQuote } from './text.ts';
import { isPrimitiveType, setType, type Type } from './type.ts';
import type { SequenceValue, Value } from './value.ts';

/** The members' marks move to the set. Members that are not wholly known may yet differ, so they all stay. */
export function setValue(elementType: Type, items: readonly Value[]): SequenceValue {
  let marks = 0;
  const seen = new Set<string>();
  const present: Value[] = [];
  const unknowns: Value[] = [];
  let nulls: Value[] = [];
  for (const item of asElements(items, elementType)) {
    marks |= item.deepMarks;
    const member = unmarkDeep(item);
    if (member.kind === 'unknown') unknowns.push(member);
    else if (member.kind === 'null') nulls = [member];
    else if (!member.whollyKnown || seen.size < seen.add(memberKey(member)).size) present.push(member);
  }
  const ordered = isPrimitiveType(elementType) ? present.sort(comparePrimitives) : sortBySpelling(present);
  return withMarks(sequenceOf('set', setType(elementType), ordered.concat(unknowns, nulls)), marks);
}

function memberKey(member: Value): string {
  if (member.kind === 'string') return member.value;
  // OpenTofu hashes the spelling before it compares, so 0 and -0 are two members.
  return `${spelling(member)} ${valueKey(member)}`;
}

function comparePrimitives(a: Value, b: Value): number {
  if (a.kind === 'string' && b.kind === 'string') return compareStrings(a.value, b.value);
  if (a.kind === 'number' && b.kind === 'number') {
    return compareNumbers(a.value, b.value) || Number(Object.is(b.value, -0)) - Number(Object.is(a.value, -0));
  }
  return a.kind === 'bool' && a.value ? 1 : -1;
}

function sortBySpelling(members: readonly Value[]): Value[] {
  return members
    .map((member) => ({ member, text: spelling(member) }))
    .sort((a, b) => compareStrings(a.text, b.text))
    .map(({ member }) => member);
}

/** The text by which OpenTofu orders members that are not primitive. */
function spelling(value: Value): string {
  switch (value.kind) {
    case 'unknown':
      return '?';
    case 'null':
      return '~';
    case 'bool':
      return value.value ? 'T' : 'F';
    case 'number':
      return formatTenDigits(value.value);
    case 'string':
      return goQuote(value.value);
    case 'list':
    case 'set':
      return `[${spellEach(value.items)}]`;
    case 'tuple':
      return `<${spellEach(value.items)}>`;
    case 'object':
      return `<${spellEach(value.entries.values())}>`;
    case 'map':
      return `{${Array.from(value.entries, ([key, entry]) => `${goQuote(key)}:${spelling(entry)};`).join('')}}`;
  }
}

function spellEach(values: Iterable<Value>): string {
  let text = '';
  for (const value of values) text += `${spelling(value)};`;
  return text;
}
