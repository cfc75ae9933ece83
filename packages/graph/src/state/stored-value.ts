import { failure, isConversionError, valueFromJson, type DiagnosticsError, type Value } from '@clusterkit/hcl/internal';
import type { ResourceSchema } from '../provider/schema.ts';
import { impliedType, markSensitive } from '../schema/index.ts';
import { objectKey, type StoredObject } from './state.ts';

/** An object's attributes, marked wherever the state or the schema says that they are sensitive. */
export function storedValue(object: StoredObject, { version, block }: ResourceSchema): Value {
  if (object.address.mode === 'managed' && object.schemaVersion !== version) {
    throw outdated(object, `is stored at schema version ${object.schemaVersion}, and its provider is at ${version}`);
  }
  try {
    return markSensitive(block, valueFromJson(object.attributes, impliedType(block)), object.sensitivePaths);
  } catch (error) {
    throw isConversionError(error) ? outdated(object, "does not fit its provider's schema") : error;
  }
}

function outdated(object: StoredObject, problem: string): DiagnosticsError {
  const detail = `${objectKey(object)} ${problem}. Run "clusterkit apply -refresh-only" to upgrade it.`;
  return failure('state-schema', 'Stored object needs an upgrade', detail);
}
