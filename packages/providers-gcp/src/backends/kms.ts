// A random key for each run, stored beside the data as Cloud KMS encrypts it.
import { randomBytes } from 'node:crypto';
import {
  defineConfigurable,
  required,
  shape,
  type Configurable,
  type KeySource,
} from '@clusterkit/graph/internal/provider';
import { textAt } from '../client/request.ts';
import { clientFor, loginFields } from './login.ts';

const KEY_NAME = /^projects\/[\w:-][\w.:-]*\/locations\/[\w-]+\/keyRings\/[\w-]+\/cryptoKeys\/[\w-]+$/;

const keyName = shape.checked(shape.string, (name) =>
  KEY_NAME.test(name) ? undefined : 'must be like projects/P/locations/L/keyRings/R/cryptoKeys/K',
);

export const keyProvider: Configurable<KeySource> = defineConfigurable({
  schema: { ...loginFields, kms_encryption_key: required(keyName), key_length: required(shape.range(1, 1024)) },
  open(settings, surroundings): KeySource {
    const client = clientFor(settings, surroundings);
    const ask = async (verb: string, body: Record<string, string>, member: string): Promise<string> => {
      const path = `${settings.kms_encryption_key}:${verb}`;
      const result = textAt(
        await client.request({ service: 'kms', method: 'POST', path, body, repeatable: true }),
        member,
      );
      if (result === '') throw new Error(`The answer of Cloud KMS has no ${member}.`);
      return result;
    };
    return {
      async create() {
        const key = randomBytes(settings.key_length);
        return {
          key,
          metadata: { ciphertext: await ask('encrypt', { plaintext: key.toString('base64') }, 'ciphertext') },
        };
      },
      recover: async (metadata) =>
        Buffer.from(await ask('decrypt', { ciphertext: textAt(metadata, 'ciphertext') }, 'plaintext'), 'base64'),
    };
  },
});
