import {
  failure,
  isConversionError,
  markPaths,
  SENSITIVE,
  valueFromJson,
  type DiagnosticsError,
  type Path,
  type Value,
} from '@clusterkit/hcl';
import type { BlockSchema, ResourceSchema } from '../provider/schema.ts';
import { impliedType, sensitivePathsOf } from '../schema/index.ts';
import { objectKey, type StoredObject } from './state.ts';

/** An object's attributes, marked wherever the state or the schema says that they are sensitive. */
export function storedValue(object: StoredObject, { version, block }: ResourceSchema): Value {
  if (object.address.mode === 'managed' && object.schemaVersion !== version) {
    throw outdated(object, `is stored at schema version ${object.schemaVersion}, and its provider is at ${version}`);
  }
  try {
    return withSchemaMarks(
      markSensitive(valueFromJson(object.attributes, impliedType(block)), object.sensitivePaths),
      block,
    );
  } catch (error) {
    throw isConversionError(error) ? outdated(object, "does not fit its provider's schema") : error;
  }
}

export function withSchemaMarks(value: Value, block: BlockSchema): Value {
  return markSensitive(value, sensitivePathsOf(block, value));
}

function markSensitive(value: Value, paths: readonly Path[]): Value {
  return markPaths(
    value,
    paths.map((path) => ({ path, marks: SENSITIVE })),
  );
}

function outdated(object: StoredObject, problem: string): DiagnosticsError {
  const detail = `${objectKey(object)} ${problem}. Run "clusterkit apply -refresh-only" to upgrade it.`;
  return failure('state-schema', 'Stored object needs an upgrade', detail);
}
