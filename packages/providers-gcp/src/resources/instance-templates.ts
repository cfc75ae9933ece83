import { dig, objectsIn, textAt, type ApiObject } from '../client/request.ts';
import { camelCase } from '../discovery/model.ts';
import { put } from '../model/mapping.ts';
import { named, type Fields, type Table } from '../model/table.ts';
import type { Work } from '../model/work.ts';
import { atMostOneOf, fixed, GLOBAL, int64, place } from './fields.ts';
import { templateImage } from './images.ts';
import { checkStartupScript, machineFields, withResolvedImage } from './machine.ts';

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

export const instanceTemplate: Table = {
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
    const given = (dig(body, 'properties.scheduling') ?? { onHostMaintenance: 'MIGRATE' }) as ApiObject;
    const scheduling = given['preemptible'] ? { onHostMaintenance: 'TERMINATE', ...given } : given;
    return { body: put(body, 'properties', { disks, scheduling }) };
  },
};
