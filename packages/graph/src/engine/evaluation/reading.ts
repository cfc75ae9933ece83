// Data sources and ephemeral resources, which are read in the same way while planning and while applying.
import {
  Diagnostics,
  EPHEMERAL,
  isDiagnosticsError,
  unmarkDeep,
  valueFromJson,
  withMarks,
} from '@clusterkit/hcl/internal';
import type { Value } from '@clusterkit/hcl/internal';
import { impliedType, markSensitive, plannedDataObject } from '../../schema/index.ts';
import type { StoredObject } from '../../state/state.ts';
import { CallSite } from '../providers/calls.ts';
import { decodeObject, encodeObject, requireConforming, sensitivePaths } from '../providers/objects.ts';
import { announced } from '../providers/progress.ts';
import type { ProviderInstance } from './configured-providers.ts';
import type { Subject, Walk } from './walk.ts';

/** What is known of the result before it is read. */
export function unread({ node: { schema, resource } }: Subject, config: Value): Value {
  const value = markSensitive(
    schema.block,
    plannedDataObject(schema.block, unmarkDeep(config)),
    sensitivePaths(config),
  );
  return resource.mode === 'ephemeral' ? withMarks(value, EPHEMERAL) : value;
}

export interface DataResult {
  readonly value: Value;
  /** Absent when the data source of a check could not be read. */
  readonly stored?: StoredObject;
}

export async function readData(
  walk: Walk,
  subject: Subject,
  { provider, address: providerAddress, key }: ProviderInstance,
  config: Value,
  outer: CallSite,
): Promise<DataResult> {
  const { node, address } = subject;
  const { schema, resource } = node;
  const site = resource.check === undefined ? outer : walk.run.site(node, new Diagnostics());
  site.conceal(config);
  try {
    return await announced(walk.run, 'read', subject, undefined, async () => {
      const summary = 'Cannot read the data source';
      const call = { signal: site.signal, report: site.report, address: address.text };
      const bare = await site.ask(summary, () => provider.readData(resource.type, unmarkDeep(config), call));
      requireConforming(schema, bare, site);
      if (bare.kind === 'null' || !bare.whollyKnown) site.blame(summary, ['The result is null or not wholly known.']);
      site.diagnostics.throwIfFailed();
      const value = markSensitive(schema.block, bare, sensitivePaths(config));
      const identity = { address, provider: providerAddress, providerKey: key };
      const content = encodeObject(schema, { value });
      return {
        value,
        stored: { ...identity, ...content, tainted: false, dependencies: [], createBeforeDestroy: false },
      };
    });
  } catch (error) {
    if (site === outer || !isDiagnosticsError(error)) throw error;
    // A check only ever warns.
    const check = node.place.nodes.get(`check.${resource.check}`)!;
    const checkAddress = subject.instance.prefix + check.name;
    for (const item of error.diagnostics) {
      outer.diagnostics.add({ ...item, severity: 'warning', code: 'condition-failed', address: checkAddress });
    }
    walk.checks.record(check, checkAddress, { status: 'fail', message: error.message });
    return { value: unread(subject, config) };
  }
}

/** It stays open until the run ends. */
export async function openEphemeral(
  { run }: Walk,
  subject: Subject,
  { provider }: ProviderInstance,
  config: Value,
  site: CallSite,
): Promise<Value> {
  const { node, address } = subject;
  const { value } = await announced(run, 'open', subject, undefined, async () => {
    const opened = await site.ask('Cannot open the ephemeral resource', () =>
      provider.open(node.resource.type, unmarkDeep(config), site),
    );
    const marked = withMarks(markSensitive(node.schema.block, opened.value, sensitivePaths(config)), EPHEMERAL);
    run.onClose(() =>
      run.reporter.attemptAsync(address.text, async (diagnostics) => {
        // It must be closed after an interrupt too, so it gets a signal of its own.
        const closing = new CallSite(new AbortController().signal, node, diagnostics);
        closing.conceal(marked);
        await announced(run, 'close', subject, undefined, async () => {
          await closing.ask('Cannot close the ephemeral resource', () => opened.close?.(closing));
          return { value: marked };
        });
      }),
    );
    requireConforming(node.schema, opened.value, site);
    return { value: marked };
  });
  return value;
}

/** Publishes what state holds for an instance that this run does not touch. */
export async function adoptStored(
  walk: Walk,
  subject: Subject,
  stored: StoredObject | undefined,
  diagnostics: Diagnostics,
): Promise<void> {
  if (!stored) return;
  const { node, expansion, index } = subject;
  const { block } = node.schema;
  if (node.resource.mode === 'managed') {
    const provider = walk.providers.any(node.route.node) ?? (await walk.run.pool.describer(node.route.node.source));
    expansion.set(index, (await decodeObject(stored, node.schema, provider, walk.run.site(node, diagnostics))).value);
    return;
  }
  try {
    expansion.set(
      index,
      markSensitive(block, valueFromJson(stored.attributes, impliedType(block)), stored.sensitivePaths),
    );
  } catch {
    // A result that another version of the provider stored has no upgrade, and counts as not read.
  }
}
