// IAM policies. Only the grants that a deployment names are touched; all others stay.
import type { Mutation } from '../client/client.ts';
import { dig, objectsIn, textAt, type ApiObject } from '../client/request.ts';
import { fieldOf } from '../discovery/index.ts';
import { holdsUnknown, missingFrom, stringsOf } from '../model/data.ts';
import { escapePath, escapeSegment, relativeLink } from '../model/place.ts';
import { singular } from './catalogue.ts';
import { fillInOrder, PLACEHOLDER, queryNames, templateOf, unlessMissing, type Collection } from './collection.ts';
import { member } from './comparison.ts';
import type { Driver, Grant, Policies, Spec } from './driver.ts';

/** The version that shows conditional bindings as they are. */
const VERSION = 3;

const bindingKey = ({ role, condition }: Grant): string =>
  JSON.stringify([role, ...['title', 'expression', 'description'].map((part) => textAt(condition, part))]);
/** IAM gives addresses back in the case of the account. */
const grantKey = (grant: Grant): string => bindingKey(grant) + grant.member.toLowerCase();

export function grantsIn(policy: unknown): Grant[] {
  return objectsIn(dig(policy, 'bindings')).flatMap(({ role, members, condition }) =>
    stringsOf(members).map((each) => ({ role: role as string, member: each, condition })),
  );
}

export function bindingsOf(grants: readonly Grant[]): ApiObject[] {
  const bindings = new Map<string, { role: string; condition: unknown; members: string[] }>();
  for (const grant of grants) {
    const key = bindingKey(grant);
    if (!bindings.has(key)) bindings.set(key, { role: grant.role, condition: grant.condition, members: [] });
    bindings.get(key)!.members.push(grant.member);
  }
  return [...bindings.values()];
}

function policyRequest(collection: Collection, id: string): Mutation {
  const method = collection.required('getIamPolicy');
  const parameter = queryNames(method).find((name) => name.endsWith('equestedPolicyVersion'));
  return collection.request(method, id, {
    query: parameter ? { [parameter]: VERSION } : undefined,
    body: method.request ? { options: { requestedPolicyVersion: VERSION } } : undefined,
    repeatable: true,
  });
}

export function policiesOf(collection: Collection): Policies {
  const { client, limits } = collection.connection;
  const edit: Policies['edit'] = async (id, add, remove) => {
    const method = collection.required('setIamPolicy');
    const old = await client.request(policyRequest(collection, id));
    const present = grantsIn(old);
    const kept = missingFrom(remove, present, grantKey);
    const added = missingFrom(kept, add, grantKey);
    if (added.length === 0 && kept.length === present.length) return;
    const grants = [...kept, ...added];
    const version = grants.some(({ condition }) => condition) ? VERSION : old['version'];
    const policy = { ...old, version, bindings: bindingsOf(grants) };
    const body = fieldOf(collection.api, method.request ?? '', 'policy') ? { policy } : policy;
    await client.request(collection.request(method, id, { body, repeatable: true }));
  };
  return {
    async held(id, grants) {
      const present = new Set(grantsIn(await client.find(policyRequest(collection, id))).map(grantKey));
      return grants.filter((grant) => present.has(grantKey(grant)));
    },
    edit: (id, add, remove) =>
      client.exclusive(`policy ${id}`, () => client.untilCurrent(limits, () => edit(id, add, remove))),
  };
}

/** `virtual.COLLECTION.iamMemberBinding`: one member in one role. */
export function memberBinding(collection: Collection, { properties, type }: Spec): Driver {
  const holderProperty = ['resource', singular(collection.name)].find((name) => member(properties, name)) ?? 'resource';
  const names = [holderProperty, 'role', 'member'];
  const missing = names.find((name) => !member(properties, name));
  if (missing) throw new Error(`A ${type} needs the property ${missing}.`);
  const stranger = Object.keys(properties).find((name) => ![...names, 'condition'].includes(name));
  if (stranger) throw new Error(`A ${type} has no property ${stranger}. It takes ${names.join(', ')} and condition.`);
  const grant = {
    role: textAt(properties, 'role'),
    member: textAt(properties, 'member'),
    condition: properties['condition'],
  };
  const given = relativeLink(textAt(properties, holderProperty));
  const template = templateOf(collection.required('getIamPolicy')).replace(/[:/](getIamPolicy|iam)$/, '');
  const isShort = !given.includes('/') && template.match(PLACEHOLDER)?.length === 1;
  const holder = isShort ? fillInOrder(template, [escapeSegment(given)]) : escapePath(given);
  const title = textAt(grant.condition, 'title');
  const id = [holder, grant.role, grant.member, title].filter(Boolean).join(' ');
  const policies = policiesOf(collection);
  return {
    idempotent: true,
    grant: `${holder} ${grantKey(grant)}`,
    locate: () => (holdsUnknown(properties) ? undefined : id),
    fetch: async () => ((await policies.held(holder, [grant])).length > 0 ? properties : undefined),
    create: () => policies.edit(holder, [grant], []).then(() => ({ id, live: properties })),
    planUpdate: () => ({ steps: [], stuck: [] }),
    remove: () => unlessMissing(policies.edit(holder, [], [grant])),
  };
}
