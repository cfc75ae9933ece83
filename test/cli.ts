// Gives tests the command line: bundled as users get it, or inside the test's own process, which is faster.
import { execFileSync, spawn } from 'node:child_process';
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inject } from 'vitest';
import { cleanEnvironment } from './environment.ts';
import { pluginEnvironment } from './lab/plugins.ts';

export interface RunOptions {
  readonly cwd: string;
  /** Laid over `cleanEnvironment()`. */
  readonly env?: Record<string, string | undefined>;
  readonly input?: string;
}

export interface RunResult {
  /** Null when a signal ended the process. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export type Runner = (args: readonly string[], options: RunOptions) => Promise<RunResult>;

const root = join(import.meta.dirname, '..');

/** The launcher of a bundle that is built at most once a run, when it is first asked for. */
export function cliPath(): string {
  const bundle = join(inject('scratch'), 'cli');
  if (!existsSync(bundle)) {
    const draft = mkdtempSync(`${bundle}-`);
    execFileSync(process.execPath, [join(root, 'packages/cli/bundle.mjs'), draft]);
    try {
      renameSync(draft, bundle);
    } catch (error) {
      if (!existsSync(bundle)) throw error;
    }
  }
  return join(bundle, 'clusterkit.cjs');
}

export function testEnvironment(extra: RunOptions['env'] = {}): Record<string, string | undefined> {
  const cache = join(inject('scratch'), 'cache');
  return {
    ...cleanEnvironment(),
    CHECKPOINT_DISABLE: '1',
    XDG_CACHE_HOME: cache,
    ...pluginEnvironment(),
    ...extra,
  };
}

/** Null deletes a file. */
export function writeFiles(folder: string, files: Record<string, string | Uint8Array | null>): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path);
    else writeFileSync(path, content);
  }
}

/** A new folder with these files, which is removed when the run ends. */
export function project(files: Record<string, string | Uint8Array> = {}): string {
  const folder = mkdtempSync(join(inject('scratch'), 'project-'));
  writeFiles(folder, files);
  return folder;
}

export interface Started {
  readonly child: ChildProcessWithoutNullStreams;
  readonly done: Promise<RunResult>;
  /** Both streams so far. */
  printed(): string;
}

/** Starts any program, and leaves its input open. */
export function start(program: string, args: readonly string[], { cwd, env }: RunOptions): Started {
  const child = spawn(program, args, { cwd, env: testEnvironment(env) });
  const text = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const)
    child[name].setEncoding('utf8').on('data', (chunk) => (text[name] += chunk));
  child.stdin.on('error', () => {});
  const done = new Promise<RunResult>((resolve, reject) => {
    child.on('error', reject).on('close', (code) => resolve({ code, ...text }));
  });
  return { child, done, printed: () => text.stdout + text.stderr };
}

export function startCli(args: readonly string[], options: RunOptions): Started {
  return start(process.execPath, [cliPath(), ...args], options);
}

export const runCli: Runner = (args, options) => {
  const { child, done } = startCli(args, options);
  child.stdin.end(options.input);
  return done;
};

export const runInProcess: Runner = async (args, { cwd, env, input = '' }) => {
  const { main } = await import('../packages/cli/src/main.ts');
  const text = { stdout: '', stderr: '' };
  const sink = (name: keyof typeof text) => ({
    isTerminal: false,
    write: (chunk: string) => void (text[name] += chunk),
  });
  const lines = input.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const { signal } = new AbortController();
  const code = await main(args, {
    directory: cwd,
    env: testEnvironment(env),
    stdout: sink('stdout'),
    stderr: sink('stderr'),
    stdin: {
      isTerminal: false,
      readAll: async () => Buffer.from(input),
      async readLine(prompt) {
        text.stdout += prompt;
        return lines.shift()?.replace(/\r?\n$/, '');
      },
    },
    interruption: () => signal,
  });
  return { code, ...text };
};
