import { isGoogleApiError } from '../client/error.ts';
import { UNKNOWN } from '../model/data.ts';
import { placeOf } from '../model/place.ts';
import { named, type Table, type Tables } from '../model/table.ts';
import { fixed, implied } from './fields.ts';

function emailOf(id: string, project: string): string {
  const [domain, name] = project.includes(':') ? project.split(':') : [];
  return `${id}@${name ? `${name}.${domain}` : project}.iam.gserviceaccount.com`;
}

const serviceAccount: Table = {
  service: 'iam',
  path: 'projects/{project}/serviceAccounts/{email}',
  minutes: 5,
  fields: {
    ...named('display_name description'),
    account_id: { at: 'email', only: 'read', take: (email: string) => email.split('@')[0] },
    disabled: { only: 'read', default: false },
    member: { at: 'email', only: 'read', take: (email: string) => `serviceAccount:${email}` },
  },
  plan(scope, prior) {
    const { account_id: id, project } = scope.attributes;
    if (prior || id === UNKNOWN || project === UNKNOWN) return {};
    const email = emailOf(id as string, placeOf(scope, 'project'));
    return { email, member: `serviceAccount:${email}` };
  },
  // IAM answers either 404 or this about an account that is not there, or not yet. Only a create may take it so.
  fetch: (work) =>
    work.find().catch((error: unknown) => {
      const absent = isGoogleApiError(error, 'denied') && error.message.includes('(or it may not exist)');
      if (!absent || work.action !== 'create') throw error;
      return undefined;
    }),
  creation: (body, work) => ({ body: { accountId: work.text('account_id'), serviceAccount: body } }),
  updates: [
    {
      fields: ['disabled'],
      afterCreate: true,
      run: (work) => work.call(work.attributes['disabled'] ? ':disable' : ':enable', { body: {}, repeatable: true }),
    },
    {
      fields: ['description', 'display_name'],
      body: (serviceAccount, work) => ({
        serviceAccount,
        updateMask: ['description', 'display_name'].filter((name) => work.changed(name)).join(),
      }),
    },
  ],
};

const roleFields = ['title', 'description', 'stage', 'permissions'];

const customRole: Table = {
  service: 'iam',
  path: 'projects/{project}/roles/{role_id}',
  fields: {
    ...named('title description'),
    role_id: fixed,
    // The API leaves out the first value of an enumeration.
    stage: implied('ALPHA', { default: 'GA', sticky: true }),
    permissions: { at: 'includedPermissions' },
  },
  async fetch(work) {
    const role = await work.find();
    return role && !role['deleted'] ? { stage: 'ALPHA', ...role } : undefined;
  },
  // A deleted role keeps its id for weeks, and can only be brought back.
  async insert(role, work) {
    const deleted = await work.find();
    if (!deleted)
      return work.change({ path: work.path('projects/{project}/roles'), body: { roleId: work.text('role_id'), role } });
    await work.call(':undelete', { body: { etag: deleted['etag'] } });
    return work.change({ method: 'PATCH', body: role, repeatable: true });
  },
  updates: [{ fields: roleFields }],
};

export const iamTables: Tables = {
  google_service_account: serviceAccount,
  google_project_iam_custom_role: customRole,
};
