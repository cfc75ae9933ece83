// From Converge's declarations to the engine's module form:
//   param   a variable where the caller gives it, and otherwise a local for its default
//   case    a local that says whether it is taken, and enables the resources in it
//   group   a mutex
import type { Local, Module, ModuleCall, Resource, Variable } from '@clusterkit/graph/internal';
import {
  isSecretName,
  SENSITIVE,
  withMarks,
  boolValue,
  constantExpression,
  didYouMean,
  failure,
  unknownValue,
} from '@clusterkit/hcl/internal';
import type { Attribute, Diagnostics, Expression, Range, Traversal, Value } from '@clusterkit/hcl/internal';
import type { Case, Declaration, Declarations } from './declarations.ts';
import type { Language, Lookup, Names } from './expression.ts';
import type { Facts } from './facts.ts';
import type { ConvergeFile } from './files.ts';
import type { Hcl1Key, Hcl1Value } from './hcl1.ts';
import { fieldReader } from './lookup.ts';
import { membersOf, type Member } from './members.ts';
import {
  bodyOf,
  moduleOf,
  NO_LIFECYCLE,
  reference,
  referenceExpression,
  variableOf,
  waitingFor,
} from '../module-form.ts';
import { TemplateError } from './template/datum.ts';

/** What all the modules for one machine share. */
export interface Lowering {
  readonly language: Language;
  readonly diagnostics: Diagnostics;
  /** The provider that reaches the machine. */
  readonly source: string;
  /** False while validating. A param of the root file that is not given may then have any value. */
  readonly hasMachine: boolean;
  readonly facts: { needed: boolean; value?: Facts };
  readonly budget: { declarations: number };
}

type Of<Form> = Extract<Declaration, { readonly form: Form }>;

/** The top of a file, or the inside of a case. */
interface Level {
  readonly declarations: Declarations;
  /** Goes before the names in a case. No name of the user's has a slash. */
  readonly prefix: string;
  readonly guard?: Traversal;
  readonly outer?: Level;
}

/** How a module reaches what the files above it declare, which Converge allows for `param` and `depends`. */
interface Caller {
  readonly given: ReadonlySet<string>;
  readonly group: string | undefined;
  /** Passes the param down, if there is one. */
  inheritParam(name: string, range: Range): boolean;
  /** Makes the whole module wait, if there is such a declaration. */
  inheritOrder(id: Hcl1Key): boolean;
}

const MOST_DECLARATIONS = 100_000;

function caseLevel(
  outer: Level,
  switchName: string,
  { name, condition, declarations }: Case,
): Level & { guard: Traversal } {
  const path = `${switchName}/${name}`;
  return { declarations, prefix: `${path}/`, guard: reference('local', path, condition.range), outer };
}

function find(level: Level, id: string): readonly [Declaration, Level] | undefined {
  const declaration = level.declarations.get(id);
  return declaration ? [declaration, level] : level.outer && find(level.outer, id);
}

function hintFor(level: Level, id: string): string {
  const ids = [...level.declarations.keys(), ...(level.outer?.declarations.keys() ?? [])];
  return didYouMean(id, ids).trim() || 'Declare it, or correct the name.';
}

/** `answer` once an earlier case has been taken, and otherwise what `next` comes to. */
function unlessSettled(settled: Traversal | undefined, answer: boolean, next: Expression): Expression {
  if (!settled) return next;
  return {
    ...waitingFor(next, [settled]),
    evaluate(scope, diagnostics) {
      const earlier = scope.resolve(settled, diagnostics);
      if (earlier.kind !== 'bool') return unknownValue();
      return earlier.value ? boolValue(answer) : next.evaluate(scope, diagnostics);
    },
  };
}

/** Converge marks nothing as secret, so a param's name must tell. */
function asSecret(expression: Expression): Expression {
  return {
    ...waitingFor(expression, []),
    evaluate: (scope, diagnostics) => withMarks(expression.evaluate(scope, diagnostics), SENSITIVE),
  };
}

class ModuleLowering {
  readonly #lowering: Lowering;
  readonly #file: ConvergeFile;
  readonly #caller: Caller | undefined;
  readonly #rootParams: ReadonlyMap<string, Value>;
  readonly #variables = new Map<string, Variable>();
  readonly #locals = new Map<string, Local>();
  readonly #resources = new Map<string, Resource>();
  readonly #calls = new Map<string, ModuleCall>();

  constructor(
    lowering: Lowering,
    file: ConvergeFile,
    caller: Caller | undefined,
    rootParams: ReadonlyMap<string, Value>,
  ) {
    this.#lowering = lowering;
    this.#file = file;
    this.#caller = caller;
    this.#rootParams = rootParams;
  }

  module(): Module {
    this.#level({ declarations: this.#file.declarations, prefix: '' });
    const range = { source: this.#file.source, start: 0, end: 0 };
    const requirement = { source: this.#lowering.source, constraints: [], configurationAliases: [], range };
    return moduleOf({
      variables: this.#variables,
      locals: this.#locals,
      resources: this.#resources,
      calls: this.#calls,
      requiredProviders: new Map([['converge', requirement]]),
    });
  }

  #level(level: Level): void {
    for (const declaration of level.declarations.values()) {
      if (++this.#lowering.budget.declarations > MOST_DECLARATIONS) {
        const detail = `Modules and hosts multiply to more than ${MOST_DECLARATIONS} declarations, which is the limit.`;
        throw failure('too-many-declarations', 'Too many declarations', detail, declaration.range);
      }
      if (declaration.form === 'param') this.#param(declaration, level);
      else if (declaration.form === 'module') this.#call(declaration, level);
      else if (declaration.form === 'switch') this.#switch(declaration, level);
      else this.#resource(declaration, level);
    }
  }

  #names(level: Level): Names {
    const { facts } = this.#lowering;
    return {
      guard: level.guard,
      param: (name, range) => {
        const found = this.#findParam(level, name, range);
        if (found) return found;
        throw new TemplateError(`There is no param "${name}". ${hintFor(level, `param.${name}`)}`);
      },
      lookup: (path, range) => this.#lookup(level, path, range),
      facts() {
        facts.needed = true;
        return () => facts.value;
      },
    };
  }

  #findParam(level: Level, name: string, range: Range): Traversal | undefined {
    const [, home] = find(level, `param.${name}`) ?? [];
    if (home) return reference('local', home.prefix + name, range);
    if (!this.#caller?.inheritParam(name, range)) return undefined;
    this.#variables.set(name, variableOf(name, range));
    return reference('var', name, range);
  }

  /** A name may hold dots, so the longest that is declared wins. */
  #lookup(level: Level, path: string, range: Range): Lookup {
    for (let end = path.lastIndexOf('.'); end > 0; end = path.lastIndexOf('.', end - 1)) {
      const [declaration, home] = find(level, path.slice(0, end)) ?? [];
      if (declaration?.form !== 'resource') continue;
      const { type, kind, name } = declaration;
      return {
        resource: reference(type, home!.prefix + name, range),
        read: fieldReader(type, kind, path.slice(end + 1)),
      };
    }
    throw new TemplateError(
      `"${path}" is not a field of a resource in this file, such as task.query.NAME.status.stdout. ` +
        'What is in a case can be looked up only in that case.',
    );
  }

  #endsOf(declaration: Declaration, level: Level, range: Range): Traversal[] {
    const name = level.prefix + declaration.name;
    if (declaration.form === 'resource') return [reference(declaration.type, name, range)];
    if (declaration.form !== 'switch')
      return [reference(declaration.form === 'param' ? 'local' : 'module', name, range)];
    return declaration.cases.flatMap((each) => {
      const inner = caseLevel(level, name, each);
      return [inner.guard, ...[...each.declarations.values()].flatMap((member) => this.#endsOf(member, inner, range))];
    });
  }

  #findOrder(level: Level, id: Hcl1Key): Traversal[] | undefined {
    const found = find(level, id.text);
    if (found) return this.#endsOf(...found, id.range);
    return this.#caller?.inheritOrder(id) ? [] : undefined;
  }

  #dependsOn(level: Level, depends: readonly Hcl1Key[]): Traversal[] {
    return depends.flatMap((id) => {
      const ends = this.#findOrder(level, id);
      if (ends) return ends;
      const detail = `Nothing here is named ${id.text}. ${hintFor(level, id.text)}`;
      this.#lowering.diagnostics.error('undeclared-reference', 'Dependency does not exist', detail, id.range);
      return [];
    });
  }

  #param(declaration: Of<'param'>, level: Level): void {
    const { range, members, depends } = declaration;
    const name = level.prefix + declaration.name;
    const written = members.get('default')?.value;
    // A default is checked even where it is not used.
    const fallback = written && this.#lowering.language.value(written, this.#names(level));
    const given = this.#paramValue(name, range, fallback);
    const value = isSecretName(name) ? asSecret(given) : given;
    this.#locals.set(name, { name, range, value: waitingFor(value, this.#dependsOn(level, depends)) });
  }

  #paramValue(name: string, range: Range, fallback: Expression | undefined): Expression {
    const { hasMachine, diagnostics } = this.#lowering;
    if (this.#caller?.given.has(name)) {
      this.#variables.set(name, variableOf(name, range));
      return referenceExpression(reference('var', name, range));
    }
    const given = this.#rootParams.get(name);
    if (given) return constantExpression(given, range);
    const unknown = constantExpression(unknownValue(), range);
    if (!this.#caller && !hasMachine) return waitingFor(unknown, fallback?.references ?? []);
    if (fallback) return fallback;
    const remedy = this.#caller ? 'Set it in the params of the module block.' : `Give it with -p ${name}=VALUE.`;
    diagnostics.error(
      'missing-variable',
      'No value for required param',
      `The param "${name}" has no default. ${remedy}`,
      range,
    );
    return unknown;
  }

  #switch({ name, cases }: Of<'switch'>, level: Level): void {
    let settled: Traversal | undefined;
    for (const each of cases) {
      const inner = caseLevel(level, name, each);
      const { text, range } = each.condition;
      const define = (local: string, value: Expression): Traversal => {
        this.#locals.set(local, { name: local, value, range });
        return reference('local', local, range);
      };
      const path = inner.prefix.slice(0, -1);
      const taken = define(
        path,
        unlessSettled(settled, false, this.#lowering.language.condition(text, range, this.#names(level))),
      );
      if (each !== cases.at(-1))
        settled = settled
          ? define(`${path} (or earlier)`, unlessSettled(settled, true, referenceExpression(taken)))
          : taken;
      this.#level(inner);
    }
  }

  #resource({ type, kind, name: ownName, range, members, depends, group }: Of<'resource'>, level: Level): void {
    const { language, source } = this.#lowering;
    const attributes = new Map<string, Attribute>();
    for (const [name, { nameRange, value }] of members) {
      if (!Object.hasOwn(kind.schema, name)) continue;
      const expression = language.value(
        name === 'mode' ? octalText(value) : value,
        this.#names(level),
        kind.schema[name]!.shape.type,
      );
      attributes.set(name, { name, nameRange, expression, range: { ...nameRange, end: value.range.end } });
    }
    const name = level.prefix + ownName;
    const mutex = group ?? this.#caller?.group;
    this.#resources.set(`${type}.${name}`, {
      mode: 'managed',
      type,
      name,
      provider: { localName: 'converge', range },
      body: bodyOf(attributes, range),
      repetition: level.guard && { kind: 'enabled', expression: referenceExpression(level.guard) },
      dependsOn: this.#dependsOn(level, depends),
      lifecycle: NO_LIFECYCLE,
      provisioners: [],
      mutex: mutex && `${source} ${mutex}`,
      range,
    });
  }

  #givenParams({ members, id }: Of<'module'>): Map<string, Member> {
    const { diagnostics } = this.#lowering;
    const written = members.get('params')?.value;
    if (!written) return new Map();
    const items = (written.kind === 'list' ? written.elements : [written]).flatMap((block) => {
      if (block.kind === 'object') return block.items;
      diagnostics.error('invalid-block', 'Invalid block', 'Write params { NAME = VALUE }.', block.range);
      return [];
    });
    const given = membersOf(items);
    const { declarations, source } = this.#file.modules.get(id)!;
    for (const [name, { nameRange }] of given) {
      if (declarations.has(`param.${name}`)) continue;
      diagnostics.warning('unused-param', 'Unused param', `${source.name} has no param "${name}".`, nameRange);
      given.delete(name);
    }
    return given;
  }

  #call(declaration: Of<'module'>, level: Level): void {
    const { id, name, range, source, depends, group } = declaration;
    const given = this.#givenParams(declaration);
    const inputs = new Map(
      Array.from(given, ([key, { value }]) => [key, this.#lowering.language.value(value, this.#names(level))]),
    );
    const orders = [this.#dependsOn(level, depends)];
    const caller: Caller = {
      given: new Set(given.keys()),
      group: group ?? this.#caller?.group,
      inheritParam: (param, where) => {
        const found = this.#findParam(level, param, where);
        if (found) inputs.set(param, referenceExpression(found));
        return found !== undefined;
      },
      inheritOrder: (other) => {
        const found = this.#findOrder(level, other);
        if (found) orders.push(found);
        return found !== undefined;
      },
    };
    const module = new ModuleLowering(this.#lowering, this.#file.modules.get(id)!, caller, new Map()).module();
    this.#calls.set(name, {
      name,
      source: source.text,
      module,
      inputs,
      dependsOn: orders.flat(),
      providers: [],
      range,
    });
  }
}

/** A mode in quotes is read as octal, and a number is taken by its value: `0755` and `493` are the same. */
function octalText(value: Hcl1Value): Hcl1Value {
  return value.kind === 'scalar' && typeof value.value === 'bigint'
    ? { ...value, value: `0${value.value.toString(8)}` }
    : value;
}

export function lowerFile(lowering: Lowering, file: ConvergeFile, params: ReadonlyMap<string, Value>): Module {
  return new ModuleLowering(lowering, file, undefined, params).module();
}
