import { posix } from 'node:path';
import {
  compareStrings,
  Diagnostics,
  DiagnosticsError,
  didYouMean,
  parseExpression,
  position,
  stringValue,
} from '@clusterkit/hcl/internal';
import type { Diagnostic, Source, Value } from '@clusterkit/hcl/internal';
import type { InputValue, Module, Variable } from '../module.ts';
import type { Environment } from '../provider/provider.ts';
import { constantValue, place } from './arguments.ts';
import { diskTree, parseFile } from './files.ts';
import { reporting } from './reporting.ts';

export type InputArgument =
  /** `text` is `NAME=VALUE`. */
  { readonly kind: 'var'; readonly text: string } | { readonly kind: 'var-file'; readonly path: string };

export interface InputOptions {
  /** Where .tfvars files are looked for, and where the paths of `arguments` start. */
  readonly directory: string;
  readonly variables: Module['variables'];
  readonly env?: Environment;
  /** In command-line order. */
  readonly arguments?: readonly InputArgument[];
  /** For tests: the .tfvars files of this folder win over all else, and a name need not be declared. */
  readonly testDirectory?: string;
  readonly onWarning?: (warning: Diagnostic) => void;
}

/** Read only if nothing later replaces it, so a mistake in a value that loses does no harm. */
type Candidate = () => InputValue | undefined;

const maxUndeclaredWarnings = 2;

const isSecret = (variable: Variable | undefined): boolean =>
  variable !== undefined && (variable.sensitive || variable.ephemeral);

/** The same problem with no text from the source: a range is shown as its line, and a detail may quote a token. */
function concealed({ severity, code, summary, range }: Diagnostic): Diagnostic {
  const where = range ? `See ${place(range)}, column ${position(range.source, range.start).column}. ` : '';
  return { severity, code, summary, detail: `${where}The text is not shown, because it may hold a sensitive value.` };
}

function guarded<Result>(
  secret: boolean,
  diagnostics: Diagnostics,
  step: (found: Diagnostics) => Result,
): Result | undefined {
  const found = new Diagnostics();
  const result = step(found);
  for (const item of found.items) diagnostics.add(secret ? concealed(item) : item);
  return found.errorCount === 0 ? result : undefined;
}

function readText(variable: Variable, text: string, diagnostics: Diagnostics): InputValue | undefined {
  const kind = variable.constraint?.type.kind ?? 'string';
  if (kind === 'string' || kind === 'number' || kind === 'bool') return { value: stringValue(text) };
  const value = guarded(isSecret(variable), diagnostics, (found): Value | undefined => {
    const expression = parseExpression({ name: `<value for var.${variable.name}>`, text }, found);
    return found.errorCount === 0 ? constantValue(expression, found) : undefined;
  });
  return value && { value };
}

/** Reads what was typed for a variable: as it stands for a primitive type or none, and otherwise as HCL. */
export function parseInput(variable: Variable, text: string): InputValue {
  const diagnostics = new Diagnostics();
  const input = readText(variable, text, diagnostics);
  if (input) return input;
  throw new DiagnosticsError(diagnostics.items);
}

class InputReader {
  readonly candidates = new Map<string, Candidate>();
  readonly undeclared = new Map<string, string>();
  readonly #variables: Module['variables'];
  readonly #diagnostics: Diagnostics;

  readonly #anyName: boolean;

  constructor(variables: Module['variables'], anyName: boolean, diagnostics: Diagnostics) {
    this.#anyName = anyName;
    this.#variables = variables;
    this.#diagnostics = diagnostics;
  }

  /** False when no such variable is declared. */
  addText(name: string, text: string): boolean {
    const variable = this.#variables.get(name);
    if (variable) this.candidates.set(name, () => readText(variable, text, this.#diagnostics));
    else if (this.#anyName) this.candidates.set(name, () => ({ value: stringValue(text) }));
    return variable !== undefined || this.#anyName;
  }

  addOption(option: string): void {
    const at = option.indexOf('=');
    const name = option.slice(0, at);
    // Without a well-formed name, the text may be a bare secret.
    if (at <= 0 || /\s/.test(name)) {
      const detail = 'Write -var NAME=VALUE, with no space before the equals sign.';
      this.#diagnostics.error('invalid-option', 'Invalid -var option', detail);
    } else if (!this.addText(name, option.slice(at + 1))) {
      const detail = `-var sets "${name}", but the root module declares no such variable. ${this.hint(name)}`;
      this.#diagnostics.error('undeclared-variable', 'Value for undeclared variable', detail);
    }
  }

  addFile(source: Source): void {
    // After a syntax error there is no telling which lines belong to which variable.
    const secret = [...this.#variables.values()].some(
      (variable) => isSecret(variable) && source.text.includes(variable.name),
    );
    const attributes = guarded(secret, this.#diagnostics, (found) => {
      const body = parseFile(source, found);
      return found.errorCount === 0 ? body.justAttributes(found) : undefined;
    });
    for (const [name, { expression, nameRange }] of attributes ?? []) {
      const variable = this.#variables.get(name);
      if (!variable && !this.#anyName) {
        this.undeclared.set(name, place(nameRange));
        continue;
      }
      // JSON often has every value on one line.
      const hidden = isSecret(variable) || (secret && source.name.endsWith('.json'));
      this.candidates.set(name, () => {
        const value = guarded(hidden, this.#diagnostics, (found) => constantValue(expression, found));
        return value && { value, range: hidden ? undefined : expression.range };
      });
    }
  }

  hint(name: string): string {
    return didYouMean(name, this.#variables.keys()).trim() || 'Add a "variable" block to use it.';
  }
}

function automaticFiles(names: readonly string[]): string[] {
  const fixed = ['terraform.tfvars', 'terraform.tfvars.json'].filter((name) => names.includes(name));
  return [...fixed, ...names.filter((name) => /\.auto\.tfvars(\.json)?$/.test(name)).sort(compareStrings)];
}

function warnOfUndeclared(reader: InputReader, diagnostics: Diagnostics): void {
  for (const [name, where] of [...reader.undeclared].slice(0, maxUndeclaredWarnings)) {
    const detail = `${where} sets "${name}", but the root module declares no such variable. ${reader.hint(name)}`;
    diagnostics.warning('undeclared-variable', 'Value for undeclared variable', detail);
  }
  const more = [...reader.undeclared.keys()].slice(maxUndeclaredWarnings);
  if (more.length === 0) return;
  const detail = `${more.length} more without a declaration: ${more.slice(0, 20).join(', ')}.`;
  diagnostics.warning('undeclared-variable', 'Values for undeclared variables', detail);
}

/**
 * The values given for root variables. Later sources win: `TF_VAR_*`, terraform.tfvars, terraform.tfvars.json,
 * *.auto.tfvars(.json) by name, then `arguments`. Rejects with a `DiagnosticsError`.
 */
export function loadInputs(options: InputOptions): Promise<Map<string, InputValue>> {
  return reporting(options.onWarning, async (diagnostics) => {
    const tree = diskTree(options.directory);
    const reader = new InputReader(options.variables, options.testDirectory !== undefined, diagnostics);
    for (const [name, text] of Object.entries(options.env ?? {})) {
      if (name.startsWith('TF_VAR_') && text !== undefined) reader.addText(name.slice('TF_VAR_'.length), text);
    }
    const automatic = (folder: string | undefined): InputArgument[] =>
      folder === undefined
        ? []
        : automaticFiles(tree.list(folder) ?? []).map((name) => ({ kind: 'var-file', path: posix.join(folder, name) }));
    for (const argument of [...automatic('.'), ...(options.arguments ?? []), ...automatic(options.testDirectory)]) {
      if (argument.kind === 'var') {
        reader.addOption(argument.text);
      } else {
        const source = tree.read(argument.path, diagnostics);
        if (source) reader.addFile(source);
      }
    }
    warnOfUndeclared(reader, diagnostics);

    const inputs = new Map<string, InputValue>();
    for (const [name, read] of reader.candidates) {
      const input = read();
      if (input) inputs.set(name, input);
    }
    return inputs;
  });
}
