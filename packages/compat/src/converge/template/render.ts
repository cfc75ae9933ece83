import { isList, isMap, isStruct, isTrue, kindOf, requireRoom, sortedEntries, TemplateError, textOf } from './datum.ts';
import type { Datum } from './datum.ts';
import { DEEPEST, type Block, type Operand, type Pipeline, type Statement, type Template } from './parser.ts';

export type TemplateFunction = (args: readonly Datum[]) => Datum;

/** The variables of one block. */
interface Frame {
  readonly variables: Map<string, Datum>;
  readonly outer?: Frame;
}

const MOST_STEPS = 1_000_000;

function fieldOf(datum: Datum, name: string): Datum {
  if (datum === null || isMap(datum)) return datum?.get(name) ?? null;
  const value = isStruct(datum) ? datum.fields.get(name) : undefined;
  if (value !== undefined) return value;
  const known = isStruct(datum) ? ` It has ${[...datum.fields.keys()].join(', ')}.` : '';
  throw new TemplateError(`This ${kindOf(datum)} has no field ${name}.${known}`);
}

function membersOf(datum: Datum): (readonly [Datum, Datum])[] {
  if (datum === null) return [];
  if (isMap(datum)) return sortedEntries(datum);
  if (isList(datum)) return datum.map((item, index) => [BigInt(index), item]);
  throw new TemplateError(
    `range needs a list or a map, but got a value of type ${kindOf(datum)}. Use paramList or paramMap.`,
  );
}

class Rendering {
  output: string = '';
  readonly #template: Template;
  readonly #call: (name: string, args: readonly Datum[]) => Datum;
  #steps = 0;

  constructor(template: Template, call: (name: string, args: readonly Datum[]) => Datum) {
    this.#template = template;
    this.#call = call;
  }

  start(block: Block, dot: Datum, depth: number): void {
    this.#block(block, dot, { variables: new Map([['$', dot]]) }, depth);
  }

  /** Long text counts for more, so that a loop cannot work on it without end. */
  #spend(steps: number): void {
    if ((this.#steps += steps) > MOST_STEPS) throw new TemplateError(`It takes more than ${MOST_STEPS} steps.`);
  }

  #block(block: Block, dot: Datum, outer: Frame, depth: number): void {
    if (depth > DEEPEST) throw new TemplateError(`It nests more than ${DEEPEST} deep.`);
    this.#spend(1 + block.length);
    const frame = { variables: new Map<string, Datum>(), outer };
    for (const statement of block) this.#statement(statement, dot, frame, depth + 1);
  }

  #write(text: string): void {
    requireRoom(this.output.length + text.length);
    this.output += text;
  }

  #statement(statement: Statement, dot: Datum, frame: Frame, depth: number): void {
    if (statement.kind === 'text') return this.#write(statement.text);
    if (statement.kind === 'print') {
      const value = this.#pipeline(statement.pipeline, dot, frame);
      if (statement.pipeline.declares.length === 0) this.#write(value === null ? '<no value>' : textOf(value));
      return;
    }
    if (statement.kind === 'template') {
      const block = this.#template.definitions.get(statement.name);
      if (!block) throw new TemplateError(`No template is defined as ${JSON.stringify(statement.name)}.`);
      return this.start(block, statement.pipeline ? this.#pipeline(statement.pipeline, dot, frame) : null, depth);
    }
    const { kind, pipeline, body, otherwise } = statement;
    const inner = { variables: new Map<string, Datum>(), outer: frame };
    const value = this.#pipeline(pipeline, dot, inner);
    const members = kind === 'range' ? membersOf(value) : [];
    if (!isTrue(value)) return this.#block(otherwise, dot, inner, depth);
    if (kind !== 'range') return this.#block(body, kind === 'with' ? value : dot, inner, depth);
    for (const member of members) {
      pipeline.declares.forEach((name, index, { length }) => inner.variables.set(name, member.at(index - length)!));
      this.#block(body, member[1], inner, depth);
    }
  }

  #pipeline({ declares, commands }: Pipeline, dot: Datum, frame: Frame): Datum {
    let piped: Datum[] = [];
    for (const [first, ...rest] of commands) {
      const args = rest.map((operand) => this.#operand(operand, [], dot, frame));
      piped = [this.#operand(first, args.concat(piped), dot, frame)];
    }
    for (const name of declares) frame.variables.set(name, piped[0]!);
    return piped[0]!;
  }

  #operand(operand: Operand, args: readonly Datum[], dot: Datum, frame: Frame): Datum {
    const value = operand.fields.reduce(fieldOf, this.#term(operand, args, dot, frame));
    this.#spend(1 + (typeof value === 'string' || isList(value) ? value.length >> 8 : 0));
    return value;
  }

  #term({ term }: Operand, args: readonly Datum[], dot: Datum, frame: Frame): Datum {
    switch (term.kind) {
      case 'literal':
        return term.value;
      case 'dot':
        return dot;
      case 'group':
        return this.#pipeline(term.pipeline, dot, frame);
      case 'function': {
        const result = this.#call(term.name, args);
        if (typeof result === 'string') {
          requireRoom(result.length);
          this.#spend(result.length >> 6);
        } else if (isList(result)) {
          this.#spend(result.length >> 3);
        }
        return result;
      }
      case 'variable':
        for (let holder: Frame | undefined = frame; holder; holder = holder.outer) {
          if (holder.variables.has(term.name)) return holder.variables.get(term.name)!;
        }
        throw new TemplateError(`${term.name} is not declared.`);
    }
  }
}

/** `functions` has every name that the template was parsed with. Throws a `TemplateError` for a mistake. */
export function renderTemplate(template: Template, functions: ReadonlyMap<string, TemplateFunction>): string {
  const rendering = new Rendering(template, (name, args) => {
    try {
      return functions.get(name)!(args);
    } catch (error) {
      throw error instanceof TemplateError ? new TemplateError(`${name}: ${error.message}`) : error;
    }
  });
  rendering.start(template.body, '', 0);
  return rendering.output;
}
