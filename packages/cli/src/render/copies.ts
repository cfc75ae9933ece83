// Plans and outputs as they are shown: with marks on the copies of secrets too.
import { addCopies, declaredText, schemaKey, secretCopies } from '@clusterkit/graph/internal';
import type { Change, Plan, State, StoredOutput } from '@clusterkit/graph/internal';
import { stringifyJson, valueToJson, withoutUrlPasswords } from '@clusterkit/hcl/internal';
import type { Secrets, Value } from '@clusterkit/hcl/internal';
import type { Schemas } from './change.ts';

export function copiesIn(state: State, schemas?: Schemas): Secrets {
  return secretCopies(state, (address) => schemas?.get(schemaKey(address))?.block);
}

export function withCopiesMarked(plan: Plan): Plan {
  const copies = copiesIn(plan.priorState, plan.schemas);
  for (const { address, after } of plan.changes) {
    if (after.deepMarks !== 0) addCopies(copies, after, plan.schemas.get(schemaKey(address))?.block);
  }
  for (const secret of plan.formerCopies ?? []) copies.addText(secret);
  if (copies.isEmpty) return plan;
  const marked = <T extends { readonly before: Value; readonly after: Value }>(change: T): T => ({
    ...change,
    before: copies.mark(change.before),
    after: copies.mark(change.after),
  });
  const apart = new Set(plan.apartFromSecrets);
  const shown = (change: Change): Change => (apart.has(declaredText(change.address)) ? change : marked(change));
  const { changes, drift, outputs } = plan;
  return { ...plan, changes: changes.map(shown), drift: drift.map(shown), outputs: outputs.map(marked) };
}

/** One that holds a copy, or a URL with a password, counts as sensitive. */
export function shownOutputs(state: State, schemas?: Schemas): ReadonlyMap<string, StoredOutput> {
  let copies: Secrets | undefined;
  const holdsSecret = (value: Value): boolean => {
    const json = stringifyJson(valueToJson(value, value.type));
    return withoutUrlPasswords(json) !== json || (copies ??= copiesIn(state, schemas)).mark(value).deepMarks !== 0;
  };
  return new Map(
    Array.from(state.outputs, ([name, output]) => [
      name,
      { ...output, sensitive: output.sensitive || holdsSecret(output.value) },
    ]),
  );
}
