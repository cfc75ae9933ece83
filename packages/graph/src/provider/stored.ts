import {
  isJsonObject,
  listValue,
  nullValue,
  setValue,
  valueFromJson,
  type CollectionType,
  type Json,
  type Type,
  type Value,
} from '@clusterkit/hcl/internal';
import { valueOfFields, type Field, type FieldList } from './field.ts';

/**
 * Reads attributes from state. Those that the schema has lost are dropped, and an argument that it has gained takes
 * its default, so that a newer provider does not replace an old object for lack of it.
 */
export function decodeStored(fields: FieldList, attributes: Json, likely?: Type): Value {
  if (!isJsonObject(attributes)) throw new Error('The attributes in state are not a JSON object.');
  return valueOfFields(fields, (field, name) => decodeField(field, attributes[name] ?? null), likely);
}

function decodeField(field: Field, json: Json): Value {
  const { type } = field.shape;
  if (!field.nested) return json === null ? (field.default ?? nullValue(type)) : valueFromJson(json, type);
  const { nesting, fields } = field.nested;
  if (json === null && (nesting === 'single' || field.asAttribute)) return nullValue(type);
  if (nesting === 'single') return decodeStored(fields, json);
  const items = json ?? [];
  if (!Array.isArray(items)) throw new Error('Repeated blocks in state are not a JSON array.');
  return (nesting === 'set' ? setValue : listValue)(
    (type as CollectionType).element,
    items.map((item: Json) => decodeStored(fields, item)),
  );
}
