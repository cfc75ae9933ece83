import { createHash } from 'node:crypto';
import type { Object as StoredObject } from '../../discovery/generated/storage.v1.ts';
import { lastSegment } from '../../model/place.ts';
import { timestamp } from '../cloud.ts';
import type { Call, Cloud, Handler } from '../cloud.ts';
import { ApiError, invalid, missingField, unimplemented } from '../errors.ts';
import { merged } from '../fields.ts';
import type { Fields } from '../fields.ts';
import { pageOf } from '../paging.ts';
import { bucketOf, checkConditions, LINK_ROOT, revised } from './buckets.ts';

const CASTAGNOLI = 0x82f63b78;
const SETTABLE =
  /^(cacheControl|content[A-Z]\w+|customTime|eventBasedHold|temporaryHold|metadata|retention|contexts|acl)$/;

function crc32c(bytes: Buffer): string {
  const table = Int32Array.from({ length: 256 }, (_, byte) => {
    let entry = byte;
    for (let bit = 0; bit < 8; bit++) entry = (entry >>> 1) ^ (entry & 1 ? CASTAGNOLI : 0);
    return entry;
  });
  const checksum = Buffer.alloc(4);
  checksum.writeInt32BE(~bytes.reduce((crc, byte) => (crc >>> 8) ^ table[(crc ^ byte) & 255]!, -1));
  return checksum.toString('base64');
}

/** Generations are microseconds, and rise even when the clock stands still. */
function nextGeneration({ store, now }: Cloud): string {
  const last = store.find<{ generation: number }>('#generation')?.generation ?? 0;
  const generation = Math.max(last + 1, Math.floor(now()) * 1000);
  store.put('#generation', { generation });
  return String(generation);
}

function keyOf(call: Call, name: string = call.ids[1]!): string {
  return `${bucketOf(call)}/o/${encodeURIComponent(name)}`;
}

/** Only the live generation is kept. */
function existing(call: Call): StoredObject {
  const object = call.cloud.store.find<StoredObject>(keyOf(call));
  if (!object || (call.query.get('generation') ?? object.generation) !== object.generation) {
    throw new ApiError(404, 'notFound', `No such object: ${call.ids.join('/')}`);
  }
  checkConditions(call, object);
  return object;
}

function insert(call: Call): Fields {
  const { cloud, media, query } = call;
  const given: StoredObject = call.body;
  const name = query.get('name') ?? given.name;
  if (!media) throw invalid('An object is uploaded to /upload/storage/v1/b/BUCKET/o.');
  if (!name) throw missingField('name');
  const key = keyOf(call, name);
  checkConditions(call, cloud.store.find(key));
  const hashes = { md5Hash: createHash('md5').update(media.bytes).digest('base64'), crc32c: crc32c(media.bytes) };
  if ((given.md5Hash || hashes.md5Hash) !== hashes.md5Hash || (given.crc32c || hashes.crc32c) !== hashes.crc32c) {
    throw invalid('The hash that was provided does not match the content.');
  }
  const bucket = bucketOf(call);
  const generation = nextGeneration(cloud);
  const path = key.slice('storage/'.length);
  const object = revised(cloud, {
    ...given,
    ...hashes,
    kind: 'storage#object',
    id: `${call.ids[0]}/${name}/${generation}`,
    name,
    bucket: call.ids[0],
    generation,
    metageneration: '0',
    size: String(media.bytes.length),
    contentType: given.contentType || media.type || 'application/octet-stream',
    storageClass: given.storageClass || cloud.store.get(bucket).storageClass,
    timeCreated: timestamp(cloud),
    selfLink: LINK_ROOT + path,
    mediaLink: `https://storage.googleapis.com/download/storage/v1/${path}?generation=${generation}&alt=media`,
  });
  cloud.store.put(key, object, { uses: [bucket] });
  cloud.store.put(`#content:${key}`, { base64: media.bytes.toString('base64') }, { owner: key });
  return object;
}

function download(call: Call, object: StoredObject): void {
  const { reply, cloud, headers } = call;
  if (headers.range !== undefined) throw unimplemented('downloads of a range');
  reply.bytes = Buffer.from(cloud.store.get<{ base64: string }>(`#content:${keyOf(call)}`).base64, 'base64');
  reply.headers = {
    'content-type': object.contentType!.replace(/[^ -~]/g, ''),
    'x-goog-generation': object.generation!,
    'x-goog-metageneration': object.metageneration!,
    'x-goog-hash': `crc32c=${object.crc32c}, md5=${object.md5Hash}`,
  };
}

function list(call: Call): Fields {
  const { cloud, query } = call;
  if (query.has('matchGlob')) throw unimplemented('matchGlob');
  const [prefix = '', delimiter, start = '', end] = ['prefix', 'delimiter', 'startOffset', 'endOffset'].map((name) =>
    query.get(name),
  );
  const folderOf = (name: string): string | undefined => {
    const at = delimiter ? name.indexOf(delimiter, prefix.length) : -1;
    return at < 0 ? undefined : name.slice(0, at + delimiter!.length);
  };
  const names = cloud.store
    .keysIn(`${bucketOf(call)}/o`)
    .map((key) => decodeURIComponent(lastSegment(key)))
    .filter((name) => name.startsWith(prefix) && name >= start && (end === undefined || name < end));
  const entries = [...new Set(names.map((name) => folderOf(name) ?? name))].sort();
  const { items, nextPageToken } = pageOf(call, entries, (name) => ({ name }));
  return {
    kind: 'storage#objects',
    items: items.flatMap(({ name }) => (folderOf(name) ? [] : cloud.store.get(keyOf(call, name)))),
    prefixes: items.flatMap(({ name }) => folderOf(name) ?? []),
    nextPageToken,
  };
}

function rewrite(call: Call): Fields {
  const old = Object.entries(existing(call)).filter(
    ([name]) => call.verb === 'patch' || name === 'contentType' || !SETTABLE.test(name),
  );
  const changes = Object.entries(call.body).filter(([name]) => SETTABLE.test(name));
  const object = revised(call.cloud, merged(Object.fromEntries(old), Object.fromEntries(changes)));
  object.contentType ??= 'application/octet-stream';
  call.cloud.store.put(keyOf(call), object);
  return object;
}

export const objectHandlers: Readonly<Record<string, Handler>> = {
  'objects.insert': insert,
  'objects.get': (call) => (call.query.get('alt') === 'media' ? download(call, existing(call)) : existing(call)),
  'objects.list': list,
  'objects.patch': rewrite,
  'objects.update': rewrite,
  'objects.delete'(call) {
    existing(call);
    call.cloud.store.delete(keyOf(call));
  },
};
