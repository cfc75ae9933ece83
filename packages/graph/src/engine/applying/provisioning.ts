import { Diagnostics, nullValue, unmarkDeep, type Scope, type Value } from '@clusterkit/hcl';
import type { InstanceAddress } from '../../address.ts';
import type { ProvisionerEvent } from '../events.ts';
import type { BoundProvisioner } from '../graph/nodes.ts';
import { markLogin } from '../providers/calls.ts';
import type { Run } from '../run.ts';

export interface Provisioning {
  readonly address: InstanceAddress;
  readonly provisioners: readonly BoundProvisioner[];
  /** With `self`. */
  readonly scope: Scope;
  suppliersOf(provisioner: BoundProvisioner, host: string): readonly string[];
}

/** Runs provisioners in turn. Throws at the first failure that is not to be ignored. */
export async function provision(run: Run, work: Provisioning, diagnostics: Diagnostics): Promise<void> {
  const { address, scope } = work;
  for (const bound of work.provisioners) {
    const { provisioner, body, config: declared } = bound;
    const config = body.evaluate(scope, diagnostics);
    const connection = bound.connection?.evaluate(scope, diagnostics) ?? nullValue();
    if (!config.whollyKnown || !connection.whollyKnown) {
      const detail = 'An argument is still unknown, because it comes from an instance that this run leaves out.';
      if (diagnostics.errorCount === 0)
        diagnostics.error('unknown-argument', 'Provisioner cannot run', detail, declared.range);
    }
    diagnostics.throwIfFailed();

    const announce = (status: ProvisionerEvent['status'], line?: string): void =>
      run.emit({ type: 'provisioner', status, provisioner: declared.type, address, line });
    const problems = new Diagnostics();
    const site = run.site({ range: declared.range }, problems);
    site.conceal(config);
    site.conceal(markLogin(connection));
    announce('started');
    await site.attempt(`${declared.type} provisioner error`, () =>
      provisioner.run(
        {
          config: unmarkDeep(config),
          connection: unmarkDeep(connection),
          suppliersOf: (host) => work.suppliersOf(bound, host),
          output: outputFilter(config, (line) => announce('output', run.redact(line, site))),
        },
        site,
      ),
    );
    announce(problems.errorCount > 0 ? 'failed' : 'complete');
    const ignored = declared.onFailure === 'continue' && !run.signal.aborted;
    for (const problem of problems.items) diagnostics.add(ignored ? { ...problem, severity: 'warning' } : problem);
    diagnostics.throwIfFailed();
  }
}

// A command may print its secret in any form, so none of its output is shown.
function outputFilter(config: Value, show: (line: string) => void): (line: string) => void {
  if (config.deepMarks === 0) return show;
  let told = false;
  return () => {
    if (!told) show('(output suppressed due to sensitive value in config)');
    told = true;
  };
}
