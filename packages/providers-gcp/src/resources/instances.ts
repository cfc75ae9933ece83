import { dig, isApiObject, objectsIn, textAt, type ApiObject } from '../client/request.ts';
import { without } from '../model/data.ts';
import { put } from '../model/mapping.ts';
import { escapePath, lastSegment, pathOfLink, placeOf } from '../model/place.ts';
import { named, stateOnly, type Fields, type Table, type Tables } from '../model/table.ts';
import type { Work } from '../model/work.ts';
import { fixed, GLOBAL, implied, int64, link, linkIn, place, shortLink, ZONAL } from './fields.ts';
import { diskImage } from './images.ts';
import { instanceUpdates, updateStopped } from './instance-updates.ts';
import { checkStartupScript, machineFields, sortDisks, startupScriptOf, withResolvedImage } from './machine.ts';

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

async function fetchInstance(work: Work): Promise<ApiObject | undefined> {
  const json = await work.find();
  if (!json) return undefined;
  const { boot, scratch, attached } = sortDisks(objectsIn(json['disks']));
  const disk = boot[0] && (await work.find({ path: pathOfLink(textAt(boot[0], 'source')) }));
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
  google_compute_instance: instance,
  google_compute_instance_from_template: instanceFromTemplate,
};
