import { failure, isDiagnosticsError } from '@clusterkit/hcl';
import type { Diagnostic } from '@clusterkit/hcl';
import type { Context, Sink } from './context.ts';
import { Flags, isFalse } from './flags.ts';
import { identityOf, renderErrors, renderWarnings } from './render/diagnostics.ts';
import { createStyle, printable } from './render/text.ts';
import type { Style } from './render/text.ts';

const BUFFER_CHARACTERS = 64 * 1024;
const FLUSH_DELAY_MS = 25;
const DEFAULT_WIDTH = 78;
// oxlint-disable-next-line no-control-regex
const COLOR = /(\u001b\[(?:[01]|3[1-6]|90)m)/;

export function diagnosticsOf(error: unknown): readonly Diagnostic[] {
  if (isDiagnosticsError(error)) return error.diagnostics;
  const message = error instanceof Error ? error.message : String(error);
  if (error instanceof Error && error.name === 'AbortError') return interrupted().diagnostics;
  if (error instanceof Error && 'path' in error && 'code' in error && error.code === 'ENOENT') {
    return failure('file-not-found', 'File not found', `There is no ${String(error.path)}.`).diagnostics;
  }
  if (error instanceof Error && 'syscall' in error) {
    return failure('system', 'The operating system refused an operation', message).diagnostics;
  }
  const detail = `${message}\n\nThis is a fault in clusterkit. Please report it, with what CLUSTERKIT_DEBUG=1 prints.`;
  return failure('internal', 'Internal error', detail).diagnostics;
}

export function interrupted(): ReturnType<typeof failure> {
  return failure('interrupted', 'Interrupted', 'The command was stopped before it had finished.');
}

/** One command's dialogue with the user: buffered output, diagnostics and questions. */
export class Ui {
  style: Style = createStyle(false);
  /** Set by commands whose `-json` output includes the diagnostics. */
  diagnosticSink: ((diagnostic: Diagnostic) => void) | undefined;
  readonly #context: Context;
  readonly #seen = new Set<string>();
  #flags = new Flags([]);
  #pending: Diagnostic[] = [];
  #buffer = '';
  #timer: NodeJS.Timeout | undefined;

  constructor(context: Context) {
    this.#context = context;
  }

  configure(flags: Flags): void {
    this.#flags = flags;
    this.style = createStyle(this.#context.stdout.isTerminal && this.#allowsColor);
  }

  get #allowsColor(): boolean {
    const { env } = this.#context;
    return !this.#flags.on('no-color') && !env.NO_COLOR && env.TERM !== 'dumb';
  }

  /** A build job may have a terminal too, but its log keeps every frame. */
  mayRedraw(sink: Sink): boolean {
    const { TERM, CI, TF_IN_AUTOMATION } = this.#context.env;
    return sink.setFooter !== undefined && TERM !== 'dumb' && (!CI || isFalse(CI)) && !TF_IN_AUTOMATION;
  }

  get mayAsk(): boolean {
    return this.#flags.on('input', true) && !isFalse(this.#context.env.TF_INPUT) && !this.#flags.on('json');
  }

  /** To standard output, as it is. Pass other people's text through `printable` first. */
  write(text: string): void {
    this.#buffer += text;
    if (this.#buffer.length >= BUFFER_CHARACTERS) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), FLUSH_DELAY_MS);
  }

  line(text: string = ''): void {
    this.write(`${text}\n`);
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { stdout } = this.#context;
    if (this.#buffer !== '') stdout.write(stdout.isTerminal ? this.#harmless(this.#buffer) : this.#buffer);
    this.#buffer = '';
  }

  /** Whatever a command writes, a terminal acts on nothing in it but the colours that we use. */
  #harmless(text: string): string {
    const allowsColor = this.#allowsColor;
    const parts = text.replaceAll('\r\n', '\n').split(COLOR);
    return parts.map((part, index) => (index % 2 === 1 && allowsColor ? part : printable(part))).join('');
  }

  /** Keeps a diagnostic until `showDiagnostics`, which also runs when the command ends. */
  report(diagnostic: Diagnostic): void {
    const identity = identityOf(diagnostic);
    if (this.#seen.has(identity)) return;
    this.#seen.add(identity);
    this.#pending.push(diagnostic);
  }

  /** Both kinds go to standard error, which keeps standard output fit for a pipe. */
  showDiagnostics(): void {
    const diagnostics = this.#pending;
    this.#pending = [];
    this.show(diagnostics);
  }

  /** At once, and even if they were shown before. */
  show(diagnostics: readonly Diagnostic[]): void {
    if (diagnostics.length === 0) return;
    if (this.diagnosticSink) return diagnostics.forEach(this.diagnosticSink);
    const { stderr } = this.#context;
    const options = {
      color: stderr.isTerminal && this.#allowsColor,
      width: stderr.columns || DEFAULT_WIDTH,
      compactWarnings: this.#flags.on('compact-warnings'),
      consolidateWarnings: this.#flags.on('consolidate-warnings', true),
      consolidateErrors: this.#flags.on('consolidate-errors'),
    };
    const warnings = diagnostics.filter(({ severity }) => severity === 'warning');
    const errors = diagnostics.filter(({ severity }) => severity === 'error');
    this.flush();
    stderr.write((warnings.length > 0 ? renderWarnings(warnings, options) : '') + renderErrors(errors, options));
  }

  showFailure(error: unknown): void {
    // The console may be given the same mistake twice, and must answer both times.
    const diagnostics = diagnosticsOf(error);
    for (const diagnostic of diagnostics) this.report(diagnostic);
    for (const each of diagnostics) if (each.severity === 'error') this.#seen.delete(identityOf(each));
    this.showDiagnostics();
    if (this.#context.env.CLUSTERKIT_DEBUG && error instanceof Error)
      this.#context.stderr.write(printable(`\n${error.stack}\n`));
  }

  /** Undefined when the input ends first. */
  async ask(question: string, secret: boolean = false): Promise<string | undefined> {
    this.showDiagnostics();
    this.write(`${question}\n\n`);
    this.flush();
    const answer = await this.#context.stdin.readLine(`  ${this.style.bold('Enter a value:')} `, secret);
    this.line();
    if (answer === undefined && this.#context.interruption().aborted) throw interrupted();
    return answer;
  }

  /** Only `yes` is a yes. */
  async confirm(question: string, explanation: string): Promise<boolean> {
    const answer = await this.ask(`${this.style.bold(question)}\n  ${explanation}\n  Only 'yes' will be accepted.`);
    return answer?.trim() === 'yes';
  }
}
