// Expressions as `show -json` sums them up: a constant value, or the names that they refer to.
import {
  createScope,
  Diagnostics,
  isConversionError,
  pathText,
  type Body,
  type Expression,
  type Json,
  type JsonObject,
  type Traversal,
} from '@clusterkit/hcl';
import type { BlockSchema } from '../../provider/schema.ts';
import { definedFields, objectUnlessEmpty, unlessEmpty } from '../../state/fields.ts';
import { knownParts } from './values.ts';

const TWO_PART_ROOTS = new Set(['data', 'ephemeral', 'resource']);

export function expressionJson(expression: Expression): JsonObject {
  return definedFields({
    constant_value: constantOf(expression),
    references: unlessEmpty(expression.references.flatMap(referenceTexts)),
  });
}

function constantOf(expression: Expression): Json | undefined {
  if (expression.references.length > 0 || expression.calls.length > 0) return undefined;
  const diagnostics = new Diagnostics();
  const value = expression.evaluate(createScope({}), diagnostics);
  try {
    return diagnostics.errorCount === 0 ? knownParts(value) : undefined;
  } catch (error) {
    if (isConversionError(error)) return undefined;
    throw error;
  }
}

function textOf({ root, steps }: Traversal, length: number): string {
  return (root + pathText(steps.slice(0, length))).replace(/^resource\./, '');
}

export function traversalText(traversal: Traversal): string {
  return textOf(traversal, traversal.steps.length);
}

/** The traversal, then each shorter one down to the name of what was declared. */
function referenceTexts(traversal: Traversal): string[] {
  const { root, steps } = traversal;
  let shortest = root === 'self' ? 0 : TWO_PART_ROOTS.has(root) ? 2 : 1;
  // For an output of one module instance, OpenTofu stops at that instance.
  if (root === 'module' && steps[1]?.kind === 'index' && steps.length > 2) shortest = 2;
  const texts: string[] = [];
  for (let length = steps.length; length >= shortest; length--) texts.push(textOf(traversal, length));
  return texts;
}

export function expressionsJson(expressions: Iterable<readonly [string, Expression]>): JsonObject | undefined {
  return objectUnlessEmpty(Array.from(expressions, ([name, expression]) => [name, expressionJson(expression)]));
}

/** Without a schema, nested blocks are left out. So are `dynamic` blocks, as in OpenTofu. */
export function bodyJson(body: Body, schema: BlockSchema | undefined): JsonObject | undefined {
  // The body has been checked already, and these readings are looser than that one.
  const unheard = new Diagnostics();
  if (schema === undefined) {
    return expressionsJson(Array.from(body.justAttributes(unheard), ([name, { expression }]) => [name, expression]));
  }
  const labels = new Map(Array.from(schema.blocks, ([name, { nesting }]) => [name, nesting === 'map' ? ['key'] : []]));
  const content = body.partialContent({ attributes: [...schema.attributes.keys()], blocks: labels }, unheard);
  const entries = Array.from(content.attributes, ([name, { expression }]): [string, Json] => [
    name,
    expressionJson(expression),
  ]);
  for (const [name, { nesting, block }] of schema.blocks) {
    const found = content.blocks
      .filter(({ type }) => type === name)
      .map((nested): [string, Json] => [nested.labels[0] ?? '', bodyJson(nested.body, block) ?? {}]);
    const [first] = found;
    if (first === undefined) continue;
    if (nesting === 'map') entries.push([name, Object.fromEntries(found)]);
    else entries.push([name, nesting === 'list' || nesting === 'set' ? found.map(([, json]) => json) : first[1]]);
  }
  return objectUnlessEmpty(entries);
}
