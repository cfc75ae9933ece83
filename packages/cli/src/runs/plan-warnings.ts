import type { Plan } from '@clusterkit/graph';
import type { Ui } from '../ui.ts';

/** For what no one provider can see, since it spans the resources of several. */
export async function warnAcrossProviders({ changes, targets, excludes }: Plan, ui: Ui): Promise<void> {
  const meetsNodes = changes.some(
    ({ address, action }) =>
      action === 'create' && ['talos_machine_configuration_apply', 'talos_machine_bootstrap'].includes(address.type),
  );
  if (!meetsNodes || targets.length + excludes.length > 0) return;
  const warning = (await import('@clusterkit/providers-gcp/talos')).firewallWarning(changes);
  if (warning) ui.report(warning);
}
