import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { defineConfigurable, needed, parseLockHolder } from '@clusterkit/graph/internal/provider';
import type {
  BackendClient,
  BackendLocks,
  Configurable,
  LockHolder,
  Surroundings,
} from '@clusterkit/graph/internal/provider';
import type { Answer } from '../sender.ts';
import { openBucket, xmlTexts, type Bucket } from './bucket.ts';
import { refused, schema, type Settings } from './settings.ts';

type Headers = Readonly<Record<string, string>>;

/** The condition failed, or another conditional write was under way. */
const REFUSED = [409, 412];
const NOT_IMPLEMENTED = 501;
const SSE = 'x-amz-server-side-encryption';

/** A key of the user's own goes with every read too. */
function customerKeyHeaders({ encrypt, kms_key_id, sse_customer_key }: Settings, { env }: Surroundings): Headers {
  const key = sse_customer_key || env['AWS_SSE_CUSTOMER_KEY'];
  if (!key) return {};
  const bytes = Buffer.from(key, 'base64');
  if (bytes.length !== 32) throw new Error('"sse_customer_key" must be 32 bytes in base64.');
  if (kms_key_id) throw new Error('Set only one of "kms_key_id" and "sse_customer_key".');
  if (!encrypt) return {};
  return {
    [`${SSE}-customer-algorithm`]: 'AES256',
    [`${SSE}-customer-key`]: key,
    [`${SSE}-customer-key-md5`]: hash('md5', bytes, 'base64'),
  };
}

/** Reads and writes objects with the encryption, ACL and checksum that the settings ask for. */
class Objects {
  readonly #bucket: Bucket;
  readonly #settings: Settings;
  readonly #customerKey: Headers;

  constructor(bucket: Bucket, settings: Settings, surroundings: Surroundings) {
    this.#bucket = bucket;
    this.#settings = settings;
    this.#customerKey = customerKeyHeaders(settings, surroundings);
  }

  async read(method: 'GET' | 'HEAD', key: string): Promise<Answer | undefined> {
    const answer = await this.#bucket.send({ method, key, headers: this.#customerKey, tolerated: [404] });
    return answer.status === 404 ? undefined : answer;
  }

  write(
    key: string,
    body: Uint8Array,
    tags: Settings['state_tags'],
    condition: Headers,
    tolerated: readonly number[],
  ): Promise<Answer> {
    const { acl, skip_s3_checksum: skipsChecksum } = this.#settings;
    const headers = {
      'content-type': 'application/json',
      ...condition,
      ...this.#encryption(),
      ...(acl && { 'x-amz-acl': acl }),
      ...(tags?.size && { 'x-amz-tagging': new URLSearchParams([...tags]).toString() }),
      ...(!skipsChecksum && { 'x-amz-checksum-sha256': hash('sha256', body, 'base64') }),
    };
    return this.#bucket.send({ method: 'PUT', key, body, headers, tolerated });
  }

  async delete(key: string): Promise<void> {
    await this.#bucket.send({ method: 'DELETE', key });
  }

  async keys(prefix: string): Promise<string[] | undefined> {
    const pages: string[][] = [];
    let next: string | undefined;
    do {
      const query = { 'list-type': '2', prefix, ...(next && { 'continuation-token': next }) };
      const page = await this.#bucket.send({ method: 'GET', key: '', query, tolerated: [403] });
      // A policy may grant one state and no listing. A wrong credential has another code.
      if (page.status === 403 && xmlTexts(page, 'Code')[0] !== 'AccessDenied')
        throw new Error(`The credential was not accepted (${xmlTexts(page, 'Code').join()}).`);
      if (page.status === 403) return undefined;
      pages.push(xmlTexts(page, 'Key'));
      [next] = xmlTexts(page, 'NextContinuationToken');
    } while (next);
    return pages.flat();
  }

  #encryption(): Headers {
    const { encrypt, kms_key_id: kmsKey } = this.#settings;
    if (!encrypt) return {};
    if (kmsKey) return { [SSE]: 'aws:kms', [`${SSE}-aws-kms-key-id`]: kmsKey };
    return Object.keys(this.#customerKey).length > 0 ? this.#customerKey : { [SSE]: 'AES256' };
  }
}

function etagOf(answer: Answer | undefined): string | undefined {
  return answer && String(answer.headers['etag']);
}

function lockFiles(objects: Objects, settings: Settings, keyOf: (workspace: string) => string): BackendLocks {
  const lockOf = (workspace: string): string => `${keyOf(workspace)}.tflock`;
  const holder = async (workspace: string): Promise<LockHolder | undefined> => {
    const found = await objects.read('GET', lockOf(workspace));
    return found && parseLockHolder(found.body.toString());
  };
  return {
    holder,
    async acquire(workspace, info) {
      const body = Buffer.from(JSON.stringify(info));
      const { status } = await objects.write(
        lockOf(workspace),
        body,
        settings.lock_tags,
        { 'if-none-match': '*' },
        REFUSED,
      );
      return REFUSED.includes(status) ? ((await holder(workspace)) ?? {}) : info.ID;
    },
    release: (workspace) => objects.delete(lockOf(workspace)),
  };
}

async function open(settings: Settings, surroundings: Surroundings): Promise<BackendClient> {
  const key = needed('key', settings.key);
  const prefix = settings.workspace_key_prefix ?? 'env:';
  if ([key, prefix].some((path) => path !== '' && path.split('/').some((part) => /^\.{0,2}$/.test(part))))
    throw new Error(
      '"key" and "workspace_key_prefix" must not start or end with a slash, or have an empty, "." or ".." part.',
    );
  const bucket = await openBucket(settings, surroundings);
  const objects = new Objects(bucket, settings, surroundings);
  const keyOf = (workspace: string): string => (workspace === 'default' ? key : posix.join(prefix, workspace, key));
  return {
    place: (workspace) => bucket.place(keyOf(workspace)),
    async get(workspace) {
      const found = await objects.read('GET', keyOf(workspace));
      return found && { bytes: found.body, version: etagOf(found)! };
    },
    // Some compatible servers ignore a condition and some refuse it, so the version is also compared first.
    async put(workspace, bytes, { version }) {
      const path = keyOf(workspace);
      if (etagOf(await objects.read('HEAD', path)) !== version) return 'changed';
      const condition: Headers = version === undefined ? { 'if-none-match': '*' } : { 'if-match': version };
      let answer = await objects.write(path, bytes, settings.state_tags, condition, [...REFUSED, NOT_IMPLEMENTED]);
      if (answer.status === NOT_IMPLEMENTED) answer = await objects.write(path, bytes, settings.state_tags, {}, []);
      return REFUSED.includes(answer.status) ? 'changed' : { version: etagOf(answer)! };
    },
    locks: settings.use_lockfile ? lockFiles(objects, settings, keyOf) : undefined,
    workspaces: {
      async list() {
        const start = prefix && `${prefix}/`;
        return (await objects.keys(start))?.flatMap((path) => {
          const [name = ''] = path.slice(start.length).split('/');
          return keyOf(name) === path ? name : [];
        });
      },
      delete: (workspace) => objects.delete(keyOf(workspace)),
    },
  };
}

export const backend: Configurable<BackendClient> = defineConfigurable({ schema, refused, open });
