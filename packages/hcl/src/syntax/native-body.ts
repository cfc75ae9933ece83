import type { Attribute, Block, Body, BodyContent, BodyShape } from '../body.ts';
import type { Diagnostics, Range, Source } from '../diagnostics/diagnostic.ts';
import type { AttributeNode, BlockNode } from './ast.ts';
import { expressionOf } from './native-expression.ts';
import { parseTree } from './parser.ts';
import { checkShape, type Stray } from './shape.ts';

type Item = Attribute | (Block & { readonly typeRange: Range });

function itemOf(node: AttributeNode | BlockNode): Item {
  if (node.kind === 'attribute') {
    return { name: node.name, expression: expressionOf(node.value), nameRange: node.nameRange, range: node.range };
  }
  const { type, typeRange, labels, labelRanges } = node;
  const headerRange = { source: typeRange.source, start: typeRange.start, end: (labelRanges.at(-1) ?? typeRange).end };
  const body = new NativeBody(node.body.items.map(itemOf), headerRange);
  return { type, typeRange, labels, labelRanges, body, headerRange };
}

function strayOf(item: Item): Stray {
  if ('type' in item) return { kind: 'block', name: item.type, range: item.typeRange };
  return { kind: 'argument', name: item.name, range: item.nameRange };
}

function hasLabels(block: Block, names: readonly string[], diagnostics: Diagnostics): boolean {
  const { type, labels } = block;
  if (labels.length === names.length) return true;
  const detail = `Write this block as: ${[type, ...names.map((name) => `"${name.toUpperCase()}"`)].join(' ')} { ... }`;
  if (labels.length > names.length) {
    diagnostics.error('extraneous-label', `Extraneous label for ${type}`, detail, block.labelRanges[names.length]);
  } else {
    diagnostics.error('missing-label', `Missing ${names[labels.length]} for ${type}`, detail, block.headerRange);
  }
  return false;
}

class NativeBody implements Body {
  readonly range: Range;
  private readonly items: readonly Item[];
  /** What `partialContent` has taken out, such as `count`. A stray name may be a misspelling of that too. */
  private readonly taken: readonly BodyShape[] | undefined;

  constructor(items: readonly Item[], range: Range, taken?: readonly BodyShape[]) {
    this.taken = taken;
    this.items = items;
    this.range = range;
  }

  content(shape: BodyShape, diagnostics: Diagnostics): BodyContent {
    const { attributes, blocks, others } = this.select(shape, diagnostics);
    checkShape(shape, attributes, others.map(strayOf), this.range, diagnostics, this.taken);
    return { attributes, blocks };
  }

  partialContent(shape: BodyShape, diagnostics: Diagnostics): BodyContent & { readonly rest: Body } {
    const { attributes, blocks, others } = this.select(shape, diagnostics);
    checkShape(shape, attributes, [], this.range, diagnostics);
    return { attributes, blocks, rest: new NativeBody(others, this.range, [...(this.taken ?? []), shape]) };
  }

  justAttributes(diagnostics: Diagnostics): ReadonlyMap<string, Attribute> {
    const attributes = new Map<string, Attribute>();
    for (const item of this.items) {
      if ('type' in item) {
        const detail = `Only arguments are allowed here. For an object, write ${item.type} = { ... }.`;
        diagnostics.error('unsupported-block', `Unexpected "${item.type}" block`, detail, item.typeRange);
      } else {
        attributes.set(item.name, item);
      }
    }
    return attributes;
  }

  private select(shape: BodyShape, diagnostics: Diagnostics): BodyContent & { readonly others: readonly Item[] } {
    const attributes = new Map<string, Attribute>();
    const blocks: Block[] = [];
    const others: Item[] = [];
    for (const item of this.items) {
      if ('type' in item) {
        const labelNames = shape.blocks?.get(item.type);
        if (!labelNames) others.push(item);
        else if (hasLabels(item, labelNames, diagnostics)) blocks.push(item);
      } else if (shape.attributes?.includes(item.name)) {
        attributes.set(item.name, item);
      } else {
        others.push(item);
      }
    }
    return { attributes, blocks, others };
  }
}

/** A file in native syntax. */
export function parse(source: Source, diagnostics: Diagnostics): Body {
  return new NativeBody(parseTree(source, diagnostics).body.items.map(itemOf), { source, start: 0, end: 0 });
}
