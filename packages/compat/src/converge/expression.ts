// A Converge value, with the templates in it, as an expression of the engine. `param` and `lookup` are its references.
import { isSecretName, SENSITIVE, withMarks, withoutMarks, boolValue, unknownValue } from '@clusterkit/hcl/internal';
import type { Diagnostics, Expression, Range, Scope, Traversal, Type, Value } from '@clusterkit/hcl/internal';
import { datumOf, meansTrue, valueOf } from './conversion.ts';
import type { Facts } from './facts.ts';
import type { Hcl1Value } from './hcl1.ts';
import { membersOf } from './members.ts';
import { isList, isMap, kindOf, TemplateError, textOf, type Datum } from './template/datum.ts';
import { asText, pureFunctions, taking } from './template/functions.ts';
import { parseTemplate, type FunctionCall } from './template/parser.ts';
import { renderTemplate, type TemplateFunction } from './template/render.ts';

export interface Lookup {
  readonly resource: Traversal;
  read(object: Value): string;
}

/** What names mean at one place in a file. Each method throws a `TemplateError` for a name that means nothing. */
export interface Names {
  param(name: string, range: Range): Traversal;
  lookup(path: string, range: Range): Lookup;
  /** Notes that the facts are needed. They are there by the time of evaluation, unless there is no machine. */
  facts(): () => Facts | undefined;
  /** The case that this place is in. Nothing in it is rendered unless it is taken. */
  readonly guard?: Traversal;
}

type Functions = ReadonlyMap<string, TemplateFunction>;
type Render<T> = (functions: Functions) => T;

const NAMING = ['param', 'paramList', 'paramMap', 'lookup'];
const NAMING_CALL = /\b(param|paramList|paramMap|lookup)\s+(?:`([^`{]*)`|"([^"{]*)")/g;

/** Gathers the references of one expression while its templates are parsed. */
class Compilation {
  readonly #names: Names;
  readonly #language: Language;
  readonly #diagnostics: Diagnostics;
  readonly #params = new Map<string, Traversal>();
  readonly #lookups = new Map<string, Lookup>();
  #facts: (() => Facts | undefined) | undefined;
  #readsSecret = false;

  constructor(language: Language, names: Names, diagnostics: Diagnostics) {
    this.#language = language;
    this.#names = names;
    this.#diagnostics = diagnostics;
  }

  value(value: Hcl1Value): Render<Datum> {
    if (value.kind === 'list') {
      const elements = value.elements.map((element) => this.value(element));
      return (functions) => elements.map((element) => element(functions));
    }
    if (value.kind === 'object') {
      const members = Array.from(
        membersOf(value.items),
        ([name, member]) => [this.text(name, member.nameRange), this.value(member.value)] as const,
      );
      return (functions) => new Map(members.map(([name, member]) => [name(functions), member(functions)]));
    }
    return typeof value.value === 'string' ? this.text(value.value, value.range) : () => value.value;
  }

  text(text: string, range: Range): Render<string> {
    if (!text.includes('{{')) return () => text;
    try {
      const template = parseTemplate(text, this.#language.functionNames);
      for (const call of template.calls) this.note(call, range);
      return (functions) => renderTemplate(template, functions);
    } catch (error) {
      report(error, range, this.#diagnostics);
      return () => '';
    }
  }

  note({ name, subject }: FunctionCall, range: Range): void {
    if (name === 'env' || name === 'platform') this.#facts = this.#names.facts();
    if (name === 'env' && isSecretName(subject ?? '')) this.#readsSecret = true;
    if (!NAMING.includes(name)) return;
    if (subject === undefined)
      throw new TemplateError(
        `${name} needs a constant name, as in {{${name} \`NAME\`}}, so that the order can be worked out.`,
      );
    if (name === 'lookup') this.#lookups.set(subject, this.#names.lookup(subject, range));
    else this.#params.set(subject, this.#names.param(subject, range));
  }

  expression(range: Range, render: Render<Value>): Expression {
    const { guard } = this.#names;
    const sources = [...this.#params.values(), ...Array.from(this.#lookups.values(), ({ resource }) => resource)];
    const evaluate = (scope: Scope, diagnostics: Diagnostics): Value => {
      const taken = guard ? scope.resolve(guard, diagnostics) : boolValue(true);
      const values = new Map(sources.map((source) => [source, scope.resolve(source, diagnostics)]));
      const facts = this.#facts?.();
      const known = [...values.values()].every(({ whollyKnown }) => whollyKnown) && (facts || !this.#facts);
      if (taken.kind !== 'bool' || !taken.value || !known) return unknownValue();
      try {
        const isSecret = this.#readsSecret || [...values.values()].some(({ deepMarks }) => deepMarks !== 0);
        return withMarks(render(this.#functions(values, facts)), isSecret ? SENSITIVE : 0);
      } catch (error) {
        report(error, range, diagnostics);
        return unknownValue();
      }
    };
    return { range, references: guard ? [guard, ...sources] : sources, calls: [], evaluate };
  }

  #functions(values: ReadonlyMap<Traversal, Value>, facts: Facts | undefined): Functions {
    // The text that a condition renders to may name what the condition itself did not.
    const unnamed = (): never => {
      throw new TemplateError('It can be used only where the condition itself spells it out.');
    };
    const param = (name: Datum): Datum => datumOf(values.get(this.#params.get(asText(name)) ?? unnamed())!);
    const paramOf = <T extends Datum>(kind: string, fits: (datum: Datum) => datum is T, name: Datum): T => {
      const datum = param(name);
      if (fits(datum)) return datum;
      throw new TemplateError(`The param "${asText(name)}" is not a ${kind}, but of type ${kindOf(datum)}.`);
    };
    const lookup = (path: Datum): string => {
      const found = this.#lookups.get(asText(path)) ?? unnamed();
      return found.read(values.get(found.resource)!);
    };
    return new Map([
      ...this.#language.pure,
      ['param', taking(1, 1, (name) => textOf(param(name)))],
      ['paramList', taking(1, 1, (name) => paramOf('list', isList, name).map(textOf))],
      ['paramMap', taking(1, 1, (name) => paramOf('map', isMap, name))],
      ['lookup', taking(1, 1, lookup)],
      ['env', taking(1, 1, (name) => (facts ?? unnamed()).env.get(asText(name)) ?? '')],
      ['platform', taking(0, 0, () => (facts ?? unnamed()).platform)],
    ]);
  }
}

function report(error: unknown, range: Range, diagnostics: Diagnostics): void {
  if (!(error instanceof TemplateError)) throw error;
  diagnostics.error('invalid-template', 'Invalid template', error.message, range);
}

/** Converge's templates. */
export class Language {
  readonly pure: Functions = pureFunctions();
  readonly functionNames: ReadonlySet<string> = new Set([...this.pure.keys(), ...NAMING, 'env', 'platform']);
  readonly #diagnostics: Diagnostics;

  constructor(diagnostics: Diagnostics) {
    this.#diagnostics = diagnostics;
  }

  value(value: Hcl1Value, names: Names, type?: Type): Expression {
    const compilation = new Compilation(this, names, this.#diagnostics);
    const render = compilation.value(value);
    return compilation.expression(value.range, (functions) => valueOf(render(functions), type));
  }

  /** A case's condition is rendered, and the result is rendered again as the inside of `{{ }}`. */
  condition(text: string, range: Range, names: Names): Expression {
    const compilation = new Compilation(this, names, this.#diagnostics);
    const first = compilation.text(text, range);
    try {
      for (const [, name, raw, quoted] of text.matchAll(NAMING_CALL))
        compilation.note({ name: name!, subject: raw ?? quoted }, range);
      if (/\bplatform\.|\benv\s+[`"(]/.test(text)) compilation.note({ name: 'env', subject: undefined }, range);
    } catch (error) {
      report(error, range, this.#diagnostics);
    }
    const taken = compilation.expression(range, (functions) => {
      const second = parseTemplate(`{{ ${first(functions)} }}`, this.functionNames);
      return boolValue(meansTrue(renderTemplate(second, functions)));
    });
    // A plan shows which case is taken, whatever decides it.
    return { ...taken, evaluate: (scope, diagnostics) => withoutMarks(taken.evaluate(scope, diagnostics)) };
  }
}
