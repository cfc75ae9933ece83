// Terraform keeps a resource's identity in two fields of its instance. OpenTofu 1.11 reads past them.
import type { ResourceIdentity } from '../provider/provider.ts';
import type { StoredObject } from './state.ts';

type Foreign = StoredObject['foreign'];

export function identityOf(stored: StoredObject | undefined): ResourceIdentity | undefined {
  const fields = stored?.foreign?.instance;
  if (!fields?.identity) return undefined;
  const version = fields.identity_schema_version;
  return { version: typeof version === 'number' ? version : 0, attributes: fields.identity };
}

/** A provider that gives no identity leaves the stored one as it is. */
export function withIdentity(foreign: Foreign, identity: ResourceIdentity | undefined): Foreign {
  if (!identity) return foreign;
  const fields = { identity_schema_version: identity.version, identity: identity.attributes };
  return { ...foreign, instance: { ...foreign?.instance, ...fields } };
}

/** For an object that takes another's place, or changes its type. */
export function withoutInstance(foreign: Foreign): Foreign {
  return foreign?.resource && { resource: foreign.resource };
}
