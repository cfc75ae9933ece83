import { Diagnostics, type Value } from '@clusterkit/hcl';
import { declaredText, type InstanceAddress } from '../../address.ts';
import type { ResourceSchema } from '../../provider/schema.ts';
import { resourcesAmong, valueSources } from '../graph/ancestry.ts';
import { needsOf } from '../graph/link.ts';
import type { BoundProvisioner, ResourceNode } from '../graph/nodes.ts';
import { stringsIn } from '../providers/calls.ts';
import { reachable } from '../scheduling/topology.ts';

export const isMachine = ({ residence = 'remote' }: ResourceSchema): boolean => residence === 'remote';

/** Traces a connection's host address back to the machine resources that it came from. */
export class Suppliers {
  /** For each string in a machine: the instances that hold it. */
  private readonly holders: Map<string, Map<string, InstanceAddress>> = new Map();
  private readonly sources: Map<BoundProvisioner, ReadonlySet<string>> = new Map();

  note(address: InstanceAddress, schema: ResourceSchema, value: Value): void {
    if (address.mode !== 'managed' || !isMachine(schema)) return;
    for (const text of stringsIn(value)) {
      this.holders.set(text, (this.holders.get(text) ?? new Map<string, InstanceAddress>()).set(address.text, address));
    }
  }

  of(node: ResourceNode, provisioner: BoundProvisioner, host: string): string[] {
    if (!this.sources.has(provisioner)) this.sources.set(provisioner, sourcesOfHost(node, provisioner));
    const sources = this.sources.get(provisioner)!;
    const holders = [...(this.holders.get(host)?.values() ?? [])];
    return holders.flatMap((address) => (sources.has(declaredText(address)) ? [address.text] : []));
  }
}

function sourcesOfHost(node: ResourceNode, { config }: BoundProvisioner): Set<string> {
  const content = config.connection?.partialContent({ attributes: ['host', 'bastion_host'] }, new Diagnostics());
  const direct = [...(content?.attributes.values() ?? [])].flatMap(({ expression }) => {
    const roots = new Set(expression.references.map(({ root }) => root));
    const own = roots.has('self') ? [node] : roots.has('each') ? node.repetitionNeeds : [];
    return [...own, ...needsOf(node, expression)];
  });
  return new Set(resourcesAmong(reachable(direct, valueSources)).map(({ text }) => text));
}
