import { didYouMean, type Diagnostics, type Traversal, type TraversalStep } from '@clusterkit/hcl';
import type { BlockSchema } from '../../provider/schema.ts';
import { isRepeated } from '../evaluation/repetition.ts';
import type { ResourceNode } from './nodes.ts';

/** Holds a reference to the schema before anything is evaluated, so that not even `try` hides a misspelt name. */
export function checkResourceReference(
  { resource, schema, name }: ResourceNode,
  { steps, range }: Traversal,
  nameLength: number,
  diagnostics: Diagnostics,
): void {
  const rest = steps.slice(nameLength);
  const keyed = rest[0]?.kind === 'index';
  if (isRepeated(resource.repetition) && !keyed && rest.length > 0) {
    const { kind } = resource.repetition!;
    const example = `${name}[${kind === 'count' ? 'count.index' : 'each.key'}]`;
    const detail = `${name} sets ${kind}, so pick an instance before an attribute, as in ${example}.`;
    diagnostics.error('missing-instance-key', 'Missing resource instance key', detail, range);
  } else if (!isRepeated(resource.repetition) && keyed) {
    const detail = `${name} sets neither count nor for_each, so it takes no key. Remove the brackets.`;
    diagnostics.error('unexpected-instance-key', 'Unexpected resource instance key', detail, range);
  } else {
    checkSteps(schema.block, keyed ? rest.slice(1) : rest, diagnostics);
  }
}

export function checkSteps(root: BlockSchema, steps: readonly TraversalStep[], diagnostics: Diagnostics): void {
  let block = root;
  for (let position = 0; position < steps.length; position++) {
    const step = steps[position]!;
    if (step.kind !== 'attribute') return;
    const attribute = block.attributes.get(step.name);
    if (attribute) {
      if (attribute.deprecated === undefined) return;
      const detail = `"${step.name}" is deprecated. ${attribute.deprecated}`;
      return diagnostics.warning('deprecated-attribute', 'Deprecated attribute', detail, step.range);
    }
    const nested = block.blocks.get(step.name);
    if (!nested) {
      const hint = didYouMean(step.name, [...block.attributes.keys(), ...block.blocks.keys()]).trim();
      const detail = `This object has no argument, block or attribute named "${step.name}". ${hint}`.trim();
      return diagnostics.error('unsupported-attribute', 'Unsupported attribute', detail, step.range);
    }
    if (nested.nesting === 'set') return;
    if (nested.nesting === 'list' || nested.nesting === 'map') position++;
    block = nested.block;
  }
}
