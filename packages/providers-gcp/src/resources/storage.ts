import { createHash, randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { GoogleApiError } from '../client/error.ts';
import { textAt, type ApiObject } from '../client/request.ts';
import { entriesOf, UNKNOWN, type Attributes } from '../model/data.ts';
import { escapeSegment, placeOf } from '../model/place.ts';
import { named, type Field, type Fields, type Scope, type Table, type Tables } from '../model/table.ts';
import { deleteAt, unlessGone } from '../model/updating.ts';
import type { Work } from '../model/work.ts';
import { always, anyCase, exactlyOneOf, fixed, int64, labelled, toggle } from './fields.ts';

const GZIP_START = '1f8b08';
const CONTROLS_IN_TEXT = Buffer.from('\t\n\f\r\x1b');

const lifecycleRule: Field = {
  at: 'lifecycle.rule',
  fields: {
    action: { fields: named('type storage_class') },
    condition: {
      fields: {
        ...named('age created_before num_newer_versions days_since_noncurrent_time days_since_custom_time'),
        ...named('matches_prefix matches_suffix matches_storage_class custom_time_before noncurrent_time_before'),
        with_state: {
          at: '',
          choices: ['LIVE', 'ARCHIVED', 'ANY'],
          send: (state: string) => (state === 'ANY' ? {} : { isLive: state === 'LIVE' }),
          take: ({ isLive }: ApiObject) => {
            if (isLive === undefined) return 'ANY';
            return isLive ? 'LIVE' : 'ARCHIVED';
          },
        },
      },
    },
  },
};

const bucketSettings: Fields = {
  requester_pays: { at: 'billing.requesterPays' },
  ...named('default_event_based_hold rpo'),
  storage_class: { default: 'STANDARD' },
  uniform_bucket_level_access: { at: 'iamConfiguration.uniformBucketLevelAccess.enabled', ...always },
  public_access_prevention: { at: 'iamConfiguration.publicAccessPrevention' },
  versioning: toggle('enabled'),
  lifecycle_rule: lifecycleRule,
  cors: { fields: named('origin method response_header max_age_seconds') },
  logging: { fields: named('log_bucket log_object_prefix') },
  soft_delete_policy: {
    computed: true,
    fields: { retention_duration_seconds: { default: 604_800, always: true, ...int64 } },
  },
};

function bucketPatch(whole: ApiObject, work: Work): ApiObject {
  const changed = work.type.slots.filter(
    ({ name, updatable, field }) => updatable && field?.only === undefined && work.changed(name),
  );
  const members = new Set(changed.map(({ at }) => at.split('.')[0]));
  const body = Object.fromEntries(Object.entries(whole).filter(([name]) => members.has(name)));
  if (!members.has('labels')) return body;
  // Storage merges labels, so one goes away only when it is sent as null.
  const cleared = entriesOf(work.prior['effective_labels']).map(([key]) => [key, null]);
  return { ...body, labels: Object.fromEntries([...cleared, ...entriesOf(whole['labels'])]) };
}

const bucket: Table = {
  service: 'storage',
  path: 'b/{name}',
  id: '{name}',
  importPath: '{project}/{name}',
  labels: 'labels',
  minutes: 10,
  fields: {
    ...bucketSettings,
    ...labelled(),
    name: {},
    location: anyCase,
    force_destroy: { only: 'state', default: false },
    url: { at: 'name', only: 'read', take: (name: string) => `gs://${name}` },
  },
  creation: (body, work) => ({
    query: { project: placeOf(work, 'project') },
    body: { iamConfiguration: { uniformBucketLevelAccess: { enabled: false } }, ...body },
  }),
  updates: [{ fields: [...Object.keys(bucketSettings), 'effective_labels'], body: bucketPatch }],
  async remove(work) {
    const objects = await work.list({ path: `${work.path()}/o`, query: { versions: true } });
    if (objects.length > 0 && work.attributes['force_destroy'] !== true) {
      throw new Error(
        `The bucket ${work.text('name')} still holds objects. To delete them with it, first set force_destroy = true and apply.`,
      );
    }
    for (const object of objects) {
      const path = `${work.path()}/o/${escapeSegment(textAt(object, 'name'))}`;
      await unlessGone(
        work.change({ method: 'DELETE', path, query: { generation: textAt(object, 'generation') }, repeatable: true }),
      );
    }
    await deleteAt(work);
  },
};

const objectPathOf = (work: Work): string => `${work.path()}/o/${escapeSegment(work.text('name'))}`;

/** Undefined for a file that cannot be read yet, which another resource may still write. */
async function localMd5({ attributes, settings }: Scope): Promise<string | undefined> {
  const { source, content } = attributes;
  const hash = createHash('md5');
  if (typeof source !== 'string' || source === '')
    return typeof content === 'string' ? hash.update(content).digest('base64') : undefined;
  try {
    for await (const chunk of createReadStream(resolve(settings.directory, source))) hash.update(chunk as Buffer);
  } catch {
    return undefined;
  }
  return hash.digest('base64');
}

async function contentOf(work: Work): Promise<Buffer> {
  const source = work.text('source');
  if (!source) return Buffer.from(work.text('content'));
  return readFile(resolve(work.settings.directory, source)).catch((error: unknown) => {
    const remedy = 'Check the path, and add depends_on if another resource writes the file.';
    throw new Error(`The source ${JSON.stringify(source)} cannot be read (${textAt(error, 'code')}). ${remedy}`);
  });
}

/** Google's provider goes by the first 512 bytes too, where only a control character tells that they are not text. */
function sniffedType(content: Buffer): string {
  if (content.toString('hex', 0, 3) === GZIP_START) return 'application/x-gzip';
  const isBinary = content.subarray(0, 512).some((byte) => byte < 0x20 && !CONTROLS_IN_TEXT.includes(byte));
  return isBinary ? 'application/octet-stream' : 'text/plain; charset=utf-8';
}

async function upload(metadata: ApiObject, work: Work): Promise<void> {
  const content = await contentOf(work);
  const contentType = textAt(metadata, 'contentType') || sniffedType(content);
  const boundary = randomUUID();
  const json = JSON.stringify({ ...metadata, bucket: work.text('bucket'), name: undefined });
  const head = `--${boundary}\r\nContent-Type: application/json\r\n\r\n${json}\r\n--${boundary}\r\nContent-Type: ${contentType.replace(/[\r\n]/g, '')}\r\n\r\n`;
  const stored = await work.get({
    method: 'POST',
    path: `../../upload/storage/v1/${work.path()}/o`,
    repeatable: true,
    query: { uploadType: 'multipart', name: work.text('name') },
    headers: { 'content-type': `multipart/related; boundary=${boundary}` },
    body: Buffer.concat([Buffer.from(head), content, Buffer.from(`\r\n--${boundary}--\r\n`)]),
  });
  if (stored['md5Hash'] && stored['md5Hash'] !== createHash('md5').update(content).digest('base64')) {
    throw new GoogleApiError('uncertain', `The object ${work.text('name')} was damaged on its way to the bucket.`);
  }
}

const recomputed = ['crc32c', 'md5hash', 'md5hexhash', 'generation', 'media_link'];
const unknown = (names: readonly string[]): Attributes => Object.fromEntries(names.map((name) => [name, UNKNOWN]));

const bucketObject: Table = {
  service: 'storage',
  path: 'b/{bucket}',
  id: (attributes) => `${textAt(attributes, 'bucket')}-${textAt(attributes, 'name')}`,
  importForm: 'BUCKET/NAME',
  parseId: (id) => /^(?<bucket>[^/]+)\/(?<name>.+)$/.exec(id)?.groups,
  idempotent: true,
  minutes: 4,
  fields: {
    ...named(
      'name cache_control content_disposition content_encoding content_language content_type storage_class metadata',
    ),
    bucket: fixed,
    source: fixed,
    ...named('content source_md5hash', { only: 'state' }),
    ...named('md5hash detect_md5hash', { at: 'md5Hash', only: 'read' }),
    md5hexhash: { at: 'md5Hash', only: 'read', take: (hash: string) => Buffer.from(hash, 'base64').toString('hex') },
    output_name: { at: 'name', only: 'read' },
  },
  *check(config) {
    if (config['content'] !== '') yield* exactlyOneOf(config, 'source', 'content');
  },
  async plan(scope, prior) {
    const md5 = await localMd5(scope);
    const unchanged = md5 === undefined ? scope.attributes['content'] !== UNKNOWN : md5 === prior?.['md5hash'];
    if (prior && unchanged && scope.attributes['source_md5hash'] === prior['source_md5hash'])
      return { detect_md5hash: prior['detect_md5hash'] };
    return { ...unknown(recomputed), detect_md5hash: 'different hash' };
  },
  fetch: (work) => work.find({ path: objectPathOf(work) }),
  insert: upload,
  updates: [{ fields: ['detect_md5hash'], run: (work, whole) => upload(whole, work) }],
  remove: (work) => deleteAt(work, objectPathOf(work)),
};

function registryBucket({ attributes }: Pick<Scope, 'attributes'>): string {
  const [project = '', domain] = textAt(attributes, 'project').split(':').toReversed();
  const location = textAt(attributes, 'location').toLowerCase();
  return `${location && `${location}.`}artifacts.${project}${domain ? `.${domain}.a` : ''}.appspot.com`;
}

/** Asking the registry for leave to push makes its bucket, which is never deleted from here. */
const containerRegistry: Table = {
  service: 'storage',
  path: 'b',
  id: (attributes) => registryBucket({ attributes }),
  importForm: 'PROJECT or PROJECT/LOCATION',
  parseId: (id) => /^(?<project>[^/]+)(?:\/(?<location>[^/]+))?$/.exec(id)?.groups,
  idempotent: true,
  fields: { location: fixed, bucket_self_link: { at: 'selfLink', only: 'read' } },
  fetch: (work) => work.find({ path: `b/${escapeSegment(registryBucket(work))}` }),
  insert(_, work) {
    const location = work.text('location').toLowerCase();
    const host = location && `${location}.`;
    const scope = `repository:${work.text('project').replace(':', '/')}/my-repo:push,pull`;
    return work.get({
      service: 'container_registry',
      location: host,
      path: 'v2/token',
      query: { scope, service: `${host}gcr.io` },
    });
  },
  remove: async () => {},
};

export const storageTables: Tables = {
  google_storage_bucket: bucket,
  google_storage_bucket_object: bucketObject,
  google_container_registry: containerRegistry,
};
