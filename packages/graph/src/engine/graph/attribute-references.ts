import {
  Diagnostics,
  didYouMean,
  type Path,
  type Range,
  type Traversal,
  type TraversalStep,
} from '@clusterkit/hcl/internal';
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

/** OpenTofu accepts a `replace_triggered_by` entry that names no attribute, so this only warns. */
export function checkTriggerPath(block: BlockSchema, path: Path, range: Range, diagnostics: Diagnostics): void {
  const problems = new Diagnostics();
  const steps = path.map((step) => ({ ...step, range }));
  checkSteps(block, steps, problems);
  for (const { severity, detail } of problems.items) {
    if (severity === 'error') warnOfDeadTrigger(detail, range, diagnostics);
  }
}

export function warnOfDeadTrigger(detail: string, range: Range, diagnostics: Diagnostics): void {
  diagnostics.warning('dead-trigger', 'This replace_triggered_by entry never fires', detail, range);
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
