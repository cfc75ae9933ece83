// The language turns "3" into 3 and 3 into "3" as needed, and the API server does not.
import {
  boolType,
  isConversionError,
  isMapping,
  isSequence,
  numberType,
  objectValue,
  stringType,
} from '@clusterkit/hcl/internal';
import { tryConvert, tupleValue, type Type, type Value } from '@clusterkit/hcl/internal';
import type { KubernetesClient } from '../kubernetes/client.ts';

interface Schema {
  readonly $ref?: string;
  readonly allOf?: readonly Schema[];
  readonly type?: string;
  readonly items?: Schema;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly 'x-kubernetes-group-version-kind'?: readonly {
    readonly kind: string;
    readonly group: string;
    readonly version: string;
  }[];
}

type Schemas = Readonly<Record<string, Schema>>;

const primitives = new Map<string | undefined, Type>([
  ['string', stringType],
  ['integer', numberType],
  ['number', numberType],
  ['boolean', boolType],
]);

function coerce(value: Value, given: Schema | boolean | undefined, schemas: Schemas): Value {
  if (typeof given !== 'object') return value;
  const reference = given.$ref ?? given.allOf?.[0]?.$ref;
  const schema = (reference && schemas[reference.split('/').at(-1)!]) || given;
  if (isSequence(value)) return tupleValue(value.items.map((item) => coerce(item, schema.items, schemas)));
  if (isMapping(value)) {
    const { properties = {}, additionalProperties } = schema;
    const schemaOf = (key: string): Schema | boolean | undefined =>
      Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
    return objectValue(Array.from(value.entries, ([key, item]) => [key, coerce(item, schemaOf(key), schemas)]));
  }
  const type = primitives.get(schema.type);
  const converted = type ? tryConvert(value, type) : value;
  return isConversionError(converted) ? value : converted;
}

/** Converts strings, numbers and bools to the types in the server's OpenAPI document, as far as they can be. */
export async function withServerTypes(
  api: KubernetesClient,
  { apiVersion, kind }: { readonly apiVersion: string; readonly kind: string },
  manifest: Value,
  signal: AbortSignal,
): Promise<Value> {
  const path = `/openapi/v3/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}`;
  const schemas = (await api.get<{ components?: { schemas?: Schemas } }>(path, { signal }))?.components?.schemas ?? {};
  const root = Object.values(schemas).find((schema) =>
    schema['x-kubernetes-group-version-kind']?.some(
      (each) => each.kind === kind && [each.group || [], each.version].flat().join('/') === apiVersion,
    ),
  );
  return coerce(manifest, root, schemas);
}
