// Go's text/template, as of the Go 1.7 that Converge was built with.
import { didYouMean } from '@clusterkit/hcl/internal';
import { TemplateError, type Datum } from './datum.ts';
import { splitTemplate, type Piece, type Token } from './lexer.ts';

type Term =
  | { readonly kind: 'literal'; readonly value: Datum }
  | { readonly kind: 'dot' }
  | { readonly kind: 'variable' | 'function'; readonly name: string }
  | { readonly kind: 'group'; readonly pipeline: Pipeline };

export interface Operand {
  readonly term: Term;
  readonly fields: readonly string[];
}

type Command = readonly [Operand, ...Operand[]];

export interface Pipeline {
  readonly declares: readonly string[];
  readonly commands: readonly Command[];
}

export type Statement =
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'print'; readonly pipeline: Pipeline }
  | { readonly kind: 'template'; readonly name: string; readonly pipeline: Pipeline | undefined }
  | {
      readonly kind: 'if' | 'with' | 'range';
      readonly pipeline: Pipeline;
      readonly body: Block;
      readonly otherwise: Block;
    };

export type Block = readonly Statement[];

/** One use of a function. */
export interface FunctionCall {
  readonly name: string;
  /** Its first argument, where that is constant text. */
  readonly subject: string | undefined;
}

export interface Template {
  readonly body: Block;
  readonly definitions: ReadonlyMap<string, Block>;
  readonly calls: readonly FunctionCall[];
}

export const DEEPEST = 100;

function fail(message: string): never {
  throw new TemplateError(message);
}

function constantText(operand: Operand | undefined): string | undefined {
  const term = operand?.term;
  if (term?.kind === 'group') return constantResult(term.pipeline.commands);
  return term?.kind === 'literal' && typeof term.value === 'string' ? term.value : undefined;
}

function constantResult(commands: readonly Command[]): string | undefined {
  return commands.length === 1 ? constantText(commands[0]![0]) : undefined;
}

class Parser {
  readonly #definitions = new Map<string, Block>();
  readonly #calls: FunctionCall[] = [];
  readonly #functions: ReadonlySet<string>;
  readonly #pieces: Iterator<Piece>;
  #tokens: readonly Token[] = [];
  #index = 0;
  /** The variables of each open block. */
  #scopes: Set<string>[] = [new Set(['$'])];

  constructor(source: string, functions: ReadonlySet<string>) {
    this.#pieces = splitTemplate(source).values();
    this.#functions = functions;
  }

  template(): Template {
    const { block, ending } = this.#block(0);
    if (ending) fail(`{{${ending}}} belongs to no if, with or range.`);
    return { body: block, definitions: this.#definitions, calls: this.#calls };
  }

  #peek(ahead: number = 0): Token | undefined {
    return this.#tokens[this.#index + ahead];
  }

  #take(text: string): boolean {
    if (this.#peek()?.text !== text) return false;
    this.#index++;
    return true;
  }

  #finishAction(): void {
    const token = this.#peek();
    if (token) fail(`${token.text.slice(0, 40)} is not expected here.`);
  }

  #block(depth: number): { block: Block; ending?: 'else' | 'end' } {
    const block: Statement[] = [];
    for (let piece = this.#pieces.next(); !piece.done; piece = this.#pieces.next()) {
      if (typeof piece.value === 'string') {
        if (piece.value !== '') block.push({ kind: 'text', text: piece.value });
        continue;
      }
      this.#tokens = piece.value;
      this.#index = 0;
      if (this.#take('else')) return { block, ending: 'else' };
      if (this.#take('end')) return { block, ending: 'end' };
      const statement = this.#statement(depth + 1);
      if (statement) block.push(statement);
    }
    return { block };
  }

  #blockToEnd(opener: string, depth: number): Block {
    this.#finishAction();
    const { block, ending } = this.#block(depth);
    if (ending !== 'end')
      fail(ending ? `This {{${opener}}} has an {{else}} too many.` : `{{${opener}}} has no {{end}}.`);
    this.#finishAction();
    return block;
  }

  #statement(depth: number): Statement | undefined {
    if (depth > DEEPEST) fail(`It nests more than ${DEEPEST} deep.`);
    for (const kind of ['if', 'with', 'range'] as const) if (this.#take(kind)) return this.#control(kind, depth);
    for (const word of ['define', 'template', 'block'] as const) if (this.#take(word)) return this.#named(word, depth);
    const pipeline = this.#pipeline(depth);
    this.#finishAction();
    return { kind: 'print', pipeline };
  }

  #control(kind: 'if' | 'with' | 'range', depth: number): Statement {
    const declared = new Set<string>();
    this.#scopes.push(declared);
    const pipeline = this.#pipeline(depth, kind === 'range');
    this.#finishAction();
    const { block: body, ending } = this.#block(depth);
    if (!ending) fail(`{{${kind}}} has no {{end}}.`);
    let otherwise: Block = [];
    if (ending === 'end') this.#finishAction();
    else if (kind === 'if' && this.#peek()?.text === 'if') otherwise = [this.#statement(depth + 1)!];
    else otherwise = this.#blockToEnd(kind, depth);
    this.#scopes.pop();
    return { kind, pipeline, body, otherwise };
  }

  #named(word: 'define' | 'template' | 'block', depth: number): Statement | undefined {
    const token = this.#tokens[this.#index++];
    const name =
      token?.kind === 'literal' && typeof token.value === 'string'
        ? token.value
        : fail(`${word} needs a name in quotes.`);
    const pipeline = word !== 'define' && this.#peek() ? this.#pipeline(depth) : undefined;
    this.#finishAction();
    if (word !== 'template') {
      const outer = this.#scopes;
      this.#scopes = [new Set(['$'])];
      this.#definitions.set(name, this.#blockToEnd(word, depth));
      this.#scopes = outer;
    }
    return word === 'define' ? undefined : { kind: 'template', name, pipeline };
  }

  #declarations(allowsTwo: boolean): string[] {
    const declaresTwo = allowsTwo && this.#peek(1)?.text === ',' && this.#peek(3)?.text === ':=';
    if (!declaresTwo && this.#peek(1)?.text !== ':=') return [];
    const names = declaresTwo ? [this.#peek()!, this.#peek(2)!] : [this.#peek()!];
    this.#index += 2 * names.length;
    return names.map(({ kind, text }) =>
      kind === 'variable' ? text : fail('Only a variable, such as $x, can go before :=.'),
    );
  }

  #pipeline(depth: number, allowsTwo: boolean = false): Pipeline {
    if (depth > DEEPEST) fail(`It nests more than ${DEEPEST} deep.`);
    const declares = this.#declarations(allowsTwo);
    const commands: Command[] = [];
    do commands.push(this.#command(commands, depth));
    while (this.#take('|'));
    for (const name of declares) this.#scopes.at(-1)!.add(name);
    return { declares, commands };
  }

  #command(before: readonly Command[], depth: number): Command {
    const operands: [Operand, ...Operand[]] = [this.#operand(depth)];
    while (this.#peek()?.spaced && !['|', ')'].includes(this.#peek()!.text)) operands.push(this.#operand(depth));
    if (operands[0].term.kind !== 'function' && (operands.length > 1 || before.length > 0)) {
      fail('Only a function can be given arguments.');
    }
    const subject = operands.length > 1 ? constantText(operands[1]) : constantResult(before);
    for (const [index, { term }] of operands.entries()) {
      if (term.kind === 'function') this.#calls.push({ name: term.name, subject: index === 0 ? subject : undefined });
    }
    return operands;
  }

  #operand(depth: number): Operand {
    const fields: string[] = [];
    if (this.#peek()?.kind === 'field') fields.push(this.#tokens[this.#index++]!.text.slice(1));
    const term: Term = fields.length > 0 ? { kind: 'dot' } : this.#term(depth);
    while (this.#peek()?.kind === 'field' && !this.#peek()?.spaced)
      fields.push(this.#tokens[this.#index++]!.text.slice(1));
    return { term, fields };
  }

  #term(depth: number): Term {
    const token = this.#tokens[this.#index++] ?? fail('A value is missing before }}.');
    const { text } = token;
    if (token.kind === 'literal') return { kind: 'literal', value: token.value };
    if (token.kind === 'variable') {
      return this.#scopes.some((scope) => scope.has(text))
        ? { kind: 'variable', name: text }
        : fail(`${text} is not declared.`);
    }
    if (token.kind === 'name') {
      if (this.#functions.has(text)) return { kind: 'function', name: text };
      fail(`There is no function ${text}. ${didYouMean(text, [...this.#functions]).trim()}`.trim());
    }
    if (text === '.') return { kind: 'dot' };
    if (text !== '(') fail(`${text} is not expected here.`);
    const pipeline = this.#pipeline(depth + 1);
    return this.#take(')') ? { kind: 'group', pipeline } : fail('A ( is not closed.');
  }
}

/** Throws a `TemplateError` at the first mistake. */
export function parseTemplate(source: string, functions: ReadonlySet<string>): Template {
  return new Parser(source, functions).template();
}
