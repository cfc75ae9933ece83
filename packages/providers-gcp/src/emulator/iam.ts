import { generateKeyPairSync } from 'node:crypto';
import type * as types from '../discovery/generated/iam.v1.ts';
import { nextSerial, projectId, serviceOf, timestamp } from './cloud.ts';
import type { Call, Handler, Service } from './cloud.ts';
import { checkedName } from './decoding.ts';
import { checkEtag, failedPrecondition } from './errors.ts';
import { digitsOf, fingerprintOf, hexOf } from './fields.ts';
import type { Fields } from './fields.ts';
import { masked } from './masks.ts';
import { listing, pageOf } from './paging.ts';
import { accountKey, getPolicy, setPolicy } from './policy.ts';

/** An account is named by its address or its unique id, under its own project or `-`. */
function accountOf({ cloud, ids: [, account = ''] }: Call): string {
  const key = cloud.store.ownerOf(`#accounts/${account}`) ?? accountKey(account);
  cloud.store.get(key);
  return key;
}

function save({ cloud }: Call, key: string, object: Fields): Fields {
  const stored = { ...object, etag: fingerprintOf(object) };
  cloud.store.put(key, stored);
  return stored;
}

function createAccount(call: Call): Fields {
  const { accountId, serviceAccount } = call.body as types.CreateServiceAccountRequest;
  const project = projectId(call.cloud, call.ids[0]!);
  const email = `${checkedName(accountId, '[a-z][-a-z0-9]{4,28}[a-z0-9]', 'accountId')}@${project}.iam.gserviceaccount.com`;
  const key = accountKey(email);
  const uniqueId = digitsOf([email, nextSerial(call.cloud)], 21);
  call.cloud.store.add(key, {});
  call.cloud.store.put(`#accounts/${uniqueId}`, {}, { owner: key });
  return save(call, key, {
    ...serviceAccount,
    name: key.slice('iam/'.length),
    email,
    projectId: project,
    uniqueId,
    oauth2ClientId: uniqueId,
  });
}

function editAccount(edit: (account: Fields, body: Fields) => Fields): Handler {
  return (call) => save(call, accountOf(call), edit(call.cloud.store.get(accountOf(call)), call.body));
}

function createKey(call: Call): Fields {
  const { store } = call.cloud;
  const owner = accountOf(call);
  const account = store.get<types.ServiceAccount>(owner);
  const id = hexOf([owner, nextSerial(call.cloud)], 40);
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = {
    name: `${account.name}/keys/${id}`,
    keyAlgorithm: 'KEY_ALG_RSA_2048',
    keyOrigin: 'GOOGLE_PROVIDED',
    keyType: 'USER_MANAGED',
    validAfterTime: timestamp(call.cloud),
    validBeforeTime: '9999-12-31T23:59:59Z',
    publicKeyData: Buffer.from(publicKey.export({ format: 'pem', type: 'spki' })).toString('base64'),
  };
  store.add(`iam/${key.name}`, key, { owner });
  const file = {
    type: 'service_account',
    project_id: account.projectId,
    private_key_id: id,
    private_key: privateKey.export({ format: 'pem', type: 'pkcs8' }),
    client_email: account.email,
    client_id: account.uniqueId,
  };
  const privateKeyData = Buffer.from(JSON.stringify(file)).toString('base64');
  return { ...key, privateKeyType: 'TYPE_GOOGLE_CREDENTIALS_FILE', privateKeyData };
}

/** A deleted role stays, and keeps its name taken, until it is undeleted. It belongs to nobody meanwhile. */
function editRole(edit: (role: types.Role, call: Call) => types.Role): Handler {
  return (call) => {
    const key = `iam/${call.path}`;
    const old = call.cloud.store.get<types.Role>(key);
    checkEtag(call.body.etag ?? call.query.get('etag'), old.etag);
    if (Boolean(old.deleted) !== (call.verb === 'undelete'))
      throw failedPrecondition(`The role ${old.name} is ${old.deleted ? '' : 'not '}deleted.`);
    const role = save(call, key, edit(old, call));
    call.cloud.store.put(key, role, { owner: role.deleted ? '#deleted' : undefined });
    return role;
  };
}

function removed({ cloud }: Call, key: string): Fields {
  cloud.store.delete(key);
  return {};
}

export const iam: Service = serviceOf({
  'serviceAccounts.create': createAccount,
  'serviceAccounts.get': (call) => call.cloud.store.get(accountOf(call)),
  'serviceAccounts.list': (call) => listing(call, 'accounts', `iam/${call.path}`),
  'serviceAccounts.delete': (call) => removed(call, accountOf(call)),
  'serviceAccounts.update': editAccount((account, { displayName }) => ({ ...account, displayName })),
  'serviceAccounts.patch': editAccount(
    (account, { serviceAccount = {}, updateMask }: types.PatchServiceAccountRequest) =>
      masked(account, serviceAccount, updateMask || undefined, ['displayName', 'description']),
  ),
  'serviceAccounts.disable': editAccount((account) => ({ ...account, disabled: true })),
  'serviceAccounts.enable': editAccount((account) => ({ ...account, disabled: undefined })),
  'serviceAccounts.getIamPolicy': (call) => getPolicy(call, accountOf(call)),
  'serviceAccounts.setIamPolicy': (call) => setPolicy(call, accountOf(call)),
  'keys.create': createKey,
  'keys.get': (call) => call.cloud.store.get(`${accountOf(call)}/keys/${call.ids[2]}`),
  'keys.list': (call) => listing(call, 'keys', `${accountOf(call)}/keys`),
  'keys.delete': (call) => removed(call, `${accountOf(call)}/keys/${call.ids[2]}`),
  'roles.create'(call) {
    const { roleId, role } = call.body as types.CreateRoleRequest;
    const name = `${call.path}/${checkedName(roleId, String.raw`[\w.]{3,64}`, 'roleId')}`;
    call.cloud.store.add(`iam/${name}`, {});
    return save(call, `iam/${name}`, { ...role, name });
  },
  'roles.get': ({ cloud, path }) => cloud.store.get(`iam/${path}`),
  'roles.list'(call) {
    const { store } = call.cloud;
    const keys = store
      .keysIn(`iam/${call.path}`)
      .filter((key) => call.query.get('showDeleted') === 'true' || !store.get(key).deleted);
    const { items: roles, nextPageToken } = pageOf(call, keys, (key) => store.get(key));
    return { roles, nextPageToken };
  },
  'roles.patch': editRole((role, { body, query }) =>
    masked(role, body, query.get('updateMask'), ['title', 'description', 'stage', 'includedPermissions']),
  ),
  'roles.delete': editRole((role) => ({ ...role, deleted: true })),
  'roles.undelete': editRole((role) => ({ ...role, deleted: undefined })),
});

/** Any account can be impersonated, since real configurations name one that was made long before. */
export const iamCredentials: Service = serviceOf({
  'serviceAccounts.generateAccessToken': ({ cloud: { tokens, now }, ids }) => ({
    accessToken: tokens.issue(ids[1]),
    expireTime: new Date(now() + tokens.lifetimeMs).toISOString(),
  }),
});
