import type { Policy } from '../discovery/generated/cloudresourcemanager.v1.ts';
import type { Call } from './cloud.ts';
import { checkEtag, invalid } from './errors.ts';
import { fingerprintOf, isFields } from './fields.ts';

const MEMBER =
  /^(allUsers|allAuthenticatedUsers|(user|serviceAccount|group|domain|deleted|principal(Set|Hierarchy)?|project(Owner|Editor|Viewer)):.+)$/;
const CUSTOM_ROLE = /^(projects|organizations)\/[^/]+\/roles\/[^/]+$/;
// Google's own service agents are not in any project's list of accounts.
const OWN_ACCOUNT = /^serviceAccount:((?!service-\d)[^@]+@(?!gcp-sa-)([^.]+)\.iam\.gserviceaccount\.com)$/;

export function accountKey(email: string): string {
  return `iam/projects/${/@([^.]+)/.exec(email)?.[1]}/serviceAccounts/${email}`;
}

/** The IAM policy of the object with this key. It is kept, but never enforced. */
export function getPolicy({ cloud }: Call, key: string): Policy {
  return cloud.store.find<Policy>(`#policy:${key}`) ?? { version: 1, etag: 'ACAB' };
}

function checkBindings({ cloud: { store } }: Call, policy: Policy, old: Policy): void {
  const known = new Set(old.bindings?.flatMap(({ role, members = [] }) => [role, members].flat()));
  for (const { role = '', members = [], condition } of policy.bindings ?? []) {
    if (!known.has(role) && !(CUSTOM_ROLE.test(role) ? store.has(`iam/${role}`) : /^roles\/\S+$/.test(role))) {
      throw invalid(`Role (${role}) does not exist in the resource's hierarchy.`);
    }
    if (condition && policy.version !== 3) throw invalid('A policy with conditions must have version 3.');
    for (const member of members.filter((each) => !known.has(each))) {
      if (!MEMBER.test(member)) throw invalid(`The member ${member} is of an unknown type.`);
      const [, email, project] = OWN_ACCOUNT.exec(member) ?? [];
      const isListed =
        store.has(`#projects/${project}`) || store.keysIn(`iam/projects/${project}/serviceAccounts`).length > 0;
      if (email && isListed && !store.has(accountKey(email))) throw invalid(`Service account ${email} does not exist.`);
    }
  }
}

export function setPolicy(call: Call, key: string): Policy {
  const policy = (isFields(call.body.policy) ? call.body.policy : call.body) as Policy;
  const old = getPolicy(call, key);
  checkEtag(policy.etag, old.etag);
  checkBindings(call, policy, old);
  const bindings = policy.bindings?.filter(({ members }) => members?.length);
  const setsAudit = typeof call.body.updateMask === 'string' && /audit_?configs/i.test(call.body.updateMask);
  const stored = {
    version: bindings?.some(({ condition }) => condition) ? 3 : 1,
    bindings,
    auditConfigs: setsAudit ? policy.auditConfigs : old.auditConfigs,
    etag: fingerprintOf([old.etag, bindings]),
  };
  call.cloud.store.put(`#policy:${key}`, stored, { owner: key });
  return stored;
}
