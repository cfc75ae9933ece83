import { didYouMean, failure, parseDuration, suggest } from '@clusterkit/hcl/internal';
import type { DiagnosticsError } from '@clusterkit/hcl/internal';

export type Flag =
  /** Without `value`, a switch. With it, the flag takes one, and the help shows this placeholder. */
  | { readonly help: string; readonly value?: string }
  /** A flag of OpenTofu's that we do not have. The text says why, or what to do in its place. */
  | { readonly refused: string };

export type FlagTable = Readonly<Record<string, Flag>>;

interface GivenFlag {
  readonly name: string;
  readonly value: string;
}

const TRUE = /^(1|t|T|true|TRUE|True)$/;
const FALSE = /^(0|f|F|false|FALSE|False)$/;

export function usageError(summary: string, detail: string): DiagnosticsError {
  return failure('usage', summary, detail);
}

export function invalidValue(name: string, value: string, expected: string): DiagnosticsError {
  return usageError(`Invalid value for -${name}`, `Expected ${expected}, but got ${JSON.stringify(value)}.`);
}

export function isFalse(text: string | undefined): boolean {
  return text !== undefined && FALSE.test(text);
}

/** The flags of one command line. When one is repeated, the last counts, except in `all`. */
export class Flags {
  readonly #given: readonly GivenFlag[];

  constructor(given: readonly GivenFlag[]) {
    this.#given = given;
  }

  /** Every use of these flags, in the order written. */
  all(...names: string[]): GivenFlag[] {
    return this.#given.filter(({ name }) => names.includes(name));
  }

  text(name: string): string | undefined {
    return this.all(name).at(-1)?.value;
  }

  on(name: string, byDefault: boolean = false): boolean {
    const text = this.text(name);
    return text === undefined ? byDefault : TRUE.test(text);
  }

  positiveInteger(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (!/^0*[1-9]\d{0,8}$/.test(text)) throw invalidValue(name, text, 'a whole number of 1 or more');
    return Number(text);
  }

  /** In milliseconds. */
  duration(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    const nanoseconds = parseDuration(text) ?? -1n;
    if (nanoseconds < 0n) throw invalidValue(name, text, 'a duration with a unit, such as 30s or 1m30s');
    return Number(nanoseconds) / 1e6;
  }
}

/** Reads Go's spellings: one dash or two, `-name=value` or `-name value`, and `-switch=false`. */
export function parseFlags(words: readonly string[], table: FlagTable): { flags: Flags; args: string[] } {
  const given: GivenFlag[] = [];
  const args: string[] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? '';
    if (word === '--') return { flags: new Flags(given), args: args.concat(words.slice(index + 1)) };
    const [, name, attached] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    const flag = name !== undefined && Object.hasOwn(table, name) ? table[name] : undefined;
    // After the first argument, a word such as `-5` may be an import ID.
    if (name === undefined || (flag === undefined && args.length > 0 && !resemblesFlag(name, table))) {
      args.push(word);
    } else if (flag === undefined) {
      throw unknownFlag(name, table);
    } else if ('refused' in flag) {
      throw usageError(`The flag -${name} is not supported`, flag.refused);
    } else if (flag.value === undefined) {
      const value = attached ?? 'true';
      if (!TRUE.test(value) && !FALSE.test(value)) throw invalidValue(name, value, 'true or false');
      given.push({ name, value });
    } else {
      const value = attached ?? words[++index];
      if (value === undefined) throw usageError(`The flag -${name} needs a value`, `Write -${name}=${flag.value}.`);
      given.push({ name, value });
    }
  }
  return { flags: new Flags(given), args };
}

function resemblesFlag(name: string, table: FlagTable): boolean {
  return name.length > 3 && suggest(name, Object.keys(table)) !== undefined;
}

function unknownFlag(name: string, table: FlagTable): DiagnosticsError {
  const known = Object.keys(table).map((each) => `-${each}`);
  const remedy =
    name === 'chdir'
      ? 'Write -chdir=DIR before the command.'
      : didYouMean(`-${name}`, known).trim() || 'Add -help to list the flags of this command.';
  return usageError(`Unknown flag -${name}`, remedy);
}

/** Splits as a shell does, with quotes and backslashes, but expands nothing. Undefined if a quote is left open. */
export function splitWords(text: string): string[] | undefined {
  const word = /(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/gs;
  if (text.replace(word, '').trim() !== '') return undefined;
  return (text.match(word) ?? []).map((each) =>
    each.replace(
      /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs,
      (_: string, escaped?: string, single?: string, double: string = '') =>
        escaped ?? single ?? double.replace(/\\(.)/gs, '$1'),
    ),
  );
}
