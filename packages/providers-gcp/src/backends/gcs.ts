// State is the object PREFIX/WORKSPACE.tfstate. Its lock is PREFIX/WORKSPACE.tflock, whose generation is the lock's ID.
import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import {
  defineConfigurable,
  needed,
  optional,
  parseLockHolder,
  shape,
  userPath,
} from '@clusterkit/graph/internal/provider';
import type {
  BackendClient,
  BackendLocks,
  Configurable,
  Inputs,
  StoredDocument,
  Surroundings,
} from '@clusterkit/graph/internal/provider';
import { decodeText } from '@clusterkit/hcl/internal';
import { readBounded } from '@clusterkit/hcl/internal/node';
import type { GoogleClient } from '../client/client.ts';
import { endpointOf } from '../client/endpoints.ts';
import { isGoogleApiError } from '../client/error.ts';
import { textAt, type Query } from '../client/request.ts';
import { clientFor, loginFields } from './login.ts';
import { escapeSegment } from '../model/place.ts';

const STATE_SUFFIX = '.tfstate';

const schema = {
  ...loginFields,
  bucket: optional(shape.string),
  prefix: optional(shape.string),
  encryption_key: optional(shape.string),
  kms_encryption_key: optional(shape.string),
  storage_custom_endpoint: optional(shape.string),
  universe_domain: optional(shape.string),
};

type Settings = Inputs<typeof schema>;

/** How Cloud Storage is to encrypt an object. */
interface Protection {
  readonly headers?: Readonly<Record<string, string>>;
  readonly query?: Query;
}

class Bucket {
  readonly #client: GoogleClient;
  readonly #service: { readonly url: string };
  readonly #objects: string;

  constructor(client: GoogleClient, url: string, name: string) {
    this.#client = client;
    this.#service = { url };
    this.#objects = `b/${escapeSegment(name)}/o`;
  }

  async read(name: string, { headers }: Protection = {}): Promise<StoredDocument | undefined> {
    try {
      const answer = await this.#client.send({
        service: this.#service,
        path: this.#pathOf(name),
        query: { alt: 'media' },
        headers,
      });
      return { bytes: answer.body, version: String(answer.headers['x-goog-generation']) };
    } catch (error) {
      // A missing bucket has the same status, and must not pass for an empty state.
      if (isGoogleApiError(error, 'missing') && !/bucket does not exist/i.test(error.message)) return undefined;
      throw error;
    }
  }

  /** Gives the new generation, or undefined if the object's is not `generation`, which is 0 for none. */
  async write(
    name: string,
    body: Uint8Array,
    generation: string,
    { headers, query }: Protection = {},
  ): Promise<string | undefined> {
    try {
      const object = await this.#client.request({
        service: { url: new URL('/upload/storage/v1/', this.#service.url).href },
        method: 'POST',
        path: this.#objects,
        query: { ...query, uploadType: 'media', name, ifGenerationMatch: generation },
        headers,
        body,
        repeatable: true,
      });
      return textAt(object, 'generation');
    } catch (error) {
      if (isGoogleApiError(error, 'stale')) return undefined;
      throw error;
    }
  }

  async delete(name: string, generation?: string): Promise<void> {
    const query = { ifGenerationMatch: generation };
    await this.#client.find({
      service: this.#service,
      method: 'DELETE',
      path: this.#pathOf(name),
      query,
      repeatable: true,
    });
  }

  async names(prefix: string): Promise<string[]> {
    const objects = await this.#client.list({
      service: this.#service,
      path: this.#objects,
      query: { prefix, delimiter: '/' },
    });
    return objects.map((object) => textAt(object, 'name'));
  }

  #pathOf(name: string): string {
    return `${this.#objects}/${encodeURIComponent(name)}`;
  }
}

function protectionOf(settings: Settings, { env, directory }: Surroundings): Protection {
  const kmsKeyName = settings.kms_encryption_key || env['GOOGLE_KMS_ENCRYPTION_KEY'] || undefined;
  const given = settings.encryption_key || env['GOOGLE_ENCRYPTION_KEY'];
  if (!given) return { query: { kmsKeyName } };
  if (kmsKeyName) throw new Error('Set only one of "encryption_key" and "kms_encryption_key".');
  const path = userPath(given, { env, directory });
  const key = Buffer.from(existsSync(path) ? decodeText(path, readBounded(path)) : given, 'base64');
  if (key.length !== 32) throw new Error('"encryption_key" must be 32 bytes in base64, or a file that holds that.');
  const headers = {
    'x-goog-encryption-algorithm': 'AES256',
    'x-goog-encryption-key': key.toString('base64'),
    'x-goog-encryption-key-sha256': hash('sha256', key, 'base64'),
  };
  return { headers };
}

function lockObjects(bucket: Bucket, lockOf: (workspace: string) => string): BackendLocks {
  return {
    async holder(workspace) {
      const found = await bucket.read(lockOf(workspace));
      return found && { ...parseLockHolder(found.bytes.toString()), ID: found.version };
    },
    async acquire(workspace, info) {
      const generation = await bucket.write(lockOf(workspace), Buffer.from(JSON.stringify(info)), '0');
      if (generation !== undefined) return generation;
      const found = await bucket.read(lockOf(workspace));
      if (!found) return {};
      const holder = parseLockHolder(found.bytes.toString());
      // A request that was sent twice finds its own lock.
      return holder.ID === info.ID ? found.version : { ...holder, ID: found.version };
    },
    release: (workspace, id) => bucket.delete(lockOf(workspace), id),
  };
}

function open(settings: Settings, surroundings: Surroundings): BackendClient {
  const { env } = surroundings;
  const name = needed('bucket', settings.bucket);
  if ((settings.universe_domain || env['GOOGLE_BACKEND_UNIVERSE_DOMAIN'] || 'googleapis.com') !== 'googleapis.com')
    throw new Error('The argument "universe_domain" is supported only as googleapis.com.');
  const prefix = posix.join('/', settings.prefix ?? '', '/').slice(1);
  const storage = settings.storage_custom_endpoint || env['GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT'];
  const credentials = settings.credentials || env['GOOGLE_BACKEND_CREDENTIALS'] || null;
  const bucket = new Bucket(
    clientFor({ ...settings, credentials }, surroundings),
    endpointOf('storage', { storage }, env),
    name,
  );
  const protection = protectionOf(settings, surroundings);
  const stateOf = (workspace: string): string => prefix + workspace + STATE_SUFFIX;
  return {
    place: (workspace) => `gs://${name}/${stateOf(workspace)}`,
    get: (workspace) => bucket.read(stateOf(workspace), protection),
    async put(workspace, bytes, { version = '0' }) {
      const generation = await bucket.write(stateOf(workspace), bytes, version, protection);
      return generation === undefined ? 'changed' : { version: generation };
    },
    locks: lockObjects(bucket, (workspace) => `${prefix}${workspace}.tflock`),
    workspaces: {
      list: async () =>
        (await bucket.names(prefix)).flatMap((path) =>
          path.endsWith(STATE_SUFFIX) ? posix.basename(path, STATE_SUFFIX) : [],
        ),
      delete: (workspace) => bucket.delete(stateOf(workspace)),
    },
  };
}

export const backend: Configurable<BackendClient> = defineConfigurable({ schema, open });
