import { failure, type Diagnostics, type DiagnosticsError, type Range } from '../diagnostics/diagnostic.ts';
import { lineAt } from '../diagnostics/position.ts';
import type { AttributeNode, BlockNode, BodyNode } from './ast.ts';
import { report, syntaxError, type Cursor } from './cursor.ts';
import { readExpression } from './expression-parser.ts';
import { MAX_ERRORS } from './limits.ts';
import { tokenText } from './literal.ts';
import { unterminated } from './template-parser.ts';

type Item = AttributeNode | BlockNode;

const NEEDS_ITEM = 'Argument or block definition required';
const ITEM_FORMS = 'Write an argument as name = value, or a block as type "label" { ... }.';

export function redefined(name: string, first: Range, second: Range): DiagnosticsError {
  const detail = `"${name}" is already set on line ${lineAt(first.source, first.start).line}. Remove one of the two.`;
  return failure('duplicate-argument', 'Attribute redefined', detail, second);
}

/** Reads attributes and blocks. After a mistake it goes by indentation to find the next item. */
export class BodyParser {
  private readonly cursor: Cursor;
  private readonly diagnostics: Diagnostics;
  private errors: number = 0;
  /** Text has been skipped, so braces that no longer pair up are no mistake of their own. */
  private recovered: boolean = false;

  constructor(cursor: Cursor, diagnostics: Diagnostics) {
    this.cursor = cursor;
    this.diagnostics = diagnostics;
  }

  readFile(): BodyNode {
    const { cursor } = this;
    return { kind: 'body', items: this.readItems(undefined), range: cursor.range(0, cursor.lexer.text.length) };
  }

  /** `block` is the offset of the block that holds the items. */
  private readItems(block: number | undefined): Item[] {
    const { cursor } = this;
    const { depth } = cursor;
    const items: Item[] = [];
    const attributes = new Map<string, Range>();
    while (!cursor.at('end') && this.errors < MAX_ERRORS) {
      if (cursor.at('}') && block !== undefined) break;
      if (cursor.accept('newline') || (this.recovered && cursor.accept('}'))) continue;
      const { start } = cursor;
      try {
        const item = this.readItem(start);
        const earlier = item.kind === 'attribute' && attributes.get(item.name);
        if (earlier) this.record(redefined(item.name, earlier, item.nameRange));
        else items.push(item);
        if (item.kind === 'attribute' && !earlier) attributes.set(item.name, item.nameRange);
        if (this.errors < MAX_ERRORS) this.expectLineEnd(item);
      } catch (error) {
        this.record(error);
        cursor.depth = depth;
        cursor.chain = 0;
        this.skipItem(start, block);
      }
    }
    return items;
  }

  private record(error: unknown): void {
    report(error, this.diagnostics);
    this.errors++;
  }

  /** The white space before an offset, or undefined if it is not the first thing on its line. */
  private indentationAt(offset: number): number | undefined {
    const { text } = this.cursor.lexer;
    let start = offset;
    while (text[start - 1] === ' ' || text[start - 1] === '\t') start--;
    return start === 0 || text[start - 1] === '\n' ? offset - start : undefined;
  }

  private skipItem(item: number, block: number | undefined): void {
    const { cursor } = this;
    const own = this.indentationAt(item) ?? 0;
    // Without indentation there is no telling where the item ends, and guessing would invent errors.
    const reliable = block === undefined || own > (this.indentationAt(block) ?? 0);
    this.recovered = true;
    cursor.seesNewlines = true;
    for (; !cursor.at('end'); cursor.advance()) {
      if (!reliable || cursor.start <= item || cursor.lexer.inTemplate) continue;
      const indentation = this.indentationAt(cursor.start) ?? Infinity;
      if (cursor.at('}') ? indentation < own : indentation <= own && this.looksLikeItem()) return;
    }
  }

  private looksLikeItem(): boolean {
    const { lexer } = this.cursor;
    const rest = lexer.text.slice(lexer.end, lexer.end + 200);
    return this.cursor.at('name') && /^[ \t]*(?:=(?![=>])|(?:"[\w-]*"[ \t]*)*\{)/.test(rest);
  }

  private expectLineEnd(item: Item): void {
    const { cursor } = this;
    if (cursor.at('newline') || cursor.at('end')) return;
    if (item.kind === 'block') {
      throw cursor.unexpected('Missing newline after block definition', 'Start a new line after the closing brace.');
    }
    throw cursor.at(',')
      ? cursor.unexpected('Unexpected comma after argument', 'Arguments go on separate lines, without commas.')
      : cursor.unexpected('Missing newline after argument', 'The value is complete before this, so the line must end.');
  }

  private readItem(start: number): Item {
    const { cursor } = this;
    const nameRange = cursor.tokenRange();
    const name = this.readName();
    if (cursor.accept('=')) return this.readAttribute(name, nameRange);
    if (cursor.at('{') || cursor.at('openQuote') || cursor.at('name')) return this.readBlock(name, nameRange, start);
    throw cursor.unexpected(NEEDS_ITEM, ITEM_FORMS, nameRange);
  }

  private readName(): string {
    const { cursor } = this;
    if (cursor.at('name')) return cursor.read();
    if (cursor.at('openQuote')) throw cursor.unexpected('Invalid argument name', 'Write the name without quotes.');
    throw cursor.unexpected(NEEDS_ITEM, cursor.at('}') ? 'This brace closes nothing. Remove it.' : ITEM_FORMS);
  }

  private readAttribute(name: string, nameRange: Range): AttributeNode {
    const value = readExpression(this.cursor);
    return { kind: 'attribute', name, nameRange, value, range: this.cursor.rangeFrom(nameRange.start) };
  }

  private readLabel(): string {
    const { cursor } = this;
    if (cursor.at('name')) return cursor.read();
    const opener = cursor.tokenRange();
    if (!cursor.accept('openQuote')) {
      const detail = 'A block needs "{" after its labels, on the same line. An argument needs "=" after its name.';
      throw cursor.unexpected('Invalid block definition', detail);
    }
    const label = cursor.at('text') ? tokenText(cursor, true) : '';
    cursor.accept('text');
    if (cursor.accept('closeQuote')) return label;
    if (!cursor.at('${') && !cursor.at('%{')) throw unterminated(cursor, 'closeQuote', opener);
    throw cursor.unexpected('Invalid string literal', 'A label is fixed text. If this is an argument, add "=".');
  }

  private readBlock(type: string, typeRange: Range, start: number): BlockNode {
    const { cursor } = this;
    const labels: string[] = [];
    const labelRanges: Range[] = [];
    while (!cursor.at('{')) {
      const labelStart = cursor.start;
      labels.push(this.readLabel());
      labelRanges.push(cursor.rangeFrom(labelStart));
    }
    const opener = cursor.tokenRange();
    cursor.descend();
    cursor.advance();
    const onOneLine = !cursor.at('newline') && !cursor.at('}') && !cursor.at('end');
    const items = onOneLine ? [this.readOnlyAttribute()] : this.readItems(start);
    cursor.depth--;
    if (!cursor.accept('}') && !this.recovered && this.errors < MAX_ERRORS) {
      this.record(syntaxError('Unclosed configuration block', 'This block has no closing "}". Add one.', opener));
      this.recovered = true;
    }
    const body: BodyNode = { kind: 'body', items, range: cursor.rangeFrom(opener.start) };
    return { kind: 'block', type, typeRange, labels, labelRanges, body, range: cursor.rangeFrom(start) };
  }

  /** The content of `type { name = value }`. */
  private readOnlyAttribute(): AttributeNode {
    const { cursor } = this;
    const nameRange = cursor.tokenRange();
    const name = this.readName();
    const attribute = cursor.accept('=') ? this.readAttribute(name, nameRange) : undefined;
    if (attribute && (cursor.at('}') || cursor.at('end'))) return attribute;
    throw cursor.unexpected(
      'Invalid single-argument block definition',
      'A block on one line holds one argument and then "}". For anything more, start a new line after "{".',
      attribute ? cursor.tokenRange() : cursor.range(nameRange.start, cursor.lexer.end),
    );
  }
}
