import { asKeyword, Diagnostics } from '@clusterkit/hcl';
import type { Attribute, Block, Body, BodyShape, Traversal } from '@clusterkit/hcl';
import type { ProvisionerConfig } from '../module.ts';
import { unquoted } from './arguments.ts';
import { mergeBodies } from './bodies.ts';
import { startsWith } from './conditions.ts';
import { readOpen, refuseReservedBlocks, singleBlock } from './declarations.ts';

const provisionerShape: BodyShape = {
  attributes: ['when', 'on_failure'],
  blocks: new Map([
    ['_', []],
    ['connection', []],
    ['lifecycle', []],
  ]),
};

const withdrawn = new Set(['chef', 'habitat', 'puppet', 'salt-masterless']);

/** The first choice is the default. */
function readKeyword<Choice extends string>(
  attribute: Attribute | undefined,
  choices: readonly [Choice, Choice],
  diagnostics: Diagnostics,
): Choice {
  if (!attribute) return choices[0];
  const keyword = asKeyword(unquoted(attribute.expression, 'keywords', diagnostics));
  const choice = choices.find((candidate) => candidate === keyword);
  if (choice) return choice;
  const detail = `Write ${choices.join(' or ')}.`;
  diagnostics.error('invalid-keyword', `Invalid "${attribute.name}" keyword`, detail, attribute.expression.range);
  return choices[0];
}

function outlivesDestroy(reference: Traversal): boolean {
  if (['self', 'path', 'terraform', 'tofu'].includes(reference.root)) return true;
  return startsWith(reference, ['count', 'index']) || startsWith(reference, ['each', 'key']);
}

function checkDestroyReferences(body: Body, diagnostics: Diagnostics): void {
  // Blocks in the body are reported when it is bound to its schema.
  for (const { expression } of body.justAttributes(new Diagnostics()).values()) {
    for (const reference of expression.references) {
      if (outlivesDestroy(reference)) continue;
      const detail =
        'A destroy-time provisioner and its connection may refer only to self, count.index and each.key, as anything else may be gone by then. Keep the value in an argument of the resource, such as "triggers", and read it through self.';
      diagnostics.error('destroy-reference', 'Invalid reference from destroy provisioner', detail, reference.range);
    }
  }
}

function lowerProvisioner(block: Block, shared: Body | undefined, diagnostics: Diagnostics): ProvisionerConfig {
  const type = block.labels[0]!;
  if (withdrawn.has(type)) {
    const detail = 'Run that tool with the "remote-exec" provisioner instead.';
    diagnostics.error('unsupported-feature', `The "${type}" provisioner has been removed`, detail, block.headerRange);
  }
  const content = readOpen({ block, overrides: [] }, provisionerShape, diagnostics);
  refuseReservedBlocks(content, ['lifecycle'], 'provisioner', diagnostics);
  const own = singleBlock(content.blocks, 'connection', diagnostics)?.body;
  const when = readKeyword(content.attributes.get('when'), ['create', 'destroy'], diagnostics);
  if (when === 'destroy') {
    checkDestroyReferences(content.rest, diagnostics);
    if (own) checkDestroyReferences(own, diagnostics);
  }
  return {
    type,
    when,
    onFailure: readKeyword(content.attributes.get('on_failure'), ['fail', 'continue'], diagnostics),
    body: content.rest,
    connection: shared && own ? mergeBodies(shared, own) : (own ?? shared),
    range: block.headerRange,
  };
}

/** Lowers the `provisioner` blocks among these, each with the `connection` block beside them. */
export function lowerProvisioners(blocks: readonly Block[], diagnostics: Diagnostics): ProvisionerConfig[] {
  const shared = singleBlock(blocks, 'connection', diagnostics)?.body;
  const provisioners = blocks
    .filter(({ type }) => type === 'provisioner')
    .map((block) => lowerProvisioner(block, shared, diagnostics));
  if (shared && provisioners.some(({ when }) => when === 'destroy')) checkDestroyReferences(shared, diagnostics);
  return provisioners;
}
