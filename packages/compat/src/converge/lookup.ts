import { attributeStep, didYouMean, valueAt, type Value } from '@clusterkit/hcl/internal';
import { datumOf } from './conversion.ts';
import { fieldKey, type Kind } from './kinds/kind.ts';
import { TemplateError, textOf } from './template/datum.ts';

/** What Go prints for an argument that was left out. */
const ZERO_TEXTS: Readonly<Record<string, string>> = { bool: 'false', list: '[]', map: 'map[]' };

/** How `lookup` reads one field of a resource. Throws a `TemplateError` if the kind has no such field. */
export function fieldReader(type: string, kind: Kind, field: string): (object: Value) => string {
  const key = fieldKey(field);
  const { exports = [], schema } = kind;
  const isExported = exports.some((name) =>
    name.endsWith('.') ? key.startsWith(fieldKey(name)) : key === fieldKey(name),
  );
  const argument = isExported ? undefined : Object.keys(schema).find((name) => fieldKey(name) === key);
  if (!isExported && argument === undefined) {
    const names = [...new Set([...Object.keys(schema), ...exports])];
    const hint = didYouMean(field, names).trim() || `It has ${names.join(', ')}.`;
    throw new TemplateError(`A ${type} has no field "${field}" to look up. ${hint}`);
  }
  const path = (argument === undefined ? ['exports', key] : [argument]).map(attributeStep);
  return (object) => {
    const value = valueAt(object, path);
    return value && value.kind !== 'null' ? textOf(datumOf(value)) : (ZERO_TEXTS[value?.type.kind ?? ''] ?? '');
  };
}
