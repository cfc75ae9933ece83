// Serves any Compute collection from its schema and the names of its methods.
import { shapeOf } from '../../discovery/index.ts';
import { lastSegment } from '../../model/place.ts';
import { operationName, projectNumber } from '../cloud.ts';
import type { Call, Handler, Service } from '../cloud.ts';
import { checkedName, requireFields } from '../decoding.ts';
import { conditionNotMet, invalidField, notReady } from '../errors.ts';
import { fingerprintOf, isFields, merged, pruned } from '../fields.ts';
import type { Fields } from '../fields.ts';
import { pageOf } from '../paging.ts';
import { getPolicy, setPolicy } from '../policy.ts';
import { USER_EMAIL } from '../tokens.ts';
import { byName, checkScope, checkTarget, familyImage, linksIn, withFullLinks } from './links.ts';
import { ensureProject } from './networks.ts';
import { createObject, declaredField, deleteObject, identityOf, saveObject, schemaOf, viewObject } from './objects.ts';
import { quirkOf } from './quirks.ts';
import { linkTo, ROOT, siblingOf, siteOf } from './site.ts';
import type { Site } from './site.ts';

const NAME = '[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?';
const REQUEST_ID = /^(?![0-]+$)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

type Edit = (object: Fields, body: Fields) => Fields;

/** The site that the path names, by name or by numeric id. */
function siteFor({ cloud, path }: Call): Site {
  const site = siteOf(cloud, path);
  checkScope(site);
  return byName(site);
}

function bodyOf({ cloud, body, verb }: Call, { project, kind }: Site): Fields {
  return withFullLinks(body, project, (given) => {
    const link = /\/\d+$/.test(given) ? byName(siteOf(cloud, given)).link : given;
    // These may name instances that do not exist, as Google's own samples do.
    const isLoose = ['routes', 'targetInstances', 'targetPools'].includes(kind) && link.includes('/instances/');
    if (verb.startsWith('remove') || isLoose) return link;
    if (!link.includes('/images/')) ensureProject(cloud, siteOf(cloud, link).project);
    checkTarget(cloud, link);
    return link;
  });
}

function operate(call: Call, site: Site, work: () => void): Fields {
  const { store, operations } = call.cloud;
  const requestId = call.query.get('requestId');
  if (requestId !== undefined && !REQUEST_ID.test(requestId)) {
    throw invalidField('requestId', requestId, 'Must be a UUID that is not zero.');
  }
  const requestKey = `#requests/${site.project}/${requestId}`;
  const earlier = store.find<{ key: string }>(requestKey);
  if (earlier) return operations.get(earlier.key);
  const operation = siblingOf(site, 'operations', operationName(call.cloud));
  const key = `#${operation.link}`;
  const fields = {
    ...identityOf(operation),
    kind: 'compute#operation',
    creationTimestamp: undefined,
    operationType: call.verb,
    targetLink: site.link,
    clientOperationId: requestId,
    user: USER_EMAIL,
  };
  const answer = operations.start(call, { style: 'compute', key, target: site.link, fields }, () => {
    if (call.verb !== 'insert' && operations.runningOn(site.link)) throw notReady(site.link);
    const before = store.find(site.link);
    work();
    return { targetId: (before ?? store.find(site.link))?.id };
  });
  if (requestId !== undefined) store.put(requestKey, { key });
  return answer;
}

function checkFingerprint(name: string, given: Fields, current: Fields, isRequired: boolean): void {
  if (given[name] === current[name] || (!given[name] && !isRequired)) return;
  throw conditionNotMet(`The ${name} is missing or stale. Read the resource again for its current ${name}.`);
}

function edited(call: Call, edit: Edit): Fields {
  const site = siteFor(call);
  return operate(call, site, () => {
    const object = call.cloud.store.get(site.link);
    saveObject(site, { ...edit(pruned(object), bodyOf(call, site)), ...identityOf(site, object) });
  });
}

/** `patch` merges the body into the object. `update` keeps only what a client cannot set. */
function rewrite(call: Call, keeps: (site: Site, field: string) => boolean): Fields {
  const site = siteFor(call);
  const { fixed = [] } = quirkOf(site.kind);
  return edited(call, (object, body) => {
    checkFingerprint('fingerprint', body, object, site.kind === 'subnetworks');
    const changed = fixed.find((name) => body[name] && body[name] !== object[name]);
    if (changed) throw invalidField(`resource.${changed}`, body[changed], 'The field cannot be changed.');
    const kept = Object.entries(object).filter(([name]) => fixed.includes(name) || keeps(site, name));
    return merged(Object.fromEntries(kept), body);
  });
}

/** A setter's body is either the new value of one field (`setTags`), or some of the object's fields (`setTarget`). */
function setterFor({ api, method: { request }, verb }: Call, site: Site): Edit | undefined {
  const resource = shapeOf(api, schemaOf(site));
  const shape = shapeOf(api, request ?? '');
  if (!/^(set|update|expand|resize|deprecate)/.test(verb) || resource.type !== 'object' || shape.type !== 'object')
    return undefined;
  const [whole] =
    Object.entries(resource.fields).find(([, field]) => field.type === 'ref' && field.schema === request) ?? [];
  if (whole !== undefined) {
    return (object, body) => {
      const old = object[whole];
      if (isFields(old)) checkFingerprint('fingerprint', body, old, true);
      return { ...object, [whole]: body };
    };
  }
  const names = Object.keys(shape.fields);
  if (!names.every((name) => declaredField(site, name))) return undefined;
  return (object, body) => {
    checkFingerprint('fingerprint', body, object, false);
    checkFingerprint('labelFingerprint', body, object, verb === 'setLabels');
    return { ...object, ...Object.fromEntries(names.map((name) => [name, body[name]])) };
  };
}

function list(call: Call, keys: readonly string[], read: (key: string) => Fields): Fields {
  return { ...pageOf(call, keys, read), selfLink: ROOT + call.path };
}

function existingLink(call: Call): string {
  const site = siteFor(call);
  viewObject(site);
  return site.link;
}

const STANDARD: Readonly<Record<string, Handler>> = {
  get: (call) => viewObject(siteFor(call)),
  list: (call) => list(call, linksIn(siteFor(call)), (link) => viewObject(siteOf(call.cloud, link))),
  insert(call) {
    const collection = siteFor(call);
    const site = siblingOf(collection, collection.kind, checkedName(call.body.name, NAME, 'resource.name'));
    return operate(call, site, () => {
      const quirk = quirkOf(site.kind);
      const object = pruned(bodyOf(call, site));
      quirk.prepare?.(object, site, call);
      requireFields(object, quirk.required ?? []);
      createObject(site, object);
    });
  },
  delete(call) {
    const site = siteFor(call);
    return operate(call, site, () => deleteObject(site));
  },
  patch: (call) => rewrite(call, () => true),
  update: (call) => rewrite(call, (site, name) => declaredField(site, name)?.outputOnly === true),
  getFromFamily: ({ cloud, ids: [project = '', family = ''] }) => familyImage(cloud, project, family),
  getIamPolicy: (call) => getPolicy(call, existingLink(call)),
  setIamPolicy: (call) => setPolicy(call, existingLink(call)),
};

const operationKey = (call: Call): string => `#${siteFor(call).link}`;
const getOperation: Handler = (call) => call.cloud.operations.get(operationKey(call));

const OPERATIONS: Readonly<Record<string, Handler>> = {
  get: getOperation,
  // The dispatcher holds back an unfinished answer for a while.
  wait: getOperation,
  list: (call) =>
    list(call, call.cloud.store.keysIn(operationKey(call).slice(0, -1)), (key) => call.cloud.operations.get(key)),
};

function metadataOf({ cloud, ids: [project] }: Call): Fields {
  const items = cloud.store.find(`#metadata/${project}`)?.items ?? [];
  return { kind: 'compute#metadata', items, fingerprint: fingerprintOf(items) };
}

const PROJECTS: Readonly<Record<string, Handler>> = {
  get(call) {
    const number = projectNumber(call.cloud, lastSegment(call.path));
    return {
      kind: 'compute#project',
      id: number,
      name: call.ids[0],
      selfLink: ROOT + call.path,
      defaultNetworkTier: 'PREMIUM',
      defaultServiceAccount: `${number}-compute@developer.gserviceaccount.com`,
      commonInstanceMetadata: metadataOf(call),
    };
  },
  setCommonInstanceMetadata(call) {
    const site = { ...siteFor(call), link: linkTo(call.ids[0]!, '').slice(0, -1) };
    return operate(call, site, () => {
      checkFingerprint('fingerprint', call.body, metadataOf(call), false);
      call.cloud.store.put(`#metadata/${site.project}`, call.body);
    });
  },
};

export const service: Service = (call) => {
  const { cloud, name, verb } = call;
  if (!name.startsWith('images.')) ensureProject(cloud, call.ids[0]!);
  if (name.startsWith('projects.')) return PROJECTS[verb];
  if (name.includes('Operations.')) return OPERATIONS[verb];
  const site = siteFor(call);
  const { actions, reports } = quirkOf(site.kind);
  const [action, report] = [actions?.[verb], reports?.[verb]];
  if (report) return () => report(viewObject(site), site);
  if (!action && STANDARD[verb]) return STANDARD[verb];
  const edit: Edit | undefined = action
    ? (object, body) => {
        action(object, site, { body: pruned(body) as never, query: call.query });
        return object;
      }
    : setterFor(call, site);
  return edit && (() => edited(call, edit));
};
