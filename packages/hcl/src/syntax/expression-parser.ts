import type { Range } from '../diagnostics/diagnostic.ts';
import type { TraversalStep } from '../expression.ts';
import { boolValue, nullValue } from '../values/index.ts';
import type { BinaryOperator, ExpressionNode, ObjectItem, UnaryOperator } from './ast.ts';
import { syntaxError, type Cursor } from './cursor.ts';
import type { TokenKind } from './lexer.ts';
import { numberLiteral } from './literal.ts';
import { readTemplate } from './template-parser.ts';

const INVALID_FOR = "Invalid 'for' expression";

/** How tightly a binary operator binds; 0 for any other token. */
function precedenceOf(kind: TokenKind): number {
  switch (kind) {
    case '||':
      return 1;
    case '&&':
      return 2;
    case '==':
    case '!=':
      return 3;
    case '<':
    case '<=':
    case '>':
    case '>=':
      return 4;
    case '+':
    case '-':
      return 5;
    case '*':
    case '/':
    case '%':
      return 6;
    default:
      return 0;
  }
}

export function readExpression(cursor: Cursor): ExpressionNode {
  const { start, chain: chainBefore } = cursor;
  cursor.descend();
  cursor.chain = 0;
  let node = readOperations(cursor, 1);
  if (cursor.accept('?')) {
    const whenTrue = readExpression(cursor);
    if (!cursor.accept(':')) {
      throw cursor.unexpected(
        'Missing false expression in conditional',
        'A conditional reads "condition ? a : b". To spread it over several lines, put it in parentheses.',
      );
    }
    const whenFalse = readExpression(cursor);
    node = { kind: 'conditional', condition: node, whenTrue, whenFalse, range: cursor.rangeFrom(start) };
  }
  cursor.chain = Math.max(cursor.chain, chainBefore);
  cursor.depth--;
  return node;
}

function readOperations(cursor: Cursor, weakest: number): ExpressionNode {
  const { start } = cursor;
  let left = readOperand(cursor);
  for (let level = precedenceOf(cursor.kind); level >= weakest; level = precedenceOf(cursor.kind)) {
    const operator = cursor.kind as BinaryOperator;
    cursor.advance();
    const right = readOperations(cursor, level + 1);
    cursor.lengthenChain();
    left = { kind: 'binary', operator, left, right, range: cursor.rangeFrom(start) };
  }
  return left;
}

function readOperand(cursor: Cursor): ExpressionNode {
  const { start } = cursor;
  if (!cursor.at('-') && !cursor.at('!')) return readSuffixes(cursor, readTerm(cursor), start);
  const operator = cursor.read() as UnaryOperator;
  cursor.descend();
  const operand = readOperand(cursor);
  cursor.depth--;
  return { kind: 'unary', operator, operand, range: cursor.rangeFrom(start) };
}

function readTerm(cursor: Cursor): ExpressionNode {
  switch (cursor.kind) {
    case 'name':
      return readNamed(cursor);
    case 'openQuote':
    case 'openHeredoc':
      return readTemplate(cursor);
    case 'number': {
      const range = cursor.tokenRange();
      return { kind: 'literal', value: numberLiteral(cursor.read(), range), range };
    }
    case '[':
      return readTuple(cursor);
    case '{':
      return readObject(cursor);
    case '(': {
      const { start } = cursor;
      const inner = readEnclosed(cursor, start, ')', cursor.cross(false));
      return { kind: 'parentheses', inner, range: cursor.rangeFrom(start) };
    }
    case 'end':
    case 'newline': {
      const detail = 'A value must follow here. To carry an expression over to the next line, put it in parentheses.';
      const range = cursor.range(cursor.previousEnd, cursor.previousEnd);
      throw syntaxError(cursor.at('end') ? 'Missing expression' : 'Invalid expression', detail, range);
    }
    default:
      throw cursor.unexpected('Invalid expression', `A value is needed here, and none starts with "${cursor.token}".`);
  }
}

/** One expression and the bracket that closes it. `outer` says whether line ends matter beyond that bracket. */
function readEnclosed(cursor: Cursor, opener: number, closer: ')' | ']', outer: boolean): ExpressionNode {
  const inner = readExpression(cursor);
  if (!cursor.at(closer)) {
    const summary = closer === ')' ? 'Unbalanced parentheses' : 'Missing close bracket on index';
    throw cursor.unclosed(opener, closer, summary, `Expected "${closer}" after the expression.`);
  }
  cursor.cross(outer);
  return inner;
}

function readNamed(cursor: Cursor): ExpressionNode {
  const { start } = cursor;
  const range = cursor.tokenRange();
  const name = cursor.read();
  if (cursor.at('(') || cursor.at('::')) return readCall(cursor, name, start);
  if (name === 'true' || name === 'false') return { kind: 'literal', value: boolValue(name === 'true'), range };
  if (name === 'null') return { kind: 'literal', value: nullValue(), range };
  return { kind: 'reference', traversal: { root: name, steps: [], range }, range };
}

function readCall(cursor: Cursor, firstName: string, start: number): ExpressionNode {
  let name = firstName;
  while (cursor.accept('::')) {
    if (!cursor.at('name')) throw cursor.unexpected('Missing function name', 'A name must follow "::".');
    name += `::${cursor.read()}`;
  }
  const nameRange = cursor.rangeFrom(start);
  if (!cursor.at('(')) {
    throw cursor.unexpected('Missing open parenthesis', 'A name with "::" is a function, so "(" must follow it.');
  }
  const opener = cursor.start;
  const outer = cursor.cross(false);
  const args = readItems(cursor, ')');
  const expandFinal = cursor.accept('...');
  if (!cursor.at(')')) {
    throw expandFinal
      ? cursor.unexpected('Missing closing parenthesis', 'Only the last argument may be expanded with "...".')
      : cursor.unclosed(opener, ')', 'Missing argument separator', 'Put a comma between arguments, or ")" after them.');
  }
  cursor.cross(outer);
  return { kind: 'call', name, nameRange, args, expandFinal, range: cursor.rangeFrom(start) };
}

function readItems(cursor: Cursor, closer: ')' | ']'): ExpressionNode[] {
  const items: ExpressionNode[] = [];
  while (!cursor.at(closer) && !cursor.at('end') && !cursor.at('}')) {
    items.push(readExpression(cursor));
    if (!cursor.accept(',')) break;
  }
  return items;
}

function readTuple(cursor: Cursor): ExpressionNode {
  const { start } = cursor;
  const outer = cursor.cross(false);
  if (cursor.atKeyword('for')) return readFor(cursor, start, ']', outer);
  const items = readItems(cursor, ']');
  if (!cursor.at(']')) {
    throw cursor.unclosed(start, ']', 'Missing item separator', 'Put a comma between items, or "]" after them.');
  }
  cursor.cross(outer);
  return { kind: 'tuple', items, range: cursor.rangeFrom(start) };
}

function readObject(cursor: Cursor): ExpressionNode {
  const { start } = cursor;
  const outer = cursor.cross(false);
  if (cursor.atKeyword('for')) return readFor(cursor, start, '}', outer);
  cursor.seesNewlines = true;
  const items: ObjectItem[] = [];
  while (!cursor.at('}') && !cursor.at('end')) {
    const key = readKey(cursor);
    if (!cursor.accept('=') && !cursor.accept(':')) {
      const detail = 'Each entry of an object reads "key = value". Check also that the object has its closing "}".';
      throw cursor.unclosed(start, '}', 'Missing key/value separator', detail);
    }
    items.push({ key, value: readExpression(cursor) });
    if (!cursor.accept(',') && !cursor.at('newline')) break;
    while (cursor.at('newline')) cursor.advance();
  }
  if (!cursor.at('}')) {
    throw cursor.unclosed(start, '}', 'Missing attribute separator', 'Put a comma or a new line between entries.');
  }
  cursor.cross(outer);
  return { kind: 'object', items, range: cursor.rangeFrom(start) };
}

function readKey(cursor: Cursor): ExpressionNode {
  const name = cursor.at('name') ? cursor.token : undefined;
  const key = readExpression(cursor);
  const { range } = key;
  if (key.kind === 'reference') return { kind: 'bareKey', traversal: key.traversal, range };
  if (key.kind !== 'literal' || name === undefined) return key;
  return { kind: 'bareKey', traversal: { root: name, steps: [], range }, range };
}

export interface LoopHeader {
  readonly keyName: string | undefined;
  readonly valueName: string;
  readonly collection: ExpressionNode;
}

/** `for k, v in collection`, of an expression or a template. */
export function readLoopHeader(cursor: Cursor): LoopHeader {
  const usage = 'A loop starts with "for value in collection" or "for key, value in collection".';
  const readName = (): string => {
    if (!cursor.at('name')) throw cursor.unexpected(INVALID_FOR, usage);
    return cursor.read();
  };
  cursor.advance();
  const first = readName();
  const second = cursor.accept(',') ? readName() : undefined;
  if (!cursor.atKeyword('in')) throw cursor.unexpected(INVALID_FOR, usage);
  cursor.advance();
  const collection = readExpression(cursor);
  return { keyName: second === undefined ? undefined : first, valueName: second ?? first, collection };
}

function readFor(cursor: Cursor, start: number, closer: ']' | '}', outer: boolean): ExpressionNode {
  const header = readLoopHeader(cursor);
  if (!cursor.accept(':')) throw cursor.unexpected(INVALID_FOR, 'A colon must follow the collection.');
  let key: ExpressionNode | undefined;
  let value = readExpression(cursor);
  if (closer === '}') {
    if (!cursor.accept('=>')) throw cursor.unexpected(INVALID_FOR, 'To build an object, write "key => value".');
    key = value;
    value = readExpression(cursor);
  } else if (cursor.at('=>') || cursor.at('...')) {
    throw cursor.unexpected(INVALID_FOR, `"${cursor.token}" is for building an object. Use { } in place of [ ].`);
  }
  const grouped = cursor.accept('...');
  const condition = cursor.atKeyword('if') && cursor.accept('name') ? readExpression(cursor) : undefined;
  if (!cursor.at(closer)) throw cursor.unclosed(start, closer, INVALID_FOR, `Expected "${closer}" to end the loop.`);
  cursor.cross(outer);
  return { kind: 'for', ...header, key, value, condition, grouped, range: cursor.rangeFrom(start) };
}

/** The name or legacy index after a dot, which has been read. */
function readDotStep(cursor: Cursor, dot: number): TraversalStep {
  if (cursor.at('name')) return { kind: 'attribute', name: cursor.read(), range: cursor.rangeFrom(dot) };
  if (!cursor.at('number')) throw cursor.unexpected('Invalid attribute name', 'A name must follow the dot.');
  if (cursor.token.includes('.')) {
    throw cursor.unexpected('Invalid legacy index syntax', 'Two indexes in a row need brackets, as in [0][1].');
  }
  const key = numberLiteral(cursor.token, cursor.tokenRange());
  cursor.advance();
  return { kind: 'index', key, range: cursor.rangeFrom(dot) };
}

function withSteps(target: ExpressionNode, steps: readonly TraversalStep[]): ExpressionNode {
  const last = steps.at(-1);
  if (!last) return target;
  const range: Range = { source: target.range.source, start: target.range.start, end: last.range.end };
  if (target.kind !== 'reference') return { kind: 'access', target, steps, range };
  return { kind: 'reference', traversal: { root: target.traversal.root, steps, range }, range };
}

/** After `.*`, only the steps written with dots apply to each element. */
function readLegacySplat(cursor: Cursor, marker: number): ExpressionNode {
  const item: ExpressionNode = { kind: 'splatItem', range: cursor.rangeFrom(marker) };
  const steps: TraversalStep[] = [];
  for (let dot = cursor.start; cursor.accept('.'); dot = cursor.start) {
    if (cursor.at('*')) throw cursor.unexpected('Nested splat expression not allowed', 'Write [*] in place of .*.');
    steps.push(readDotStep(cursor, dot));
  }
  return withSteps(item, steps);
}

/** After `[*]`, every suffix applies to each element. */
function readSplat(cursor: Cursor, marker: number, outer: boolean): ExpressionNode {
  cursor.cross(outer);
  if (!cursor.accept(']')) throw cursor.unexpected('Missing close bracket on splat index', 'A splat is written [*].');
  cursor.descend();
  const each = readSuffixes(cursor, { kind: 'splatItem', range: cursor.rangeFrom(marker) }, marker);
  cursor.depth--;
  return each;
}

/** Attribute names, indexes and splats. Constant steps gather in one node. */
function readSuffixes(cursor: Cursor, term: ExpressionNode, start: number): ExpressionNode {
  if (!cursor.at('.') && !cursor.at('[')) return term;
  let node = term;
  let steps: TraversalStep[] = [];
  while (cursor.at('.') || cursor.at('[')) {
    const marker = cursor.start;
    let each: ExpressionNode | undefined;
    let key: ExpressionNode | undefined;
    if (cursor.accept('.')) {
      if (cursor.accept('*')) each = readLegacySplat(cursor, marker);
      else steps.push(readDotStep(cursor, marker));
    } else {
      const outer = cursor.cross(false);
      if (cursor.at('*')) each = readSplat(cursor, marker, outer);
      else key = readEnclosed(cursor, marker, ']', outer);
    }
    if (key?.kind === 'literal') {
      steps.push({ kind: 'index', key: key.value, range: cursor.rangeFrom(marker) });
    } else if (key || each) {
      const target = withSteps(node, steps);
      const range = cursor.rangeFrom(start);
      if (key) node = { kind: 'index', target, key, bracketRange: cursor.rangeFrom(marker), range };
      if (each) node = { kind: 'splat', target, each, range };
      if (steps.length > 0) cursor.lengthenChain();
      cursor.lengthenChain();
      steps = [];
    }
  }
  return withSteps(node, steps);
}
