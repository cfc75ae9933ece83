import { textAt, type ApiObject } from '../client/request.ts';
import { deletionPolicies } from '../model/checking.ts';
import { without } from '../model/data.ts';
import { lastSegment } from '../model/place.ts';
import { named, stateOnly, type Field, type Table } from '../model/table.ts';
import { always, phaseOf, place } from './fields.ts';

const principals = (member: string): Field => ({
  send: (name: string) => ({ [member]: name }),
  take: (json: ApiObject) => json[member],
});

/** The paths of the update mask, by the argument that they follow. */
const masks: Readonly<Record<string, string>> = {
  description: 'description',
  platform_version: 'platformVersion',
  effective_annotations: 'annotations',
  'authorization.admin_users': 'authorization.admin_users',
  'authorization.admin_groups': 'authorization.admin_groups',
  logging_config: 'logging_config.component_config.enable_components',
  monitoring_config: 'monitoring_config.managed_prometheus_config.enabled',
  binary_authorization: 'binary_authorization.evaluation_mode',
  proxy_config: 'proxy_config.kubernetes_secret.name,proxy_config.kubernetes_secret.namespace',
  security_posture_config: 'security_posture_config.vulnerability_mode',
};

export const attachedCluster: Table = {
  service: 'container_attached',
  path: 'projects/{project}/locations/{location}/attachedClusters/{name}',
  labels: 'annotations',
  fields: {
    ...named('description distribution platform_version'),
    name: { take: lastSegment },
    location: place,
    annotations: stateOnly,
    effective_annotations: { at: 'annotations' },
    deletion_policy: { only: 'state', choices: [...deletionPolicies, 'DELETE_IGNORE_ERRORS'] },
    oidc_config: { fields: named('issuer_url jwks') },
    fleet: { fields: named('project') },
    authorization: { fields: { admin_users: principals('username'), admin_groups: principals('group') } },
    logging_config: {
      // Without a word about it, the API turns logging on.
      absent: { componentConfig: {} },
      same: (stored: unknown, configured: unknown) =>
        [stored, configured].every((block) => !textAt(block, '0.component_config.0.enable_components.0')),
      fields: { component_config: { fields: { enable_components: always } } },
    },
    monitoring_config: { computed: true, fields: { managed_prometheus_config: { fields: named('enabled') } } },
    binary_authorization: { computed: true, fields: named('evaluation_mode') },
    security_posture_config: { computed: true, fields: named('vulnerability_mode') },
    proxy_config: { fields: { kubernetes_secret: { fields: named('name namespace') } } },
  },
  creation: (_, work) => ({ query: { attached_cluster_id: work.text('name') } }),
  phase: phaseOf,
  updates: [
    {
      fields: Object.keys(masks),
      body: (whole) => without(whole, ['name', 'distribution']),
      query: (work) => ({
        updateMask: Object.keys(masks)
          .filter((name) => work.changed(name))
          .map((name) => masks[name])
          .join(),
      }),
    },
  ],
  remove: (work) =>
    work.change({
      method: 'DELETE',
      repeatable: true,
      query: { ignore_errors: work.text('deletion_policy') === 'DELETE_IGNORE_ERRORS' || undefined },
    }),
};
