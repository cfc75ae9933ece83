// A misspelt field would otherwise show only once the object that lacks it has been created.
import { Diagnostics, didYouMean, type Json, type Range } from '@clusterkit/hcl/internal';
import type { Deployment } from './deployment.ts';
import { referencesIn, type Place } from './references.ts';

/** Checks the first step of each path. `fieldsOf` may leave out the types that it does not know. */
export async function checkReferencedFields(
  { resources, outputs }: Deployment,
  fieldsOf: (types: readonly string[]) => Promise<ReadonlyMap<string, readonly string[]>>,
): Promise<void> {
  const referenced = new Set([...resources, ...outputs].flatMap(({ references }) => references));
  const objects = resources.filter(({ name, isAction }) => referenced.has(name) && !isAction);
  const byType = await fieldsOf(objects.map(({ type }) => type));
  const byName = new Map(objects.map(({ name, type }) => [name, byType.get(type)]));
  const diagnostics = new Diagnostics();
  const check = (json: Json, rangeOf: (place: Place) => Range): void => {
    for (const [{ name, path }, place] of referencesIn(json)) {
      const [first] = /^\w+(?=$|[.[])/.exec(path) ?? [];
      const fields = byName.get(name);
      if (!first || !fields || fields.includes(first)) continue;
      const hint = didYouMean(first, fields).trim() || "Check the path against the API's reference.";
      const detail = `$(ref.${name}.${path}) finds nothing, as that type has no field ${first}. ${hint}`;
      diagnostics.error('empty-reference', 'Reference to a missing field', detail, rangeOf(place));
    }
  };
  for (const resource of resources) {
    if (resource.references.length === 0) continue;
    check(resource.properties, (place) => resource.rangeOf(place));
    check(resource.accessControl ?? null, () => resource.range);
  }
  for (const { value, range } of outputs) check(value, () => range);
  diagnostics.throwIfFailed();
}
