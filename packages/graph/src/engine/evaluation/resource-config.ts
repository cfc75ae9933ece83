import { DiagnosticsError, EPHEMERAL, failure, markedPaths, pathText, unmarkDeep } from '@clusterkit/hcl/internal';
import type { Value } from '@clusterkit/hcl/internal';
import type { Provider } from '../../provider/provider.ts';
import { withoutWriteOnly } from '../../schema/index.ts';
import type { CallSite } from '../providers/calls.ts';
import { limitNesting } from './nesting.ts';
import type { Subject, Walk } from './walk.ts';

/** An instance's arguments, with their marks, once the provider has accepted them. Throws for a mistake. */
export async function configOf(walk: Walk, subject: Subject, provider: Provider, site: CallSite): Promise<Value> {
  const { resource, body, schema } = subject.node;
  const { reporter } = walk.run;
  if (reporter.overLimit) throw new DiagnosticsError([reporter.overLimit]);
  const config = body.evaluate(walk.scope(subject.instance, subject.member), site.diagnostics);
  walk.footprint.addArguments(config, resource.range, site.diagnostics);
  // Instances that started alongside this one get here before its failure is reported.
  for (const item of site.diagnostics.items) reporter.notice({ ...item, address: subject.address.text });
  site.diagnostics.throwIfFailed();
  limitNesting(config, resource.range);
  if (config.deepMarks & EPHEMERAL && resource.mode !== 'ephemeral') {
    const stored = markedPaths(withoutWriteOnly(schema.block, config)).find(({ marks }) => marks & EPHEMERAL);
    if (stored) {
      const argument = pathText(stored.path.slice(0, 1)).slice(1);
      const detail = `"${argument}" is stored in the plan and the state, so it cannot take an ephemeral value. Only a write-only argument can.`;
      throw failure(
        'ephemeral-not-allowed',
        'Ephemeral value used in non-ephemeral context',
        detail,
        body.rangeOf(stored.path),
      );
    }
  }
  site.conceal(config, schema.block);
  walk.run.secrets.add(config);
  await site.ask('Invalid configuration', () =>
    provider.validate(resource.mode, resource.type, unmarkDeep(config), site),
  );
  return config;
}
