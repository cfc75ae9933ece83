// An expanded deployment as one text, so that a saved plan is applied without its templates.
import { parseJson, stringifyJson, type Json } from '@clusterkit/hcl/internal';
import type { Deployment } from './deployment.ts';

export function snapshotOf({ resources, outputs, secrets = [] }: Deployment): string {
  const plain = (item: object): Json =>
    Object.fromEntries(
      Object.entries(item).filter(([key, value]) => !key.startsWith('range') && value !== undefined),
    ) as Json;
  return stringifyJson({ resources: resources.map(plain), outputs: outputs.map(plain), secrets: [...secrets] });
}

/** Messages about it name `name`, as the lines of the templates are not kept. */
export function restoreDeployment(snapshot: string, name: string): Deployment {
  const { resources, outputs, secrets } = parseJson(snapshot) as unknown as Deployment;
  const range = { source: { name, text: '' }, start: 0, end: 0 };
  return {
    resources: resources.map((resource) => ({ ...resource, range, rangeOf: () => range })),
    outputs: outputs.map((output) => ({ ...output, range })),
    secrets,
    files: new Map(),
  };
}
