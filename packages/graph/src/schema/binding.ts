// Matches a body with its schema once, leaving as little as possible to do for each instance.
import { asKeyword, asList, Diagnostics, didYouMean, objectType } from '@clusterkit/hcl/internal';
import type { Attribute, Block, Body, BodyShape, Expression, Range, Type } from '@clusterkit/hcl/internal';
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from '../provider/schema.ts';
import { perSchema } from './implied-type.ts';
import { holdsOne } from './nesting.ts';

export interface BoundArgument {
  readonly name: string;
  readonly expression: Expression;
  readonly schema: AttributeSchema;
  /** What the value is converted to. */
  readonly constraint: Type;
}

export interface Generator {
  readonly forEach: Expression;
  readonly iterator: string;
  readonly label?: Expression;
}

/** One written block, or one `dynamic` block. */
export interface BoundBlock {
  readonly content: Binding;
  readonly label?: string;
  readonly generator?: Generator;
  readonly range: Range;
}

export interface BoundBlocks {
  readonly schema: NestedBlockSchema;
  readonly blocks: BoundBlock[];
}

export interface Binding {
  readonly schema: BlockSchema;
  readonly arguments: readonly BoundArgument[];
  /** The block types that are written, or must be. */
  readonly nested: ReadonlyMap<string, BoundBlocks>;
  readonly range: Range;
}

/** Inside a nested attribute type, whatever is not required may be left out. */
function constraintOf({ type, nested }: AttributeSchema): Type {
  if (!nested) return type;
  const members = [...nested.block.attributes];
  const object = objectType(
    new Map(members.map(([name, attribute]) => [name, constraintOf(attribute)])),
    new Set(members.flatMap(([name, { required }]) => (required ? [] : name))),
  );
  const { nesting } = nested;
  return nesting === 'single' || nesting === 'group' ? object : { kind: nesting, element: object };
}

/** The older SDK lets a list or set of objects be written as blocks. This has each such attribute as a block type. */
const blockLikeAttributes = perSchema(({ attributes }) => {
  const found = new Map<string, NestedBlockSchema>();
  for (const [name, { type, nested, alsoBlock, required, optional }] of attributes) {
    if (nested && alsoBlock) found.set(name, nested);
    if (
      nested ||
      !(required || optional) ||
      (type.kind !== 'list' && type.kind !== 'set') ||
      type.element.kind !== 'object'
    )
      continue;
    const inner = Array.from(type.element.attributes, ([key, member]): [string, AttributeSchema] => [
      key,
      { type: member, optional: true },
    ]);
    found.set(name, { nesting: type.kind, block: { attributes: new Map(inner), blocks: new Map() } });
  }
  return found;
});

function shapeOf({ attributes, blocks }: BlockSchema): BodyShape {
  const names = [...attributes.keys()].filter((name) => !blocks.has(name));
  const labels = new Map(Array.from(blocks, ([name, { nesting }]) => [name, nesting === 'map' ? ['key'] : []]));
  if (!attributes.has('dynamic')) labels.set('dynamic', ['type']);
  return { attributes: names, required: names.filter((name) => attributes.get(name)?.required), blocks: labels };
}

const cachedShapeOf = perSchema(shapeOf);

/** The schema in which the attributes that this body writes as blocks are block types. */
function schemaAsWritten(body: Body, schema: BlockSchema): BlockSchema {
  const candidates = blockLikeAttributes(schema);
  if (candidates.size === 0) return schema;
  const names = [...candidates.keys()];
  const ignored = new Diagnostics();
  const { rest } = body.partialContent({ attributes: names }, ignored);
  const shape: BodyShape = {
    blocks: new Map([...names.map((name): [string, string[]] => [name, []]), ['dynamic', ['type']]]),
  };
  const written = new Set(rest.partialContent(shape, ignored).blocks.map(generatedType));
  const asBlocks = [...candidates].filter(([name]) => written.has(name));
  return asBlocks.length === 0
    ? schema
    : { attributes: schema.attributes, blocks: new Map([...schema.blocks, ...asBlocks]) };
}

/** The type of a block, or of the blocks that a `dynamic` block makes. */
export function generatedType({ type, labels }: Block): string {
  return type === 'dynamic' ? (labels[0] ?? '') : type;
}

function bindArgument(
  { name, expression, nameRange }: Attribute,
  schema: AttributeSchema,
  diagnostics: Diagnostics,
): BoundArgument {
  if (schema.computed && !schema.optional && !schema.required && asKeyword(expression) !== 'null') {
    const detail = `The provider works out "${name}", so it cannot be set. Remove it.`;
    diagnostics.error('computed-argument', 'Value for unconfigurable attribute', detail, nameRange);
  } else if (schema.deprecated !== undefined) {
    diagnostics.warning(
      'deprecated-argument',
      'Argument is deprecated',
      `"${name}" is deprecated. ${schema.deprecated}`.trim(),
      nameRange,
    );
  }
  return { name, expression, schema, constraint: constraintOf(schema) };
}

function bindDynamic(block: Block, nested: NestedBlockSchema, diagnostics: Diagnostics): BoundBlock[] {
  const required = nested.nesting === 'map' ? ['for_each', 'labels'] : ['for_each'];
  const shape: BodyShape = { attributes: [...required, 'iterator'], required, blocks: new Map([['content', []]]) };
  const { attributes, blocks } = block.body.content(shape, diagnostics);
  const refuse = (summary: string, detail: string, range: Range): BoundBlock[] => {
    diagnostics.error('invalid-dynamic-block', summary, detail, range);
    return [];
  };
  const [content, extra] = blocks;
  if (!content)
    return refuse('Missing dynamic content block', 'Add a "content" block with the body to repeat.', block.headerRange);
  if (extra)
    return refuse('Extraneous dynamic content block', 'There can be only one "content" block.', extra.headerRange);

  const named = attributes.get('iterator')?.expression;
  const iterator = named ? asKeyword(named) : generatedType(block);
  if (iterator === undefined) {
    return refuse(
      'Invalid dynamic iterator name',
      'Write a single name, without quotes.',
      named?.range ?? block.headerRange,
    );
  }
  const labelled = attributes.get('labels')?.expression;
  const labels = labelled && asList(labelled);
  if (labelled && labels?.length !== 1)
    return refuse('Invalid dynamic block labels', 'Write a list of exactly one label.', labelled.range);
  const forEach = attributes.get('for_each')?.expression;
  if (!forEach) return [];
  const generator = { forEach, iterator, label: labels?.[0] };
  return [{ content: bind(content.body, nested.block, diagnostics), generator, range: block.headerRange }];
}

export function bind(body: Body, schema: BlockSchema, diagnostics: Diagnostics): Binding {
  const written = schemaAsWritten(body, schema);
  const { attributes, blocks } = body.content(cachedShapeOf(written), diagnostics);
  const nested = new Map<string, BoundBlocks>();
  for (const [name, inner] of schema.blocks) if (inner.minItems) nested.set(name, { schema: inner, blocks: [] });

  for (const block of blocks) {
    const name = generatedType(block);
    const inner = written.blocks.get(name);
    if (!inner) {
      const detail = `Blocks of type "${name}" are not expected here.${didYouMean(name, schema.blocks.keys())}`;
      diagnostics.error('unsupported-block', 'Unsupported block type', detail, block.labelRanges[0]);
      continue;
    }
    const group = nested.get(name) ?? { schema: inner, blocks: [] };
    nested.set(name, group);
    if (block.type === 'dynamic') group.blocks.push(...bindDynamic(block, inner, diagnostics));
    else
      group.blocks.push({
        content: bind(block.body, inner.block, diagnostics),
        label: block.labels[0],
        range: block.headerRange,
      });
  }
  for (const [name, group] of nested) {
    if (group.blocks.some(({ generator }) => generator)) continue;
    checkBlockCount(
      name,
      group.schema,
      group.blocks.map(({ range }) => range),
      body.range,
      diagnostics,
    );
  }
  const bound = Array.from(attributes.values(), (attribute) =>
    bindArgument(attribute, schema.attributes.get(attribute.name)!, diagnostics),
  );
  return { schema, arguments: bound, nested, range: body.range };
}

export function checkBlockCount(
  name: string,
  schema: NestedBlockSchema,
  ranges: readonly Range[],
  parent: Range,
  diagnostics: Diagnostics,
): void {
  const { minItems = 0 } = schema;
  const maxItems = holdsOne(schema) ? 1 : schema.maxItems || Infinity;
  if (ranges.length < minItems) {
    const summary = holdsOne(schema) ? `Missing ${name} block` : `Insufficient ${name} blocks`;
    diagnostics.error(
      'block-count',
      summary,
      `There must be at least ${minItems}, but there are ${ranges.length}.`,
      parent,
    );
  } else if (ranges.length > maxItems) {
    const summary = holdsOne(schema) ? `Duplicate ${name} block` : `Too many ${name} blocks`;
    diagnostics.error(
      'block-count',
      summary,
      `There may be at most ${maxItems}, but there are ${ranges.length}.`,
      ranges[maxItems],
    );
  }
}
