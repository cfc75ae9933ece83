import { createHash } from 'node:crypto';
import { lastSegment } from '../model/place.ts';
import { serviceOf } from './cloud.ts';
import type { Call, Service } from './cloud.ts';
import { requireFields } from './decoding.ts';
import { digitsOf } from './fields.ts';
import type { Fields } from './fields.ts';
import { masked } from './masks.ts';

function addKey({ cloud, body, ids: [user] }: Call): Fields {
  requireFields(body, ['key']);
  const fingerprint = createHash('sha256').update(String(body.key)).digest('hex');
  const key = { ...body, fingerprint, name: `users/${user}/sshPublicKeys/${fingerprint}` };
  cloud.store.put(`oslogin/${key.name}`, key);
  return key;
}

function loginProfile({ cloud: { store }, ids: [user = ''] }: Call): Fields {
  const keys = store.keysIn(`oslogin/users/${user}/sshPublicKeys`).map((key) => [lastSegment(key), store.get(key)]);
  const username = user.replace(/\W/g, '_');
  const uid = digitsOf(user, 9);
  return {
    name: digitsOf(user, 21),
    posixAccounts: [
      { primary: true, username, uid, gid: uid, homeDirectory: `/home/${username}`, operatingSystemType: 'LINUX' },
    ],
    sshPublicKeys: Object.fromEntries(keys),
  };
}

export const osLogin: Service = serviceOf({
  'users.getLoginProfile': loginProfile,
  'users.importSshPublicKey'(call) {
    addKey(call);
    return { loginProfile: loginProfile(call) };
  },
  'sshPublicKeys.create': addKey,
  'sshPublicKeys.get': ({ cloud, path }) => cloud.store.get(`oslogin/${path}`),
  'sshPublicKeys.patch'({ cloud: { store }, path, body, query }) {
    const key = masked(store.get(`oslogin/${path}`), body, query.get('updateMask'), ['expirationTimeUsec']);
    store.put(`oslogin/${path}`, key);
    return key;
  },
  'sshPublicKeys.delete'({ cloud, path }) {
    cloud.store.delete(`oslogin/${path}`);
    return {};
  },
});
