import type { Network } from '../discovery/generated/compute.v1.ts';
import type { Connection } from '../discovery/generated/servicenetworking.v1.ts';
import { getOperation, longRunning, projectId, serviceOf } from './cloud.ts';
import type { Call, Service } from './cloud.ts';
import { checkTarget } from './compute/links.ts';
import { ensureProject } from './compute/networks.ts';
import { linkTo, ROOT, siteOf } from './compute/site.ts';
import type { Site } from './compute/site.ts';
import { checkedName } from './decoding.ts';
import { failedPrecondition } from './errors.ts';
import type { Fields } from './fields.ts';

/** Clients name the network's project by its number. */
function networkOf({ cloud }: Call, given: unknown): Site {
  const { project, name } = siteOf(cloud, checkedName(given, 'projects/[^/]+/global/networks/[^/]+', 'network'));
  const site = siteOf(cloud, `projects/${projectId(cloud, project)}/global/networks/${name}`);
  ensureProject(cloud, site.project);
  checkTarget(cloud, site.link);
  return site;
}

const connectionsOf = ({ link }: Site): string => `servicenetworking/${link.replace(ROOT, '')}/connections`;
const peeringOf = ({ ids: [service = ''] }: Call): string => service.replaceAll('.', '-');

function setPeering(call: Call, { link }: Site, present: boolean): void {
  const network = call.cloud.store.get<Network>(link);
  const others = network.peerings?.filter(({ name }) => name !== peeringOf(call)) ?? [];
  const peering = {
    name: peeringOf(call),
    state: 'ACTIVE',
    network: linkTo('producer', 'global/networks/servicenetworking'),
  };
  call.cloud.store.put(link, { ...network, peerings: present ? [...others, peering] : others });
}

function connect(call: Call): Fields {
  const { cloud, query, verb } = call;
  const { reservedPeeringRanges = [], network: given } = call.body as Connection;
  const network = networkOf(call, given);
  const key = `${connectionsOf(network)}/${peeringOf(call)}`;
  return longRunning(call, '', key, () => {
    for (const name of reservedPeeringRanges) checkTarget(cloud, linkTo(network.project, `global/addresses/${name}`));
    const dropped = cloud.store
      .find<Connection>(key)
      ?.reservedPeeringRanges?.some((name) => !reservedPeeringRanges.includes(name));
    if (dropped && (verb === 'create' || query.get('force') !== 'true')) {
      throw failedPrecondition('Cannot modify allocated ranges, unless the connection is patched with force.');
    }
    const connection = {
      network: given,
      reservedPeeringRanges,
      peering: peeringOf(call),
      service: `services/${call.ids[0]}`,
    };
    cloud.store.put(key, connection, { uses: [network.link] });
    setPeering(call, network, true);
    return connection;
  });
}

export const serviceNetworking: Service = serviceOf({
  'operations.get': getOperation,
  'connections.create': connect,
  'connections.patch': connect,
  'connections.list'(call) {
    const { store } = call.cloud;
    return {
      connections: store.keysIn(connectionsOf(networkOf(call, call.query.get('network')))).map((key) => store.get(key)),
    };
  },
  'connections.deleteConnection'(call) {
    const network = networkOf(call, call.body.consumerNetwork);
    const key = `${connectionsOf(network)}/${peeringOf(call)}`;
    return longRunning(call, '', key, () => {
      call.cloud.store.delete(key);
      setPeering(call, network, false);
      return {};
    });
  },
});
