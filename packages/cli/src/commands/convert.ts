import { existsSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { deploymentHcl, labelOf, type ExistingObject } from '@clusterkit/compat/internal/deployment-manager';
import { plan, type Change } from '@clusterkit/graph';
import { toNative, unmarkDeep } from '@clusterkit/hcl';
import { Equivalents } from '@clusterkit/providers-gcp/internal/deployment-manager';
import type { Command, Invocation } from '../command.ts';
import { usageError } from '../flags.ts';
import { deploymentFlags } from '../front-ends/deployment-flags.ts';
import { open } from '../front-ends/deployment-manager.ts';
import { quoted } from '../render/text.ts';
import { runOptions } from '../runs/engine.ts';
import { emulatorFlags, lockFlags, stateFlags } from '../shared-flags.ts';
import { openRunState, withLock } from '../state/access.ts';

type Attributes = { id: string; live_json: string; identifiers: Record<string, string> };

/** Only an object that needs no change is written as a google_* resource, which takes its values from the object. */
async function existing({ context }: Invocation, equivalents: Equivalents, change: Change): Promise<ExistingObject> {
  const before = unmarkDeep(change.before);
  const { id, live_json: liveJson, identifiers } = toNative(before) as Attributes;
  const typed = change.action === 'no-op' ? await equivalents.of(before, context.interruption()) : undefined;
  return { id, liveJson, identifiers: Object.keys(identifiers), typed };
}

export const command: Command = {
  arguments: 'FILE',
  example: 'clusterkit convert cluster.yaml -deployment=demo -project=my-project',
  flags: {
    out: { value: 'FILE', help: 'The file to write, which must not exist. DEPLOYMENT.tf by default.' },
    ...deploymentFlags,
    ...emulatorFlags,
    ...stateFlags,
    ...lockFlags,
  },
  async run(invocation) {
    const { args, context, emulation, flags, ui } = invocation;
    const project = await open(invocation, args[0]!, 'run');
    const out = flags.text('out') || `${flags.text('deployment')}.tf`;
    const path = resolve(context.directory, out);
    if (existsSync(path)) throw usageError(`${quoted(out)} exists already`, 'Name a new file with -out.');
    const access = await openRunState(invocation, project);
    const options = runOptions(invocation, project, access);
    const { changes } = await withLock(invocation, access.store, 'OperationTypePlan', () => plan(options));
    const byLabel = new Map(changes.map((change) => [change.address.name, change]));
    const equivalents = new Equivalents(context, { emulator: emulation?.env });
    const objects = new Map<string, ExistingObject>();
    for (const { name } of project.deployment.resources) {
      const change = byLabel.get(labelOf(name));
      if (change?.before.kind === 'object') objects.set(name, await existing(invocation, equivalents, change));
    }
    // Properties may hold passwords.
    writeFileSync(path, deploymentHcl(project.deployment, objects, project.lowering), { flag: 'wx', mode: 0o600 });
    const total = project.deployment.resources.length;
    const typed = [...objects.values()].filter((object) => object.typed).length;
    ui.line(`Wrote ${quoted(out)}: ${typed} google_* and ${total - typed} gcp_resource, ${objects.size} to import.`);
    ui.line(
      'Apply it, then let the deployment go with destroy -delete-policy=ABANDON, so that each object has one owner.',
    );
  },
};
