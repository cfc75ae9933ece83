// A template's schema is JSON Schema, draft 4.
import { matches, SlowPattern } from '@clusterkit/hcl/internal/node';
import { invalid, type Document } from './document.ts';
import { equal } from './jinja/operators.ts';
import { repr, str } from './jinja/printing.ts';
import { characters, isDict, typeName, type Dict, type Py } from './jinja/values.ts';
import { MAX_DEPTH } from './limits.ts';
import { holdsReference } from './references.ts';

interface Violation {
  readonly path: readonly (string | number)[];
  /** The end of a sentence. It never quotes the value, which may be a secret. */
  readonly problem: string;
}

const TYPES = new Map([
  ['array', ['list']],
  ['boolean', ['bool']],
  ['integer', ['int']],
  ['null', ['None']],
  ['number', ['int', 'float']],
  ['object', ['dict']],
  ['string', ['str']],
]);

function listOf(value: Py | undefined): Py[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

function dictAt(schema: Dict, key: string): Dict {
  const value = schema.get(key);
  return isDict(value) ? value : new Map();
}

/** To Python, but not to a schema, true is 1. */
const same = (left: Py, right: Py): boolean =>
  equal(left, right) && (typeof left === 'boolean') === (typeof right === 'boolean');

export function copyOf(value: Py): Py {
  if (Array.isArray(value)) return value.map(copyOf);
  return isDict(value) ? new Map(Array.from(value, ([key, item]) => [key, copyOf(item)])) : value;
}

function* boundProblems(schema: Dict, size: number, suffix: string, unit: string): Generator<string> {
  const [least, most] = [schema.get(`min${suffix}`), schema.get(`max${suffix}`)];
  if (typeof least === 'bigint' && size < least) yield `must have at least ${least} ${unit}`;
  if (typeof most === 'bigint' && size > most) yield `must have at most ${most} ${unit}`;
}

function* numberProblems(schema: Dict, value: number): Generator<string> {
  const limit = (key: string): number => Number(schema.get(key) ?? NaN);
  const [least, most, factor] = [limit('minimum'), limit('maximum'), limit('multipleOf')];
  if (value < least) yield `must be at least ${least}`;
  if (value > most) yield `must be at most ${most}`;
  if (value === least && schema.get('exclusiveMinimum') === true) yield `must be more than ${least}`;
  if (value === most && schema.get('exclusiveMaximum') === true) yield `must be less than ${most}`;
  if (factor > 0 && !Number.isInteger(value / factor)) yield `must be a multiple of ${factor}`;
}

export class Schema {
  readonly #document: Document;

  constructor(document: Document) {
    this.#document = document;
  }

  /** Fills the defaults into `properties`, and then gives what is wrong with them. */
  apply(properties: Dict): Violation[] {
    this.#fill(this.#document.root, properties, 0);
    return [...this.#check(this.#document.root, properties, [], 0)];
  }

  #fail(schema: Dict, key: string, detail: string): never {
    return invalid('Invalid schema', detail, this.#document.rangeOf(schema, key));
  }

  #resolve(node: Py | undefined, depth: number): Dict {
    if (!isDict(node)) return new Map();
    if (depth > MAX_DEPTH)
      this.#fail(
        node,
        '$ref',
        `The schema goes deeper than the limit of ${MAX_DEPTH} levels. Look for a $ref to itself.`,
      );
    const pointer = node.get('$ref');
    if (typeof pointer !== 'string') return node;
    const [file, ...steps] = pointer.split('/').map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
    const target = steps.reduce<Py | undefined>(
      (parent, step) => (isDict(parent) ? parent.get(step) : undefined),
      this.#document.root,
    );
    if (file !== '#' || !isDict(target))
      this.#fail(node, '$ref', 'A $ref must name a part of this file, as "#/definitions/name" does.');
    return this.#resolve(target, depth + 1);
  }

  #matches(schema: Dict, key: string, pattern: Py, text: string): boolean {
    try {
      const [, ignoresCase, rest] = /^(\(\?i\))?(.*)$/s.exec(str(pattern))!;
      const compiled = new RegExp(
        rest!
          .replaceAll('(?P<', '(?<')
          .replace(/^\\A/, '^')
          .replace(/\\Z$/, () => '$'),
        ignoresCase ? 'i' : '',
      );
      return matches(compiled, text);
    } catch (error) {
      if (error instanceof SlowPattern) return this.#fail(schema, key, error.message);
      return this.#fail(schema, key, `${repr(pattern)} is not a regular expression that is supported.`);
    }
  }

  /** The schemas that hold for one member. False stands for a member that is not allowed. */
  #schemasOf(schema: Dict, key: string | number): (Py | undefined)[] {
    if (typeof key === 'number') {
      const items = schema.get('items');
      return [Array.isArray(items) ? (items[key] ?? schema.get('additionalItems')) : items];
    }
    const patterned = [...dictAt(schema, 'patternProperties')].filter(([pattern]) =>
      this.#matches(schema, 'patternProperties', pattern, key),
    );
    const named = dictAt(schema, 'properties').get(key);
    const found = [...(named === undefined ? [] : [named]), ...patterned.map(([, inner]) => inner)];
    return found.length > 0 ? found : [schema.get('additionalProperties')];
  }

  *#members(schema: Dict, value: Py): Generator<[key: string | number, item: Py, schema: Py]> {
    if (!Array.isArray(value) && !isDict(value)) return;
    for (const [written, item] of value.entries()) {
      const key = Array.isArray(value) ? (written as number) : str(written);
      for (const inner of this.#schemasOf(schema, key)) if (inner !== undefined) yield [key, item, inner];
    }
  }

  #fill(node: Py, value: Py, depth: number): void {
    const schema = this.#resolve(node, depth);
    if (isDict(value)) {
      for (const [name, inner] of dictAt(schema, 'properties')) {
        const fallback = (isDict(inner) && inner.has('default') ? inner : this.#resolve(inner, depth)).get('default');
        if (fallback !== undefined && !value.has(name)) value.set(name, copyOf(fallback));
      }
    }
    for (const part of listOf(schema.get('allOf'))) this.#fill(part, value, depth + 1);
    for (const [, item, inner] of this.#members(schema, value)) this.#fill(inner, item, depth + 1);
  }

  *#check(node: Py, value: Py, path: Violation['path'], depth: number): Generator<Violation> {
    // What a reference stands for is not known yet.
    if (typeof value === 'string' && holdsReference(value)) return;
    if (node === false) return yield { path, problem: 'is not allowed' };
    const schema = this.#resolve(node, depth);
    const passes = (part: Py): boolean => this.#check(part, value, path, depth + 1).next().done === true;
    for (const problem of this.#problems(schema, value, passes)) yield { path, problem };
    for (const part of listOf(schema.get('allOf'))) yield* this.#check(part, value, path, depth + 1);
    for (const [key, item, inner] of this.#members(schema, value))
      yield* this.#check(inner, item, [...path, key], depth + 1);
    if (!isDict(value)) return;
    const triggered = [...dictAt(schema, 'dependencies')].flatMap(([name, needs]) => (value.has(name) ? [needs] : []));
    for (const needs of [schema.get('required'), ...triggered]) {
      if (isDict(needs)) yield* this.#check(needs, value, path, depth + 1);
      for (const name of Array.isArray(needs) ? needs : [])
        if (!value.has(name)) yield { path: [...path, str(name)], problem: 'is required' };
    }
  }

  *#problems(schema: Dict, value: Py, passes: (part: Py) => boolean): Generator<string> {
    const types = listOf(schema.get('type')).map(str);
    const kinds = types.flatMap(
      (type) =>
        TYPES.get(type) ?? this.#fail(schema, 'type', `The type must be one of ${[...TYPES.keys()].join(', ')}.`),
    );
    if (types.length > 0 && !kinds.includes(typeName(value)))
      yield `must be of type ${types.join(' or ')}, not ${typeName(value)}`;
    const choices = listOf(schema.get('enum'));
    if (choices.length > 0 && !choices.some((choice) => same(choice, value)))
      yield `must be one of ${choices.map(repr).join(', ')}`;
    if (schema.has('anyOf') && !listOf(schema.get('anyOf')).some(passes))
      yield 'must match one of the schemas under anyOf';
    if (schema.has('oneOf') && listOf(schema.get('oneOf')).filter(passes).length !== 1)
      yield 'must match exactly one of the schemas under oneOf';
    if (schema.has('not') && passes(schema.get('not')!)) yield 'must not match the schema under not';
    if (typeof value === 'bigint' || typeof value === 'number') yield* numberProblems(schema, Number(value));
    if (isDict(value)) yield* boundProblems(schema, value.size, 'Properties', 'properties');
    if (Array.isArray(value)) {
      yield* boundProblems(schema, value.length, 'Items', 'items');
      if (schema.get('uniqueItems') === true && new Set(value.map(repr)).size < value.length)
        yield 'must not repeat an item';
    }
    if (typeof value !== 'string') return;
    yield* boundProblems(schema, characters(value).length, 'Length', 'characters');
    const pattern = schema.get('pattern');
    if (pattern !== undefined && !this.#matches(schema, 'pattern', pattern, value)) yield `must match ${str(pattern)}`;
  }
}
