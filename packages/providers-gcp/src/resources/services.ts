import { isGoogleApiError } from '../client/error.ts';
import { dig, objectsIn, textAt, type ApiObject } from '../client/request.ts';
import { entriesOf, stringsOf } from '../model/data.ts';
import { escapeSegment, lastSegment } from '../model/place.ts';
import { named, stateOnly, type Table, type Tables } from '../model/table.ts';
import type { Work } from '../model/work.ts';
import { fixed, GLOBAL, linkIn } from './fields.ts';

/** Services share dependencies, so the operation for one may fail because that for another is running. */
function switchService(work: Work, verb: string, body: ApiObject): Promise<ApiObject> {
  return work.until('other services of the project', () =>
    work.call(verb, { body, repeatable: true }).catch((error: unknown) => {
      if (!isGoogleApiError(error, 'busy')) throw error;
      return undefined;
    }),
  );
}

const projectService: Table = {
  service: 'service_usage',
  path: 'projects/{project}/services/{service}',
  id: '{project}/{service}',
  idempotent: true,
  fields: {
    service: fixed,
    disable_dependent_services: stateOnly,
    disable_on_destroy: { only: 'state', default: (major) => (major < 7 ? true : null) },
  },
  async fetch(work) {
    const json = await work.find();
    return json?.['state'] === 'ENABLED' ? json : undefined;
  },
  insert: (_, work) => switchService(work, ':enable', {}),
  async remove(work) {
    if (work.attributes['disable_on_destroy'] !== true) return;
    const disableDependentServices = work.attributes['disable_dependent_services'] === true || undefined;
    await switchService(work, ':disable', { disableDependentServices });
  },
};

/** This API knows a network's project only by its number. */
async function consumerNetwork(work: Work): Promise<string> {
  const [, project = '', , , name] = linkIn(`${GLOBAL}/networks`, work.text('network'), work).split('/');
  const json = await work.get({ service: 'resource_manager', path: `projects/${escapeSegment(project)}` });
  return `projects/${textAt(json, 'projectNumber')}/global/networks/${name}`;
}

async function connectionOf(work: Work): Promise<ApiObject> {
  const reservedPeeringRanges = stringsOf(work.attributes['reserved_peering_ranges']);
  return { network: await consumerNetwork(work), reservedPeeringRanges };
}

async function updateRanges(work: Work): Promise<unknown> {
  const query = { updateMask: 'reservedPeeringRanges', force: true };
  return work.call('/-', { method: 'PATCH', body: await connectionOf(work), query, repeatable: true });
}

const serviceConnection: Table = {
  service: 'service_networking',
  path: 'services/{service}/connections',
  queue: 'peerings/{network}',
  id: (attributes) => ['network', 'service'].map((name) => encodeURIComponent(textAt(attributes, name))).join(':'),
  importForm: 'NETWORK:SERVICE',
  parseId(id) {
    const [, network, service] = /^(.+):([^:]+)$/.exec(id) ?? [];
    return network && service
      ? { network: decodeURIComponent(network), service: decodeURIComponent(service) }
      : undefined;
  },
  minutes: 10,
  fields: {
    service: fixed,
    network: { ...fixed, key: lastSegment },
    reserved_peering_ranges: {
      same: (stored: unknown, configured: unknown) =>
        stringsOf(stored).sort().join() === stringsOf(configured).sort().join(),
    },
  },
  async fetch(work) {
    const found = await work.find({ query: { network: await consumerNetwork(work) } });
    return objectsIn(found?.['connections'])[0];
  },
  insert: async (_, work) => work.change({ body: await connectionOf(work) }),
  updates: [{ fields: ['reserved_peering_ranges'], run: updateRanges }],
  remove: async (work) =>
    work.call('/servicenetworking-googleapis-com', {
      body: { consumerNetwork: await consumerNetwork(work) },
      repeatable: true,
    }),
};

/** Until the fingerprint is known, the key is found in its user's profile. */
async function fetchSshKey(work: Work): Promise<ApiObject | undefined> {
  if (work.text('fingerprint')) return work.find();
  const profile = await work.find({
    path: work.path('users/{user}/loginProfile'),
    query: { projectId: work.text('project') || undefined },
  });
  const keys = objectsIn(entriesOf(dig(profile, 'sshPublicKeys')).map(([, key]) => key));
  return keys.find((key) => textAt(key, 'key').trim() === work.text('key').trim());
}

const sshPublicKey: Table = {
  service: 'os_login',
  path: 'users/{user}/sshPublicKeys/{fingerprint}',
  queue: 'users/{user}',
  idempotent: true,
  fields: { user: fixed, key: { key: (text) => text.trim() }, ...named('expiration_time_usec') },
  fetch: fetchSshKey,
  insert: (body, work) =>
    work.change({
      path: `${work.path('users/{user}')}:importSshPublicKey`,
      query: { projectId: work.text('project') || undefined },
      body,
      repeatable: true,
    }),
  updates: [{ fields: ['expiration_time_usec'], query: () => ({ updateMask: 'expirationTimeUsec' }) }],
};

export const serviceTables: Tables = {
  google_project_service: projectService,
  google_service_networking_connection: serviceConnection,
  google_os_login_ssh_public_key: sshPublicKey,
};
