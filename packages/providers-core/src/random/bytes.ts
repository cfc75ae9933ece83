import { randomBytes, randomUUID } from 'node:crypto';
import {
  computed,
  defineEphemeral,
  defineResource,
  optional,
  required,
  shape,
  type Defined,
} from '@clusterkit/graph/provider';
import { decodeBase64 } from '../base64.ts';
import { keepers, triggers } from '../triggers.ts';
import { sizeLimit } from './generator.ts';

const text = computed(shape.string);

const bytesFields = {
  length: required(shape.range(1, sizeLimit), { replace: true }),
  base64: computed(shape.string, { sensitive: true }),
  hex: computed(shape.string, { sensitive: true }),
};

function encodings(bytes: Buffer): { base64: string; hex: string } {
  return { base64: bytes.toString('base64'), hex: bytes.toString('hex') };
}

export const randomBytesResource = defineResource({
  residence: 'state',
  schema: { ...bytesFields, keepers: triggers },
  create: ({ length }) => encodings(randomBytes(length)),
  import(id) {
    const bytes = decodeBase64(id);
    if (!bytes) throw new Error('The import ID of a random_bytes must be its bytes in base64.');
    return { length: bytes.length, ...encodings(bytes) };
  },
});

export const ephemeralBytes = defineEphemeral({
  schema: bytesFields,
  open: ({ length }) => encodings(randomBytes(length)),
});

function idEncodings(
  bytes: Buffer,
  prefix: string,
): Record<'id' | 'b64' | 'b64_url' | 'b64_std' | 'hex' | 'dec', string> {
  const id = bytes.toString('base64url');
  const { base64, hex } = encodings(bytes);
  const dec = String(BigInt(`0x0${hex}`));
  return { id, b64: prefix + id, b64_url: prefix + id, b64_std: prefix + base64, hex: prefix + hex, dec: prefix + dec };
}

/** Before version 3 there was also `b64`. */
export function randomId(major: number): Defined<'managed', unknown> {
  const schema = {
    keepers,
    byte_length: required(shape.range(0, sizeLimit), { replace: true }),
    prefix: optional(shape.string, { replace: true }),
    id: text,
    b64_url: text,
    b64_std: text,
    hex: text,
    dec: text,
  };
  return defineResource({
    residence: 'state',
    schema: (major < 3 ? { ...schema, b64: text } : schema) as typeof schema,
    create: ({ byte_length, prefix }) => idEncodings(randomBytes(byte_length), prefix ?? ''),
    upgrade: (attributes) => ({ b64: attributes['b64_url'] ?? null, ...attributes }),
    import(id) {
      const comma = id.lastIndexOf(',');
      const prefix = id.slice(0, Math.max(comma, 0));
      const bytes = decodeBase64(id.slice(comma + 1), 'base64url');
      if (!bytes) throw new Error('The import ID of a random_id must be its b64_url, or PREFIX,ID if it has a prefix.');
      return { byte_length: bytes.length, prefix: prefix || null, ...idEncodings(bytes, prefix) };
    },
  });
}

function uuidResource(generate: () => string): Defined<'managed', unknown> {
  return defineResource({
    residence: 'state',
    schema: { keepers, id: text, result: text },
    create() {
      const id = generate();
      return { id, result: id };
    },
    import(given) {
      const id = given.toLowerCase();
      if (!/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(id)) {
        throw new Error('The import ID must be a UUID, such as aabbccdd-eeff-4011-8233-445566778899.');
      }
      return { id, result: id };
    },
  });
}

export const randomUuid = uuidResource(randomUUID);

export const randomUuid7 = uuidResource(() => {
  const time = Date.now().toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
});
