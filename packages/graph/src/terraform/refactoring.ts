// `moved`, `removed` and `import` blocks.
import { asIndexed, Diagnostics, valueKey } from '@clusterkit/hcl/internal';
import type { Attribute, Block, BodyShape, Expression } from '@clusterkit/hcl/internal';
import { selectorFromTraversal, splitAddress } from '../address-syntax.ts';
import { declaredText, resourceText, type Selector } from '../address.ts';
import type { Import, Module, Moved, Removed } from '../module.ts';
import { constantBool, constantValue, place, staticTraversal } from './arguments.ts';
import { singleBlock } from './declarations.ts';
import { providerText, readProviderReference } from './provider.ts';
import { lowerProvisioners } from './provisioner.ts';

const movedShape: BodyShape = { attributes: ['from', 'to'], required: ['from', 'to'] };
const importShape: BodyShape = { attributes: ['to', 'id', 'for_each', 'provider'], required: ['to', 'id'] };
const removedShape: BodyShape = {
  attributes: ['from'],
  required: ['from'],
  blocks: new Map([
    ['lifecycle', []],
    ['provisioner', ['type']],
  ]),
};

function readSelector(attribute: Attribute | undefined, diagnostics: Diagnostics): Selector | undefined {
  const traversal = attribute && staticTraversal(attribute.expression, diagnostics);
  return traversal && selectorFromTraversal(traversal, diagnostics);
}

export function lowerMoved({ body, headerRange: range }: Block, diagnostics: Diagnostics): Moved | undefined {
  const { attributes } = body.content(movedShape, diagnostics);
  const from = readSelector(attributes.get('from'), diagnostics);
  const to = readSelector(attributes.get('to'), diagnostics);
  if (!from || !to) return undefined;
  if (from.resource?.mode === 'ephemeral' || to.resource?.mode === 'ephemeral') {
    const detail = 'An ephemeral resource is never in the state, so it cannot be moved.';
    diagnostics.error('invalid-moved', 'Invalid "moved" address', detail, range);
  } else if ((from.resource === undefined) !== (to.resource === undefined)) {
    const detail = '"from" and "to" must both be resources or both be modules.';
    diagnostics.error('invalid-moved', 'Invalid "moved" addresses', detail, range);
  }
  return { from, to, range };
}

export function lowerRemoved({ body, headerRange: range }: Block, diagnostics: Diagnostics): Removed | undefined {
  const { attributes, blocks } = body.content(removedShape, diagnostics);
  const from = readSelector(attributes.get('from'), diagnostics);
  const lifecycle = singleBlock(blocks, 'lifecycle', diagnostics)?.body.content(
    { attributes: ['destroy'] },
    diagnostics,
  );
  const destroy = constantBool(lifecycle?.attributes.get('destroy'), diagnostics);
  const provisioners = lowerProvisioners(blocks, diagnostics);
  if (!from) return undefined;

  const refuse = (summary: string, detail: string): void =>
    diagnostics.error('invalid-removed', summary, detail, range);
  if (from.key !== undefined || from.module.some(({ key }) => key !== undefined)) {
    const summary = `${from.key === undefined ? 'Module' : 'Resource'} instance address with keys is not allowed`;
    refuse(summary, 'A "removed" block covers every instance. Leave the keys out.');
  } else if (from.resource && from.resource.mode !== 'managed') {
    const summary = `${from.resource.mode === 'data' ? 'Data source' : 'Ephemeral resource'} address is not allowed`;
    refuse(summary, 'Only managed resources need a "removed" block. Just delete the declaration.');
  } else if (provisioners.some(({ when }) => when !== 'destroy')) {
    refuse('Invalid "removed.provisioner" block', 'Every provisioner here needs when = destroy.');
  } else if (provisioners.length > 0 && !from.resource) {
    refuse('Invalid "removed" block', 'With provisioners, "from" must be a resource, not a module.');
  } else if (destroy === undefined) {
    const detail =
      'The object will be forgotten, not destroyed. Say which you mean with lifecycle { destroy = false } or true.';
    diagnostics.warning('removed-default', 'Missing lifecycle from the removed block', detail, range);
  } else if (!destroy && provisioners.length > 0) {
    const detail = 'They run only with lifecycle { destroy = true }.';
    diagnostics.warning('unused-provisioner', 'Removed block provisioners will not be executed', detail, range);
  }
  return { from, destroy: destroy ?? false, provisioners, range };
}

function lowerImport(
  { body, headerRange: range }: Block,
  resources: Module['resources'],
  diagnostics: Diagnostics,
): Import | undefined {
  const { attributes } = body.content(importShape, diagnostics);
  const target = attributes.get('to')?.expression;
  const id = attributes.get('id')?.expression;
  if (!target || !id) return undefined;
  const indexed = asIndexed(target);
  const parts = indexed && splitAddress<Expression>([indexed.root, ...indexed.steps]);
  if (parts?.resource?.mode !== 'managed' || parts.rest.length > 0) {
    const detail = '"to" must be the address of a managed resource instance, in which only the keys may be computed.';
    diagnostics.error('invalid-import', 'Invalid import address', detail, target.range);
    return undefined;
  }
  const { module, resource, key } = parts;

  // The resource's own provider does the import, so this argument may only repeat it.
  const written = attributes.get('provider');
  const provider = written && readProviderReference(written.expression, diagnostics);
  const owner = resources.get(resourceText(resource))?.provider;
  if (provider && (module.length > 0 || (owner && providerText(owner) !== providerText(provider)))) {
    const detail = 'The resource block decides which provider imports it. Set "provider" there, and remove it here.';
    diagnostics.error('invalid-import', 'Invalid import provider argument', detail, provider.range);
  }
  return { to: { module, resource, key }, id, forEach: attributes.get('for_each')?.expression, range };
}

/** Equal for two blocks with the same target. Undefined when a key has to be computed. */
function constantTarget({ to }: Import): string | undefined {
  const keys: string[] = [];
  for (const { key } of [...to.module, to]) {
    const value = key && constantValue(key, new Diagnostics());
    if (key && !value) return undefined;
    keys.push(value ? valueKey(value) : '');
  }
  return JSON.stringify([declaredText({ ...to.resource, module: to.module }), keys]);
}

export function lowerImports(
  blocks: readonly Block[],
  resources: Module['resources'],
  diagnostics: Diagnostics,
): Import[] {
  const imports = blocks.flatMap((block) => lowerImport(block, resources, diagnostics) ?? []);
  const seen = new Map<string, Import>();
  for (const current of imports) {
    const target = constantTarget(current);
    if (target === undefined) continue;
    const first = seen.get(target);
    if (first) {
      const detail = `The block at ${place(first.range)} imports to the same address. Remove one.`;
      diagnostics.error('duplicate-declaration', 'Duplicate import configuration', detail, current.range);
    }
    seen.set(target, current);
  }
  return imports;
}
