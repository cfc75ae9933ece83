import { dig, isApiObject, objectsIn, textAt, type ApiObject } from '../client/request.ts';
import { firstOf, missingFrom, without } from '../model/data.ts';
import { put } from '../model/mapping.ts';
import { escapePath, lastSegment, placeOf, relativeLink } from '../model/place.ts';
import { camelCase } from '../model/slot.ts';
import { named, type Fields, type Table, type Tables, type Update } from '../model/table.ts';
import { applyUpdates } from '../model/updating.ts';
import type { Work } from '../model/work.ts';
import {
  atMostOneOf,
  fixed,
  GLOBAL,
  implied,
  int64,
  link,
  linkIn,
  place,
  setLabels,
  shortLink,
  stateOnly,
  ZONAL,
} from './fields.ts';
import { diskImage, templateImage } from './images.ts';
import { checkStartupScript, machineFields, startupScriptOf, withResolvedImage } from './machine.ts';

const inProperties = (fields: Fields): Fields =>
  Object.fromEntries(
    Object.entries(fields).map(([name, field]) => [
      name,
      { ...field, at: `properties.${field.at ?? camelCase(name)}` },
    ]),
  );

async function templateDisk(work: Work, disk: ApiObject, index: number): Promise<ApiObject> {
  const made = { ...(index === 0 && { boot: true }), ...disk };
  if (disk['source']) return made;
  const initializeParams = { diskType: 'pd-standard', ...(disk['initializeParams'] as ApiObject) };
  const size = dig(initializeParams, 'diskSizeGb');
  return withResolvedImage(work, { ...made, diskSizeGb: size, initializeParams });
}

const instanceTemplate: Table = {
  service: 'compute',
  path: `${GLOBAL}/instanceTemplates/{name}`,
  labels: 'labels',
  minutes: 4,
  longestPrefix: 37,
  fields: {
    ...named('name description'),
    name_prefix: fixed,
    region: { ...place, sticky: true, replace: () => true },
    numeric_id: { at: 'id', only: 'read' },
    self_link_unique: {
      at: '',
      only: 'read',
      take: (json: ApiObject) => `${textAt(json, 'selfLink')}?uniqueId=${textAt(json, 'id')}`,
    },
    ...inProperties({
      ...machineFields,
      can_ip_forward: { default: false },
      machine_type: {},
      instance_description: { at: 'description' },
      disk: {
        at: 'disks',
        fields: {
          ...named('boot device_name interface mode type source'),
          auto_delete: { default: true, always: true },
          disk_name: { at: 'initializeParams.diskName' },
          disk_type: { at: 'initializeParams.diskType' },
          disk_size_gb: { at: 'initializeParams.diskSizeGb', ...int64 },
          labels: { at: 'initializeParams.labels' },
          source_image: { at: 'initializeParams.sourceImage', ...templateImage },
        },
      },
    }),
  },
  *check(config) {
    yield* atMostOneOf(config, 'name', 'name_prefix');
    yield* checkStartupScript(config);
  },

  async creation(body, work) {
    const disks = await Promise.all(
      objectsIn(dig(body, 'properties.disks')).map((disk, index) => templateDisk(work, disk, index)),
    );
    const given = dig(body, 'properties.scheduling') as ApiObject | undefined;
    const onHostMaintenance = given?.['preemptible'] ? 'TERMINATE' : given ? undefined : 'MIGRATE';
    const scheduling = { onHostMaintenance, ...given };
    return { body: put(body, 'properties', { disks, scheduling }) };
  },
};

const source = link(`${ZONAL}/disks`);

/** The API has one list of disks, which is taken apart here and put together in `disksOf`. */
const diskFields: Fields = {
  boot_disk: {
    at: 'disks.boot',
    fields: {
      source,
      device_name: {},
      auto_delete: { default: true, always: true },
      mode: { default: 'READ_WRITE' },
      initialize_params: {
        computed: true,
        sticky: true,
        fields: {
          image: diskImage,
          size: { at: 'diskSizeGb', ...int64 },
          type: shortLink(`${ZONAL}/diskTypes`, { at: 'diskType' }),
          labels: {},
        },
      },
    },
  },
  attached_disk: { at: 'disks.attached', fields: { source, device_name: {}, mode: { default: 'READ_WRITE' } } },
  scratch_disk: {
    at: 'disks.scratch',
    fields: { ...named('interface device_name'), size: { at: 'diskSizeGb', default: 375, ...int64 } },
  },
};

function sortDisks(disks: readonly ApiObject[]): Record<'boot' | 'scratch' | 'attached', ApiObject[]> {
  return {
    boot: disks.filter(({ boot }) => boot),
    scratch: disks.filter(({ type }) => type === 'SCRATCH'),
    attached: disks.filter(({ boot, type }) => !boot && type !== 'SCRATCH'),
  };
}

async function disksOf(body: ApiObject, work: Work, inherited: readonly ApiObject[] = []): Promise<ApiObject[]> {
  const others = sortDisks(inherited);
  const boot = dig(body, 'disks.boot');
  const diskType = linkIn(`${ZONAL}/diskTypes`, 'local-ssd', work);
  const scratch = objectsIn(dig(body, 'disks.scratch'));
  const attached = objectsIn(dig(body, 'disks.attached'));
  return [
    ...(isApiObject(boot) ? [await withResolvedImage(work, { ...boot, boot: true })] : others.boot),
    ...(scratch.length > 0
      ? scratch.map((disk) => ({ ...disk, type: 'SCRATCH', autoDelete: true, initializeParams: { diskType } }))
      : others.scratch),
    ...(attached.length > 0 ? attached : others.attached),
  ];
}

const pathOf = (url: string): string => escapePath(relativeLink(url));

async function fetchInstance(work: Work): Promise<ApiObject | undefined> {
  const json = await work.find();
  if (!json) return undefined;
  const { boot, scratch, attached } = sortDisks(objectsIn(json['disks']));
  const disk = boot[0] && (await work.find({ path: pathOf(textAt(boot[0], 'source')) }));
  const initializeParams = disk && { ...disk, diskSizeGb: disk['sizeGb'], diskType: disk['type'] };
  // In the order of the configuration, which the API does not keep.
  const order = objectsIn(work.attributes['attached_disk']).map((item) => lastSegment(textAt(item, 'source')));
  const rank = (item: ApiObject): number => order.indexOf(lastSegment(textAt(item, 'source'))) + 1 || Infinity;
  const disks = {
    boot: boot[0] && { ...boot[0], initializeParams },
    scratch,
    attached: attached.toSorted((a, b) => rank(a) - rank(b) || 0),
  };
  return { ...json, disks };
}

async function updateAttachedDisks(work: Work, whole: ApiObject): Promise<void> {
  const present = sortDisks(objectsIn((await work.get())['disks'])).attached;
  const wanted = objectsIn(dig(whole, 'disks.attached'));
  const key = (disk: ApiObject): string =>
    `${relativeLink(textAt(disk, 'source'))} ${textAt(disk, 'mode')} ${textAt(disk, 'deviceName')}`;
  for (const disk of missingFrom(wanted, present, key)) {
    await work.call('/detachDisk', { query: { deviceName: textAt(disk, 'deviceName') } });
  }
  for (const body of missingFrom(present, wanted, key)) await work.call('/attachDisk', { body });
}

async function updateInterfaces(work: Work, whole: ApiObject): Promise<void> {
  for (const [index, wanted] of objectsIn(whole['networkInterfaces']).entries()) {
    const only = (object: ApiObject): ApiObject => ({ network_interface: [dig(object, `network_interface.${index}`)] });
    const one = work.with({ prior: only(work.prior), attributes: only(work.attributes) });
    const present = async (): Promise<ApiObject> => dig(await work.get(), `networkInterfaces.${index}`) as ApiObject;
    const networkInterface = work.text(`network_interface.${index}.name`);
    if (one.changed('network_interface.access_config')) {
      for (const { name } of objectsIn((await present())['accessConfigs'])) {
        await work.call('/deleteAccessConfig', { query: { networkInterface, accessConfig: name as string } });
      }
      for (const body of objectsIn(wanted['accessConfigs']))
        await work.call('/addAccessConfig', { query: { networkInterface }, body });
    }
    const patch = (members: ApiObject): Promise<unknown> =>
      work.client.untilCurrent(work, async () => {
        const body = { ...members, fingerprint: (await present())['fingerprint'] };
        return work.call('/updateNetworkInterface', { method: 'PATCH', query: { networkInterface }, body });
      });
    if (one.changed('network_interface.alias_ip_range')) await patch({ aliasIpRanges: wanted['aliasIpRanges'] ?? [] });
    if (one.changed('network_interface.stack_type')) await patch({ stackType: wanted['stackType'] });
  }
}

async function updateBootDisk(work: Work, whole: ApiObject): Promise<void> {
  const path = pathOf(work.text('boot_disk.0.source'));
  const wanted = dig(whole, 'disks.boot.initializeParams');
  if (work.changed('boot_disk.initialize_params.size')) {
    await work.change({ path: `${path}/resize`, body: { sizeGb: dig(wanted, 'diskSizeGb') } });
  }
  if (!work.changed('boot_disk.initialize_params.labels')) return;
  await work.client.untilCurrent(work, async () => {
    const { labelFingerprint } = await work.get({ path });
    await work.change({ path: `${path}/setLabels`, body: { labels: dig(wanted, 'labels'), labelFingerprint } });
  });
}

const member =
  (name: string) =>
  (whole: ApiObject): ApiObject =>
    (whole[name] ?? {}) as ApiObject;

const whileStopped: readonly Update[] = [
  {
    fields: ['min_cpu_platform'],
    verb: '/setMinCpuPlatform',
    body: (_, work) => ({ minCpuPlatform: work.text('min_cpu_platform') || 'Automatic' }),
  },
  { fields: ['machine_type'], verb: '/setMachineType' },
  { fields: ['service_account'], verb: '/setServiceAccount', body: (whole) => firstOf(whole['serviceAccounts']) ?? {} },
  {
    fields: ['shielded_instance_config'],
    method: 'PATCH',
    verb: '/updateShieldedInstanceConfig',
    body: member('shieldedInstanceConfig'),
  },
];
const stoppingFields = whileStopped.flatMap(({ fields }) => fields);

/** Stops the machine for the changes that need it, and leaves it as `desired_status` says, or else as it was. */
async function updateStopped(work: Work): Promise<void> {
  let status = textAt(await work.get(), 'status');
  const desired = work.text('desired_status') || status;
  if (work.changed(...stoppingFields)) {
    if (status !== 'TERMINATED' && desired !== 'TERMINATED' && !work.attributes['allow_stopping_for_update']) {
      const names = stoppingFields.filter((name) => work.changed(name)).join(', ');
      throw new Error(
        `Changing ${names} stops the instance for a while. To accept that, set allow_stopping_for_update = true.`,
      );
    }
    if (status !== 'TERMINATED') await work.call('/stop');
    status = 'TERMINATED';
    await applyUpdates(work, whileStopped);
  }
  if (desired === status) return;
  if (desired === 'TERMINATED') await work.call('/stop');
  else if (status !== 'RUNNING') await work.call(status === 'SUSPENDED' ? '/resume' : '/start');
  if (desired === 'SUSPENDED') await work.call('/suspend');
}

const instanceUpdates: readonly Update[] = [
  {
    fields: ['description', 'can_ip_forward'],
    run: (work, { description, canIpForward }) =>
      work.client.untilCurrent(work, async () =>
        work.change({ method: 'PUT', body: { ...(await work.get()), description, canIpForward } }),
      ),
  },
  {
    fields: ['metadata', 'metadata_startup_script'],
    verb: '/setMetadata',
    body: member('metadata'),
    fingerprint: ['fingerprint', 'metadata.fingerprint'],
  },
  { fields: ['tags'], verb: '/setTags', body: member('tags'), fingerprint: ['fingerprint', 'tags.fingerprint'] },
  { ...setLabels, afterCreate: false },
  {
    fields: ['automatic_restart', 'on_host_maintenance', 'instance_termination_action'].map(
      (name) => `scheduling.${name}`,
    ),
    verb: '/setScheduling',
    body: member('scheduling'),
  },
  {
    fields: ['access_config', 'alias_ip_range', 'stack_type'].map((name) => `network_interface.${name}`),
    run: updateInterfaces,
  },
  { fields: ['boot_disk.initialize_params.size', 'boot_disk.initialize_params.labels'], run: updateBootDisk },
  { fields: ['attached_disk'], run: updateAttachedDisks },
  {
    fields: ['boot_disk.auto_delete'],
    verb: '/setDiskAutoDelete',
    body: () => undefined,
    query: (work) => ({
      deviceName: work.text('boot_disk.0.device_name'),
      autoDelete: !!dig(work.attributes, 'boot_disk.0.auto_delete'),
    }),
  },
  {
    fields: ['deletion_protection'],
    verb: '/setDeletionProtection',
    body: () => undefined,
    query: ({ attributes }) => ({ deletionProtection: attributes['deletion_protection'] === true }),
  },
  { fields: [...stoppingFields, 'desired_status'], run: updateStopped },
];

const instance: Table = {
  service: 'compute',
  path: `${ZONAL}/instances/{name}`,
  labels: 'labels',
  fields: {
    ...machineFields,
    ...diskFields,
    ...named('name description hostname'),
    zone: place,
    machine_type: shortLink(`${ZONAL}/machineTypes`),
    min_cpu_platform: implied('Automatic'),
    // A new script must run, so the machine is replaced; one that only moves to or from `metadata` has run already.
    metadata_startup_script: {
      ...machineFields['metadata_startup_script'],
      replace: (_, __, prior, planned) => startupScriptOf(prior) !== startupScriptOf(planned),
    },
    deletion_protection: { default: false, always: true },
    allow_stopping_for_update: stateOnly,
    desired_status: {
      at: 'status',
      only: 'read',
      choices: ['RUNNING', 'TERMINATED', 'SUSPENDED'],
      take: (status: string, _, prior) => (prior ? status : undefined),
    },
    current_status: { at: 'status', only: 'read' },
    instance_id: { at: 'id', only: 'read' },
  },
  unimplementedUpdates: [
    'network',
    'subnetwork',
    'subnetwork_project',
    'ipv6_address',
    'internal_ipv6_prefix_length',
    'ipv6_access_config.network_tier',
    'ipv6_access_config.public_ptr_domain_name',
  ].map((name) => `network_interface.${name}`),
  check: checkStartupScript,
  fetch: fetchInstance,
  creation: async (body, work) => ({
    body: { scheduling: { automaticRestart: true }, ...body, disks: await disksOf(body, work) },
  }),
  async created(work) {
    const stopped = work.changed('desired_status');
    if (stopped) await updateStopped(work.with({ prior: work.attributes }));
    return stopped;
  },
  updates: instanceUpdates,
};

/** A template names disks and their types without a zone. */
function inZone(disk: ApiObject, work: Work): ApiObject {
  const type = textAt(disk, 'initializeParams.diskType');
  if (!type) return { ...disk, source: linkIn(`${ZONAL}/disks`, textAt(disk, 'source'), work) };
  return put(disk, 'initializeParams.diskType', `zones/${placeOf(work, 'zone')}/diskTypes/${lastSegment(type)}`);
}

const instanceFromTemplate: Table = {
  ...instance,
  inherits: true,
  fields: { ...instance.fields, source_instance_template: fixed },
  async creation(body, work) {
    const [given = '', uniqueId] = work.text('source_instance_template').split('?uniqueId=');
    const byName = linkIn(`${GLOBAL}/instanceTemplates`, given, work);
    const template = uniqueId ? byName.replace(/[^/]+$/, () => uniqueId) : byName;
    const { properties } = await work.get({ path: escapePath(template) });
    const inherited = objectsIn(dig(properties, 'disks')).map((disk) =>
      disk['initializeParams'] || disk['source'] ? inZone(without(disk, ['index']), work) : disk,
    );
    return {
      query: { sourceInstanceTemplate: template },
      body: { scheduling: dig(properties, 'scheduling'), ...body, disks: await disksOf(body, work, inherited) },
    };
  },
};

export const instanceTables: Tables = {
  google_compute_instance_template: instanceTemplate,
  google_compute_instance: instance,
  google_compute_instance_from_template: instanceFromTemplate,
};
