// An expanded deployment, written as a configuration again.
import { isJsonNumber, type Json } from '@clusterkit/hcl/internal';
import { writeYaml, type Tree } from '@clusterkit/hcl/internal/yaml';
import type { Deployment } from './deployment.ts';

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
