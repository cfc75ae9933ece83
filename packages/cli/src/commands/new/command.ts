import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { quoteShell } from '@clusterkit/graph/internal/provider';
import { failure } from '@clusterkit/hcl/internal';
import type { Command, Invocation } from '../../command.ts';
import { columns } from '../../help.ts';
import { printable, quoted } from '../../render/text.ts';
import { starters, type Kind, type Starter, type Step } from './projects.ts';

const IGNORE_FILE = '.gitignore';
const ALWAYS_IGNORED = ['.terraform/', '*.tfstate', '*.tfstate.*', '*.tfplan'];
const CONFIGURATION = /\.(tf|tofu)(\.json)?$|^terraform\.(tfvars|tfstate)$/i;

function ignoreText({ ignored }: Starter): string {
  return ['# State, saved plans and credentials hold secrets.', ...ALWAYS_IGNORED, ...ignored, ''].join('\n');
}

/** Gives the names of the files written. */
function write({ context, ui }: Invocation, folder: string, starter: Starter): string[] {
  const path = resolve(context.directory, folder);
  mkdirSync(path, { recursive: true });
  const present = readdirSync(path).sort();
  // Any configuration would become one module with ours, and an apply would delete what another's state holds.
  const taken = present.find((name) => CONFIGURATION.test(name));
  if (taken !== undefined) {
    const detail = `It has ${quoted(taken)}, so nothing was written. Name a new folder at the end of the command.`;
    throw failure('folder-in-use', 'The folder already holds a project', detail);
  }
  const files = new Map(Object.entries(starter.files));
  if (present.includes(IGNORE_FILE)) {
    const detail = `Before you commit, see that it has these lines:\n\n${ignoreText(starter).trimEnd().replace(/^/gm, '  ')}`;
    ui.report({
      severity: 'warning',
      code: 'gitignore-kept',
      summary: `Your ${IGNORE_FILE} was left as it is`,
      detail,
    });
  } else files.set(IGNORE_FILE, ignoreText(starter));
  for (const [name, text] of files) writeFileSync(join(path, name), text, { flag: 'wx' });
  return [...files.keys()];
}

export function commandFor(kind: Kind): Command {
  return {
    arguments: '[DIR]',
    example: `clusterkit new ${kind} my-cluster`,
    flags: {},
    async run(invocation) {
      const { args, context, startDirectory, ui } = invocation;
      const [folder = '.'] = args;
      const starter = starters[kind];
      const names = write(invocation, folder, starter);
      const path = resolve(context.directory, folder);
      const shown = context.directory === startDirectory ? folder : path;
      const word = /^[\w./][\w./-]*$/.test(shown) ? shown : `-- ${quoteShell(shown)}`;
      const enter: Step[] = path === startDirectory ? [] : [[`cd ${printable(word)}`, 'go to the project']];
      const steps = [...enter, ...starter.steps].map(([line, purpose]): Step => [line, `# ${purpose}`]);
      ui.write(`Wrote ${names.join(', ')}.\n\n${ui.style.bold('Next:')}\n${columns(steps)}`);
    },
  };
}
