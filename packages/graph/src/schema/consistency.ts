// What was known in a plan must stay as it was. Messages name places and never values, which may be secret.
import {
  attributeStep,
  conformsTo,
  describeType,
  identical,
  indexStep,
  isMapping,
  isSequence,
  mayBecome,
  tupleValue,
  valueKey,
} from '@clusterkit/hcl/internal';
import type { MappingValue, SequenceValue, Value } from '@clusterkit/hcl/internal';
import type { BlockSchema } from '../provider/schema.ts';
import { sensitivePathsOf } from './flagged.ts';
import { groupBy } from '../grouping.ts';
import { elementAt, elementsOf, memberOf } from './nesting.ts';
import { collectViolations, type Report } from './plan-validity.ts';

function isConsistent(planned: Value, actual: Value): boolean {
  let consistent = true;
  checkValue(planned, actual, () => (consistent = false));
  return consistent;
}

/** The parts of a set's member that are settled: the whole, some attributes, or nothing. */
function settledParts(planned: Value): string {
  if (planned.whollyKnown) return 'true';
  return JSON.stringify(
    isMapping(planned) ? [...planned.entries].flatMap(([name, part]) => (part.whollyKnown ? name : [])) : [],
  );
}

/** Pairs members through an index of their settled parts, as comparing all with all would be quadratic. */
function setsCorrespond(planned: readonly Value[], actual: readonly Value[]): boolean {
  const explained = new Set<Value>();
  for (const alike of groupBy(planned, settledParts).values()) {
    const sample = alike[0]!;
    const names = elementsOf(sample).flatMap(([name, part]) =>
      part.whollyKnown && typeof name === 'string' ? name : [],
    );
    const keyOf = (member: Value): string =>
      valueKey(sample.whollyKnown ? member : tupleValue(names.map((name) => memberOf(member, name))));
    const candidates = groupBy(actual, keyOf);
    for (const [key, group] of groupBy(alike, keyOf)) {
      const results = candidates.get(key) ?? [];
      if (!group.every((member) => results.some((result) => isConsistent(member, result)))) return false;
      for (const result of results) if (group.some((member) => isConsistent(member, result))) explained.add(result);
    }
  }
  // Unknown members may turn out equal, so a set can shrink, but it cannot grow.
  return actual.length <= planned.length && actual.every((result) => explained.has(result));
}

function checkValue(planned: Value, actual: Value, report: Report): void {
  if (planned === actual || planned.type.kind === 'dynamic') return;
  if (planned.kind === 'unknown') {
    if (actual.type.kind !== 'dynamic' && !conformsTo(actual.type, planned.type)) {
      report([], `planned as ${describeType(planned.type)}, but now ${describeType(actual.type)}`);
    } else if (actual.kind !== 'unknown' && !mayBecome(planned, actual)) {
      report([], 'the value contradicts what the plan knew about it');
    }
  } else if (actual.kind === 'unknown') {
    report([], 'was known, but is now unknown');
  } else if (planned.kind === 'null' || actual.kind === 'null') {
    if (planned.kind !== actual.kind)
      report([], actual.kind === 'null' ? 'was set, but is now null' : 'was null, but is now set');
  } else if (planned.kind !== actual.kind) {
    report([], `was a ${planned.kind}, but is now a ${actual.kind}`);
  } else if (planned.kind === 'set' && actual.kind === 'set') {
    if (!setsCorrespond(planned.items, actual.items))
      report([], 'the members of the set are not those that were planned');
  } else if (isSequence(planned) || isMapping(planned)) {
    checkElements(planned, actual, report);
  } else if (!identical(planned, actual)) {
    report([], 'the value differs from the planned one');
  }
}

const sizeOf = (value: Value): number =>
  isMapping(value) ? value.entries.size : isSequence(value) ? value.items.length : 0;

function checkElements(planned: MappingValue | SequenceValue, actual: Value, report: Report): void {
  const [expected, count] = [sizeOf(planned), sizeOf(actual)];
  if (expected !== count) return report([], `had ${expected} elements, but now has ${count}`);
  (isMapping(planned) ? planned.entries : planned.items).forEach((element: Value, key: number | string) => {
    const result = elementAt(actual, key);
    if (result === element) return;
    // The path is put together only when there is something to report.
    const inside: Report = (path, problem) =>
      report([planned.kind === 'object' ? attributeStep(String(key)) : indexStep(key), ...path], problem);
    if (result) checkValue(element, result, inside);
    else inside([], 'has vanished');
  });
}

/** How a result, or the second plan made during apply, departs from the plan. Empty when it does not. */
export function resultViolations(block: BlockSchema, planned: Value, actual: Value): string[] {
  if (isConsistent(planned, actual)) return [];
  const flagged = new Set(
    sensitivePathsOf(block, planned).map(([step]) => (step?.kind === 'attribute' ? step.name : '')),
  );
  const isSecret = (name: string): boolean =>
    flagged.has(name) ||
    (planned.marks | actual.marks | memberOf(planned, name).deepMarks | memberOf(actual, name).deepMarks) !== 0;
  const violations = collectViolations((report) =>
    checkValue(planned, actual, (path, problem) => {
      const [step] = path;
      // Even the keys inside a secret are secret.
      if (step?.kind === 'attribute' && isSecret(step.name))
        report([step], 'inconsistent values for a sensitive attribute');
      else report(path, problem);
    }),
  );
  return [...new Set(violations)];
}
