// Members and bindings of IAM policies, which are edited by reading the whole policy and writing it back.
import { GoogleApiError, isGoogleApiError } from '../client/error.ts';
import { objectsIn, textAt, type ApiObject, type ApiRequest } from '../client/request.ts';
import { firstOf, stringsOf, type Attributes } from '../model/data.ts';
import { lastSegment } from '../model/place.ts';
import { named, type Field, type Table, type Tables } from '../model/table.ts';
import type { Work } from '../model/work.ts';
import { fixed } from './fields.ts';

const MAX_WAITS_FOR_ACCOUNT = 18;

/** What holds a policy, and how that is read and written. */
interface Holder extends Pick<Table, 'service' | 'path'> {
  readonly argument: string;
  readonly field: Field;
  prefix(attributes: Attributes): string;
  reading(path: string): Partial<ApiRequest>;
  writing(path: string, policy: ApiObject): Partial<ApiRequest>;
}

const project: Holder = {
  service: 'resource_manager',
  path: 'projects/{project}',
  argument: 'project',
  field: { ...fixed, key: lastSegment },
  prefix: (attributes) => textAt(attributes, 'project'),
  reading: (path) => ({
    method: 'POST',
    path: `${path}:getIamPolicy`,
    body: { options: { requestedPolicyVersion: 3 } },
  }),
  writing: (path, policy) => ({
    path: `${path}:setIamPolicy`,
    body: { policy, updateMask: 'bindings,etag,auditConfigs' },
  }),
};

const account: Holder = {
  service: 'iam',
  path: '{+service_account_id}',
  argument: 'service_account_id',
  field: fixed,
  prefix: (attributes) => textAt(attributes, 'service_account_id'),
  reading: (path) => ({ method: 'POST', path: `${path}:getIamPolicy`, query: { 'options.requestedPolicyVersion': 3 } }),
  writing: (path, policy) => ({ path: `${path}:setIamPolicy`, body: { policy } }),
};

const bucket: Holder = {
  service: 'storage',
  path: 'b/{bucket}',
  argument: 'bucket',
  field: {
    at: 'resourceId',
    only: 'read',
    key: lastSegment,
    take: (id: string) => `b/${lastSegment(id)}`,
    sticky: true,
  },
  prefix: (attributes) => `b/${lastSegment(textAt(attributes, 'bucket'))}`,
  reading: (path) => ({ path: `${path}/iam`, query: { optionsRequestedPolicyVersion: 3 } }),
  writing: (path, { bindings, etag, version }) => ({
    method: 'PUT',
    path: `${path}/iam`,
    body: { bindings, etag, version },
  }),
};

/** IAM ignores the case of an address. */
const memberKey = (member: string): string =>
  member.replace(
    /^((?:user|serviceAccount|group|domain):)([^[]*)$/,
    (_, kind: string, rest: string) => kind + rest.toLowerCase(),
  );
const conditionParts = ['title', 'description', 'expression'];
const conditionKey = (condition: unknown): string =>
  JSON.stringify(conditionParts.map((name) => textAt(condition, name)));

function isOwn(work: Work, { role, condition }: ApiObject): boolean {
  return role === work.text('role') && conditionKey(condition) === conditionKey(firstOf(work.attributes['condition']));
}

const membersIn = (work: Work, policy: ApiObject): string[] =>
  objectsIn(policy['bindings']).flatMap((binding) => (isOwn(work, binding) ? stringsOf(binding['members']) : []));

const policyRequest = (holder: Holder, work: Work): Partial<ApiRequest> => ({
  ...holder.reading(work.path()),
  repeatable: true,
});

/** Changes the members of one binding, and sends the etag back so that no one else's change is lost. */
function editBinding(holder: Holder, work: Work, edit: (members: string[]) => string[]): Promise<unknown> {
  const write = async (): Promise<unknown> => {
    const policy = await work.get(policyRequest(holder, work));
    const present = membersIn(work, policy);
    const members = [...new Map(edit(present).map((member) => [memberKey(member), member])).values()].sort();
    if (members.join() === present.sort().join()) return policy;
    const given = firstOf(work.attributes['condition']);
    const condition = given && { ...given, description: given['description'] || undefined };
    const others = objectsIn(policy['bindings']).filter((binding) => !isOwn(work, binding));
    const bindings = members.length > 0 ? [...others, { role: work.text('role'), members, condition }] : others;
    return work.change({ ...holder.writing(work.path(), { ...policy, bindings, version: 3 }), repeatable: true });
  };
  return work.until('the new service account', async (attempt) => {
    try {
      return await work.client.untilCurrent(work, write);
    } catch (error) {
      // For a minute or so, other services do not know of an account that was just made.
      const early = isGoogleApiError(error, 'refused') && /service account .* does not exist/i.test(error.message);
      if (early && attempt < MAX_WAITS_FOR_ACCOUNT) return undefined;
      throw error;
    }
  });
}

function grant(holder: Holder, kind: 'member' | 'members'): Table {
  const single = kind === 'member';
  const isOther =
    (work: Work) =>
    (member: string): boolean =>
      memberKey(member) !== memberKey(work.text('member'));
  const write = (work: Work): Promise<unknown> =>
    editBinding(holder, work, (present) =>
      single ? [work.text('member'), ...present] : stringsOf(work.attributes['members']),
    );
  return {
    service: holder.service,
    path: holder.path,
    queue: holder.path,
    idempotent: true,
    fields: {
      [holder.argument]: holder.field,
      role: fixed,
      [kind]: single ? { ...fixed, key: memberKey } : { key: memberKey },
      condition: { ...fixed, fields: named('title description expression') },
    },
    id(attributes) {
      const condition = firstOf(attributes['condition']);
      const titles = condition ? conditionParts.map((name) => textAt(condition, name)) : [];
      return [
        holder.prefix(attributes),
        textAt(attributes, 'role'),
        ...(single ? [textAt(attributes, 'member')] : []),
        ...titles,
      ].join('/');
    },
    importForm: `"${holder.argument.toUpperCase()} ROLE${single ? ' MEMBER' : ''}", with a condition's title after it`,
    parseId(id) {
      const [resource, role, ...rest] = id.split(' ');
      const member = single ? rest.shift() : '';
      if (!role || member === undefined) return undefined;
      return {
        [holder.argument]: resource,
        role,
        member,
        condition: rest.length > 0 ? [{ title: rest.join(' ') }] : [],
      };
    },
    async imported(work) {
      const title = work.text('condition.0.title');
      if (!title) return {};
      const { bindings } = await work.get(policyRequest(holder, work));
      const found = objectsIn(bindings).find(
        (binding) => binding['role'] === work.text('role') && textAt(binding, 'condition.title') === title,
      );
      if (!found)
        throw new GoogleApiError('missing', `No binding of that role has a condition with the title "${title}".`);
      return { condition: [found['condition']] };
    },
    async fetch(work) {
      const policy = await work.find(policyRequest(holder, work));
      const members = policy ? membersIn(work, policy) : [];
      return !policy || (single && members.every(isOther(work))) ? undefined : { ...policy, members };
    },
    insert: (_, work) => write(work),
    updates: single ? [] : [{ fields: ['members'], run: write }],
    remove: (work) => editBinding(holder, work, (present) => (single ? present.filter(isOther(work)) : [])),
  };
}

export const grantTables: Tables = {
  google_project_iam_member: grant(project, 'member'),
  google_project_iam_binding: grant(project, 'members'),
  google_service_account_iam_member: grant(account, 'member'),
  google_service_account_iam_binding: grant(account, 'members'),
  google_storage_bucket_iam_member: grant(bucket, 'member'),
  google_storage_bucket_iam_binding: grant(bucket, 'members'),
};
