import { boolValue, unknownValue } from './construct.ts';
import { identical } from './identity.ts';
import { withMarks } from './marks.ts';
import { mayBecome, NOT_NULL } from './refinement.ts';
import { conformsTo, hasDynamic, typesEqual } from './type-relations.ts';
import { boolType } from './type.ts';
import { isMapping, isSequence, type Value } from './value.ts';

/** The `==` operator: unknown while the answer may go either way, and marked like anything in either operand. */
export function equals(a: Value, b: Value): Value {
  const verdict = decide(a, b);
  const result = verdict === undefined ? unknownValue(boolType, NOT_NULL) : boolValue(verdict);
  return withMarks(result, a.deepMarks | b.deepMarks);
}

function decide(a: Value, b: Value): boolean | undefined {
  if (a.kind === 'unknown') return b.kind === 'unknown' || mayBecome(a, b) ? undefined : false;
  if (b.kind === 'unknown') return decide(b, a);
  if (a.kind === 'null' || b.kind === 'null') return a.kind === b.kind;
  if (a.whollyKnown && b.whollyKnown) return identical(a, b);
  if (!hasSettledType(a) || !hasSettledType(b)) {
    return conformsTo(a.type, b.type) || conformsTo(b.type, a.type) ? undefined : false;
  }
  if (!typesEqual(a.type, b.type)) return false;
  if (a.kind === 'set' && b.kind === 'set') {
    // OpenTofu answers false when the unknowns lie deeper than the members themselves.
    return a.items.concat(b.items).some((member) => member.kind === 'unknown') ? undefined : false;
  }
  if (isSequence(a) && isSequence(b)) {
    return a.items.length === b.items.length && decideEach(a.items.entries(), (i) => b.items[i]);
  }
  if (!isMapping(a) || !isMapping(b)) return false;
  return a.entries.size === b.entries.size && decideEach(a.entries, (key) => b.entries.get(key));
}

/** The first pair that is not certainly equal decides. */
function decideEach<Key>(members: Iterable<[Key, Value]>, find: (key: Key) => Value | undefined): boolean | undefined {
  for (const [key, member] of members) {
    const counterpart = find(key);
    const verdict = counterpart ? decide(member, counterpart) : false;
    if (verdict !== true) return verdict;
  }
  return true;
}

function hasSettledType(value: Value): boolean {
  if (value.whollyKnown) return true;
  if (isSequence(value)) return value.items.every(hasSettledType);
  return isMapping(value) ? Array.from(value.entries.values()).every(hasSettledType) : !hasDynamic(value.type);
}
