// Between the three forms of an object: stored, marked for the engine, and bare for a provider.
import { conformsTo, equals, failure, markedPaths, pathText, SENSITIVE } from '@clusterkit/hcl/internal';
import { unknownAsNull, unmarkDeep, valueToJson, type Path, type Value } from '@clusterkit/hcl/internal';
import type { Provider, ProviderObject } from '../../provider/provider.ts';
import type { ResourceSchema } from '../../provider/schema.ts';
import { impliedType, markSensitive } from '../../schema/index.ts';
import { identityOf } from '../../state/identity.ts';
import type { StoredObject } from '../../state/state.ts';
import type { CallSite } from './calls.ts';

export function sensitivePaths(value: Value): Path[] {
  if (!(value.deepMarks & SENSITIVE)) return [];
  return markedPaths(value).flatMap(({ path, marks }) => (marks & SENSITIVE ? [path] : []));
}

export function sameSensitivity(left: Value, right: Value): boolean {
  const texts = (value: Value): string => sensitivePaths(value).map(pathText).sort().join('\n');
  return texts(left) === texts(right);
}

/** Certainly equal, whatever the marks. */
export function sameValue(left: Value, right: Value): boolean {
  if (left === right) return left.whollyKnown;
  const result = equals(left, right);
  return result.kind === 'bool' && result.value;
}

export function requireConforming(schema: ResourceSchema, value: Value, site: CallSite): void {
  if (conformsTo(value.type, impliedType(schema.block)) || value.kind === 'null') return;
  site.blame('Provider produced an invalid object', ['The object does not have the type that its schema describes.']);
  site.diagnostics.throwIfFailed();
}

export async function decodeObject(
  stored: StoredObject,
  schema: ResourceSchema,
  provider: Provider,
  site: CallSite,
): Promise<ProviderObject> {
  const { address, schemaVersion, attributes } = stored;
  if (schemaVersion > schema.version) {
    const detail = `${address.text} was stored with version ${schemaVersion} of its schema, and this provider has version ${schema.version}. Use a newer provider.`;
    throw failure('newer-schema', 'Resource instance managed by newer provider version', detail);
  }
  const request = { type: address.type, schemaVersion, attributes, private: stored.private };
  const bare = await site.ask('Cannot read the stored object', () => provider.upgrade(request, site));
  requireConforming(schema, bare, site);
  const value = markSensitive(schema.block, bare, stored.sensitivePaths);
  site.conceal(value);
  return { value, private: stored.private, identity: identityOf(stored) };
}

export type ObjectContent = Pick<StoredObject, 'schemaVersion' | 'attributes' | 'sensitivePaths' | 'private'>;

export function encodeObject(schema: ResourceSchema, object: ProviderObject): ObjectContent {
  const bare = unmarkDeep(object.value);
  return {
    schemaVersion: schema.version,
    attributes: valueToJson(bare.whollyKnown ? bare : unknownAsNull(bare), impliedType(schema.block)),
    sensitivePaths: sensitivePaths(object.value),
    private: object.private,
  };
}

/** The object's `id`, if it may be shown. */
export function visibleId(value: Value): string | undefined {
  const id = value.kind === 'object' && value.marks === 0 ? value.entries.get('id') : undefined;
  if (id?.kind !== 'string' || id.marks !== 0) return undefined;
  // A provider may build it from an argument, as `http` does from the URL.
  for (const member of value.deepMarks !== 0 && value.kind === 'object' ? value.entries.values() : []) {
    if (member.marks !== 0 && member.kind === 'string' && member.value.length > 3 && id.value.includes(member.value))
      return undefined;
  }
  return id.value;
}
