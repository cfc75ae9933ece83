// The three views that `show -json` gives of a value: what is known, where it is unknown and where it is sensitive.
import {
  isMapping,
  isSequence,
  SENSITIVE,
  setProperty,
  valueToJson,
  type Json,
  type JsonObject,
  type Value,
} from '@clusterkit/hcl/internal';

function mapEntries(entries: ReadonlyMap<string, Value>, view: (entry: Value) => Json | undefined): JsonObject {
  const object: JsonObject = {};
  for (const [key, entry] of entries) {
    const json = view(entry);
    if (json !== undefined) setProperty(object, key, json);
  }
  return object;
}

/** An unknown is left out of an object, and is null in a list. */
export function knownParts(value: Value): Json | undefined {
  if (value.whollyKnown) return valueToJson(value, value.type);
  if (isSequence(value)) return value.items.map((item) => knownParts(item) ?? null);
  return isMapping(value) ? mapEntries(value.entries, knownParts) : undefined;
}

export function unknownParts(value: Value): Json {
  if (isSequence(value)) return value.items.map(unknownParts);
  if (isMapping(value)) return mapEntries(value.entries, (entry) => unknownParts(entry) || undefined);
  return value.kind === 'unknown';
}

export function sensitiveParts(value: Value): Json {
  if (value.marks & SENSITIVE) return true;
  if (isSequence(value)) return value.items.map(sensitiveParts);
  if (isMapping(value)) return mapEntries(value.entries, (entry) => sensitiveParts(entry) || undefined);
  if (value.kind !== 'unknown') return false;
  const { kind } = value.type;
  if (kind === 'map' || kind === 'object') return {};
  return kind === 'list' || kind === 'set' || kind === 'tuple' ? [] : false;
}

/** A resource's `values`, which are left out when there are none. */
export function attributeValues(value: Value): Json | undefined {
  const known = knownParts(value);
  return known && Object.keys(known).length > 0 ? known : undefined;
}
