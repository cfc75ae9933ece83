import {
  failure,
  stringType,
  unmarkDeep,
  type Diagnostics,
  type Expression,
  type Range,
  type Scope,
} from '@clusterkit/hcl';
import { instanceAddress, type InstanceAddress, type InstanceKey } from '../../address.ts';
import type { Adopted, ProviderObject } from '../../provider/provider.ts';
import { markSensitive } from '../../schema/index.ts';
import { evaluateAs } from '../evaluation/conversion.ts';
import type { ProviderInstance } from '../evaluation/configured-providers.ts';
import { forEachMembers, SINGLE, unknownRepetition } from '../evaluation/repetition.ts';
import { configOf } from '../evaluation/resource-config.ts';
import type { Subject, Walk } from '../evaluation/walk.ts';
import type { ImportNode } from '../graph/nodes.ts';
import type { CallSite } from '../providers/calls.ts';
import { requireConforming, sensitivePaths } from '../providers/objects.ts';
import { announced } from '../providers/progress.ts';

export interface PendingImport {
  readonly address: InstanceAddress;
  readonly id: string;
  readonly range?: Range;
}

/** Works out which instances an `import` block is about, and adds them by address. */
export function resolveImport(walk: Walk, node: ImportNode, imports: Map<string, PendingImport>): boolean {
  const { to, id, forEach, range } = node.import;
  return walk.inEachInstance(node, (instance, diagnostics) => {
    const members = forEach ? forEachMembers(forEach, walk.scope(instance), diagnostics, true) : [SINGLE];
    if (!members) throw unknownRepetition({ kind: 'for_each', expression: forEach! });
    for (const member of members) {
      const scope = walk.scope(instance, member);
      const steps = to.module.map(({ name, key }) => ({ name, key: evaluateInstanceKey(key, scope, diagnostics) }));
      const address = instanceAddress(
        [...instance.steps, ...steps],
        to.resource,
        evaluateInstanceKey(to.key, scope, diagnostics),
      );
      if (imports.has(address.text)) {
        const detail = `Another import block is already about ${address.text}. Keep one of the two.`;
        throw failure('duplicate-import', 'Duplicate import configuration', detail, range);
      }
      const value = evaluateAs(id, stringType, 'import id', scope, diagnostics);
      if (value.kind !== 'string' || value.marks !== 0) {
        const detail = 'The id must be known while planning, and neither sensitive nor ephemeral.';
        throw failure('invalid-import', 'Invalid import id argument', detail, id.range);
      }
      imports.set(address.text, { address, id: value.value, range });
    }
  });
}

export function evaluateInstanceKey(
  expression: Expression | undefined,
  scope: Scope,
  diagnostics: Diagnostics,
): InstanceKey {
  if (!expression) return undefined;
  const key = expression.evaluate(scope, diagnostics);
  diagnostics.throwIfFailed();
  if (key.marks === 0 && (key.kind === 'string' || key.kind === 'number') && typeof key.value !== 'object')
    return key.value;
  const detail =
    'An instance key must be a string or a whole number that is known while planning and is not sensitive.';
  throw failure('invalid-instance-key', 'Invalid instance key', detail, expression.range);
}

function notFound(type: string, range: Range | undefined): Error {
  const detail = `The provider found no ${type} with that id. Check the id and the provider's configuration.`;
  return failure('import-not-found', 'Cannot import non-existent remote object', detail, range);
}

/** For a provider that finds an object by its configuration. */
export async function adoptInstance(
  walk: Walk,
  subject: Subject,
  { provider }: ProviderInstance,
  pending: PendingImport | undefined,
  site: CallSite,
): Promise<Adopted | undefined> {
  const { schema, resource } = subject.node;
  const config = await configOf(walk, subject, provider, site);
  const request = { type: resource.type, config: unmarkDeep(config), id: pending?.id };
  const found = await site.ask('Cannot adopt the object', () => provider.adopt?.(request, site));
  if (!found && pending) throw notFound(resource.type, pending.range);
  if (!found) return undefined;
  requireConforming(schema, found.value, site);
  return { ...found, value: markSensitive(schema.block, found.value, sensitivePaths(config)) };
}

export function importInstance(
  walk: Walk,
  subject: Subject,
  { provider }: ProviderInstance,
  { id, range }: PendingImport,
  site: CallSite,
): Promise<ProviderObject> {
  const { schema, resource } = subject.node;
  return announced(walk.run, 'import', subject, undefined, async () => {
    const sketch = await site.ask('Cannot import the object', () => provider.import(resource.type, id, site));
    const found =
      sketch.value.kind === 'null'
        ? sketch
        : await site.ask('Cannot read the object', () => provider.read(resource.type, sketch, site));
    if (found.value.kind === 'null') throw notFound(resource.type, range);
    requireConforming(schema, found.value, site);
    return { ...found, value: markSensitive(schema.block, found.value, []) };
  });
}
