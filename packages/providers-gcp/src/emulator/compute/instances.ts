import type * as compute from '../../discovery/generated/compute.v1.ts';
import { lastSegment } from '../../model/place.ts';
import { projectNumber } from '../cloud.ts';
import { invalid, invalidField, notFound } from '../errors.ts';
import { fillDefaults, fingerprintOf, hexOf, merged } from '../fields.ts';
import type { Writable } from '../fields.ts';
import { lease, releaseAll } from './ip.ts';
import { checkTarget, fullLink } from './links.ts';
import { attach, defaultNetwork } from './networks.ts';
import { createObject, deleteObject } from './objects.ts';
import { quirk, siblingOf, siteOf } from './site.ts';
import type { Quirk, Request, Site } from './site.ts';

type Instance = Writable<compute.Instance>;
type Interface = Writable<compute.NetworkInterface>;
type Attached = Writable<compute.AttachedDisk>;

/** What instances and templates have in common. */
function completeProperties(properties: Instance | Writable<compute.InstanceProperties>): void {
  const { preemptible = false, provisioningModel } = properties.scheduling ?? {};
  const isSpot = preemptible || provisioningModel === 'SPOT';
  properties.scheduling = fillDefaults(properties.scheduling ?? {}, {
    preemptible,
    automaticRestart: !isSpot,
    onHostMaintenance: isSpot ? 'TERMINATE' : 'MIGRATE',
    provisioningModel: 'STANDARD',
  });
  properties.metadata = { ...properties.metadata, kind: 'compute#metadata' };
  properties.metadata.fingerprint = fingerprintOf(properties.metadata.items ?? []);
  for (const [index, disk] of (properties.disks ?? []).entries()) {
    fillDefaults(disk, {
      kind: 'compute#attachedDisk',
      type: 'PERSISTENT',
      mode: 'READ_WRITE',
      boot: false,
      autoDelete: false,
    });
    disk.deviceName ||= `${disk.type === 'SCRATCH' ? 'local-ssd' : 'persistent-disk'}-${index}`;
    disk.index = index;
  }
  for (const [index, card] of (properties.networkInterfaces ?? []).entries()) {
    Object.assign(card, { kind: 'compute#networkInterface', name: `nic${index}` });
    for (const access of card.accessConfigs ?? []) {
      fillDefaults(access, {
        kind: 'compute#accessConfig',
        type: 'ONE_TO_ONE_NAT',
        name: 'external-nat',
        networkTier: 'PREMIUM',
      });
    }
  }
}

/** A template names types and disks without a zone. */
export function instanceFrom(template: string, site: Site): Instance {
  const { properties = {} } = site.cloud.store.get<compute.InstanceTemplate>(template);
  const instance = properties as Instance;
  instance.machineType = siblingOf(site, 'machineTypes', properties.machineType ?? '').link;
  for (const disk of instance.disks ?? []) disk.source &&= siblingOf(site, 'disks', lastSegment(disk.source)).link;
  return instance;
}

function completeDisk(attached: Attached, site: Site): void {
  const { initializeParams: wanted, index, type } = attached;
  attached.interface ??= 'SCSI';
  delete attached.initializeParams;
  if (type === 'SCRATCH') return void (attached.diskSizeGb ??= '375');
  if (!attached.source) {
    if (!wanted) throw invalid(`The disk ${attached.deviceName} needs a source or initializeParams.`);
    const { diskName, diskType, diskSizeGb, ...rest } = wanted;
    const disk = siblingOf(site, 'disks', diskName || (index === 0 ? site.name : `${site.name}-${index}`));
    createObject(disk, { ...rest, type: diskType, sizeGb: diskSizeGb });
    attached.source = disk.link;
  }
  const { store } = site.cloud;
  attached.diskSizeGb = store.get<compute.Disk>(attached.source).sizeGb;
  if (attached.mode === 'READ_WRITE' && store.usersOf(attached.source).some((user) => user !== site.link)) {
    throw invalidField('resource.disks.source', attached.source, 'The disk is already being used by another instance.');
  }
}

/** Gives the reserved addresses that the interface uses. */
function connect(card: Interface, site: Site): (string | undefined)[] {
  const { selfLink, externalIpv6Prefix, internalIpv6Prefix } = attach(site, card);
  const internal = lease(site, selfLink, card.networkIP);
  card.networkIP = internal.address;
  card.stackType ??= 'IPV4_ONLY';
  const reservations = (card.accessConfigs ?? []).map((access) => {
    const external = lease(site, undefined, access.natIP);
    access.natIP = external.address;
    return external.reservation;
  });
  if (card.stackType !== 'IPV4_ONLY') {
    const prefix = externalIpv6Prefix ?? internalIpv6Prefix;
    if (!prefix) throw invalidField('stackType', card.stackType, 'The subnetwork has no IPv6 range.');
    const address = prefix.replace(/0:0:0\/64$/, `${hexOf(site.link, 4)}:0:0`);
    card.ipv6AccessType = externalIpv6Prefix ? 'EXTERNAL' : 'INTERNAL';
    if (!externalIpv6Prefix) card.ipv6Address = address;
    for (const access of card.ipv6AccessConfigs ?? []) {
      fillDefaults(access, { type: 'DIRECT_IPV6', name: 'external-ipv6', externalIpv6PrefixLength: 96 });
      access.externalIpv6 ||= address;
    }
  }
  card.fingerprint = fingerprintOf({ ...card, fingerprint: undefined });
  return [internal.reservation, ...reservations];
}

function interfaceOf({ networkInterfaces = [] }: Instance, { query }: Request<unknown>): Interface {
  const card = networkInterfaces.find(({ name }) => name === query.get('networkInterface'));
  if (!card) throw notFound(query.get('networkInterface') ?? '');
  return card;
}

function attachedDisk({ disks = [] }: Instance, { query }: Request<unknown>): Attached {
  const disk = disks.find(({ deviceName }) => deviceName === query.get('deviceName'));
  if (!disk) throw invalidField('deviceName', query.get('deviceName'), 'No disk is attached under that name.');
  return disk;
}

function requireStopped({ status, name }: Instance): void {
  if (status !== 'TERMINATED') throw invalid(`The instance '${name}' must be stopped for this change.`);
}

const becomes =
  (status: Instance['status']) =>
  (instance: Instance): void =>
    void (instance.status = status);

const instances = quirk<compute.Instance>({
  required: ['machineType', 'disks', 'networkInterfaces'],
  defaults: {
    status: 'RUNNING',
    cpuPlatform: 'Intel Broadwell',
    canIpForward: false,
    deletionProtection: false,
    tags: {},
  },
  prepare(instance, site, { query }) {
    const template = query.get('sourceInstanceTemplate');
    if (template) fillDefaults(instance, instanceFrom(fullLink(template, site.project) ?? template, site));
  },
  complete(instance, site) {
    if (siteOf(site.cloud, instance.machineType ?? '').zone !== site.zone) {
      throw invalidField(
        'resource.machineType',
        instance.machineType,
        `It must be the URL of a machine type in ${site.zone}.`,
      );
    }
    checkTarget(site.cloud, instance.machineType!);
    completeProperties(instance);
    for (const account of instance.serviceAccounts ?? []) {
      if ((account.email || 'default') !== 'default') continue;
      account.email = `${projectNumber(site.cloud, site.project)}-compute@developer.gserviceaccount.com`;
    }
    for (const disk of instance.disks ?? []) completeDisk(disk, site);
    releaseAll(site);
    return (instance.networkInterfaces ?? []).flatMap((card) => connect(card, site));
  },
  deleted({ deletionProtection, disks = [] }, { cloud, name }) {
    if (deletionProtection)
      throw invalid(`The instance '${name}' cannot be deleted: it is protected against deletion.`);
    for (const { autoDelete, source } of disks) if (autoDelete && source) deleteObject(siteOf(cloud, source));
  },
  actions: {
    start: becomes('RUNNING'),
    resume: becomes('RUNNING'),
    reset: becomes('RUNNING'),
    stop: becomes('TERMINATED'),
    suspend: becomes('SUSPENDED'),
    setMachineType(instance, _, { body }: Request<compute.InstancesSetMachineTypeRequest>) {
      requireStopped(instance);
      instance.machineType = body.machineType;
    },
    setServiceAccount(instance, _, { body }: Request<compute.InstancesSetServiceAccountRequest>) {
      requireStopped(instance);
      instance.serviceAccounts = body.email || body.scopes?.length ? [body] : [];
    },
    setDeletionProtection: (instance, _, { query }) =>
      void (instance.deletionProtection = query.get('deletionProtection') !== 'false'),
    attachDisk: (instance, _, { body }: Request<Attached>) => void (instance.disks ??= []).push(body),
    detachDisk(instance, _, request) {
      const detached = attachedDisk(instance, request);
      instance.disks = instance.disks?.filter((disk) => disk !== detached);
    },
    setDiskAutoDelete(instance, _, request) {
      attachedDisk(instance, request).autoDelete = request.query.get('autoDelete') === 'true';
    },
    addAccessConfig(instance, _, request: Request<compute.AccessConfig>) {
      const card = interfaceOf(instance, request);
      if (card.accessConfigs) throw invalid('An interface can have only one access config.');
      card.accessConfigs = [request.body];
    },
    updateAccessConfig(instance, _, request: Request<compute.AccessConfig>) {
      const card = interfaceOf(instance, request);
      card.accessConfigs = [merged(card.accessConfigs?.[0] ?? {}, request.body)];
    },
    deleteAccessConfig(instance, _, request) {
      const card = interfaceOf(instance, request);
      card.accessConfigs = card.accessConfigs?.filter(({ name }) => name !== request.query.get('accessConfig'));
    },
    updateNetworkInterface(instance, _, request: Request<Interface>) {
      const card = interfaceOf(instance, request);
      const { network = card.network, subnetwork = card.subnetwork } = request.body;
      if (network !== card.network || subnetwork !== card.subnetwork) {
        Object.assign(card, { network: undefined, subnetwork: undefined, networkIP: undefined });
      }
      Object.assign(card, request.body);
    },
  },
});

const instanceTemplates = quirk<compute.InstanceTemplate>({
  required: ['properties'],
  defaults: { description: '' },
  holdsNothing: true,
  complete({ properties = {} }, site) {
    if (!properties.machineType) throw invalid('An instance template needs properties.machineType.');
    properties.machineType = lastSegment(properties.machineType);
    completeProperties(properties);
    for (const card of properties.networkInterfaces ?? []) {
      card.network ||= card.subnetwork
        ? site.cloud.store.get<compute.Subnetwork>(card.subnetwork).network
        : defaultNetwork(site);
    }
  },
});

export const instanceQuirks: Readonly<Record<string, Quirk>> = { instances, instanceTemplates };
