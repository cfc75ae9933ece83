import { posix } from 'node:path';
import { didYouMean } from '@clusterkit/hcl/internal';
import type { ValidateOptions } from '../engine/options.ts';
import type { Configuration, Module } from '../module.ts';
import type { Inputs } from '../terraform/load.ts';
import type { FileResult, Leftover, RunResult, SuiteResult, TestEvent } from './events.ts';
import { FileRunner } from './file-runner.ts';
import type { TestFile } from './suite.ts';
import { worst } from './verdict.ts';

export interface TestOptions extends Omit<ValidateOptions, 'onEvent'> {
  /** From `loadTerraform` with a `testDirectory`. */
  readonly configuration: Configuration & { readonly tests: readonly TestFile[] };
  /** In place of the configuration's `inputs`. A function is called once for each module under test. */
  readonly inputs?: Inputs | ((variables: Module['variables']) => Inputs | Promise<Inputs>);
  /** The paths of the files to run. All of them if it is empty. */
  readonly filter?: readonly string[];
  /** Stops the run in flight and skips the rest. Clean-up still follows. */
  readonly signal?: AbortSignal;
  readonly onEvent?: (event: TestEvent) => void;
}

function selectedFiles({ configuration: { tests }, filter = [], onEvent }: TestOptions): readonly TestFile[] {
  const wanted = new Set(filter.map((path) => posix.normalize(path.replaceAll('\\', '/'))));
  const paths = new Set(tests.map(({ path }) => path));
  for (const path of wanted) {
    if (paths.has(path)) continue;
    const detail = `There is no test file ${path}. Give its path from the root module.${didYouMean(path, paths)}`;
    const diagnostic = {
      severity: 'warning',
      code: 'unknown-test-file',
      summary: 'Unknown test file',
      detail,
    } as const;
    onEvent?.({ type: 'warning', diagnostic });
  }
  return tests.filter(({ path }) => wanted.size === 0 || wanted.has(path));
}

async function runFile(
  { path, runs }: TestFile,
  runner: FileRunner,
  { signal, onEvent }: TestOptions,
): Promise<FileResult> {
  const results: RunResult[] = [];
  let broken = false;
  for (const run of runs) {
    const result: RunResult =
      broken || signal?.aborted ? { name: run.name, status: 'skip', diagnostics: [] } : await runner.run(run);
    broken ||= result.status === 'error';
    results.push(result);
    onEvent?.({ type: 'run', path, result });
  }
  const status = results[0]?.status === 'skip' ? 'skip' : worst(results.map((result) => result.status));
  return { path, status, runs: results };
}

export async function runSuite(options: TestOptions): Promise<SuiteResult> {
  const { configuration, inputs = configuration.inputs ?? new Map(), signal, onEvent } = options;
  const known = new Map<Module['variables'], Inputs>();
  const given = async ({ variables }: Module): Promise<Inputs> => {
    if (!known.has(variables)) known.set(variables, typeof inputs === 'function' ? await inputs(variables) : inputs);
    return known.get(variables)!;
  };
  const files = selectedFiles(options);
  const remains = ({ objects, creating }: Leftover): boolean => objects.length + creating.length > 0;
  let runner: FileRunner | undefined;
  onEvent?.({
    type: 'start',
    files: new Map(files.map(({ path, runs }) => [path, runs.map(({ name }) => name)])),
    leftovers: () => runner?.leftovers().filter(remains) ?? [],
  });

  const results: FileResult[] = [];
  const leftovers: Leftover[] = [];
  for (const file of files) {
    runner = new FileRunner(file, { ...options, onEvent: undefined }, given);
    try {
      const result = await runFile(file, runner, options);
      results.push(result);
      onEvent?.({ type: 'file', result });
    } finally {
      await runner.cleanUp((leftover, diagnostics) => {
        if (remains(leftover)) leftovers.push(leftover);
        onEvent?.({ type: 'cleanup', leftover, diagnostics });
      });
    }
  }
  return { status: signal?.aborted ? 'error' : worst(results.map(({ status }) => status)), files: results, leftovers };
}
