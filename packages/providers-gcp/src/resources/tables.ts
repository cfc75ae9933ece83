import type { Tables } from '../model/table.ts';
import { attachedCluster } from './attached-clusters.ts';
import { cluster } from './clusters.ts';
import { grantTables } from './grants.ts';
import { groupTables } from './groups.ts';
import { iamTables } from './iam.ts';
import { imageTables } from './images.ts';
import { instanceTemplate } from './instance-templates.ts';
import { instanceTables } from './instances.ts';
import { loadBalancingTables } from './load-balancing.ts';
import { networkTables } from './networks.ts';
import { nodePool } from './node-pools.ts';
import { serviceTables } from './services.ts';
import { storageTables } from './storage.ts';

export const tables: Tables = {
  ...networkTables,
  ...loadBalancingTables,
  ...imageTables,
  ...instanceTables,
  ...groupTables,
  ...iamTables,
  ...grantTables,
  ...storageTables,
  ...serviceTables,
  google_compute_instance_template: instanceTemplate,
  google_container_cluster: cluster,
  google_container_node_pool: nodePool,
  google_container_attached_cluster: attachedCluster,
};
