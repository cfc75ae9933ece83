import { isJsonNumber, isJsonObject, JsonNumber, setProperty, type Json, type Range } from '@clusterkit/hcl/internal';
import { writeYaml, type Tree } from '@clusterkit/hcl/internal/yaml';
import type { Deployment } from './deployment.ts';
import { invalid } from './document.ts';
import { isDict, type Py } from './jinja/values.ts';

/** Of what YAML or JSON gave. */
export function toJson(value: Py, range: Range): Json {
  if (typeof value === 'bigint')
    return Number.isSafeInteger(Number(value)) ? Number(value) : new JsonNumber(String(value));
  if (typeof value === 'number' && !Number.isFinite(value))
    invalid('Invalid number', 'No API takes .inf or .nan. Put it in quotes if it is text.', range);
  if (Array.isArray(value)) return value.map((item) => toJson(item, range));
  if (!isDict(value)) return value as Json;
  const object: Record<string, Json> = {};
  value.forEach((item, key) =>
    setProperty(object, String(key as string | bigint | number | boolean | null), toJson(item, range)),
  );
  return object;
}

/** The key of an object that stands for a float, since JSON does not tell 1.0 from 1. */
export const FLOAT_KEY = 'clusterkit:float';

export function fromJson(json: Json): Py {
  if (isJsonObject(json) && FLOAT_KEY in json) return Number(json[FLOAT_KEY]);
  if (isJsonNumber(json)) return /^-?\d+$/.test(json.text) ? BigInt(json.text) : Number(json.text);
  if (typeof json === 'number') return Number.isSafeInteger(json) ? BigInt(json) : json;
  if (typeof json !== 'object' || json === null) return json;
  return Array.isArray(json)
    ? json.map(fromJson)
    : new Map(Object.entries(json).map(([key, item]) => [key, fromJson(item)]));
}

function treeOf(json: Json): Tree {
  if (typeof json === 'string' || json === null) return json;
  if (isJsonNumber(json)) return { literal: json.text };
  // To PyYAML, a number with an exponent and no point is text.
  if (typeof json !== 'object') return { literal: String(json).replace(/^(-?\d)e/, '$1.0e') };
  return Array.isArray(json)
    ? json.map(treeOf)
    : new Map(Object.entries(json).map(([key, item]) => [key, treeOf(item)]));
}

/** A configuration with no templates that means the same. */
export function configurationJson({ resources, outputs }: Deployment): Json {
  return {
    resources: resources.map(({ name, type, isAction, properties, metadata, accessControl, dependsOn }) => ({
      name,
      [isAction ? 'action' : 'type']: type,
      properties,
      ...((metadata || dependsOn.length > 0) && {
        metadata: { ...metadata, ...(dependsOn.length > 0 && { dependsOn: [...dependsOn] }) },
      }),
      ...(accessControl && { accessControl }),
    })),
    ...(outputs.length > 0 && { outputs: outputs.map(({ name, value }) => ({ name, value })) }),
  };
}

export function configurationYaml(deployment: Deployment): string {
  return writeYaml(treeOf(configurationJson(deployment)), 2);
}
