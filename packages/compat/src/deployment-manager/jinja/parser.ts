import type { Source } from '@clusterkit/hcl';
import { ExpressionParser } from './expression-parser.ts';
import { syntaxError } from './lexer.ts';
import type { Application, Bare, Body, Expression, Macro, Statement, Target, Template } from './syntax.ts';

class Parser {
  readonly blocks = new Map<string, Body>();
  readonly #input: ExpressionParser;
  /** Where the tags that are open began. */
  readonly #opened: number[] = [];

  constructor(source: Source) {
    this.#input = new ExpressionParser(source);
  }

  /** Up to one of the tags `ends`, and past the `{%` of that tag. */
  statements(...ends: string[]): Body {
    const input = this.#input;
    const body: Statement[] = [];
    for (;;) {
      const { kind, text, start } = input.next;
      if (kind === 'end')
        return ends.length === 0 ? body : this.#fail(`This block is never closed with {% ${ends.at(-1)} %}.`);
      const first = input.position++;
      if (kind === 'text') body.push({ kind, text, source: input.source, start, end: start + text.length });
      else if (text === '{%' && ends.some((end) => input.at(end))) return body;
      else
        body.push(
          this.#located(first, text === '{{' ? '}}' : '%}', () => (text === '{{' ? this.#print() : this.#tag())),
        );
    }
  }

  #located(first: number, closer: string, read: () => Bare): Statement {
    const input = this.#input;
    const { start } = input.tokens[first]!;
    let last = first;
    while (last < input.tokens.length - 1 && input.tokens[last]!.text !== closer) last++;
    this.#opened.push(start);
    const bare = input.nested(read);
    this.#opened.pop();
    input.expect(closer);
    return { ...bare, source: input.source, start, end: input.tokens[last]!.start + closer.length };
  }

  #fail(problem: string): never {
    return syntaxError(this.#input.source, this.#opened.at(-1)!, problem);
  }

  #body(...ends: string[]): Body {
    this.#input.take(':');
    this.#input.expect('%}');
    return this.statements(...ends);
  }

  #closedBody(end: string): Body {
    const body = this.#body(end);
    this.#input.expect(end);
    return body;
  }

  #otherwise(end: string): Body {
    return this.#input.name() === 'else' ? this.#closedBody(end) : [];
  }

  #print(): Bare {
    return { kind: 'print', value: this.#input.expressions() };
  }

  #tag(): Bare {
    const input = this.#input;
    const name = input.name();
    switch (name) {
      case 'if':
        return this.#branch();
      case 'for':
        return this.#loop();
      case 'set':
        return this.#assignment();
      case 'print':
        return this.#print();
      case 'filter':
        return { kind: 'capture', filters: [input.filter(), ...this.#filters()], body: this.#closedBody('endfilter') };
      case 'with':
        return { kind: 'with', bindings: this.#bindings(), body: this.#closedBody('endwith') };
      case 'macro':
        return { kind: 'macro', name: input.name(), macro: this.#macro(this.#parameters(), 'endmacro') };
      case 'call':
        return this.#callBlock();
      case 'block':
        return this.#block();
      case 'extends':
        return { kind: 'extends', value: input.expression() };
      case 'include':
        return {
          kind: 'include',
          file: input.expression(),
          mayBeMissing: input.take('ignore', 'missing'),
          hasContext: this.#context() ?? true,
        };
      case 'import':
      case 'from':
        return this.#import(name === 'from');
      default:
        return this.#fail(
          /^(?:end|el)/.test(name) ? `No open block takes {% ${name} %} here.` : `The tag "${name}" is not supported.`,
        );
    }
  }

  /** Each `elif` is an `if` in the `else` of the one before. */
  #branch(): Bare {
    const input = this.#input;
    const arm = (): { kind: 'if'; condition: Expression; body: Body } => ({
      kind: 'if',
      condition: input.expressions(false),
      body: this.#body('elif', 'else', 'endif'),
    });
    const first = arm();
    const others = [];
    for (let { start } = input.next; input.take('elif'); { start } = input.next) {
      others.push({ source: input.source, start, end: start + 'elif'.length, ...arm() });
    }
    const last = this.#otherwise('endif');
    return { ...first, otherwise: others.reduceRight<Body>((otherwise, other) => [{ ...other, otherwise }], last) };
  }

  #target(): Target {
    const input = this.#input;
    const one = (): Target => {
      if (!input.take('(')) return input.name();
      const inner = input.nested(() => this.#target());
      input.expect(')');
      return inner;
    };
    const targets = [one()];
    if (!input.at(',')) return targets[0]!;
    while (input.take(',') && !input.at(')')) targets.push(one());
    return targets;
  }

  #loop(): Bare {
    const input = this.#input;
    const target = this.#target();
    input.expect('in');
    return {
      kind: 'for',
      target,
      items: input.expressions(false),
      condition: input.take('if') ? input.expression() : undefined,
      isRecursive: input.take('recursive'),
      body: this.#body('else', 'endfor'),
      otherwise: this.#otherwise('endfor'),
    };
  }

  #assignment(): Bare {
    const input = this.#input;
    const named = this.#target();
    const target = typeof named === 'string' && input.take('.') ? { namespace: named, name: input.name() } : named;
    if (input.take('=')) return { kind: 'set', target, value: input.expressions() };
    return { kind: 'capture', target, filters: this.#filters(), body: this.#closedBody('endset') };
  }

  #filters(): Application[] {
    const filters: Application[] = [];
    while (this.#input.take('|')) filters.push(this.#input.filter());
    return filters;
  }

  #bindings(): [Target, Expression][] {
    const input = this.#input;
    const bindings: [Target, Expression][] = [];
    while (!input.at('%}')) {
      if (bindings.length > 0) input.expect(',');
      const target = this.#target();
      input.expect('=');
      bindings.push([target, input.expression()]);
    }
    return bindings;
  }

  #parameters(): Macro['parameters'] {
    const input = this.#input;
    input.expect('(');
    return input.separated(')', () => ({
      name: input.name(),
      fallback: input.take('=') ? input.expression() : undefined,
    }));
  }

  #macro(parameters: Macro['parameters'], end: string): Macro {
    const { tokens, position } = this.#input;
    const body = this.#closedBody(end);
    const names = tokens.slice(position, this.#input.position).filter(({ kind }) => kind === 'name');
    return { parameters, body, mentions: new Set(names.map(({ text }) => text)) };
  }

  #callBlock(): Bare {
    const parameters = this.#input.at('(') ? this.#parameters() : [];
    const call = this.#input.expression();
    if (call.kind !== 'call') this.#fail('A call block must call a macro.');
    return { kind: 'call', call, macro: this.#macro(parameters, 'endcall') };
  }

  #block(): Bare {
    const name = this.#input.name();
    const isScoped = this.#input.take('scoped');
    const body = this.#closedBody('endblock');
    if (this.blocks.has(name)) this.#fail(`The block "${name}" is defined twice.`);
    this.blocks.set(name, body);
    this.#input.take(name);
    return { kind: 'block', name, isScoped };
  }

  #context(): boolean | undefined {
    if (this.#input.take('with', 'context')) return true;
    return this.#input.take('without', 'context') ? false : undefined;
  }

  #import(picksNames: boolean): Bare {
    const input = this.#input;
    const file = input.expression();
    input.expect(picksNames ? 'import' : 'as');
    if (!picksNames) return { kind: 'import', file, as: input.name(), hasContext: this.#context() ?? false };
    const names: [string, string][] = [];
    do {
      const name = input.name();
      names.push([name, input.take('as') ? input.name() : name]);
    } while (input.take(',') && !input.at('context', 1));
    return { kind: 'import', file, as: names, hasContext: this.#context() ?? false };
  }
}

/** The text's line breaks must be LF. */
export function parseTemplate(source: Source): Template {
  const parser = new Parser(source);
  return { body: parser.statements(), blocks: parser.blocks };
}
