import { pbkdf2, randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { defineConfigurable, type Configurable } from '../provider/configurable.ts';
import { optional } from '../provider/field.ts';
import { shape } from '../provider/shape.ts';
import type { KeySource } from './cipher.ts';

const HASHES = ['sha256', 'sha512'];
const MIN_SECRET_BYTES = 16;
const MIN_ITERATIONS = 200_000;
const MAX_ITERATIONS = 20_000_000;
const MAX_BYTES = 1024;

const isUpTo = (value: unknown, limit: number): value is number =>
  Number.isInteger(value) && (value as number) > 0 && (value as number) <= limit;

export const keyProvider: Configurable<KeySource> = defineConfigurable({
  schema: {
    passphrase: optional(shape.string),
    iterations: optional(shape.range(MIN_ITERATIONS, MAX_ITERATIONS)),
    key_length: optional(shape.range(1, MAX_BYTES)),
    salt_length: optional(shape.range(1, MAX_BYTES)),
    hash_function: optional(shape.oneOf(HASHES)),
  },
  open(settings): KeySource {
    const recover: KeySource['recover'] = async (metadata, upstream) => {
      const { salt, iterations, key_length: length, hash_function: hash } = metadata;
      if (upstream && settings.passphrase) throw new Error('Set only one of "passphrase" and "chain".');
      const secret = upstream ?? Buffer.from(settings.passphrase ?? '');
      if (secret.length < MIN_SECRET_BYTES)
        throw new Error(`It needs a "passphrase" or a "chain" of at least ${MIN_SECRET_BYTES} characters.`);
      const isSound = typeof salt === 'string' && typeof hash === 'string' && HASHES.includes(hash);
      if (!isSound || !isUpTo(iterations, MAX_ITERATIONS) || !isUpTo(length, MAX_BYTES))
        throw new Error(`The stored key settings are damaged, or ask for over ${MAX_ITERATIONS} iterations.`);
      return promisify(pbkdf2)(secret, Buffer.from(salt, 'base64'), iterations, length, hash);
    };
    return {
      recover,
      async create(upstream) {
        const metadata = {
          salt: randomBytes(settings.salt_length ?? 32).toString('base64'),
          iterations: settings.iterations ?? 600_000,
          hash_function: settings.hash_function ?? 'sha512',
          key_length: settings.key_length ?? 32,
        };
        return { metadata, key: await recover(metadata, upstream) };
      },
    };
  },
});
