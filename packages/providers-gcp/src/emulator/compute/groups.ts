import type * as compute from '../../discovery/generated/compute.v1.ts';
import { lastSegment } from '../../model/place.ts';
import { invalid, invalidField, missingField } from '../errors.ts';
import { fillDefaults, hexOf } from '../fields.ts';
import type { Writable } from '../fields.ts';
import { checkLocation, zonesOf } from '../locations.ts';
import { instanceFrom } from './instances.ts';
import { createObject, deleteObject, saveObject } from './objects.ts';
import { linkTo, quirk, siblingOf, siteOf } from './site.ts';
import type { Quirk, Request, Site } from './site.ts';

type Manager = Writable<compute.InstanceGroupManager>;
type Members = { instances?: string[]; ids?: (string | undefined)[] };

const MAX_GROUP_SIZE = 1000;

/** An instance that is deleted leaves its groups, and a new one of the same name is not in them. */
function membersOf({ cloud: { store }, link }: Site): string[] {
  const { instances = [], ids = [] } = store.find<Members>(`#members:${link}`) ?? {};
  return instances.filter((instance, index) => store.has(instance) && store.get(instance).id === ids[index]);
}

function setMembers({ cloud, link }: Site, instances: readonly string[]): void {
  const ids = instances.map((instance) => cloud.store.find<compute.Instance>(instance)?.id);
  cloud.store.put(`#members:${link}`, { instances, ids }, { owner: link });
}

const groupOf = (manager: Site): Site => siblingOf(manager, 'instanceGroups', manager.name);
const linksOf = ({ instances = [] }: compute.InstanceGroupsAddInstancesRequest): string[] =>
  instances.map(({ instance }) => instance ?? '');

const instanceGroups = quirk<compute.InstanceGroup>({
  view(group, site) {
    const members = membersOf(site);
    group.size = members.length;
    if (members[0])
      group.network ??= site.cloud.store.get<compute.Instance>(members[0]).networkInterfaces?.[0]?.network;
  },
  deleted(_, site) {
    if (site.cloud.store.has(siblingOf(site, 'instanceGroupManagers', site.name).link)) {
      throw invalid(`The instance group '${site.name}' is managed: delete its manager.`);
    }
  },
  actions: {
    addInstances(_, site, { body }: Request<compute.InstanceGroupsAddInstancesRequest>) {
      const members = new Set(membersOf(site));
      for (const link of linksOf(body)) {
        if (siteOf(site.cloud, link).zone !== site.zone)
          throw invalidField('instance', link, `It is not in ${site.zone}.`);
        if (members.has(link)) throw invalidField('instance', link, 'It is already a member of the group.');
        members.add(link);
      }
      setMembers(site, [...members]);
    },
    removeInstances(_, site, { body }: Request<compute.InstanceGroupsRemoveInstancesRequest>) {
      const leaving = new Set(linksOf(body));
      setMembers(
        site,
        membersOf(site).filter((link) => !leaving.has(link)),
      );
    },
  },
  reports: {
    listInstances: ({ namedPorts }, site) => ({
      items: membersOf(site).map((instance) => ({
        instance,
        namedPorts,
        status: site.cloud.store.get(instance).status,
      })),
    }),
  },
});

function completeVersions(manager: Manager, previous: Manager | undefined): void {
  const templateChanged =
    previous && manager.instanceTemplate && manager.instanceTemplate !== previous.instanceTemplate;
  if (manager.instanceTemplate && (!manager.versions || templateChanged)) {
    manager.versions = [{ instanceTemplate: manager.instanceTemplate }];
  }
  const main = manager.versions?.find(({ targetSize }) => !targetSize?.fixed && !targetSize?.percent);
  manager.instanceTemplate = (main ?? manager.versions?.[0])?.instanceTemplate;
}

function completeDistribution(manager: Manager, { project, region = '' }: Site): void {
  const policy = fillDefaults((manager.distributionPolicy ??= {}), { targetShape: 'EVEN' });
  const zones = policy.zones?.map(({ zone = '' }) => lastSegment(zone)) ?? zonesOf(region).slice(0, 3);
  for (const zone of zones) checkLocation(zone, 'zone');
  policy.zones = zones.map((zone) => ({ zone: linkTo(project, `zones/${zone}`) }));
  manager.updatePolicy!.instanceRedistributionType ??= 'PROACTIVE';
}

/** Makes and deletes instances until there are as many as the target. GKE's groups have no template, and stay empty. */
function reconcile(
  { targetSize = 0, instanceTemplate, baseInstanceName, distributionPolicy }: Manager,
  site: Site,
): void {
  const { cloud, project } = site;
  const group = groupOf(site);
  const members = membersOf(group);
  for (const extra of members.splice(targetSize)) deleteObject(siteOf(cloud, extra));
  const zones = distributionPolicy?.zones?.map(({ zone = '' }) => lastSegment(zone)) ?? [site.zone];
  for (let attempt = 0; instanceTemplate && members.length < targetSize; attempt++) {
    const name = `${baseInstanceName}-${hexOf([site.link, attempt], 4)}`;
    const instance = siteOf(
      cloud,
      `projects/${project}/zones/${zones[members.length % zones.length]}/instances/${name}`,
    );
    if (cloud.store.has(instance.link)) continue;
    createObject(instance, instanceFrom(instanceTemplate, instance), `#managed:${site.link}`);
    members.push(instance.link);
  }
  setMembers(group, members);
}

const instanceGroupManagers = quirk<compute.InstanceGroupManager>({
  defaults: {
    targetSize: 0,
    targetStoppedSize: 0,
    targetSuspendedSize: 0,
    listManagedInstancesResults: 'PAGELESS',
    instanceLifecyclePolicy: { forceUpdateOnRepair: 'NO', defaultActionOnFailure: 'REPAIR' },
    standbyPolicy: { mode: 'MANUAL', initialDelaySec: 0 },
    updatePolicy: { type: 'OPPORTUNISTIC', minimalAction: 'REPLACE', replacementMethod: 'SUBSTITUTE' },
    status: {
      isStable: true,
      versionTarget: { isReached: true },
      allInstancesConfig: { effective: true },
      stateful: { hasStatefulConfig: false, perInstanceConfigs: { allEffective: true } },
    },
  },
  prepare({ instanceTemplate, versions }) {
    if (!instanceTemplate && !versions) throw missingField('resource.instanceTemplate');
  },
  complete(manager, site, previous) {
    const size = manager.targetSize!;
    if (size < 0 || size > MAX_GROUP_SIZE)
      throw invalidField('targetSize', size, `Must be from 0 to ${MAX_GROUP_SIZE}.`);
    manager.baseInstanceName ||= site.name;
    manager.instanceGroup = groupOf(site).link;
    manager.currentActions = { none: size };
    completeVersions(manager, previous);
    if (!site.zone) completeDistribution(manager, site);
    const fixed = manager.distributionPolicy?.zones?.length ?? 1;
    manager.updatePolicy!.maxSurge ??= { fixed };
    manager.updatePolicy!.maxUnavailable ??= { fixed };
    // Google does not send these back when they are empty, and its provider sees a change if they come.
    if (!manager.resourcePolicies?.workloadPolicy) delete manager.resourcePolicies;
    for (const name of ['statefulPolicy', 'allInstancesConfig', 'instanceFlexibilityPolicy'] as const) {
      if (!/:[^{]/.test(JSON.stringify(manager[name] ?? {}))) delete manager[name];
    }
  },
  saved(manager, site, previous) {
    const group = groupOf(site);
    const { namedPorts } = manager;
    if (!previous) createObject(group, { namedPorts }, site.link);
    else if (JSON.stringify(namedPorts) !== JSON.stringify(previous.namedPorts)) {
      saveObject(group, { ...site.cloud.store.get(group.link), namedPorts });
    }
    reconcile(manager, site);
  },
  view: (manager, site) =>
    void (manager.namedPorts = site.cloud.store.get<compute.InstanceGroup>(groupOf(site).link).namedPorts),
  deleted(_, { cloud, link }) {
    for (const instance of cloud.store.ownedBy(`#managed:${link}`)) deleteObject(siteOf(cloud, instance));
  },
  actions: { resize: (manager, _, { query }) => void (manager.targetSize = Number(query.get('size'))) },
  reports: {
    listPerInstanceConfigs: () => ({}),
    listManagedInstances: ({ instanceTemplate }, site) => ({
      managedInstances: membersOf(groupOf(site)).map((instance) => {
        const { id, name, status } = site.cloud.store.get(instance);
        return { instance, id, name, instanceStatus: status, currentAction: 'NONE', version: { instanceTemplate } };
      }),
    }),
  },
});

export const groupQuirks: Readonly<Record<string, Quirk>> = {
  instanceGroups,
  instanceGroupManagers,
  autoscalers: {
    required: ['target'],
    defaults: { status: 'ACTIVE', autoscalingPolicy: { coolDownPeriodSec: 60, mode: 'ON' } },
  },
};
