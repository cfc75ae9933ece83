import { toNative, type Diagnostic, type Value } from '@clusterkit/hcl';
import { API_PORT } from './versions.ts';

/** What a plan says of one instance. */
export interface PlannedInstance {
  readonly address: { readonly type: string };
  readonly after: Value;
}

interface Allowance {
  readonly protocol: string;
  readonly ports: readonly string[] | null;
}

function covers({ protocol, ports }: Allowance): boolean {
  const holdsPort = (range: string): boolean => {
    const [first, last = first] = range.split('-');
    return Number(first) <= API_PORT && API_PORT <= Number(last);
  };
  return /^(?:tcp|6|all)$/i.test(protocol) && (!ports?.length || ports.some(holdsPort));
}

function mayAdmit({ address, after }: PlannedInstance): boolean {
  if (address.type !== 'google_compute_firewall' || after.kind !== 'object') return false;
  const [allow, direction, disabled] = ['allow', 'direction', 'disabled'].map((name) => after.entries.get(name));
  if (direction?.kind === 'string' && direction.value === 'EGRESS') return false;
  if (disabled?.kind === 'bool' && disabled.value) return false;
  return !allow?.whollyKnown || ((toNative(allow) ?? []) as unknown as Allowance[]).some(covers);
}

/** For a plan that is about to talk to Talos nodes. GCE drops what no rule admits, so the apply would only wait. */
export function firewallWarning(instances: readonly PlannedInstance[]): Diagnostic | undefined {
  const hasMachines = instances.some(({ address }) => /^google_compute_(?:region_)?instance/.test(address.type));
  if (!hasMachines || instances.some(mayAdmit)) return undefined;
  return {
    severity: 'warning',
    code: 'talos-port-closed',
    summary: `No firewall rule admits the Talos API on TCP port ${API_PORT}`,
    detail:
      'Unless a rule outside this configuration does, the apply will wait for the nodes until it times out. ' +
      `Add a google_compute_firewall that allows port ${API_PORT} from where clusterkit runs.`,
  };
}
