// The requests that change a Compute instance in place.
import { dig, objectsIn, textAt, type ApiObject } from '../client/request.ts';
import { firstOf, missingFrom } from '../model/data.ts';
import { pathOfLink, relativeLink } from '../model/place.ts';
import { type Update } from '../model/table.ts';
import { applyUpdates } from '../model/updating.ts';
import type { Work } from '../model/work.ts';
import { setLabels } from './fields.ts';
import { sortDisks } from './machine.ts';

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
  const path = pathOfLink(work.text('boot_disk.0.source'));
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
export async function updateStopped(work: Work): Promise<void> {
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

export const instanceUpdates: readonly Update[] = [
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
