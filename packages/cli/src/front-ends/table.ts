// The languages beside Terraform's. A command's FILE argument picks one by the end of its name.
import { extname } from 'node:path';
import type { Invocation } from '../command.ts';
import { usageError, type FlagTable } from '../flags.ts';
import { loadProject, loadProjectAsking, type Project } from '../project.ts';
import { sshFlags } from '../shared-flags.ts';
import { deploymentFlags, policyFlags } from './deployment-flags.ts';

/** To `check` a project needs neither values for its inputs nor any machine. */
export type Purpose = 'check' | 'run' | 'destroy';

export interface FrontEnd {
  /** Such as `Converge`. */
  readonly name: string;
  readonly extensions: readonly string[];
  /** Flags that mean something only for these files. */
  readonly flags: FlagTable;
  /** The commands' own flags that mean nothing for these files. */
  readonly refusedFlags: readonly string[];
  load(): Promise<{ open(invocation: Invocation, file: string, purpose: Purpose): Promise<Project> }>;
}

const frontEnds: readonly FrontEnd[] = [
  {
    name: 'Converge',
    extensions: ['.hcl'],
    flags: {
      p: { value: 'KEY=VALUE', help: 'Set a param of a Converge file. May be repeated.' },
      paramsJSON: { value: 'JSON', help: 'Set params of a Converge file from a JSON object.' },
      local: { refused: 'Leave it out. A Converge file runs on this machine, unless -ssh names another.' },
      ...sshFlags,
    },
    refusedFlags:
      'emulate var var-file out state state-out backup lock lock-timeout destroy refresh refresh-only replace target target-file exclude exclude-file test-directory no-tests'.split(
        ' ',
      ),
    load: () => import('./converge.ts'),
  },
  {
    name: 'Deployment Manager',
    extensions: ['.yaml', '.yml', '.jinja', '.py'],
    flags: { ...deploymentFlags, ...policyFlags },
    refusedFlags: ['var', 'var-file', 'test-directory', 'no-tests'],
    load: () => import('./deployment-manager.ts'),
  },
];

export const frontEndFlags: FlagTable = Object.fromEntries(frontEnds.flatMap(({ flags }) => Object.entries(flags)));

export function frontEndOf(file: string | undefined): FrontEnd | undefined {
  return file === undefined ? undefined : frontEnds.find(({ extensions }) => extensions.includes(extname(file)));
}

/** `language` is undefined for Terraform. */
export function refuseForeignFlags({ flags }: Invocation, language: FrontEnd | undefined): void {
  const foreign = Object.keys(frontEndFlags).filter((name) => !Object.hasOwn(language?.flags ?? {}, name));
  const [given] = flags.all(...foreign, ...(language?.refusedFlags ?? []));
  if (!given) return;
  const what = language ? `a ${language.name} file` : 'a Terraform configuration';
  throw usageError(
    `The flag -${given.name} does not apply`,
    `It means nothing for ${what}. Add -help to list the flags.`,
  );
}

/** Works on the file that the argument names, or else on the Terraform configuration in the folder. */
export async function withProject<T>(
  invocation: Invocation,
  purpose: Purpose,
  work: (project: Project) => Promise<T>,
  loadFolder: (invocation: Invocation) => Promise<Project> = purpose === 'check' ? loadProject : loadProjectAsking,
): Promise<T> {
  const [file] = invocation.args;
  const language = frontEndOf(file);
  if (file !== undefined && !language) {
    const known = frontEnds.map(({ name, extensions }) => `a ${name} file (${extensions.join(', ')})`).join(' or ');
    throw usageError(
      `Unexpected argument ${JSON.stringify(file)}`,
      `Name ${known}, or use -chdir=DIR for a folder of .tf files.`,
    );
  }
  refuseForeignFlags(invocation, language);
  if (purpose === 'destroy' && language?.refusedFlags.includes('destroy'))
    throw usageError(`Cannot destroy a ${language.name} file`, 'It keeps no state, so nothing says what to delete.');
  const project = language
    ? await (await language.load()).open(invocation, file!, purpose)
    : await loadFolder(invocation);
  try {
    return await work(project);
  } finally {
    await project.close?.();
  }
}
