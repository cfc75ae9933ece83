import {
  compareStrings,
  nullValue,
  SENSITIVE,
  unknownAsNull,
  unmarkDeep,
  withMarks,
  type Value,
} from '@clusterkit/hcl/internal';
import type { OutputChange } from '../../plan/plan.ts';
import type { StoredOutput } from '../../state/state.ts';
import type { Walk } from '../evaluation/walk.ts';
import { sameValue } from '../providers/objects.ts';

type Outputs = ReadonlyMap<string, StoredOutput>;

/** The root outputs that a walk has evaluated. A sensitive one is marked as a whole. */
export function evaluatedOutputs({ root }: Walk): Map<string, Value> {
  const values = new Map<string, Value>();
  for (const { name, sensitive } of root.place.module.outputs.values()) {
    const value = root.values.get(`output.${name}`);
    if (value) values.set(name, sensitive ? withMarks(unmarkDeep(value), SENSITIVE) : value);
  }
  return values;
}

/** Null removes an output, as does leaving it out of the configuration. */
export function outputChanges(
  stored: Outputs,
  values: ReadonlyMap<string, Value>,
  removed: readonly string[],
): OutputChange[] {
  const before = (name: string): Value => {
    const output = stored.get(name);
    return output ? withMarks(output.value, output.sensitive ? SENSITIVE : 0) : nullValue();
  };
  const changes = Array.from(values, ([name, after]): OutputChange => {
    const old = before(name);
    const same = sameValue(old, after) && (old.marks === after.marks || after.kind === 'null');
    const action = stored.has(name) ? 'update' : 'create';
    return { name, action: same ? 'no-op' : action, before: old, after };
  });
  for (const name of removed) changes.push({ name, action: 'delete', before: before(name), after: nullValue() });
  return changes.sort((left, right) => compareStrings(left.name, right.name));
}

export function withOutputs(stored: Outputs, values: Iterable<readonly [string, Value]>): Outputs {
  const outputs = new Map(stored);
  for (const [name, marked] of values) {
    const value = unknownAsNull(unmarkDeep(marked));
    if (value.kind === 'null') outputs.delete(name);
    else outputs.set(name, { foreign: stored.get(name)?.foreign, value, sensitive: marked.marks !== 0 });
  }
  return outputs;
}
