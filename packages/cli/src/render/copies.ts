// Plans and outputs as they are shown: with marks on the copies of secrets too.
import { addCopies, declaredText, schemaKey, secretCopies } from '@clusterkit/graph/internal';
import type { Change, Plan, State, StoredOutput } from '@clusterkit/graph/internal';
import { Secrets, stringifyJson, valueToJson, withoutUrlPasswords } from '@clusterkit/hcl/internal';
import type { Value } from '@clusterkit/hcl/internal';
import type { Schemas } from './change.ts';

export function copiesIn(state: State, schemas?: Schemas): Secrets {
  return secretCopies(state, (address) => schemas?.get(schemaKey(address))?.block);
}

/** A word, a name such as europe-west1, or a small number: what a text may hold by chance. */
const EVERYDAY = /^(?:[a-z][a-z_.-]{0,19}\d{0,2}|\d{1,6})$/;

function unmistakable(copies: Secrets): Secrets {
  const rare = new Secrets({ marked: 4, inside: 4 });
  for (const text of copies.texts) if (!EVERYDAY.test(text)) rare.addText(text);
  return rare;
}

export function withCopiesMarked(plan: Plan): Plan {
  const copies = copiesIn(plan.priorState, plan.schemas);
  for (const { address, after } of plan.changes) {
    if (after.deepMarks !== 0) addCopies(copies, after, plan.schemas.get(schemaKey(address))?.block);
  }
  for (const secret of plan.formerCopies ?? []) copies.addText(secret);
  if (copies.isEmpty) return plan;
  const marked = <T extends { readonly before: Value; readonly after: Value }>(change: T, secrets: Secrets): T => ({
    ...change,
    before: secrets.mark(change.before),
    after: secrets.mark(change.after),
  });
  const apart = new Set(plan.apartFromSecrets);
  // Dependencies can be lost, as by `state mv`, so even these resources are searched for what is no coincidence.
  const rare = apart.size > 0 ? unmistakable(copies) : copies;
  const shown = (change: Change): Change => marked(change, apart.has(declaredText(change.address)) ? rare : copies);
  const { changes, drift, outputs } = plan;
  return {
    ...plan,
    changes: changes.map(shown),
    drift: drift.map(shown),
    outputs: outputs.map((output) => marked(output, copies)),
  };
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
