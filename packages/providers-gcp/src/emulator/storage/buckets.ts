import type { Bucket } from '../../discovery/generated/storage.v1.ts';
import { projectId, projectNumber, timestamp } from '../cloud.ts';
import type { Call, Cloud, Handler } from '../cloud.ts';
import { checkedName } from '../decoding.ts';
import { ApiError, conditionNotMet, invalid } from '../errors.ts';
import { fillDefaults, fingerprintOf, merged, pruned } from '../fields.ts';
import type { Fields, Writable } from '../fields.ts';
import { isRegion } from '../locations.ts';
import { pageOf } from '../paging.ts';
import { getPolicy, setPolicy } from '../policy.ts';

export const LINK_ROOT = 'https://www.googleapis.com/storage/v1/';
const NAME = '[a-z0-9][-a-z0-9_.]{1,220}[a-z0-9]';
const FIXED = [
  'kind',
  'id',
  'name',
  'selfLink',
  'projectNumber',
  'location',
  'locationType',
  'timeCreated',
  'metageneration',
];

/** A missing object has generation 0. */
export function checkConditions({ query }: Call, object: Fields | undefined): void {
  for (const [word, field] of [
    ['Generation', 'generation'],
    ['Metageneration', 'metageneration'],
  ] as const) {
    const current = object?.[field] ?? '0';
    if ((query.get(`if${word}Match`) ?? current) === current && query.get(`if${word}NotMatch`) !== current) continue;
    throw conditionNotMet('At least one of the pre-conditions you specified did not hold.');
  }
}

/** The fields that change with every write of a bucket's or an object's metadata. */
export function revised<T extends Fields>(cloud: Cloud, object: T): T {
  const metageneration = String(Number(object.metageneration ?? 0) + 1);
  return { ...object, metageneration, updated: timestamp(cloud), etag: fingerprintOf([object, metageneration]) };
}

/** Gives the bucket's key, once it is known to exist. */
export function bucketOf({ cloud, ids: [name] }: Call): string {
  if (!cloud.store.has(`storage/b/${name}`))
    throw new ApiError(404, 'notFound', 'The specified bucket does not exist.');
  return `storage/b/${name}`;
}

function save(cloud: Cloud, bucket: Writable<Bucket>, owner?: string): Fields {
  bucket.storageClass ||= 'STANDARD';
  const access = (bucket.iamConfiguration ??= {});
  access.uniformBucketLevelAccess = { enabled: false, ...(access.uniformBucketLevelAccess ?? access.bucketPolicyOnly) };
  access.bucketPolicyOnly = access.uniformBucketLevelAccess;
  access.publicAccessPrevention ||= 'inherited';
  fillDefaults(bucket, { softDeletePolicy: { retentionDurationSeconds: '604800', effectiveTime: bucket.timeCreated } });
  if (!bucket.lifecycle?.rule) delete bucket.lifecycle;
  const stored = revised(cloud, bucket);
  cloud.store.put(`storage/b/${bucket.name}`, stored, owner ? { owner } : {});
  return stored;
}

function create(cloud: Cloud, project: string, given: Bucket, owner?: string): Fields {
  const name = checkedName(given.name, NAME, 'name');
  if (cloud.store.has(`storage/b/${name}`)) {
    throw new ApiError(409, 'conflict', `The bucket name '${name}' is not available: the bucket already exists.`);
  }
  const location = (given.location || 'US').toUpperCase();
  const bucket = {
    ...pruned(given),
    kind: 'storage#bucket',
    id: name,
    selfLink: `${LINK_ROOT}b/${name}`,
    projectNumber: projectNumber(cloud, project),
    location,
    locationType: isRegion(location.toLowerCase()) ? 'region' : 'multi-region',
    timeCreated: timestamp(cloud),
    metageneration: '0',
  };
  return save(cloud, bucket, owner);
}

/** Container Registry made its bucket when it was first asked for a token to push with. Nothing ever deletes it. */
export function ensureRegistryBucket(cloud: Cloud, query: URLSearchParams): void {
  const project = /^repository:([^/]+)\//.exec(query.get('scope') ?? '')?.[1];
  if (!project) throw invalid('The scope must be like repository:PROJECT/NAME:push,pull.');
  const location = /^(\w+)\.gcr\.io$/.exec(query.get('service') ?? '')?.[1];
  const name = `${location ? `${location}.` : ''}artifacts.${project}.appspot.com`;
  if (!cloud.store.has(`storage/b/${name}`)) create(cloud, project, { name, location }, `#projects/${project}`);
}

function rewrite(base: (bucket: Fields) => Fields): Handler {
  return (call) => {
    const old = call.cloud.store.get(bucketOf(call));
    checkConditions(call, old);
    const fixed = Object.fromEntries(FIXED.map((name) => [name, old[name]]));
    return save(call.cloud, pruned({ ...merged(base(old), call.body), ...fixed }));
  };
}

function policyAnswer({ ids: [name] }: Call, policy: Fields): Fields {
  return { ...policy, kind: 'storage#policy', resourceId: `projects/_/buckets/${name}` };
}

export const bucketHandlers: Readonly<Record<string, Handler>> = {
  'buckets.insert': ({ cloud, query, body }) => create(cloud, projectId(cloud, query.get('project')!), body),
  'buckets.get': (call) => call.cloud.store.get(bucketOf(call)),
  'buckets.list'(call) {
    const { cloud, query } = call;
    const number = projectNumber(cloud, query.get('project')!);
    const isWanted = (key: string): boolean =>
      key.startsWith(`storage/b/${query.get('prefix') ?? ''}`) && cloud.store.get(key).projectNumber === number;
    return {
      kind: 'storage#buckets',
      ...pageOf(call, cloud.store.keysIn('storage/b').filter(isWanted), (key) => cloud.store.get(key)),
    };
  },
  'buckets.patch': rewrite((bucket) => bucket),
  'buckets.update': rewrite(() => ({})),
  'buckets.delete'(call) {
    const { store } = call.cloud;
    const key = bucketOf(call);
    checkConditions(call, store.get(key));
    if (store.usersOf(key).length > 0)
      throw new ApiError(409, 'conflict', 'The bucket you tried to delete is not empty.');
    store.delete(key);
  },
  'buckets.getIamPolicy': (call) => policyAnswer(call, getPolicy(call, bucketOf(call))),
  'buckets.setIamPolicy': (call) => policyAnswer(call, setPolicy(call, bucketOf(call))),
  // Google's provider asks before it deletes a bucket. None can be made here.
  'anywhereCaches.list': () => ({ kind: 'storage#anywhereCaches' }),
  'serviceAccount.get': ({ cloud, ids: [project = ''] }) => ({
    kind: 'storage#serviceAccount',
    email_address: `service-${projectNumber(cloud, project)}@gs-project-accounts.iam.gserviceaccount.com`,
  }),
};
