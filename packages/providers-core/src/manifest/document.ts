// Kubernetes objects as values of the language.
import { asTraversal, Diagnostics, impliedJsonType, isMapping, isSequence } from '@clusterkit/hcl/internal';
import {
  objectValue,
  parseExpression,
  parseJson,
  stringifyJson,
  tupleValue,
  valueFromJson,
  valueToJson,
} from '@clusterkit/hcl/internal';
import type { Value } from '@clusterkit/hcl/internal';

export type FieldPath = readonly string[];

/** Undefined when it is absent or null. A list's items go by their number. */
export function fieldAt(document: Value | undefined, ...path: FieldPath): Value | undefined {
  let found = document;
  for (const step of path) {
    if (found && isSequence(found)) found = found.items[Number(step)];
    else found = found && isMapping(found) ? found.entries.get(step) : undefined;
  }
  return found?.kind === 'null' ? undefined : found;
}

/** A string, number or bool as text. */
export function textAt(document: Value | undefined, ...path: FieldPath): string | undefined {
  const value = fieldAt(document, ...path);
  if (value?.kind === 'string') return value.value;
  return value?.kind === 'number' || value?.kind === 'bool' ? jsonText(value) : undefined;
}

/** Reads `spec.ports[0].name` or `metadata.labels["a/b"]`. Undefined for anything else. */
export function parseFieldPath(text: string): FieldPath | undefined {
  const diagnostics = new Diagnostics();
  const traversal = asTraversal(parseExpression({ name: 'field', text }, diagnostics));
  if (!traversal || diagnostics.errorCount > 0) return undefined;
  return [
    traversal.root,
    ...traversal.steps.map((step) => (step.kind === 'attribute' ? step.name : (textAt(step.key) ?? ''))),
  ];
}

export function parseDocument(text: string): Value {
  const json = parseJson(text);
  return valueFromJson(json, impliedJsonType(json));
}

export function jsonText(value: Value): string {
  return stringifyJson(valueToJson(value, value.type));
}

/** A null argument means "not set", whereas to the server a null is a value. */
export function withoutNulls(value: Value): Value {
  if (isSequence(value)) return tupleValue(value.items.map(withoutNulls));
  if (!isMapping(value)) return value;
  return objectValue(
    [...value.entries].flatMap(([key, item]) => (item.kind === 'null' ? [] : [[key, withoutNulls(item)] as const])),
  );
}

const BOOKKEEPING = new Set(['creationTimestamp', 'generation', 'managedFields', 'resourceVersion', 'selfLink', 'uid']);

/** Without what changes by itself, which the real provider leaves out of `object` too. */
export function settledPart(live: Value): Value {
  const entries = (value: Value | undefined): [string, Value][] =>
    value && isMapping(value) ? [...value.entries] : [];
  const metadata = objectValue(entries(fieldAt(live, 'metadata')).filter(([key]) => !BOOKKEEPING.has(key)));
  return objectValue([
    ...entries(live).filter(([key]) => key !== 'status' && key !== 'metadata'),
    ['metadata', metadata],
  ]);
}
