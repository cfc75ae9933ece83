import type { StoredOutput } from '@clusterkit/graph';
import { typeToJson, valueToJson } from '@clusterkit/hcl/internal';
import type { JsonObject } from '@clusterkit/hcl/internal';
import { sortedOutputs } from './literal.ts';

export function outputsJson(outputs: ReadonlyMap<string, StoredOutput>, reveal: boolean): JsonObject {
  const entries = sortedOutputs(outputs).map(([name, { value, sensitive }]) => {
    const shown = (reveal || !sensitive) && { value: valueToJson(value, value.type) };
    return [name, { sensitive, type: typeToJson(value.type), ...shown }] as const;
  });
  return Object.fromEntries(entries);
}
