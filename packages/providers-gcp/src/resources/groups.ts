import { dig, textAt, type ApiObject } from '../client/request.ts';
import { without } from '../model/data.ts';
import { expand } from '../model/mapping.ts';
import { lastSegment, relativeLink } from '../model/place.ts';
import { named, type Field, type Fields, type Table, type Tables, type Update } from '../model/table.ts';
import type { Work } from '../model/work.ts';
import {
  always,
  COMPUTE_LINK,
  fingerprint,
  implied,
  membership,
  network,
  place,
  REGIONAL,
  url,
  ZONAL,
} from './fields.ts';

const namedPort: Field = { at: 'namedPorts', fields: named('name port') };

const instanceGroup: Table = {
  service: 'compute',
  path: `${ZONAL}/instanceGroups/{name}`,
  minutes: 6,
  fields: {
    ...named('name description'),
    zone: place,
    network,
    named_port: namedPort,
    instances: { ...url, send: (link: string) => COMPUTE_LINK + relativeLink(link) },
  },
  creation: (body) => ({ body: without(body, ['instances']) }),
  async fetch(work) {
    const json = await work.find();
    if (!json) return undefined;
    const members = await work.list({
      method: 'POST',
      path: `${work.path()}/listInstances`,
      body: { instanceState: 'ALL' },
      repeatable: true,
    });
    return { ...json, instances: members.map(({ instance }) => instance) };
  },
  updates: [
    { ...membership('instances', ['/removeInstances', '/addInstances'], 'instances', 'instance'), afterCreate: true },
    { fields: ['named_port'], verb: '/setNamedPorts' },
  ],
};

function amount(name: string, at: string): Fields {
  return {
    [`${name}_fixed`]: { at: `${at}.fixed`, always: true },
    [`${name}_percent`]: { at: `${at}.percent` },
  };
}

/** A limit is either fixed or a percentage, and a patch must clear the other. */
function oneLimitEach(policy: ApiObject): ApiObject {
  const limits = ['maxSurge', 'maxUnavailable'].map((name) => {
    const percent = dig(policy, `${name}.percent`);
    return [name, percent ? { percent, fixed: null } : { fixed: dig(policy, `${name}.fixed`) ?? 0, percent: null }];
  });
  return { ...policy, ...(Object.fromEntries(limits) as ApiObject) };
}

function managerFields(policy: Fields): Fields {
  return {
    target_pools: url,
    list_managed_instances_results: { default: 'PAGELESS' },
    auto_healing_policies: {
      send: (json: ApiObject) => [json],
      absent: [],
      fields: { health_check: url, initial_delay_sec: {} },
    },
    version: {
      at: 'versions',
      fields: {
        name: {},
        instance_template: { ...url, send: (link: string) => link.replace(/[^/]+\?uniqueId=/, '') },
        target_size: {
          absent: {},
          take: (json: ApiObject) => (json['fixed'] || json['percent'] ? json : undefined),
          fields: named('fixed percent'),
        },
      },
    },
    update_policy: {
      computed: true,
      send: oneLimitEach,
      fields: {
        ...named('type minimal_action most_disruptive_allowed_action'),
        ...amount('max_surge', 'maxSurge'),
        ...amount('max_unavailable', 'maxUnavailable'),
        replacement_method: implied('SUBSTITUTE'),
        ...policy,
      },
    },
  };
}

function isSettled(json: ApiObject | undefined, work: Work): boolean {
  if (work.attributes['wait_for_instances'] !== true) return true;
  const updated =
    work.text('wait_for_instances_status') !== 'UPDATED' || dig(json, 'status.versionTarget.isReached') === true;
  return updated && dig(json, 'status.isStable') === true;
}

function groupManager(parent: string, patched: Fields, fixed: Fields): Table {
  const patch: Update = {
    fields: Object.keys(patched),
    fingerprint,
    body(_, work) {
      const slots = work.type.slots.filter(({ name }) => name in patched && work.changed(name));
      return expand(slots, work.attributes, work, work.prior);
    },
  };
  const resizing: readonly Update[] = [
    patch,
    {
      fields: ['named_port'],
      run: (work, { namedPorts }) =>
        work.change({ path: work.path(`${parent}/instanceGroups/{name}/setNamedPorts`), body: { namedPorts } }),
    },
    {
      fields: ['target_size'],
      verb: '/resize',
      body: () => undefined,
      query: (work) => ({ size: work.text('target_size') }),
    },
  ];
  return {
    service: 'compute',
    path: `${parent}/instanceGroupManagers/{name}`,
    minutes: 15,
    fields: {
      ...named('name base_instance_name'),
      ...patched,
      ...fixed,
      named_port: namedPort,
      target_size: always,
      wait_for_instances: { only: 'state', default: false },
      wait_for_instances_status: { only: 'state', default: 'STABLE', choices: ['STABLE', 'UPDATED'] },
      instance_group_manager_id: { at: 'id', only: 'read' },
    },
    creation: (body) => ({ body: { targetSize: 0, ...body } }),
    phase: (json, work) => (isSettled(json, work) ? 'ready' : 'pending'),
    updates: [
      ...resizing,
      {
        fields: resizing.flatMap(({ fields }) => fields),
        run: async (work) =>
          isSettled(undefined, work) ||
          work.until('the instances of the group', async () => isSettled(await work.get(), work) || undefined),
      },
    ],
  };
}

export const groupTables: Tables = {
  google_compute_instance_group: instanceGroup,
  google_compute_instance_group_manager: groupManager(
    ZONAL,
    { ...managerFields({}), description: {} },
    { zone: place },
  ),
  google_compute_region_instance_group_manager: groupManager(
    REGIONAL,
    {
      ...managerFields({ instance_redistribution_type: implied('PROACTIVE') }),
      distribution_policy_target_shape: { at: 'distributionPolicy.targetShape' },
    },
    {
      region: place,
      description: {},
      distribution_policy_zones: {
        at: 'distributionPolicy.zones',
        send: (zone: string) => ({ zone: `zones/${lastSegment(zone)}` }),
        take: (json: ApiObject) => lastSegment(textAt(json, 'zone')),
        key: lastSegment,
      },
    },
  ),
};
