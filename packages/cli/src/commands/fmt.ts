import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join, normalize, resolve } from 'node:path';
import { decodeSource, Diagnostics, format } from '@clusterkit/hcl';
import { MAX_FILE_MIB, readBounded } from '@clusterkit/hcl/internal/node';
import type { Command, Invocation } from '../command.ts';
import { usageError } from '../flags.ts';
import { printable, quoted } from '../render/text.ts';
import { unifiedDiff } from '../render/unified-diff.ts';

const FORMATTED = /\.(tf|tofu|tfvars|tftest\.hcl|tofutest\.hcl)$/;
const IGNORED = /^\.|~$|^#.*#$/;
const EXIT_FAILED = 2;
const EXIT_UNFORMATTED = 3;

/** Links to folders are not followed, so a loop of them does no harm. */
function* filesIn(folder: string, directory: string, recursive: boolean): Generator<string> {
  const entries = readdirSync(resolve(directory, folder), { withFileTypes: true });
  for (const entry of entries.sort((left, right) => (left.name < right.name ? -1 : 1))) {
    if (IGNORED.test(entry.name)) continue;
    if (!entry.isDirectory() && FORMATTED.test(entry.name)) yield join(folder, entry.name);
    else if (entry.isDirectory() && recursive) yield* filesIn(join(folder, entry.name), directory, recursive);
  }
}

function filesOf(target: string, { context: { directory }, flags }: Invocation): Iterable<string> {
  const stats = statSync(resolve(directory, target), { throwIfNoEntry: false });
  if (stats === undefined) throw usageError('Nothing to format', `There is no file or folder ${quoted(target)}.`);
  if (stats.isDirectory()) return filesIn(target, directory, flags.on('recursive'));
  if (FORMATTED.test(target)) return [normalize(target)];
  throw usageError(
    `Cannot format ${quoted(target)}`,
    'Only .tf, .tofu, .tfvars, .tftest.hcl and .tofutest.hcl files can be.',
  );
}

/** Returns whether the text was in need of formatting. Without `path`, it came from standard input. */
function formatOne({ context, flags, ui }: Invocation, name: string, bytes: Uint8Array, path?: string): boolean {
  const diagnostics = new Diagnostics();
  const source = decodeSource(name, bytes, diagnostics);
  diagnostics.throwIfFailed();
  const text = format(source, diagnostics);
  diagnostics.throwIfFailed();
  const show = (output: string): void =>
    ui.write(context.stdout.isTerminal ? printable(output.replaceAll('\r\n', '\n')) : output);
  const differs = text !== source.text;
  const checks = flags.on('check');
  const lists = path !== undefined && flags.on('list', true);
  const writes = path !== undefined && flags.on('write', true) && !checks;
  if (differs && lists) ui.line(printable(name));
  if (differs && writes) writeFileSync(path, text);
  if (differs && flags.on('diff')) show(unifiedDiff(name, source.text, text));
  if (!lists && !writes && !checks && !flags.on('diff')) show(text);
  return differs;
}

export const command: Command = {
  arguments: '[PATH...]',
  example: 'clusterkit fmt -check -diff -recursive',
  flags: {
    check: { help: 'Write nothing, and exit with 3 if a file would change.' },
    diff: { help: 'Show the changes.' },
    recursive: { help: 'Also format the folders inside.' },
    list: { help: 'With =false, do not name the files that change.' },
    write: { help: 'With =false, leave the files as they are. The path "-" formats standard input.' },
  },
  async run(invocation) {
    const { args, context, flags, ui } = invocation;
    let failed = false;
    let differs = false;
    // One bad file does not stop the others.
    const attempt = (work: () => void): void => {
      try {
        work();
      } catch (error) {
        failed = true;
        ui.showFailure(error);
      }
    };
    const formatFile = (name: string): void => {
      const path = resolve(context.directory, name);
      if (formatOne(invocation, name, readBounded(path), path)) differs = true;
    };
    for (const target of args.length > 0 ? args : ['.']) {
      const piped = target === '-' ? await context.stdin.readAll(MAX_FILE_MIB) : undefined;
      attempt(() => {
        if (piped === undefined) for (const name of filesOf(target, invocation)) attempt(() => formatFile(name));
        else if (formatOne(invocation, '<stdin>', piped)) differs = true;
      });
    }
    if (failed) return EXIT_FAILED;
    return differs && flags.on('check') ? EXIT_UNFORMATTED : 0;
  },
};
