import { isGoogleApiError } from '../client/error.ts';
import { objectsIn, textAt, type ApiObject } from '../client/request.ts';
import { stringsOf, type Attributes } from '../model/data.ts';
import { flatten } from '../model/mapping.ts';
import { fill, lastSegment, matchTemplate, placeOf, relativeLink } from '../model/place.ts';
import type { DataSource } from '../model/table.ts';
import type { Work } from '../model/work.ts';
import { GLOBAL } from './fields.ts';

const LOCATION = 'projects/{project}/locations/{location}';

const clientConfig: DataSource = {
  perishable: true,
  service: 'compute',
  async read({ client, settings: { project, region, zone, labels } }) {
    const id = `projects/${project}/regions/${region}/zones/${zone}`;
    return { id, project, region, zone, default_labels: labels, access_token: await client.accessToken() };
  },
};

const userinfo: DataSource = {
  service: 'userinfo',
  async read(work) {
    const email = textAt(await work.get({ path: 'userinfo' }), 'email');
    if (!email) throw new Error('The access token does not tell whose it is. Add the userinfo.email scope.');
    return { id: email, email };
  },
};

async function findImage(work: Work): Promise<ApiObject> {
  const given = ['name', 'family', 'filter'].filter((name) => work.text(name));
  if (given.length !== 1) throw new Error('Set exactly one of name, family and filter.');
  if (!work.text('filter'))
    return work.get({ path: work.path(`${GLOBAL}/images/${work.text('name') ? '{name}' : 'family/{family}'}`) });
  const images = await work.list({ path: work.path(`${GLOBAL}/images`), query: { filter: work.text('filter') } });
  const age = (image: ApiObject): number => Date.parse(textAt(image, 'creationTimestamp'));
  const [newest] = images.sort((a, b) => age(b) - age(a));
  if (newest && (images.length === 1 || work.attributes['most_recent'])) return newest;
  throw new Error(
    `The filter matches ${images.length} images, and must match one. Change it, or set most_recent = true.`,
  );
}

const image: DataSource = {
  service: 'compute',
  async read(work) {
    const json = await findImage(work);
    return {
      ...flatten(work.type.slots, json, work, work.attributes),
      id: relativeLink(textAt(json, 'selfLink')),
      project: placeOf(work, 'project'),
      name: json['name'],
      family: textAt(json, 'family'),
      image_id: json['id'],
    };
  },
};

const zones: DataSource = {
  service: 'compute',
  async read(work) {
    const region = fill('{region}', work);
    const all = await work.list({ path: work.path('projects/{project}/zones') });
    const wanted = all.filter(
      (zone) => lastSegment(textAt(zone, 'region')) === region && [zone['status'], ''].includes(work.text('status')),
    );
    const names = wanted.map((zone) => textAt(zone, 'name')).sort();
    return { id: fill('projects/{project}/regions/{region}', work), project: placeOf(work, 'project'), region, names };
  },
};

/** Reads an object as the resource type of the same name does, and counts all its labels as configured. */
function existing(service: DataSource['service'], more: (json: ApiObject) => Attributes = () => ({})): DataSource {
  return {
    service,
    async read(source) {
      const link = source.text('self_link');
      const { path } = source.with({}, source.type.name).type.table;
      const given = { ...source.attributes, ...(link && matchTemplate(path, link)) };
      const places = ['project', 'region', 'location'].filter((name) => name in given);
      const located = places.map((name) => [name, fill(`{${name}}`, { settings: source.settings, attributes: given })]);
      const work = source.with({ attributes: { ...given, ...Object.fromEntries(located) } }, source.type.name);
      const json = await work.fetch();
      if (!json) throw new Error(`${fill(path, work)} does not exist. Check its name, project and location.`);
      const found = work.attributesOf(json);
      return {
        ...found,
        resource_labels: found['effective_labels'],
        terraform_labels: found['effective_labels'],
        ...more(json),
      };
    },
  };
}

const project: DataSource = {
  service: 'resource_manager',
  async read(source) {
    const work = source.with({ attributes: { project: source.text('project_id') } });
    const json = await work.get({ path: work.path('projects/{project}') });
    // Like Google's provider, it serves callers who may not see billing.
    const billing = await work
      .get({ service: 'cloud_billing', path: work.path('projects/{project}/billingInfo') })
      .catch((error: unknown) => {
        if (!isGoogleApiError(error, 'denied', 'disabled', 'missing')) throw error;
      });
    const parent = (type: string): string | null =>
      textAt(json, 'parent.type') === type ? textAt(json, 'parent.id') : null;
    const labels = json['labels'] ?? {};
    return {
      id: `projects/${textAt(json, 'projectId')}`,
      project_id: json['projectId'],
      name: json['name'],
      number: json['projectNumber'],
      org_id: parent('organization'),
      folder_id: parent('folder'),
      billing_account: lastSegment(textAt(billing, 'billingAccountName')) || null,
      labels,
      terraform_labels: labels,
      effective_labels: labels,
    };
  },
};

const engineVersions: DataSource = {
  service: 'container',
  async read(work) {
    const json = await work.get({ path: work.path(`${LOCATION}/serverConfig`) });
    const matching = (list: unknown): string[] =>
      stringsOf(list).filter((version) => version.startsWith(work.text('version_prefix')));
    const byChannel = (pick: (channel: ApiObject) => unknown): Attributes =>
      Object.fromEntries(
        objectsIn(json['channels']).flatMap((channel) => (pick(channel) ? [[channel['channel'], pick(channel)]] : [])),
      );
    const [masters, nodes] = [matching(json['validMasterVersions']), matching(json['validNodeVersions'])];
    return {
      id: fill(LOCATION, work),
      valid_master_versions: masters,
      valid_node_versions: nodes,
      latest_master_version: masters[0],
      latest_node_version: nodes[0],
      default_cluster_version: json['defaultClusterVersion'],
      release_channel_default_version: byChannel((channel) => channel['defaultVersion']),
      release_channel_latest_version: byChannel((channel) => matching(channel['validVersions'])[0]),
      release_channel_upgrade_target_version: byChannel((channel) => channel['upgradeTargetVersion']),
    };
  },
};

const attachedVersions: DataSource = {
  service: 'container_attached',
  async read(work) {
    const { validVersions } = await work.get({ path: work.path(`${LOCATION}/attachedServerConfig`) });
    return { id: fill(LOCATION, work), valid_versions: objectsIn(validVersions).map(({ version }) => version) };
  },
};

const installManifest: DataSource = {
  service: 'container_attached',
  async read(work) {
    const query = { attached_cluster_id: work.text('cluster_id'), platform_version: work.text('platform_version') };
    const { manifest } = await work.get({
      path: `${work.path(LOCATION)}:generateAttachedClusterInstallManifest`,
      query,
    });
    return { id: fill(`${LOCATION}/attachedClusters/{cluster_id}`, work), manifest };
  },
};

export const dataSources: Readonly<Record<string, DataSource>> = {
  google_client_config: clientConfig,
  google_client_openid_userinfo: userinfo,
  google_compute_image: image,
  google_compute_zones: zones,
  google_compute_network: {
    ...existing('compute', (json) => ({ subnetworks_self_links: json['subnetworks'] ?? [] })),
    refused: ['network_profile'],
  },
  google_compute_subnetwork: existing('compute'),
  google_container_cluster: existing('container'),
  google_project: project,
  google_container_engine_versions: engineVersions,
  google_container_attached_versions: attachedVersions,
  google_container_attached_install_manifest: installManifest,
};
