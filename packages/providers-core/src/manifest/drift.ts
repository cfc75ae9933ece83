import { identical, isMapping, isSequence, objectValue, stringValue, tupleValue, type Value } from '@clusterkit/hcl';
import { fieldAt, textAt, type FieldPath } from './document.ts';

interface Comparison {
  /** Fields that others may change. */
  readonly ignored: ReadonlySet<string>;
  /** A value that differs is left out instead of shown. */
  readonly secret: boolean;
}

const pathKey = (path: FieldPath): string => JSON.stringify(path);

/** Undefined for a field that is gone. */
function observe(
  written: Value,
  wanted: Value | undefined,
  live: Value | undefined,
  path: FieldPath,
  comparison: Comparison,
): Value | undefined {
  const same = wanted && live ? identical(wanted, live) : wanted === live;
  if (same || written.kind === 'null' || comparison.ignored.has(pathKey(path))) return written;
  const inner = (key: string, item: Value): Value | undefined =>
    observe(item, fieldAt(wanted, key), fieldAt(live, key), [...path, key], comparison);
  if (isMapping(written) && (!live || isMapping(live))) {
    const entries = Array.from(written.entries, ([key, item]) => [key, inner(key, item)] as const);
    if (entries.every(([key, item]) => item === written.entries.get(key))) return written;
    return objectValue(entries.flatMap(([key, item]) => (item ? [[key, item] as const] : [])));
  }
  if (
    isSequence(written) &&
    [wanted, live].every((list) => list && isSequence(list) && list.items.length === written.items.length)
  ) {
    const items = written.items.map((item, index) => inner(String(index), item));
    return items.every((item, index) => item === written.items[index])
      ? written
      : tupleValue(items.flatMap((item) => item ?? []));
  }
  return comparison.secret ? undefined : live;
}

/** A Secret's `stringData` is only ever written: the server answers with it in `data`. */
function withStringData(secret: Value): Value {
  const data = fieldAt(secret, 'data');
  const keys = data && isMapping(data) ? [...data.entries.keys()] : [];
  const decoded = keys.map(
    (key) => [key, stringValue(Buffer.from(textAt(data, key) ?? '', 'base64').toString())] as const,
  );
  return isMapping(secret) && keys.length > 0
    ? objectValue(new Map(secret.entries).set('stringData', objectValue(decoded)))
    : secret;
}

/**
 * The manifest with the live value of each of its fields that has drifted, or the very same value if none has. `wanted`
 * is what applying it would give, so that the server's own spelling, such as `500m` for `0.5`, is no difference.
 */
export function observedManifest(manifest: Value, wanted: Value, live: Value, ignored: readonly FieldPath[]): Value {
  const secret = textAt(manifest, 'kind') === 'Secret' && textAt(manifest, 'apiVersion') === 'v1';
  const readable = (object: Value): Value =>
    secret && !fieldAt(object, 'stringData') ? withStringData(object) : object;
  const comparison = { ignored: new Set([...ignored, ['status']].map(pathKey)), secret };
  return observe(manifest, readable(wanted), readable(live), [], comparison) ?? manifest;
}
