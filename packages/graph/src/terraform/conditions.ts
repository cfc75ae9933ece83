import type { Block, BodyShape, Diagnostics, Traversal } from '@clusterkit/hcl';
import type { Condition } from '../module.ts';

const conditionShape: BodyShape = {
  attributes: ['condition', 'error_message'],
  required: ['condition', 'error_message'],
};

/** Lowers those of the blocks that have this type. */
export function lowerConditions(blocks: readonly Block[], type: string, diagnostics: Diagnostics): Condition[] {
  return blocks.flatMap((block) => {
    if (block.type !== type) return [];
    const { attributes } = block.body.content(conditionShape, diagnostics);
    const condition = attributes.get('condition')?.expression;
    const errorMessage = attributes.get('error_message')?.expression;
    if (!condition || !errorMessage) return [];
    if (condition.references.length > 0) return { condition, errorMessage, range: block.headerRange };
    const detail = 'The condition refers to nothing, so it would always come out the same. Make it test a value.';
    diagnostics.error('constant-condition', `Invalid ${type} expression`, detail, condition.range);
    return [];
  });
}

/** Whether a reference starts with these names, such as `var` and `region`. */
export function startsWith({ root, steps }: Traversal, names: readonly string[]): boolean {
  return names.every((name, index) => {
    const step = steps[index - 1];
    return index === 0 ? root === name : step?.kind === 'attribute' && step.name === name;
  });
}
