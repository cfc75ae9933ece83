import type { Block, BodyShape, Diagnostics } from '@clusterkit/hcl';
import type { ResourceMode, ResourceName } from '../address.ts';
import type { Check, ProviderReference, Resource } from '../module.ts';
import { checkName, traversalList } from './arguments.ts';
import { lowerConditions } from './conditions.ts';
import { lifecycleLayers, readOpen, refuseReservedBlocks, singleBlock, type Declaration } from './declarations.ts';
import { lifecycleShape, lowerLifecycle } from './lifecycle.ts';
import { checkProviderName, readProviderReference } from './provider.ts';
import { lowerProvisioners } from './provisioner.ts';
import { lowerRepetition } from './repetition.ts';

const metaArguments = ['count', 'for_each', 'provider', 'depends_on'];
const dataBlocks: [string, string[]][] = [
  ['_', []],
  ['lifecycle', []],
  ['locals', []],
];
const dataShape: BodyShape = { attributes: metaArguments, blocks: new Map(dataBlocks) };
const resourceShape: BodyShape = {
  attributes: metaArguments,
  blocks: new Map([...dataBlocks, ['connection', []], ['provisioner', ['type']]]),
};
const checkShape: BodyShape = {
  blocks: new Map([
    ['data', ['type', 'name']],
    ['assert', []],
  ]),
};

/** `tls_private_key` belongs to the provider with the local name `tls`. */
function impliedProvider({ labels, labelRanges, headerRange }: Block, diagnostics: Diagnostics): ProviderReference {
  const localName = labels[0]!.split('_', 1)[0]!;
  const range = labelRanges[0] ?? headerRange;
  checkProviderName(localName.toLowerCase(), range, diagnostics);
  return { localName, range };
}

export function lowerResource(declaration: Declaration, diagnostics: Diagnostics, check?: string): Resource {
  const { block } = declaration;
  const mode: ResourceMode = block.type === 'data' || block.type === 'ephemeral' ? block.type : 'managed';
  const name: ResourceName = { mode, type: block.labels[0]!, name: block.labels[1]! };
  checkName(name.type, 'resource type name', block.labelRanges[0], diagnostics);
  checkName(name.name, 'resource name', block.labelRanges[1], diagnostics);

  const content = readOpen(declaration, mode === 'data' ? dataShape : resourceShape, diagnostics);
  const reserved = mode === 'ephemeral' ? ['locals', 'connection', 'provisioner'] : ['locals'];
  refuseReservedBlocks(content, reserved, block.type, diagnostics);
  const lifecycle = lifecycleLayers(content, lifecycleShape, diagnostics);
  const repetition = lowerRepetition(content, lifecycle, diagnostics);
  if (check !== undefined && (repetition || lifecycle.length > 0)) {
    const detail = 'A data source in a "check" block cannot have count, for_each or a lifecycle block.';
    diagnostics.error(
      'invalid-check',
      'Invalid nested data block',
      detail,
      repetition?.expression.range ?? block.headerRange,
    );
  }

  const provider = content.attributes.get('provider');
  return {
    ...name,
    provider:
      (provider && readProviderReference(provider.expression, diagnostics)) ?? impliedProvider(block, diagnostics),
    body: content.rest,
    repetition,
    dependsOn: traversalList(content.attributes.get('depends_on'), diagnostics),
    lifecycle: lowerLifecycle(lifecycle, name, diagnostics),
    provisioners: lowerProvisioners(content.blocks, diagnostics),
    check,
    range: block.headerRange,
  };
}

/** `data` is the block of the data source that is scoped to the check. */
export function lowerCheck(block: Block, diagnostics: Diagnostics): { check: Check; data?: Block } {
  const name = block.labels[0]!;
  const { blocks } = block.body.content(checkShape, diagnostics);
  checkName(name, 'check block name', block.labelRanges[0], diagnostics);
  if (!blocks.some(({ type }) => type === 'assert')) {
    diagnostics.error('invalid-check', 'Zero assert blocks', 'Add an "assert" block to this check.', block.headerRange);
  }
  return {
    check: { name, assertions: lowerConditions(blocks, 'assert', diagnostics), range: block.headerRange },
    data: singleBlock(blocks, 'data', diagnostics),
  };
}
