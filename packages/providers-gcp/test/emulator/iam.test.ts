import { createPrivateKey } from 'node:crypto';
import { expect, test } from 'vitest';
import { cloud } from './client.ts';

const PROJECT = 'cloudresourcemanager/v1/projects/demo';
const EMAIL = 'worker@demo.iam.gserviceaccount.com';

test('a policy needs the current etag, and members and roles that exist', async () => {
  const { ok, refusal } = await cloud();
  await ok('POST iam/v1/projects/demo/serviceAccounts', { accountId: 'worker' });
  const { etag } = await ok(`POST ${PROJECT}:getIamPolicy`, {});
  const grant = (role: string, member: string) => ({ policy: { etag, bindings: [{ role, members: [member] }] } });
  const set = `POST ${PROJECT}:setIamPolicy`;
  expect(await refusal(set, grant('roles/viewer', `serviceAccount:x${EMAIL}`))).toContain('does not exist');
  expect(await refusal(set, grant('projects/demo/roles/absent', 'allUsers'))).toContain('does not exist');
  expect(await refusal(set, grant('roles/viewer', 'someone'))).toContain('unknown type');
  const policy = await ok(set, grant('roles/viewer', `serviceAccount:${EMAIL}`));
  expect(await refusal(set, grant('roles/viewer', 'allUsers'))).toMatch(/^409 aborted/);
  const { projectNumber } = await ok(`GET ${PROJECT}`);
  expect(await ok(`POST cloudresourcemanager/v1/projects/${projectNumber}:getIamPolicy`, {})).toEqual(policy);
});

test('an account is found by its id too, and takes its keys with it', async () => {
  const { ok, refusal } = await cloud();
  const { uniqueId } = await ok('POST iam/v1/projects/demo/serviceAccounts', { accountId: 'worker' });
  const key = await ok(`POST iam/v1/projects/-/serviceAccounts/${uniqueId}/keys`, {});
  expect(createPrivateKey(JSON.parse(atob(key.privateKeyData)).private_key).asymmetricKeyType).toBe('rsa');
  expect(await ok(`GET iam/v1/${key.name}`)).not.toHaveProperty('privateKeyData');
  await ok(`DELETE iam/v1/projects/-/serviceAccounts/${EMAIL}`);
  expect(await refusal(`GET iam/v1/${key.name}`)).toMatch(/^404/);
});

test('a deleted role keeps its name until it is undeleted', async () => {
  const { ok, refusal, emulator } = await cloud();
  const roles = 'iam/v1/projects/demo/roles';
  await ok(`POST ${roles}`, { roleId: 'reader', role: { title: 'Reader' } });
  await ok(`DELETE ${roles}/reader`);
  expect(emulator.objects()).toEqual([]);
  expect(await refusal(`POST ${roles}`, { roleId: 'reader' })).toMatch(/^409/);
  await ok(`POST ${roles}/reader:undelete`, {});
  expect(emulator.objects()).toEqual(['iam/projects/demo/roles/reader']);
});
