// A stateless resource has no record. A plan checks the object, and an apply checks it afresh when its turn comes:
// what came before may have mended it, or broken it. So, unlike any other, it may do more or less than was planned.
import { attributeStep, unmarkDeep, valueKey, type Diagnostics, type Value } from '@clusterkit/hcl/internal';
import type { Checked, Provider } from '../provider/provider.ts';
import type { Application } from './applying/application.ts';
import { markSensitive } from '../schema/index.ts';
import { configOf } from './evaluation/resource-config.ts';
import type { Subject } from './evaluation/walk.ts';
import type { Draft } from './planning/draft.ts';
import type { CallSite } from './providers/calls.ts';
import { requireConforming, sameValue, sensitivePaths } from './providers/objects.ts';
import { announced, partListener } from './providers/progress.ts';

function accept({ node: { schema } }: Subject, config: Value, site: CallSite, value: Value): Value {
  requireConforming(schema, value, site);
  // What a check finds may repeat a secret argument in any form, or its earlier value.
  const results =
    config.deepMarks === 0
      ? []
      : [...schema.block.attributes].filter(([name, { computed, optional }]) => computed && !optional && name !== 'id');
  return markSensitive(schema.block, value, [
    ...sensitivePaths(config),
    ...results.map(([name]) => [attributeStep(name)]),
  ]);
}

async function check(subject: Subject, provider: Provider, config: Value, site: CallSite): Promise<Checked> {
  const { found, wanted } = await site.ask('Cannot check the object', () => {
    if (!provider.check) throw new Error('Its provider calls it stateless, but has no way to check it.');
    return provider.check(subject.address.type, unmarkDeep(config), site);
  });
  return { found: accept(subject, config, site, found), wanted: accept(subject, config, site, wanted) };
}

export async function planStateless(draft: Draft, subject: Subject, diagnostics: Diagnostics): Promise<void> {
  const { walk, mode } = draft.inputs;
  if (mode !== 'normal') return;
  const { node } = subject;
  const provider = walk.providers.for(subject, diagnostics);
  const site = walk.run.site(node, diagnostics);
  walk.preconditions(subject, diagnostics);
  const config = await configOf(walk, subject, provider.provider, site);
  const { found, wanted } = await check(subject, provider.provider, config, site);
  const action = sameValue(found, wanted) ? 'no-op' : 'update';
  draft.add(subject, provider, node.schema, { action, before: found, after: wanted });
  walk.settle(subject, wanted, diagnostics);
}

export async function applyStateless(
  { walk, tally }: Application,
  subject: Subject,
  diagnostics: Diagnostics,
): Promise<void> {
  const { run } = walk;
  const { provider, address: providerAddress } = walk.providers.for(subject, diagnostics);
  const site = run.site(subject.node, diagnostics);
  const { type } = subject.address;
  walk.preconditions(subject, diagnostics);
  const config = await configOf(walk, subject, provider, site);
  // Two declarations that say the same are about one object, which the second must find mended.
  const { value } = await run.sameObjects.hold(`${providerAddress} ${type} ${valueKey(config)}`, async () => {
    const { found, wanted } = await check(subject, provider, config, site);
    if (sameValue(found, wanted)) return { value: found };
    const request = {
      type,
      prior: unmarkDeep(found),
      planned: { value: unmarkDeep(wanted) },
      config: unmarkDeep(config),
      part: partListener(run, subject.address, site),
    };
    return announced(run, 'update', subject, found, async () => {
      const mended = await site.ask('Cannot update the object', () =>
        provider.apply({ ...request, sensitivePaths: sensitivePaths(config) }, site),
      );
      tally.changed++;
      return { value: accept(subject, config, site, mended.value) };
    });
  });
  walk.settle(subject, value, diagnostics);
}
