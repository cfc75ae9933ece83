import type { Source } from '@clusterkit/hcl';
import { MAX_DEPTH } from '../limits.ts';
import { syntaxError, tokenize, unquoted, type Token } from './lexer.ts';
import type { Arithmetic, Comparison } from './operators.ts';
import type { Application, Argument, Expression } from './syntax.ts';
import type { Py } from './values.ts';

const CONSTANTS = new Map<string, Py>([
  ['true', true],
  ['True', true],
  ['false', false],
  ['False', false],
  ['none', null],
  ['None', null],
]);
/** From the loosest to the tightest. Unlike Python's, Jinja's `**` groups to the left. */
const ARITHMETIC: readonly (readonly Arithmetic[])[] = [['+', '-'], ['~'], ['*', '/', '//', '%'], ['**']];
const COMPARISONS: readonly Comparison[] = ['==', '!=', '<', '<=', '>', '>=', 'in'];

/** A place among a template's tokens, and the expressions that start there. */
export class ExpressionParser {
  readonly source: Source;
  readonly tokens: readonly Token[];
  position = 0;
  #depth = 0;

  constructor(source: Source) {
    this.source = source;
    this.tokens = tokenize(source);
  }

  get next(): Token {
    return this.tokens[this.position]!;
  }

  at(text: string, ahead: number = 0): boolean {
    const token = this.tokens[this.position + ahead];
    return token?.text === text && token.kind !== 'text';
  }

  /** Passes over these words or operators, if all of them come next. */
  take(...texts: string[]): boolean {
    const found = texts.every((text, ahead) => this.at(text, ahead));
    if (found) this.position += texts.length;
    return found;
  }

  expect(text: string): void {
    if (!this.take(text)) this.unexpected(`"${text}"`);
  }

  unexpected(wanted: string): never {
    const { kind, text, start } = this.next;
    return syntaxError(
      this.source,
      start,
      `Expected ${wanted}, but found ${kind === 'string' ? 'a string' : `"${text}"`}.`,
    );
  }

  name(): string {
    return this.next.kind === 'name' ? this.tokens[this.position++]!.text : this.unexpected('a name');
  }

  nested<T>(read: () => T): T {
    if (++this.#depth > MAX_DEPTH)
      syntaxError(this.source, this.next.start, `Nesting is deeper than the limit of ${MAX_DEPTH} levels.`);
    const result = read();
    this.#depth--;
    return result;
  }

  /** Up to and past `closer`. A final comma is allowed. */
  separated<T>(closer: string, read: () => T): T[] {
    const items: T[] = [];
    while (!this.take(closer)) {
      items.push(read());
      if (!this.at(closer) && !this.take(',')) this.unexpected(`"," or "${closer}"`);
    }
    return items;
  }

  /** One expression, or a tuple without its parentheses. */
  expressions(allowsChoice: boolean = true): Expression {
    const read = (): Expression => (allowsChoice ? this.expression() : this.#logic('or'));
    const items = [read()];
    if (!this.at(',')) return items[0]!;
    while (this.take(',') && !['}}', '%}', ')'].some((end) => this.at(end))) items.push(read());
    return { kind: 'tuple', items };
  }

  expression(): Expression {
    return this.nested(() => {
      let yes = this.#logic('or');
      while (this.take('if')) {
        yes = {
          kind: 'choice',
          yes,
          condition: this.#logic('or'),
          no: this.take('else') ? this.expression() : undefined,
        };
      }
      return yes;
    });
  }

  filter(): Application {
    return { name: this.name(), args: this.take('(') ? this.#arguments() : [] };
  }

  #logic(operator: 'or' | 'and'): Expression {
    const operand = (): Expression => (operator === 'or' ? this.#logic('and') : this.#comparison());
    let left = operand();
    while (this.take(operator)) left = { kind: 'binary', operator, left, right: operand() };
    return left;
  }

  #comparison(): Expression {
    if (this.take('not')) return { kind: 'not', operand: this.nested(() => this.#comparison()) };
    const first = this.#arithmetic(0);
    const rest: [Comparison, Expression][] = [];
    for (let operator; (operator = this.take('not', 'in') ? ('not in' as const) : this.#oneOf(COMPARISONS));) {
      rest.push([operator, this.#arithmetic(0)]);
    }
    return rest.length > 0 ? { kind: 'comparison', first, rest } : first;
  }

  #oneOf<T extends string>(operators: readonly T[]): T | undefined {
    const operator = operators.find((each) => this.at(each));
    if (operator) this.position++;
    return operator;
  }

  #arithmetic(level: number): Expression {
    const operators = ARITHMETIC[level];
    if (!operators) return this.#filtered(this.#unary());
    let left = this.#arithmetic(level + 1);
    for (let operator; (operator = this.#oneOf(operators));)
      left = { kind: 'binary', operator, left, right: this.#arithmetic(level + 1) };
    return left;
  }

  #unary(): Expression {
    const sign = this.#oneOf(['-', '+']);
    if (!sign) return this.#postfix(this.#primary());
    return { kind: sign === '-' ? 'negative' : 'positive', operand: this.nested(() => this.#unary()) };
  }

  #filtered(start: Expression): Expression {
    for (let subject = start; ;) {
      if (this.take('|')) subject = { kind: 'filter', subject, ...this.filter() };
      else if (this.take('is', 'not')) subject = { kind: 'not', operand: this.#test(subject) };
      else if (this.take('is')) subject = this.#test(subject);
      else return subject;
    }
  }

  #test(subject: Expression): Expression {
    const name = this.name();
    if (this.take('(')) return { kind: 'test', subject, name, args: this.#arguments() };
    const { kind, text } = this.next;
    const hasArgument = kind === 'operator' ? text === '[' || text === '{' : !['else', 'or', 'and'].includes(text);
    return { kind: 'test', subject, name, args: hasArgument ? [{ value: this.#postfix(this.#primary()) }] : [] };
  }

  #postfix(start: Expression): Expression {
    for (let owner = start; ;) {
      if (this.take('(')) owner = { kind: 'call', callee: owner, args: this.#arguments() };
      else if (this.take('[')) owner = this.#subscript(owner);
      else if (!this.take('.')) return owner;
      else if (this.next.kind === 'integer') owner = { kind: 'item', owner, key: this.#primary() };
      else owner = { kind: 'attribute', owner, name: this.name() };
    }
  }

  #subscript(owner: Expression): Expression {
    const bounds: (Expression | undefined)[] = [];
    do bounds.push(this.at(':') || (bounds.length > 0 && this.at(']')) ? undefined : this.expression());
    while (bounds.length < 3 && this.take(':'));
    this.expect(']');
    return bounds.length > 1 ? { kind: 'slice', owner, bounds } : { kind: 'item', owner, key: bounds[0]! };
  }

  #arguments(): Argument[] {
    return this.separated(')', (): Argument => {
      const spread = this.#oneOf(['*', '**']);
      if (spread) return { spread, value: this.expression() };
      const name = this.at('=', 1) ? this.name() : undefined;
      if (name !== undefined) this.expect('=');
      return { name, value: this.expression() };
    });
  }

  #primary(): Expression {
    const { kind, text } = this.next;
    if (kind === 'string') {
      let value = '';
      while (this.next.kind === 'string') value += unquoted(this.tokens[this.position++]!.text);
      return { kind: 'constant', value };
    }
    if (kind === 'integer' || kind === 'float') {
      this.position++;
      return { kind: 'constant', value: (kind === 'float' ? Number : BigInt)(text.replaceAll('_', '')) };
    }
    if (kind === 'name')
      return CONSTANTS.has(this.name()) ? { kind: 'constant', value: CONSTANTS.get(text)! } : { kind, name: text };
    if (this.take('[')) return { kind: 'list', items: this.separated(']', () => this.expression()) };
    if (this.take('{')) return { kind: 'dict', pairs: this.separated('}', () => this.#pair()) };
    if (this.take('(', ')')) return { kind: 'tuple', items: [] };
    if (!this.take('(')) this.unexpected('a value');
    const inner = this.expressions();
    this.expect(')');
    return inner;
  }

  #pair(): [Expression, Expression] {
    const key = this.expression();
    this.expect(':');
    return [key, this.expression()];
  }
}
