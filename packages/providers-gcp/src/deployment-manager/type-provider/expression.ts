// The expressions of input mappings and polling options, such as $.concat("Bearer ", $.googleOauth2AccessToken()).
import { matches } from '@clusterkit/hcl/internal/node';
import { dig } from '../../client/request.ts';
import { isEqual, member, objectOr } from '../comparison.ts';
import { holdsUnknown, listOf, UNKNOWN } from '../../model/data.ts';

interface Facts {
  /** What `$` stands for. */
  readonly root: unknown;
  readonly token?: string;
}

export interface MappingExpression {
  readonly needsToken: boolean;
  /** Undefined when it names something that is not set. */
  evaluate(facts: Facts): unknown;
}

type Evaluator = MappingExpression['evaluate'];

const MAX_DEPTH = 32;
const TOKEN = /\s*(?:"(?:[^"\\]|\\.)*"|'[^']*'|-?\d+(?:\.\d+)?|[=!]=|&&|\|\||[\w-]+|\S)/gy;
const isUnset = (value: unknown): boolean => value === undefined || value === null;
const textOf = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

type Builtin = (args: unknown[], facts: Facts) => unknown;

const FUNCTIONS: ReadonlyMap<string, Builtin> = new Map<string, Builtin>([
  ['concat', (args) => (args.some(isUnset) ? undefined : args.map(textOf).join(''))],
  ['getElement', ([list, index]) => listOf(list).at(Number(index))],
  ['googleOauth2AccessToken', (_, { token }) => token],
  ['ifNull', (args) => args.find((value) => !isUnset(value))],
  ['joinKeys', ([object]) => Object.keys(objectOr(object)).join(',')],
  ['matches', ([text, pattern]) => typeof text === 'string' && matches(new RegExp(`^(?:${textOf(pattern)})$`), text)],
]);

/** From the loosest to the tightest. */
const OPERATORS: readonly Readonly<Record<string, (left: unknown, right: unknown) => boolean>>[] = [
  { '||': (left, right) => Boolean(left || right) },
  { '&&': (left, right) => Boolean(left && right) },
  { '==': isEqual, '!=': (left, right) => !isEqual(left, right) },
];

class Parser {
  needsToken: boolean = false;
  readonly #text: string;
  readonly #tokens: string[];
  #next: number = 0;

  constructor(text: string) {
    this.#text = text.trim();
    this.#tokens = Array.from(this.#text.matchAll(TOKEN), ([token]) => token.trim());
  }

  #refuse(problem: string): never {
    // Its strings may be secrets.
    const shown = this.#text.replace(/"(?:[^"\\]|\\.)*"?|'[^']*'?/g, '"…"').slice(0, 200);
    throw new Error(`The expression ${shown} cannot be read: ${problem}.`);
  }

  #take(token: string): boolean {
    if (this.#tokens[this.#next] !== token) return false;
    this.#next++;
    return true;
  }

  #expect(token: string): void {
    if (!this.#take(token)) this.#refuse(`"${token}" is missing`);
  }

  whole(): Evaluator {
    const evaluator = this.#binary(0, 0);
    return this.#next === this.#tokens.length ? evaluator : this.#refuse('something follows its end');
  }

  #binary(level: number, depth: number): Evaluator {
    const operators = OPERATORS[level];
    if (!operators) return this.#operand(depth);
    const left = this.#binary(level + 1, depth);
    const [, operate] = Object.entries(operators).find(([sign]) => this.#take(sign)) ?? [];
    if (!operate) return left;
    const right = this.#binary(level, depth + 1);
    return (facts) => operate(left(facts), right(facts));
  }

  #operand(depth: number): Evaluator {
    if (depth > MAX_DEPTH) this.#refuse(`it is nested more than ${MAX_DEPTH} deep`);
    const isCall = (at: number): boolean => this.#tokens[this.#next + at + 1] === '(';
    const token = this.#tokens[this.#next] ?? this.#refuse('it ends too early');
    if (token === '$' && !isCall(2)) return this.#path();
    // A call may be written with `$.` before it or without.
    if (token === '$') this.#next += 2;
    if (isCall(0) && token !== '(') return this.#call(depth);
    this.#next++;
    if (token === '(') {
      const inner = this.#binary(0, depth + 1);
      this.#expect(')');
      return inner;
    }
    const value = this.#literal(token);
    return () => value;
  }

  #literal(token: string): unknown {
    if (/^'.*'$/s.test(token)) return token.slice(1, -1);
    try {
      return JSON.parse(token);
    } catch {
      return this.#refuse('a value is neither a path from $, a call, a quoted string nor a number');
    }
  }

  #path(): Evaluator {
    const names: string[] = [];
    for (this.#next++; ;) {
      const bracket = this.#take('[');
      if (!bracket && !this.#take('.')) break;
      const name = this.#tokens[this.#next++] ?? this.#refuse('it ends too early');
      names.push(bracket ? textOf(this.#literal(name)) : name);
      if (bracket) this.#expect(']');
    }
    const step = (value: unknown, name: string): unknown => {
      if (value === UNKNOWN) return value;
      return Array.isArray(value) && /^\d+$/.test(name) ? dig(value, name) : member(value, name);
    };
    return ({ root }) => names.reduce(step, root);
  }

  #call(depth: number): Evaluator {
    const name = this.#tokens[this.#next]!;
    const run = FUNCTIONS.get(name) ?? this.#refuse(`the functions are ${[...FUNCTIONS.keys()].join(', ')}`);
    this.needsToken ||= name === 'googleOauth2AccessToken';
    this.#next += 2;
    const args: Evaluator[] = [];
    while (!this.#take(')')) {
      if (args.length > 0) this.#expect(',');
      args.push(this.#binary(0, depth + 1));
    }
    return (facts) => {
      const values = args.map((argument) => argument(facts));
      return holdsUnknown(values) ? UNKNOWN : run(values, facts);
    };
  }
}

export function parseMappingExpression(text: string): MappingExpression {
  const parser = new Parser(text);
  const evaluate = parser.whole();
  return { evaluate, needsToken: parser.needsToken };
}
