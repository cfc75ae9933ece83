import type { Project } from '../discovery/generated/cloudresourcemanager.v1.ts';
import type { BatchEnableServicesRequest } from '../discovery/generated/serviceusage.v1.ts';
import { lastSegment } from '../model/place.ts';
import { getOperation, longRunning, projectId, projectNumber, serviceOf } from './cloud.ts';
import type { Call, Cloud, Service } from './cloud.ts';
import { checkedName } from './decoding.ts';
import { disabledApi } from './errors.ts';
import type { Fields } from './fields.ts';
import { pageOf } from './paging.ts';
import { getPolicy, setPolicy } from './policy.ts';

const projectOf = ({ cloud, path }: Call): string => projectId(cloud, path.split('/')[1]!);

function describeProject(call: Call): Project {
  const id = projectOf(call);
  return {
    name: id,
    ...call.cloud.store.find(`#descriptions/${id}`),
    projectId: id,
    projectNumber: projectNumber(call.cloud, id),
    lifecycleState: 'ACTIVE',
    createTime: '2026-01-01T00:00:00.000Z',
  };
}

export const resourceManager: Service = serviceOf({
  'projects.get': describeProject,
  'projects.update'(call) {
    call.cloud.store.put(`#descriptions/${projectOf(call)}`, call.body);
    return describeProject(call);
  },
  'projects.getIamPolicy': (call) => getPolicy(call, `projects/${projectOf(call)}`),
  'projects.setIamPolicy': (call) => setPolicy(call, `projects/${projectOf(call)}`),
});

export const billing: Service = serviceOf({
  'projects.getBillingInfo': (call) => ({
    name: call.path,
    projectId: projectOf(call),
    billingAccountName: 'billingAccounts/000000-000000-000000',
    billingEnabled: true,
  }),
});

const serviceKey = (project: string, service: string): string => `#services/${project}/${service}`;

/** An API answers until it is disabled, although it is listed only once it has been enabled. */
export function checkEnabled({ store }: Cloud, project: string, api: string): void {
  const service = `${api}.googleapis.com`;
  const isEssential = api === 'serviceusage' || api === 'cloudresourcemanager';
  if (!isEssential && store.find(serviceKey(project, service))?.state === 'DISABLED')
    throw disabledApi(service, project);
}

function describeService(call: Call, name: string): Fields {
  const parent = `projects/${projectNumber(call.cloud, projectOf(call))}`;
  const state = call.cloud.store.find(serviceKey(projectOf(call), name))?.state ?? 'DISABLED';
  return { name: `${parent}/services/${name}`, parent, config: { name }, state };
}

function setState(call: Call, names: readonly string[], state: string): Fields {
  return longRunning(call, '', `serviceusage/${call.path}`, () => {
    for (const name of names) {
      call.cloud.store.put(serviceKey(projectOf(call), checkedName(name, String.raw`[\w-]+(\.[\w-]+)+`, 'service')), {
        state,
      });
    }
    const services = names.map((name) => describeService(call, name));
    return call.verb === 'batchEnable' ? { services } : { service: services[0] };
  });
}

export const serviceUsage: Service = serviceOf({
  'operations.get': getOperation,
  'services.get': (call) => describeService(call, call.ids[2]!),
  'services.list'(call) {
    const keys = call.cloud.store.keysIn(`#services/${projectOf(call)}`);
    const { items: services, nextPageToken } = pageOf(call, keys, (key) => describeService(call, lastSegment(key)));
    return { services, nextPageToken };
  },
  'services.enable': (call) => setState(call, [call.ids[2]!], 'ENABLED'),
  'services.disable': (call) => setState(call, [call.ids[2]!], 'DISABLED'),
  'services.batchEnable': (call) =>
    setState(call, (call.body as BatchEnableServicesRequest).serviceIds ?? [], 'ENABLED'),
});
