import { compareStrings, typeToJson, valueToJson, type Json, type JsonObject } from '@clusterkit/hcl/internal';
import { compareAddresses } from '../../address.ts';
import { definedFields, objectUnlessEmpty, unlessEmpty } from '../../state/fields.ts';
import { FORMAT_RELEASE } from '../../state/state-format.ts';
import { isEmpty, type State, type StoredObject, type StoredOutput } from '../../state/state.ts';
import { storedValue } from '../../state/stored-value.ts';
import { checksJson } from './checks.ts';
import { instanceFields, moduleTree, schemaOf, type Schemas } from './modules.ts';
import { attributeValues, sensitiveParts } from './values.ts';

const FORMAT_VERSION = '1.0';

/** What `tofu show -json` prints for a state. Sensitive values are in the clear. */
export function stateToJson(state: State, schemas: Schemas): JsonObject {
  if (isEmpty(state)) return { format_version: FORMAT_VERSION };
  const objects = [...state.objects.values()].sort(
    (a, b) => compareAddresses(a.address, b.address) || compareStrings(a.deposed ?? '', b.deposed ?? ''),
  );
  const outputs = [...state.outputs].sort(([a], [b]) => compareStrings(a, b));
  return definedFields({
    format_version: FORMAT_VERSION,
    terraform_version: FORMAT_RELEASE,
    values: definedFields({
      outputs: objectUnlessEmpty(outputs.map(([name, output]) => [name, outputJson(output)])),
      root_module: moduleTree(objects.map((object) => [object.address, objectJson(object, schemas)])),
    }),
    checks: checksJson(state.checks),
  });
}

function outputJson({ value, sensitive, foreign }: StoredOutput): Json {
  return definedFields({
    sensitive,
    deprecated: foreign?.deprecated,
    value: valueToJson(value, value.type),
    type: typeToJson(value.type),
  });
}

function objectJson(object: StoredObject, schemas: Schemas): Json {
  const value = storedValue(object, schemaOf(schemas, object.address));
  return definedFields(instanceFields(object.address, object.provider), {
    // OpenTofu gives 0 for every deposed object.
    schema_version: object.deposed === undefined ? object.schemaVersion : 0,
    values: attributeValues(value),
    sensitive_values: sensitiveParts(value),
    depends_on: unlessEmpty(object.dependencies),
    tainted: object.tainted || undefined,
    deposed_key: object.deposed,
  });
}
