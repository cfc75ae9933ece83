import { defineProvider, type Provider, type ProviderContext } from '@clusterkit/graph/provider';
import { newestMajor } from '../pins.ts';
import { ephemeralBytes, randomBytesResource, randomId, randomUuid, randomUuid7 } from './bytes.ts';
import { randomInteger, randomPet, randomShuffle } from './choice.ts';
import { ephemeralPassword, randomPassword, randomString } from './text.ts';

export function provider(context: ProviderContext): Provider {
  const major = newestMajor(context, 'random', { 2: 3, 3: 9 });
  return defineProvider({
    resources: {
      random_bytes: randomBytesResource,
      random_id: randomId(major),
      random_integer: randomInteger,
      random_password: randomPassword(major),
      random_pet: randomPet,
      random_shuffle: randomShuffle,
      random_string: randomString(major),
      random_uuid: randomUuid,
      random_uuid4: randomUuid,
      random_uuid7: randomUuid7,
    },
    ephemerals: { random_bytes: ephemeralBytes, random_password: ephemeralPassword },
  })(context);
}
