import { didYouMean, failure, type Source } from '@clusterkit/hcl/internal';
import { MAX_DEPTH } from '../limits.ts';
import { applyFilter, argumentsOf, assign, evaluate, innerScope, invoke, type Scope } from './evaluation.ts';
import { LoopState } from './loop.ts';
import { parseTemplate } from './parser.ts';
import { str } from './printing.ts';
import { metered, spend, type Meter } from './steps.ts';
import type { Body, Loop, Macro, Statement, Template } from './syntax.ts';
import {
  asString,
  bind,
  callable,
  checkLength,
  fault,
  isTrue,
  itemsOf,
  missing,
  TemplateFault,
  tuple,
} from './values.ts';
import type { Arguments, Dict, Py } from './values.ts';

/** Rendered text. The piece that starts at `offsets[i]` was written by `writers[i]`. */
export interface Rendering {
  text: string;
  readonly offsets: number[];
  readonly writers: Statement[];
}

/** One run of a template, together with those that it extends. */
interface Frame {
  readonly top: Scope;
  /** Each block's versions, the most derived first. */
  readonly blocks: Map<string, Body[]>;
  parent?: Template;
}

type Of<Kind extends Statement['kind']> = Extract<Statement, { kind: Kind }>;

const CALL_STEPS = 4;

const blank = (): Rendering => ({ text: '', offsets: [], writers: [] });

/** Renders the templates of one deployment, which share the limits, as Jinja2 does with its default settings. */
export class Renderer {
  readonly #sources: ReadonlyMap<string, Source>;
  readonly #templates = new Map<Source, Template>();
  readonly #modules = new Map<Template, Dict>();
  readonly #meter: Meter = { steps: 0 };
  #output = blank();
  #written = 0;
  #depth = 0;

  /** `sources` is what `import` and `include` can name. */
  constructor(sources: ReadonlyMap<string, Source>) {
    this.#sources = sources;
  }

  render(source: Source, variables: Map<string, Py>): Rendering {
    this.#modules.clear();
    this.#output = blank();
    metered(this.#meter, () => this.#runTemplate(this.#parsed(source), { variables }));
    this.#written += this.#output.text.length;
    return this.#output;
  }

  #parsed(source: Source): Template {
    const template = this.#templates.get(source) ?? parseTemplate(source);
    this.#templates.set(source, template);
    return template;
  }

  #named(name: Py): Template {
    const source = this.#sources.get(asString(name));
    if (source) return this.#parsed(source);
    const hint =
      didYouMean(str(name), [...this.#sources.keys()]).trim() ||
      'Add it to the imports of the configuration or of a schema.';
    return fault(`nothing is imported as "${str(name)}". ${hint}`);
  }

  #deeper<T>(work: () => T): T {
    spend(CALL_STEPS);
    if (++this.#depth > MAX_DEPTH)
      fault(`calls are nested deeper than the limit of ${MAX_DEPTH}; look for a recursion that never ends`);
    const result = work();
    this.#depth--;
    return result;
  }

  #capture(work: () => void): string {
    const outer = this.#output;
    this.#output = blank();
    this.#deeper(work);
    const { text } = this.#output;
    this.#output = outer;
    return text;
  }

  #write(text: string, writer: Statement): void {
    const output = this.#output;
    spend(1);
    output.offsets.push(output.text.length);
    output.writers.push(writer);
    output.text += text;
    checkLength(this.#written + output.text.length, 'characters');
  }

  /** Gives the variables that the template set. */
  #runTemplate(first: Template, context: Scope | undefined): Scope {
    const top = innerScope(context);
    const blocks = new Map<string, Body[]>();
    const run = (template: Template): void => {
      for (const [name, body] of template.blocks) blocks.set(name, [...(blocks.get(name) ?? []), body]);
      const frame: Frame = { top, blocks };
      for (const statement of template.body) {
        // After `extends`, a template still sets variables, but writes nothing.
        if (!frame.parent) this.#run([statement], top, frame);
        else if (statement.kind !== 'block') this.#capture(() => this.#run([statement], top, frame));
      }
      const { parent } = frame;
      if (parent) this.#blaming(template.body[0]!, () => this.#deeper(() => run(parent)));
    };
    run(first);
    return top;
  }

  #blaming(statement: Statement, work: () => void): void {
    try {
      work();
    } catch (error) {
      // The stack runs out on a list that holds itself.
      if (!(error instanceof TemplateFault || error instanceof RangeError)) throw error;
      const problem = error instanceof TemplateFault ? error.message : 'a value is too large or too deeply nested';
      const { source, start, end } = statement;
      const detail = problem[0]!.toUpperCase() + problem.slice(1) + (/[.?]$/.test(problem) ? '' : '.');
      throw failure('template-error', 'Error in a template', detail, { source, start, end });
    }
  }

  #run(body: Body, scope: Scope, frame: Frame): void {
    for (const statement of body) this.#blaming(statement, () => this.#execute(statement, scope, frame));
  }

  #execute(node: Statement, scope: Scope, frame: Frame): void {
    switch (node.kind) {
      case 'text':
        return this.#write(node.text, node);
      case 'print':
        return this.#write(str(evaluate(node.value, scope)), node);
      case 'if':
        return this.#run(isTrue(evaluate(node.condition, scope)) ? node.body : node.otherwise, scope, frame);
      case 'for':
        return this.#loop(node, evaluate(node.items, scope), 0, scope, frame);
      case 'set':
        return assign(node.target, evaluate(node.value, scope), scope);
      case 'capture': {
        const text = this.#capture(() => this.#run(node.body, innerScope(scope), frame));
        const value = node.filters.reduce<Py>((subject, filter) => applyFilter(subject, filter, scope), text);
        return node.target ? assign(node.target, value, scope) : this.#write(asString(value), node);
      }
      case 'with': {
        const inner = innerScope(scope);
        for (const [target, value] of node.bindings) assign(target, evaluate(value, scope), inner);
        return this.#run(node.body, inner, frame);
      }
      case 'macro':
        return assign(node.name, this.#macro(node.macro, scope, frame), scope);
      case 'call': {
        const args = argumentsOf(node.call.args, scope);
        args.named.set('caller', this.#macro(node.macro, scope, frame));
        return this.#write(str(invoke(evaluate(node.call.callee, scope), args)), node);
      }
      case 'extends':
        if (frame.parent) fault('a template can extend only one other');
        frame.parent = this.#named(evaluate(node.value, scope));
        return;
      case 'block':
        return this.#block(frame.blocks.get(node.name)!, node.isScoped ? scope : frame.top, frame);
      case 'include':
        return this.#include(node, scope);
      case 'import':
        return this.#import(node, scope);
    }
  }

  #loop(node: Loop, sequence: Py, depth: number, scope: Scope, frame: Frame): void {
    const scopeOf = (item: Py): Scope => {
      spend(1);
      const inner = innerScope(scope);
      assign(node.target, item, inner);
      return inner;
    };
    const { condition } = node;
    const all = itemsOf(sequence);
    const items = condition ? all.filter((item) => isTrue(evaluate(condition, scopeOf(item)))) : all;
    if (items.length === 0) return this.#run(node.otherwise, innerScope(scope), frame);
    const recurse = (args: Arguments): Py =>
      this.#capture(() => this.#loop(node, bind(args, ['items!'])[0]!, depth + 1, scope, frame));
    const loop = new LoopState(items, depth, node.isRecursive ? recurse : undefined);
    for (; loop.index < items.length; loop.index++) {
      const inner = scopeOf(items[loop.index]!);
      inner.variables.set('loop', loop);
      this.#run(node.body, inner, frame);
    }
  }

  #macro({ parameters, mentions, body }: Macro, outer: Scope, frame: Frame): Py {
    return callable(({ positional, named }) => {
      const scope = innerScope(outer);
      const { variables } = scope;
      const unused = new Map(named);
      for (const [index, { name, fallback }] of parameters.entries()) {
        if (index < positional.length) variables.set(name, positional[index]!);
        else if (unused.delete(name)) variables.set(name, named.get(name)!);
        else variables.set(name, fallback ? evaluate(fallback, scope) : missing(`the argument ${name} was not given`));
      }
      if (mentions.has('caller'))
        variables.set('caller', unused.delete('caller') ? named.get('caller')! : missing('there is no caller'));
      if (mentions.has('varargs')) variables.set('varargs', tuple(positional.slice(parameters.length)));
      else if (positional.length > parameters.length) fault(`the macro takes at most ${parameters.length} arguments`);
      if (mentions.has('kwargs')) variables.set('kwargs', unused);
      else if (unused.size > 0)
        fault(`the macro takes no argument ${[...unused.keys()].join(', ')}, or has it already`);
      return this.#capture(() => this.#run(body, scope, frame));
    });
  }

  #block([body, ...inherited]: readonly Body[], outer: Scope, frame: Frame): void {
    const scope = innerScope(outer);
    if (inherited.length > 0)
      scope.variables.set(
        'super',
        callable(() => this.#capture(() => this.#block(inherited, outer, frame))),
      );
    this.#run(body!, scope, frame);
  }

  #include({ file, mayBeMissing, hasContext }: Of<'include'>, scope: Scope): void {
    const value = evaluate(file, scope);
    const names = Array.isArray(value) ? value : [value];
    const name = names.find((candidate) => this.#sources.has(asString(candidate)));
    if (name === undefined && mayBeMissing) return;
    this.#deeper(() => this.#runTemplate(this.#named(name ?? names[0] ?? ''), hasContext ? scope : undefined));
  }

  #import({ file, as, hasContext }: Of<'import'>, scope: Scope): void {
    const template = this.#named(evaluate(file, scope));
    const cached = hasContext ? undefined : this.#modules.get(template);
    const attributes: Dict = cached ?? new Map();
    if (!cached) {
      this.#capture(() => {
        const { variables } = this.#runTemplate(template, hasContext ? scope : undefined);
        for (const [name, value] of variables) if (!name.startsWith('_')) attributes.set(name, value);
      });
      if (!hasContext) this.#modules.set(template, attributes);
    }
    if (typeof as === 'string') return assign(as, { kind: 'module', attributes }, scope);
    for (const [name, alias] of as) {
      assign(
        alias,
        attributes.has(name) ? attributes.get(name)! : missing(`the imported template has no "${name}"`),
        scope,
      );
    }
  }
}
